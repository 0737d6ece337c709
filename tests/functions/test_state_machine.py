"""The real definition and reply handler on moto's interpreter, which is stricter than the local stack's."""

import io
import json
import re
import time
from string import Template

import boto3
import pytest
from moto.stepfunctions.parser.asl.component.state.exec.state_task import lambda_eval_utils

from segue.aws.executions import StepFunctions
from tests.support.on_moto import CONTEXT, ROOT
from tests.support.peer import says
from tests.support.serving import eventually

DEFINITION = (ROOT / "statemachine/reply.asl.json").read_text()


@pytest.fixture
def execute(functions, monkeypatch, user):
    """Runs one execution, and returns the states that it entered and what the function answered."""
    answers, stepfunctions = [], boto3.client("stepfunctions")

    class Lambda:
        def invoke(self, FunctionName, Payload):  # noqa: N803
            answers.append(functions.reply.handler(json.loads(Payload), CONTEXT))
            return {"StatusCode": 200, "Payload": io.BytesIO(json.dumps(answers[-1]).encode())}

    # moto would want Docker for the function, and reads a Wait's timestamp as local time.
    monkeypatch.setattr(lambda_eval_utils, "boto_client_for", lambda **_: Lambda())
    monkeypatch.setenv("TZ", "UTC")
    time.tzset()
    arn = stepfunctions.create_state_machine(
        name=user,
        definition=Template(DEFINITION).safe_substitute(Partition="aws", ReplyFunction="reply"),
        roleArn="arn:aws:iam::123456789012:role/machine",
    )["stateMachineArn"]

    def execute(generation):
        StepFunctions(stepfunctions, arn).start(user, generation)
        [run] = eventually(lambda: stepfunctions.list_executions(stateMachineArn=arn)["executions"])
        assert re.fullmatch(r"[A-Za-z0-9_-]{1,80}", run["name"])
        eventually(lambda: stepfunctions.describe_execution(executionArn=run["executionArn"])["status"] != "RUNNING")
        history = stepfunctions.get_execution_history(executionArn=run["executionArn"])["events"]
        assert history[-1]["type"] == "ExecutionSucceeded"
        assert "private" not in repr(history)
        entered = [
            event["stateEnteredEventDetails"]["name"] for event in history if "stateEnteredEventDetails" in event
        ]
        return [name for name in entered if name != "MoreToSend"], answers

    return execute


def test_a_pause_is_a_wait_until_a_whole_second_with_a_zone(call, execute, peer, user):
    peer.script["agent", user] = lambda _: says(("private a", 2300), "private b")
    call("POST", "/v1/messages", {"sender_id": user, "text": "private"})
    states, answers = execute(generation=1)
    assert (states[:3], states[-1]) == (["Respond", "Wait", "Deliver"], "Finished")
    assert all(re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", answer["wake_at"]) for answer in answers)
    *_, first, second = call("GET", "/v1/events", sender_id=user)[1]["events"]
    assert (second["content"], second["timestamp"] - first["timestamp"] >= 2300) == ("private b", True)
    assert peer.calls["agent", user][0].headers["x-key"] == "k"


def test_a_stale_execution_ends_as_superseded(call, execute, peer, user):
    for text in ("one", "two"):
        call("POST", "/v1/messages", {"sender_id": user, "text": text})
    assert execute(generation=1)[0] == ["Respond", "Superseded"]
    assert peer.calls["agent", user] == []


def test_no_wait_takes_a_number_that_could_be_fractional_or_negative():
    waits = [state for state in json.loads(DEFINITION)["States"].values() if state["Type"] == "Wait"]
    assert [wait.keys() - {"Type", "Comment", "Next"} for wait in waits] == [{"TimestampPath"}]
