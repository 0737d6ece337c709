"""What the stand-ins for the messengers' APIs share. Each is a loopback server, and also plays the customer."""

import json
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes


@dataclass
class Shown:
    """A message on the customer's screen."""

    text: str
    # Each native button's label, with its id.
    buttons: dict = field(default_factory=dict)
    image: str | None = None
    # What the provider names it by in a later report.
    reference: str | None = None


class Provider(ThreadingHTTPServer):
    """A subclass has these. `user` is the customer's id at the provider, as digits.

    name, secrets                                    The channel's name, and its entry under `channels`
    answer(request)                                  The API: (status, JSON or bytes[, headers]), or None to hang up
    sender_id(user)
    writes(user, text, *, message_id, sent_at)       Each returns the signed WebhookCall that the provider would make.
    taps(user, shown, label)                         The keywords are optional, and `sent_at` is in seconds.
    sends_photo(user, content, caption)
    fails_late(user, shown)                          None if the provider reports no failures
    forged(call)                                     The same call, made without the secret

    A send takes the next word from `troubles`, if there is one: "throttled" for one second, "refused" for good, or
    "unknown", which shows the message and then hangs up.
    """

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.troubles = [], deque()
        # By user.
        self.screens = defaultdict(list)

    def __enter__(self):
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def next_trouble(self):
        return self.troubles.popleft() if self.troubles else None


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        url, headers = urlsplit(self.path), {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), headers, body)
        self.server.requests.append(request)
        if (answer := self.server.answer(request)) is None:
            return
        status, content, *more = answer
        content = content if isinstance(content, bytes) else json.dumps(content, ensure_ascii=False).encode()
        with suppress(OSError):  # The caller has given up.
            self.send_response(status)
            for name, value in {
                "content-type": "application/json",
                "content-length": len(content),
                **dict(*more),
            }.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass
