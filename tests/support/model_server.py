"""A language model's provider, scripted, on a loopback port."""

import json
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

from segue.contracts.chat_model import ChatMessage

QUESTION = [ChatMessage("user", "Do you sell zebra boots?")]
# As a part of an answer: send no more, and wait for the caller to hang up.
STALL = object()
# As a part of an answer: drop the connection.
DROP = object()


def event(content=None, finish_reason=None, **delta):
    return data({"choices": [{"index": 0, "delta": {"content": content, **delta}, "finish_reason": finish_reason}]})


def data(value):
    return f"data: {json.dumps(value, ensure_ascii=False)}\n\n".encode()


def completion(content, finish_reason="stop", **fields):
    return {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}], **fields}


class Measured(defaultdict):
    """Stands in for a monitor's `measure`."""

    def __init__(self):
        super().__init__(list)

    def __call__(self, values):
        for name, value in values.items():
            self[name.removeprefix("model_")].append(value)

    def counts(self):
        return {name.removesuffix("_count"): sum(values) for name, values in self.items() if name.endswith("_count")}


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.hung_up = [], Event()

    def __enter__(self):
        Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answers(self, body, status=200, **headers):
        encoded = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.script = status, {"content-type": "application/json", **headers}, [encoded]

    def streams(self, *parts, media_type="text/event-stream; charset=utf-8"):
        self.script = 200, {"content-type": media_type}, parts


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(self)
        status, headers, parts = self.server.script
        self.send_response(status)
        for name, value in {**headers, "transfer-encoding": "chunked", "connection": "close"}.items():
            self.send_header(name, value)
        self.end_headers()
        with suppress(OSError):
            for part in [*parts, b""]:
                if part is STALL:
                    with suppress(OSError):
                        self.rfile.read(1)
                    self.server.hung_up.set()
                if part in (STALL, DROP):
                    return
                self.wfile.write(b"%x\r\n%s\r\n" % (len(part), part))

    def log_message(self, *_):
        pass
