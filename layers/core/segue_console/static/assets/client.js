const MINUTE = 60_000;

export async function fetchJson(url, options, read = "json") {
  const response = await fetch(url, { ...options, signal: AbortSignal.timeout(MINUTE / 2) });
  if (response.ok) return response[read]();
  const error = (await response.json().catch(() => null))?.error;
  const details = { status: response.status, code: error?.code, delivery: error?.delivery };
  throw Object.assign(new Error(error?.message ?? `${url} answered ${response.status}`), details);
}

export function request(token, method, name, fields) {
  const url = new URL(`../v1/${name}`, import.meta.url);
  const options = { method, headers: { authorization: `Bearer ${token}`, "content-type": "application/json" } };
  if (method === "POST") options.body = JSON.stringify(fields);
  else url.search = new URLSearchParams(fields);
  return fetchJson(url, options, name === "media" ? "blob" : "json");
}

/** Calls the API with a token from `obtain`, which is asked again before the token runs out. */
export class Client {
  #grant;
  #renewAt = 0;

  constructor(obtain) {
    this.obtain = obtain;
  }

  grant() {
    if (Date.now() >= this.#renewAt) {
      this.#renewAt = Infinity;
      this.#grant = this.obtain();
      this.#grant.then(
        // The floor is for a device whose clock is ahead.
        ({ expires_at }) => (this.#renewAt = Math.max(expires_at - 5 * MINUTE, Date.now() + MINUTE)),
        () => (this.#renewAt = 0),
      );
    }
    return this.#grant;
  }

  async call(method, name, fields, again = true) {
    const { token } = await this.grant();
    try {
      return await request(token, method, name, fields);
    } catch (error) {
      if (error.status !== 401 || !again) throw error;
      this.#renewAt = 0;
      return this.call(method, name, fields, false);
    }
  }
}

/** Runs `task` one at a time. Calls made meanwhile cause one more run. */
export function coalesced(task) {
  let running, wanted;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    try {
      while (wanted) {
        wanted = false;
        await task();
      }
    } finally {
      running = false;
    }
  };
}
