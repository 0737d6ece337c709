"""The answers here have the shapes in each provider's documentation or source."""

import time
from types import SimpleNamespace

import pytest

from segue.contracts.clock import in_background
from segue.contracts.errors import CallFailed
from segue.contracts.settings import LanguageModelSettings
from segue.http.chat_model import HttpChatModel
from tests.support.model_server import DROP, QUESTION, STALL, Measured, ModelServer, completion, data, event

DONE = b"data: [DONE]\n\n"
STOP = event(finish_reason="stop")
USAGE = {"prompt_tokens": 11, "completion_tokens": 7}
THINKING = {"type": "thinking", "thinking": [{"type": "text", "text": "a plan"}]}


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def measured():
    return Measured()


@pytest.fixture
def model(server, measured):
    def model(path="/v1", seconds=20, **options):
        settings = LanguageModelSettings(url=server.url + path, model="m", options=options, timeout_seconds=seconds)
        return HttpChatModel(settings, seconds, lambda: {"authorization": "Bearer sk-123"}, measured)

    return model


def streamed(model):
    return "".join(model.stream("Sell.", QUESTION).pieces)


def completed(model):
    return model.complete("Sell.", QUESTION)


@pytest.mark.parametrize(
    ("path", "called"),
    [("/v1/", "/v1/chat/completions"), ("/d/chat/completions?api-version=1", "/d/chat/completions?api-version=1")],
)
def test_a_request_has_no_optional_field(server, model, path, called):
    server.answers(completion("Yes."))
    assert completed(model(path)) == streamed(model(path)) == "Yes."
    whole, stream = server.requests
    messages = [{"role": "system", "content": "Sell."}, {"role": "user", "content": QUESTION[0].content}]
    assert whole.body == {"model": "m", "messages": messages}
    assert stream.body == whole.body | {"stream": True}
    assert (whole.path, whole.headers["authorization"]) == (called, "Bearer sk-123")


def test_options_are_added_and_stream_options_only_to_a_stream(server, model):
    server.answers(completion("Yes."))
    for ask in (completed, streamed):
        ask(model(temperature=0.5, stream_options={"include_usage": True}))
    sent = [(request.body["temperature"], "stream_options" in request.body) for request in server.requests]
    assert sent == [(0.5, False), (0.5, True)]


STREAMS = {
    "OpenAI": [event("", role="assistant", refusal=None), event("Yes, "), event("好."), STOP, DONE],
    "Azure": [data({"choices": []}), event("Yes, 好."), STOP, data({"choices": [{"finish_reason": None}]}), DONE],
    "DeepSeek": [b": keep-alive\n\n", event(reasoning_content="a plan"), event("Yes, 好.", "stop"), DONE],
    "OpenRouter": [b": OPENROUTER PROCESSING\n\n", event("", reasoning="a plan"), event("Yes, 好."), STOP, STOP, DONE],
    "Mistral": [event([THINKING]), event([{"type": "text", "text": "Yes, "}]), event("好.", "stop"), DONE],
    "no [DONE]": [event("Yes, 好.", "eos")],
    "no finish reason": [event("Yes, 好.", ""), DONE, STALL],
    "other fields, CRLF": [b"event: x\r\nid: 1\r\ndata:\r\n\r\n", event("Yes, 好.").replace(b": ", b":"), STOP],
    "a byte at a time": [bytes([byte]) for byte in event("Yes, 好.") + STOP],
}


@pytest.mark.parametrize("provider", STREAMS)
def test_a_stream_gives_only_the_answers_text(server, model, measured, provider):
    server.streams(*STREAMS[provider])
    assert streamed(model()) == "Yes, 好."
    assert (measured["call_count"], measured["failure_count"]) == ([1], [])
    assert len(measured["first_text_ms"]) == len(measured["latency_ms"]) == 1


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        ([event(finish_reason="length"), DONE], r"cut off \(length\): raise the token limit"),
        ([STOP, event(finish_reason="content_filter"), DONE], "content filter"),
        ([event(finish_reason="insufficient_system_resource")], "could not go on"),
        ([event(refusal="No zebra."), STOP], r"\(refusal\)"),
        ([data({"error": {"code": 502, "message": "zebra"}, "choices": []})], r"sent an error \(502\)"),
        ([data({"object": "error", "type": "BadRequestError", "message": "zebra"})], "BadRequestError"),
        ([b'error: {"code": 500, "message": "zebra"}\n\n', DONE], r"sent an error \(500\)"),
        ([b"data: zebra\n\n"], "not a chat completion"),
        ([], "ended before the answer did"),
        ([DROP], "ProtocolError"),
    ],
)
def test_a_stream_that_is_not_whole_fails_after_its_text(server, model, measured, ending, reason):
    server.streams(event("Yes"), *ending)
    pieces = iter(model().stream("Sell.", QUESTION).pieces)
    assert next(pieces) == "Yes"
    with pytest.raises(CallFailed, match=reason) as failure:
        next(pieces)
    assert "zebra" not in failure.value.reason
    assert (measured["failure_count"], measured["latency_ms"], len(measured["output_token_count"])) == ([1], [], 1)


@pytest.mark.parametrize("ask", [completed, streamed])
@pytest.mark.parametrize(
    ("answer", "reason"),
    [
        (completion(None), "no text"),
        (completion([THINKING]), "no text"),
        ({"choices": []}, "no text"),
        (completion("Ye", "length"), "cut off"),
        ({"error": "zebra"}, "sent an error$"),
        (b"\xff<html>", "not a chat completion"),
    ],
)
def test_a_whole_answer_that_is_of_no_use_fails(server, model, measured, ask, answer, reason):
    server.answers(answer)
    with pytest.raises(CallFailed, match=reason):
        ask(model())
    assert measured["call_count"] == measured["failure_count"] == [1]


@pytest.mark.parametrize(
    ("status", "body", "reason"),
    [
        (
            400,
            {"error": {"message": "zebra", "param": "messages[1].role", "code": "unsupported_value"}},
            "HTTP 400 (unsupported_value, messages[1].role): check `model` and `options` in `language_model`",
        ),
        (400, {"error": {"message": "`temperature` is deprecated"}}, "HTTP 400 (temperature): check"),
        (400, [{"error": {"code": 400, "status": "INVALID_ARGUMENT"}}], "HTTP 400 (INVALID_ARGUMENT): check"),
        (401, {"error": {"message": "sk-123", "code": "sk-123", "param": "a zebra"}}, "HTTP 401: check the API key"),
        (429, {"error": {"type": "insufficient_quota"}}, "HTTP 429 (insufficient_quota): check your rate limit"),
        (502, b"<html>zebra", "HTTP 502"),
    ],
)
def test_a_refusal_says_what_to_do_and_quotes_nothing(server, model, measured, status, body, reason):
    server.answers(body, status)
    with pytest.raises(CallFailed) as failure:
        streamed(model(temperature=0))
    assert failure.value.reason.startswith(reason)
    assert "zebra" not in failure.value.reason
    assert (failure.value.status, failure.value.retryable, len(server.requests)) == (status, status > 401, 1)
    assert measured.counts() == {"call": 1, "failure": 1}


@pytest.mark.parametrize("ask", [completed, streamed])
def test_a_silent_model_times_out(server, model, measured, ask):
    server.streams(STALL)
    with pytest.raises(CallFailed, match=r"(?i)time"):
        ask(model(seconds=0.2))
    assert measured["failure_count"] == [1]


def test_the_providers_token_counts_are_used(server, model, measured):
    server.answers(completion("Yes.", usage=USAGE | {"total_tokens": 31}))
    completed(model())
    server.streams(event("Yes."), STOP, data({"choices": [], "usage": USAGE}), DONE)
    streamed(model())
    assert measured.counts() == {"call": 2, "input_token": 22, "output_token": 27}


def test_without_them_tokens_are_estimated_with_the_reasoning(server, model, measured):
    server.streams(event(reasoning_content="x" * 40), event("Yes."), STOP)
    streamed(model())
    assert measured.counts() == {"call": 1, "estimated_call": 1, "input_token": 8, "output_token": 11}


@pytest.mark.parametrize("reader", ["not started", "paused", "waiting"])
def test_an_abort_hangs_up_and_is_recorded_at_once_as_no_failure(server, model, measured, reader):
    server.streams(event("Yes."), STALL)
    text = model().stream("Sell.", QUESTION)
    pieces = iter(text.pieces)
    written = 0 if reader == "not started" else len([next(pieces)])
    rest = in_background(lambda: list(pieces)) if reader == "waiting" else None
    text.abort()
    counts = {"call": 1, "estimated_call": 1, "input_token": 8, "output_token": written}
    assert measured.counts() == counts
    assert server.hung_up.wait(10)
    with pytest.raises(CallFailed):
        rest.result(10) if rest else list(pieces)
    text.abort()
    assert measured.counts() == counts


def test_an_abort_of_a_model_that_has_stalled_is_a_failure(server, model, measured, monkeypatch):
    server.streams(STALL)
    text, later = model().stream("Sell.", QUESTION), time.monotonic() + 20
    monkeypatch.setattr("segue.contracts.model_meter.time", SimpleNamespace(monotonic=lambda: later))
    text.abort()
    assert measured.counts()["failure"] == 1


def test_an_abort_after_the_end_changes_nothing(server, model, measured):
    server.streams(event("Yes."), STOP)
    text = model().stream("Sell.", QUESTION)
    assert list(text.pieces) == ["Yes."]
    text.abort()
    assert measured["call_count"] == [1]
