// Who is signed in. The credential stays in this tab's storage, and goes when the tab does.
import { Client, request } from "./client.js";
import { widgetWords, words } from "./console-words.js";

export const currentSession = () => JSON.parse(sessionStorage.session ?? "null");

/** Throws an error whose message is for the person signing in. */
export async function signIn(credential, name) {
  // A pasted key often brings a space, and a header can hold only ASCII.
  const session = { credential: credential.trim(), name: name.trim() || widgetWords.human };
  if (!/^[ -~]+$/.test(session.credential)) throw new Error(words.refused);
  try {
    session.isKey = await isKey(session);
  } catch ({ status, message }) {
    throw new Error({ 400: message, 401: words.refused, 403: words.customerToken }[status] ?? words.unreachable);
  }
  sessionStorage.session = JSON.stringify(session);
}

// Only the key may make tokens, and no customer may list handovers.
async function isKey({ credential, name }) {
  try {
    await request(credential, "POST", "tokens", { operator: name });
    return true;
  } catch (error) {
    if (error.status !== 403) throw error;
    await request(credential, "GET", "handovers", { limit: 1 });
    return false;
  }
}

export function signOut(why = "") {
  delete sessionStorage.session;
  sessionStorage.signedOut = why;
  location.reload();
}

/** Asks with the credential itself, so a refusal means that the session is over. */
export async function ask({ credential }, method, name, fields) {
  try {
    return await request(credential, method, name, fields);
  } catch (error) {
    if (error.status === 401) signOut(words.refused);
    throw error;
  }
}

export function operatorClient(session) {
  if (session.isKey) return new Client(() => ask(session, "POST", "tokens", { operator: session.name }));
  const socket = document.querySelector("meta[name=websocket-url]").content;
  const websocket_url = `${socket}?${new URLSearchParams({ token: session.credential })}`;
  // A token cannot be renewed, and does not say when it ends. It is checked again once a call is refused.
  return new Client(async () => {
    await ask(session, "GET", "handovers", { limit: 1 });
    return { token: session.credential, websocket_url, expires_at: Infinity };
  });
}

export function customerClient(session, sender_id, customer) {
  return new Client(async () => ({ sender_id, ...(await ask(session, "POST", "tokens", { sender_id, customer })) }));
}
