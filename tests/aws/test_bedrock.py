"""The real botocore client checks each request against its service model, and parses real event-stream frames."""

import json
import re
import struct
from types import SimpleNamespace
from zlib import crc32

import pytest

from segue import wiring
from segue.aws.bedrock import BedrockChatModel
from segue.aws.clients import bedrock_client
from segue.contracts.clock import in_background
from segue.contracts.errors import CallFailed
from segue.contracts.settings import _CONVERSE_OPTIONS, BEDROCK_MODEL_ID, LanguageModelSettings, Settings
from tests.ops.template import written
from tests.support.model_server import DROP, QUESTION, STALL, Measured, ModelServer

MODEL = "us.amazon.nova-lite-v1:0"
EVENTS = "application/vnd.amazon.eventstream"
USAGE = {"inputTokens": 11, "cacheReadInputTokens": 100, "outputTokens": 7, "totalTokens": 118}


def frame(name, payload, kind="event"):
    fields = {":message-type": kind, f":{kind}-type": name, ":content-type": "application/json"}
    headers = b"".join(
        bytes([len(key)]) + key.encode() + struct.pack("!BH", 7, len(value)) + value.encode()
        for key, value in fields.items()
    )
    body = json.dumps(payload).encode()
    message = struct.pack("!II", 16 + len(headers) + len(body), len(headers))
    message += struct.pack("!I", crc32(message)) + headers + body
    return message + struct.pack("!I", crc32(message))


def delta(**delta):
    return frame("contentBlockDelta", {"contentBlockIndex": 0, "delta": delta})


def stop(reason):
    return frame("messageStop", {"stopReason": reason})


def answer(*blocks, reason="end_turn"):
    return {"output": {"message": {"role": "assistant", "content": blocks}}, "stopReason": reason, "usage": USAGE}


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as running:
        monkeypatch.setenv("AWS_ENDPOINT_URL_BEDROCK_RUNTIME", running.url)
        bedrock_client.cache_clear()
        yield running
    bedrock_client.cache_clear()


@pytest.fixture
def measured():
    return Measured()


@pytest.fixture
def model(server, measured):
    def model(seconds=20, **options):
        settings = LanguageModelSettings(bedrock=MODEL, options=options, timeout_seconds=seconds)
        return BedrockChatModel(settings, seconds, measured)

    return model


def streamed(model):
    return "".join(model.stream("Sell.", QUESTION).pieces)


def completed(model):
    return model.complete("Sell.", QUESTION)


def test_converse_is_signed_and_gives_the_text_without_the_reasoning(server, model, measured):
    server.answers(answer({"reasoningContent": {"reasoningText": {"text": "a plan"}}}, {"text": "Yes."}))
    assert completed(model()) == "Yes."
    [request] = server.requests
    assert request.path == "/model/us.amazon.nova-lite-v1%3A0/converse"
    assert "/us-east-1/bedrock/aws4_request" in request.headers["authorization"]
    messages = [{"role": "user", "content": [{"text": QUESTION[0].content}]}]
    assert request.body == {"system": [{"text": "Sell."}], "messages": messages}
    assert measured.counts() == {"call": 1, "input_token": 111, "output_token": 7}


def test_a_stream_gives_the_text_without_the_reasoning(server, model, measured):
    start, reasoning = frame("messageStart", {"role": "assistant"}), delta(reasoningContent={"text": "a plan"})
    end = stop("end_turn") + frame("metadata", {"usage": USAGE})
    server.streams(start, reasoning, delta(text="Yes, "), delta(text="好."), end[:9], end[9:], media_type=EVENTS)
    options = {"inferenceConfig": {"maxTokens": 50}, "additionalModelRequestFields": {"top_k": 5}}
    assert list(model(**options).stream("Sell.", QUESTION).pieces) == ["Yes, ", "好."]
    assert server.requests[0].path.endswith("/converse-stream")
    assert server.requests[0].body.items() >= options.items()
    assert measured.counts() == {"call": 1, "input_token": 111, "output_token": 7}


def test_every_allowed_option_is_a_field_of_both_operations(server):
    service = bedrock_client(1).meta.service_model
    for operation in ("Converse", "ConverseStream"):
        assert set(_CONVERSE_OPTIONS) <= set(service.operation_model(operation).input_shape.members)


def test_only_a_normal_end_is_a_whole_answer(server, model):
    whole = set()
    for reason in bedrock_client(1).meta.service_model.shape_for("StopReason").enum:
        server.answers(answer({"text": "Yes."}, reason=reason))
        try:
            whole.add((reason, completed(model())))
        except CallFailed as error:
            whole.add(error.reason.partition(" (")[0])
    assert whole == {("end_turn", "Yes."), ("stop_sequence", "Yes."), "the answer was cut off"}


def test_a_wrong_option_is_named_and_nothing_is_sent(server, model):
    with pytest.raises(CallFailed, match=r"are wrong \(inferenceConfig\)"):
        completed(model(inferenceConfig={"max_tokens": 5}))
    assert server.requests == []


@pytest.mark.parametrize("ask", [completed, streamed])
@pytest.mark.parametrize(
    ("status", "code", "retryable"),
    [
        (403, "AccessDeniedException", False),
        (400, "ValidationException", False),
        (429, "ThrottlingException", True),
        (500, "InternalServerException", True),
    ],
)
def test_a_refusal_is_named_and_not_tried_again(server, model, measured, ask, status, code, retryable):
    server.answers({"message": "zebra"}, status, **{"x-amzn-errortype": code})
    with pytest.raises(CallFailed, match=code) as failure:
        ask(model())
    assert "zebra" not in failure.value.reason
    assert (failure.value.retryable, len(server.requests)) == (retryable, 1)
    assert measured.counts() == {"call": 1, "failure": 1}


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ([stop("max_tokens")], "cut off"),
        ([frame("throttlingException", {"message": "zebra"}, "exception")], r"\(ThrottlingException\): check"),
        ([stop("end_turn")[:-1] + b"?"], "ChecksumMismatch"),
        ([], "ended before"),
        ([DROP], "ProtocolError"),
    ],
)
def test_a_stream_that_is_not_whole_fails_after_its_text(server, model, measured, ending, reason):
    server.streams(delta(text="Yes"), *ending, media_type=EVENTS)
    pieces = iter(model().stream("Sell.", QUESTION).pieces)
    assert next(pieces) == "Yes"
    with pytest.raises(CallFailed, match=reason):
        next(pieces)
    assert measured["failure_count"] == [1]


@pytest.mark.parametrize("ask", [completed, streamed])
def test_a_silent_model_times_out(server, model, ask):
    server.streams(STALL, media_type=EVENTS)
    with pytest.raises(CallFailed, match="timed out"):
        ask(model(seconds=0.3))
    assert server.hung_up.wait(10)


@pytest.mark.parametrize("reader", ["not started", "paused", "waiting"])
def test_an_abort_hangs_up_and_is_no_failure(server, model, measured, reader):
    server.streams(delta(text="Yes."), STALL, media_type=EVENTS)
    text = model().stream("Sell.", QUESTION)
    pieces = iter(text.pieces)
    tokens = 0 if reader == "not started" else len([next(pieces)])
    rest = in_background(lambda: list(pieces)) if reader == "waiting" else None
    text.abort()
    assert server.hung_up.wait(10)
    with pytest.raises(CallFailed):
        rest.result(10) if rest else list(pieces)
    assert measured.counts() == {"call": 1, "estimated_call": 1, "input_token": 8, "output_token": tokens}


def wired(granted, language_model, measured):
    env, monitor = SimpleNamespace(bedrock_model=granted), SimpleNamespace(measure=measured)
    return wiring.chat_model(env, Settings(language_model=language_model), monitor)


@pytest.mark.parametrize("granted", ["", "amazon.other"])
def test_a_model_that_the_stack_does_not_grant_fails_with_the_remedy(server, measured, granted):
    with pytest.raises(CallFailed, match=f"BedrockModel={MODEL}"):
        completed(wired(granted, {"bedrock": MODEL}, measured))
    assert (server.requests, measured["failure_count"]) == ([], [1])


def test_a_grant_that_the_bot_does_not_use_is_logged(measured, monkeypatch):
    warnings = []
    monkeypatch.setattr(wiring.logging.getLogger("segue.wiring"), "warning", warnings.append)
    assert wired(MODEL, None, measured) is None
    assert "empty the stack's BedrockModel" in warnings[0]


def test_the_grant_exists_only_with_the_parameter_and_only_for_that_model():
    template = written()
    holders = [name for name, resource in template["Resources"].items() if "bedrock:" in json.dumps(resource)]
    assert holders == ["BedrockPolicy"]
    policy = template["Resources"]["BedrockPolicy"]
    assert (policy["Condition"], policy["Properties"]["Roles"]) == ("HasBedrockModel", [{"Ref": "ReplyFunctionRole"}])
    for statement in policy["Properties"]["PolicyDocument"]["Statement"]:
        limit = json.dumps(statement.get("Condition", statement["Resource"]))
        assert all(arn.endswith("/${BedrockModel}") for arn in re.findall(r'arn:\$[^"]*', limit) or [""])
    assert template["Parameters"]["BedrockModel"]["AllowedPattern"] == f"^({BEDROCK_MODEL_ID})?$"
