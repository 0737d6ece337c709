import pytest

from segue.contracts.agent import AgentRequest
from segue.contracts.dialogue import DialogueState, Turn
from segue.contracts.errors import CallFailed
from segue.contracts.events import UserMessage
from segue.contracts.streams import Written
from segue.http.agent import HttpAgent
from segue.http.endpoint import Endpoint
from tests.support.model_server import DROP, STALL, ModelServer

FIRST = b'{"text": "first"}\n'


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


def open_stream(server, *parts):
    server.streams(*parts, media_type="Application/X-NDJSON; charset=utf-8")
    turn = Turn(turn_id="t", user_messages=[UserMessage(content="hi", message_id="m", channel="web")])
    request = AgentRequest("customer", "req_1", 1, "web", DialogueState(pending_turn=turn))
    return HttpAgent(Endpoint(server.url, 10)).reply(request).stream


def read_all(stream):
    whole = Written()
    while not whole.ended:
        whole = whole.then(stream.take(10))
    return whole


def test_lines_are_read_however_they_are_cut_and_saved(server):
    text = '\ufeff{"text": "你好", "delay_after": "5"}\r\n\n{"handoff": false}\n{"text": "Which?", "handoff": true}'
    whole = read_all(open_stream(server, *(bytes([byte]) for byte in text.encode())))
    assert [(each.text, each.delay_after) for each in whole.segments] == [("你好", 5), ("Which?", None)]
    assert (whole.handover_reason, whole.may_nudge) == ("agent", True)


@pytest.mark.parametrize(
    ("rest", "reason"),
    [
        ([DROP], "ProtocolError"),
        ([b'{"text": "sec'], "unreadable"),
        ([b'{"content": "second"}\n'], "needs text"),
        ([b'{"text": "%s"}\n' % (b"x" * 70_000)], "64 KB"),
        ([b"x" * 600_000] * 2, "1 MB"),
    ],
    ids=["dropped", "half a line", "another field", "too much", "no line end"],
)
def test_a_stream_fails_only_after_the_lines_that_were_whole(server, rest, reason):
    stream = open_stream(server, FIRST, *rest)
    assert stream.take(10).segments[0].text == "first"
    with pytest.raises(CallFailed, match=reason):
        read_all(stream)


def test_closing_a_stream_hangs_up_on_a_silent_agent(server):
    stream = open_stream(server, FIRST, STALL)
    assert stream.take(10).segments[0].text == "first"
    assert stream.take(0) is None
    stream.close()
    stream.close()
    assert server.hung_up.wait(10)
