"""The widget and the console, as a person meets them."""

from itertools import count
from urllib.parse import urlencode

from playwright.sync_api import expect


class ChatBox:
    def __init__(self, root):
        self.root, self.input = root, root.get_by_role("textbox")
        self.bubbles, self.notes = root.get_by_role("log").locator(".bubble"), root.locator(".note")
        self.typing = root.locator(".typing")

    def say(self, text):
        self.input.fill(text)
        self.input.press("Enter")

    def shows(self, *texts):
        expect(self.bubbles).to_have_text(list(texts))

    def button(self, name):
        return self.root.get_by_role("button", name=name)


class Shop:
    """A site on another origin, with the strictest policy that docs/widget.md promises to work under."""

    def __init__(self, page, stack, peer, customer):
        self.page, self.stack, self.peer, self.customer = page, stack, peer, customer
        self.chat, self.tokens, self.sockets = ChatBox(page.get_by_role("dialog")), [], []
        page.on("websocket", lambda socket: self.sockets.append(socket))

    def visit(self, lang="en", attributes="", origin=None):
        api, path = self.stack.url, f"/{self.customer}"
        policy = (
            f"default-src 'none'; script-src {api}; connect-src 'self' {api} {api.replace('http', 'ws')}; "
            f"img-src {self.peer.origin}; require-trusted-types-for 'script'"
        )
        html = f"""<!doctype html><html lang="{lang}"><meta name="viewport" content="width=device-width">
            <script src="{api}/widget.js" data-token-url="{path}/token" {attributes}></script><h1>Shop</h1>"""
        self.peer.pages[path] = {"content-type": "text/html; charset=utf-8", "content-security-policy": policy}, html
        self.peer.script[f"{self.customer}/token", None] = self._token
        self.page.goto((origin or self.peer.origin) + path)

    def open(self, **page):
        self.visit(**page)
        self.page.locator(".launcher").click()
        expect(self.page.locator(".chat.ready")).to_be_visible()
        return self.chat

    def open_live(self, **page):
        """Returns after the read that follows the socket's opening, so that what comes next comes by push."""
        reads = count(1)
        with self.page.expect_request_finished(lambda request: "/v1/events" in request.url and next(reads) == 2):
            return self.open(**page)

    def _token(self, _):
        self.tokens.append(self.stack.ok("POST", "/v1/tokens", {"sender_id": self.customer}))
        return {**self.tokens[-1], "sender_id": self.customer}


class Console:
    def __init__(self, page, stack):
        self.page, self.stack = page, stack
        self.widget, self.talk = ChatBox(page.locator(".panel")), ChatBox(page.locator(".talk"))
        self.rows = page.locator(".queue .row")

    def playground(self):
        """Returns the playground's own customer."""
        self.page.goto(f"{self.stack.url}/#key={self.stack.key}")
        expect(self.page.locator(".playground .chat.ready")).to_be_visible()
        return self.page.locator(".inspector header code").first.inner_text()

    def sign_in(self, credential, name="", desk=""):
        self.page.goto(f"{self.stack.url}/#{urlencode({'desk': desk})}")
        self.page.get_by_label("API key or operator token").fill(credential)
        self.page.get_by_label("Your name").fill(name)
        self.page.get_by_role("button", name="Sign in").click()


def person_says(stack, customer, *texts):
    for text in texts:
        stack.ok("POST", "/v1/human-messages", {"sender_id": customer, "text": text, "channel": "web"})
