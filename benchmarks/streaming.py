"""How much sooner a streamed answer begins: `python -m benchmarks.streaming`, or as a part of `make bench`.

A stand-in model writes three equal paragraphs at 40 tokens a second. The time is from the start of the customer's POST
to the first frame on their WebSocket, on the warm local stack.
"""

import json
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Thread

from websockets.sync.client import connect

from tests.support.model_server import completion, event
from tests.support.serving import Served, serve

TOKENS_A_SECOND, TOKENS_A_PARAGRAPH, ROUNDS = 40, 50, 5
TOKENS = (["word "] * (TOKENS_A_PARAGRAPH - 1) + [".\n\n"]) * 3


class _Model(BaseHTTPRequestHandler):
    """To the message "whole" it answers as a server that cannot stream does: all at once, at the end."""

    def do_POST(self) -> None:
        body, began = json.loads(self.rfile.read(int(self.headers["content-length"]))), time.monotonic()
        streams = body["messages"][-1]["content"] != "whole"
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        for number, token in enumerate(TOKENS, 1):
            time.sleep(max(0, began + number / TOKENS_A_SECOND - time.monotonic()))
            self.wfile.write(event(token) if streams else b"")
        self.wfile.write(event(finish_reason="stop") if streams else json.dumps(completion("".join(TOKENS))).encode())

    def log_message(self, *_: object) -> None:
        pass


def measure(folder: Path) -> dict[str, float]:
    """The median milliseconds to the first segment, streamed and whole. The two take turns."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Model) as model:
        Thread(target=model.serve_forever, daemon=True).start()
        (bot := folder / "model-bot").mkdir()
        (bot / "prompt.md").write_text("You sell winter clothes.")
        (bot / "bot.yml").write_text(f"language_model: {{url: 'http://127.0.0.1:{model.server_port}/v1', model: m}}")
        (folder / "streaming").mkdir()
        with serve(folder / "streaming", "--bot", bot) as stack:
            rounds = [
                {text: _first_segment_ms(stack, f"{text}-{number}", text) for text in ("streamed", "whole")}
                for number in range(1 + ROUNDS)
            ]
        model.shutdown()
    return {f"{text}_ms": median(each[text] for each in rounds[1:]) for text in rounds[0]}


def _first_segment_ms(stack: Served, sender: str, text: str) -> float:
    with connect(stack.ok("POST", "/v1/tokens", {"sender_id": sender})["websocket_url"], proxy=None) as socket:
        began, times = time.monotonic(), []
        stack.say(sender, text)
        while len(times) < 3:
            if json.loads(socket.recv(60))["type"] == "bot_message":
                times.append(time.monotonic())
    return (times[0] - began) * 1000


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        figures = measure(Path(scratch))
    print(json.dumps(figures | {"ratio": figures["streamed_ms"] / figures["whole_ms"]}))
