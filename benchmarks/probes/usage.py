"""Counts what a minute of three-segment turns at ten a second uses, through every function that they touch."""

import json
import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from benchmarks.probes.handlers import app, aws, invoke, use_virtual_clock, whole_turn
from benchmarks.probes.work import SHIPPING, run_task

TURNS, TURN_GAP_MS = 600, 100
# A new on-demand table has four partitions, each with a stream shard that Lambda reads once a second.
SHARDS = 4

per_function: dict[str, Counter[str]] = defaultdict(Counter)


@contextmanager
def charged_to(function: str) -> Iterator[None]:
    aws.used.clear()
    began = aws.cpu()
    yield
    per_function[function].update(aws.used)
    per_function[function]["cpu_ms"] += (aws.cpu() - began) * 1000


def sqs_event(entries: list[dict[str, Any]]) -> dict[str, Any]:
    records = [
        {
            "messageId": str(number),
            "receiptHandle": "receipt",
            "body": entry["MessageBody"],
            "attributes": {"MessageGroupId": entry.get("MessageGroupId"), "ApproximateReceiveCount": "1"},
        }
        for number, entry in enumerate(entries)
    ]
    return {"Records": records}


def usage() -> dict[str, dict[str, float]]:
    """Per turn. `turn` is ingest and reply together."""
    from segue import wiring
    from segue.contracts.api import Caller
    from segue.conversation.listeners import watch

    clock, draw = use_virtual_clock("ingest", "reply", "recover"), random.Random(0)
    start, batches = clock.now(), defaultdict(list)
    for name in ("relay", "reporter"):
        app(name)
    for number in range(TURNS):
        sender = f"customer-{number:08}"
        clock.time = start - 60_000
        watch(app("ingest").ports, sender, 2 * start)
        whole_turn(clock, sender, SHIPPING)
        wiring.sockets(app("ingest").env).add(sender, "connection", Caller("customer", sender, 2 * start))
        clock.time, shard = start + number * TURN_GAP_MS + draw.randrange(TURN_GAP_MS), draw.randrange(SHARDS)
        began = clock.now()
        with charged_to("turn"):
            whole_turn(clock, sender, SHIPPING)
            aws.used["execution_ms"] += clock.now() - began
        for image in aws.partitions[sender][5:]:
            batches[json.loads(image["body"]["S"])["at"] // 1000, shard].append({"dynamodb": {"NewImage": image}})
    with charged_to("relay"):
        for _, records in sorted(batches.items()):
            invoke("relay", {"Records": records})
    for function, queue in (("reporter", "REPORT_QUEUE"), ("recover", "CHECK_QUEUE")):
        with charged_to(function):
            # Each batch that was sent is received by itself, which is the dearest way.
            for entries in aws.queued[queue]:
                assert invoke(function, sqs_event(entries)) == {"batchItemFailures": []}
                aws.used["posts"] += len(entries) * (function == "reporter")
    return {function: {name: total / TURNS for name, total in used.items()} for function, used in per_function.items()}


if __name__ == "__main__":
    run_task(usage)
