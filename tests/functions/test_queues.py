"""The relay, reporter and recover functions, with records passed between them as Lambda would."""

import os
import subprocess
import sys
from types import SimpleNamespace

import boto3
import pytest

from segue.conversation.erasure import SWEEP_MS
from segue.conversation.jobs import Check
from tests.ops.template import written
from tests.support.on_moto import CONTEXT, ROOT


@pytest.fixture
def relay(functions, dynamodb):
    def relay(sender):
        images = [item for item in dynamodb.scan(TableName="LogTable")["Items"] if item["sender_id"]["S"] == sender]
        functions.relay.handler({"Records": [{"dynamodb": {"NewImage": image}} for image in images]}, CONTEXT)

    return relay


def drain(app, queue, tries=1):
    """Runs the function on one batch, and returns the bodies that it left in the queue."""
    sqs, url = boto3.client("sqs"), os.environ[queue]
    messages = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=10, AttributeNames=["All"])["Messages"]
    records = [
        {
            "messageId": each["MessageId"],
            "receiptHandle": each["ReceiptHandle"],
            "body": each["Body"],
            "attributes": each["Attributes"] | {"ApproximateReceiveCount": str(tries)},
        }
        for each in messages
    ]
    failed = {each["itemIdentifier"] for each in app.handler({"Records": records}, CONTEXT)["batchItemFailures"]}
    for record in records:
        sqs.delete_message(QueueUrl=url, ReceiptHandle=record["receiptHandle"])
    return [record["body"] for record in records if record["messageId"] in failed]


def test_one_conversations_failure_holds_up_no_other(call, functions, peer, relay):
    senders = ["down\uffff", "refused", "fine"]
    peer.script["history", senders[0]], peer.script["history", "refused"] = lambda _: 503, lambda _: 422
    for sender in senders:
        call("POST", "/v1/messages", {"sender_id": sender, "text": "hi"})
        relay(sender)
    [left] = drain(functions.reporter, "REPORT_QUEUE", tries=4)
    [parked] = boto3.client("sqs").receive_message(QueueUrl=os.environ["REPORT_DEAD_LETTER_QUEUE"])["Messages"]
    assert ("down" in left, "refused" in parked["Body"]) == (True, True)
    assert list(peer.reported("fine").values()) == call("GET", "/v1/events", sender_id="fine")[1]["events"]
    assert len(drain(functions.recover, "CHECK_QUEUE")) == 3


def test_erasure_unlists_at_once_and_the_sweep_blanks_the_table(call, functions, dynamodb, relay, user):
    call("POST", "/v1/mode", {"sender_id": user, "mode": "HUMAN_ACTIVE", "reason": "private"})
    call("POST", "/v1/messages", {"sender_id": user, "text": "private"})
    relay(user)
    [row] = call("GET", "/v1/handovers")[1]["conversations"]
    assert (row["sender_id"], row["reason"], row["operator"]) == (user, "private", None)
    assert call("DELETE", "/v1/conversation", sender_id=user) == (204, None)
    assert call("GET", "/v1/handovers")[1] == {"conversations": [], "next": None}
    relay(user)
    assert drain(functions.recover, "CHECK_QUEUE") == []
    assert "private" not in repr([dynamodb.scan(TableName=name) for name in ("LogTable", "DirectoryTable")])


def test_the_reporters_threads_find_every_validator_built(functions):
    check = (
        "import functions.reporter.app, segue.conversation.stored_format as f; assert f.Commit.__pydantic_complete__"
    )
    assert subprocess.run([sys.executable, "-c", check], cwd=ROOT).returncode == 0


def test_a_batch_of_long_sweeps_ends_before_the_function_does(functions, monkeypatch):
    app, swept = functions.recover, []
    monkeypatch.setattr(app.ports, "clock", SimpleNamespace(now=lambda: len(swept) * SWEEP_MS))
    monkeypatch.setattr(app, "recover", lambda ports, executions, check, thinking_ms: swept.append(check))
    app.queue.send_checks([Check(sender_id=str(number), generation=1, sweep=True) for number in range(10)])
    assert (len(drain(app, "CHECK_QUEUE")), len(swept)) == (9, 1)
    assert written()["Globals"]["Function"]["Timeout"] * 1000 > app.WORK_MS + SWEEP_MS


def test_the_longest_wait_for_a_person_is_measured(call, functions, relay, monkeypatch):
    measured = []
    monkeypatch.setattr(functions.recover.monitor, "measure", measured.append)
    call("POST", "/v1/human-messages", {"sender_id": "answered", "text": "hi", "channel": "web"})
    relay("answered")
    functions.recover.handler({}, CONTEXT)
    call("POST", "/v1/mode", {"sender_id": "waiting", "mode": "HUMAN_ACTIVE"})
    relay("waiting")
    since = call("GET", "/v1/handovers")[1]["conversations"][-1]["since"]
    monkeypatch.setattr(functions.recover.ports, "clock", SimpleNamespace(now=lambda: since + 900_000))
    functions.recover.handler({}, CONTEXT)
    assert measured == [{"longest_wait_ms": 0}, {"longest_wait_ms": 900_000}]
