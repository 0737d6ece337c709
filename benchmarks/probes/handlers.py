"""Segue's real handlers from the built layers, called as Lambda would call them, on the fake AWS."""

import io
import json
import os
import sys
from functools import cache
from importlib import import_module
from itertools import count
from types import ModuleType, SimpleNamespace
from typing import Any
from urllib.parse import urlencode

from benchmarks.probes.fake_aws import SECRET, FakeAws

os.environ.update(
    {name: name for name in ("LOG_TABLE", "DIRECTORY_TABLE", "STATE_MACHINE", "REPORT_QUEUE", "CHECK_QUEUE")},
    API_KEY_SECRET="key",
    SIGNING_SECRET="signing",
    INTEGRATIONS_SECRET="integrations",
    CONNECTIONS_URL="http://127.0.0.1:1",
    WEBSOCKET_URL="ws://127.0.0.1:1",
    REPORT_DEAD_LETTER_QUEUE="REPORT_DEAD_LETTER_QUEUE",
    POWERTOOLS_SERVICE_NAME="segue",
)
CONTEXT = SimpleNamespace(aws_request_id="00000000-0000-0000-0000-000000000000")
aws = FakeAws()
_message_ids = count()


class _Logs(io.TextIOBase):
    """Logging stays on. What it writes is counted and thrown away."""

    def write(self, text: str) -> int:
        aws.used.update(log_bytes=len(text), log_lines=text.count("\n"))
        return len(text)


sys.stdout = _Logs()


@cache
def app(name: str) -> ModuleType:
    return import_module(f"functions.{name}.app")


def invoke(name: str, event: dict[str, Any]) -> Any:
    aws.used[f"invoke_{name}"] += 1
    return app(name).handler(event, CONTEXT)


def call(method: str, path: str, body: object = None, **query: object) -> Any:
    event = {
        "rawPath": f"/v1/{path}",
        "rawQueryString": urlencode(query),
        "headers": {"authorization": f"Bearer {SECRET}"},
        "requestContext": {"http": {"method": method}},
        "body": json.dumps(body),
    }
    response = invoke("ingest" if path == "messages" else "api", event)
    assert response["statusCode"] < 300, response
    return json.loads(response["body"] or "null")


def post(sender: str, text: str, **fields: object) -> int:
    """With a message_id unless told otherwise, so that the look-up for a repeat is paid for."""
    body = {"sender_id": sender, "text": text, "message_id": next(_message_ids), **fields}
    return int(call("POST", "messages", body)["generation"])


def answer(sender: str, generation: int, step: str = "respond") -> dict[str, Any]:
    return dict(invoke("reply", {"step": step, "sender_id": sender, "generation": generation}))


def last_said(sender: str) -> list[str]:
    """The newest commit's messages, straight from the table."""
    return [event["content"] for event in json.loads(aws.partitions[sender][-1]["body"]["S"])["events"]]


def use_virtual_clock(*names: str) -> Any:
    """Pauses then take no time."""
    from segue.in_memory import VirtualClock

    clock = VirtualClock()
    for name in names:
        app(name).ports.clock = clock
    return clock


def whole_turn(clock: Any, sender: str, text: str, **fields: object) -> None:
    """Ingest, Respond, and each Wait and Deliver."""
    from datetime import datetime

    generation, step = post(sender, text, **fields), "respond"
    while True:
        began = clock.now()
        progress = answer(sender, generation, step)
        aws.used["slept_ms"] += clock.now() - began
        if progress["status"] != "waiting":
            return
        clock.sleep(datetime.fromisoformat(progress["wake_at"]).timestamp() * 1000 - clock.now())
        step = "deliver"
