"""Calls to the user's own services, against a real socket."""

import socket
from threading import Event, Thread

import pytest
from standardwebhooks import Webhook

from segue.contracts.agent import AgentRequest, Trigger
from segue.contracts.dialogue import DialogueState, Turn
from segue.contracts.errors import CallFailed
from segue.contracts.events import UserMessage
from segue.contracts.segments import Segment
from segue.http.agent import HttpAgent
from segue.http.endpoint import Endpoint

SECRETS = ["whsec_bmV3LXNlY3JldA==", "b2xkLXNlY3JldA=="]


@pytest.fixture
def ask(peer, user):
    def ask(answer, *messages, timeout=10, **request):
        peer.script["agent", user] = answer if callable(answer) else lambda _: answer
        messages = [
            UserMessage(**{"content": "", "message_id": "m", "channel": "web"} | each) for each in messages or [{}]
        ]
        turn = Turn(turn_id="t", user_messages=[] if "trigger" in request else messages)
        dialogue = DialogueState(pending_turn=turn, customer={"name": "Kim"})
        endpoint = Endpoint(f"{peer.origin}/agent", timeout, lambda: SECRETS)
        return HttpAgent(endpoint).reply(AgentRequest(user, "req_1", 1, "web", dialogue, **request))

    return ask


def test_a_call_verifies_under_either_secret_of_a_rotation(ask, peer, user):
    ask({"segments": []}, {"content": "你好"})
    [call] = peer.calls["agent", user]
    assert [Webhook(secret).verify(call.raw, call.headers)["user_message"] for secret in SECRETS] == ["你好"] * 2


def test_a_bursts_attachments_all_reach_the_agent_and_a_card_speaks_by_its_title(ask, peer, user):
    photo = {"type": "image", "url": "u"}
    ask(
        {"segments": []},
        {"attachments": [photo], "metadata": {"a": 1}},
        {"object": {"type": "t", "id": 1, "title": "Boots"}},
    )
    [body] = peer.bodies("agent", user)
    assert (body["user_message"], body["attachments"], body["metadata"]) == ("Boots", [photo], {"a": 1})


def test_the_agent_gets_the_customer_and_the_trigger_but_no_segment_that_segue_will_say_again(ask, peer, user):
    unseen = [Segment(text="Shipped.", kind="outcome"), Segment(text="Hello", segment_id="s")]
    answer = {"segments": [{"image": "https://shop.example/1.png"}]}
    draft = ask(answer, trigger=Trigger(name="paid", slots={"order": 1}), unseen=unseen)
    [body] = peer.bodies("agent", user)
    assert body["trigger"] == {"name": "paid", "slots": {"order": 1}}
    assert (body["user_message"], body["customer"]) == ("", {"name": "Kim"})
    assert body["interrupted_segments"] == [{"segment_id": "s", "content": "Hello"}]
    assert draft.segments[0].image == "https://shop.example/1.png"


@pytest.mark.parametrize(
    ("text", "request_fields", "may_nudge"),
    [
        ("Which one?", {}, True),
        ("See https://shop.example/?a=1", {}, False),
        ("Still there?", {"trigger": Trigger(name="idle", owed=False)}, False),
    ],
)
def test_an_agents_question_may_be_followed_by_one_nudge(ask, text, request_fields, may_nudge):
    assert ask({"segments": [{"text": text}]}, **request_fields).may_nudge is may_nudge


def test_a_loosely_written_answer_is_read(ask):
    segments = [
        {"segment_id": 1, "text": 42, "delay_after": "800", "options": [1, "two"], "extra": True},
        {"segment_id": "", "text": "b", "delay_after": 0.6},
        {"object": {"type": "order", "id": 7, "colour": "red"}, "delay_after": None},
    ]
    draft = ask({"segments": segments, "handoff": "true", "trace": {}})
    assert [(each.segment_id, each.text, each.delay_after) for each in draft.segments] == [
        ("1", "42", 800),
        ("", "b", 1),
        ("", "", None),
    ]
    assert (draft.segments[0].options, draft.segments[2].object.id, draft.handover_reason) == (
        ["1", "two"],
        "7",
        "agent",
    )


def test_empty_fields_count_as_absent(ask):
    unset = {"segment_id": "", "text": None, "delay_after": "", "options": [""], "object": {}}
    blank, choice = ask({"segments": [unset, {"options": ["yes"]}]}).segments
    assert (blank, choice) == (Segment(text=""), Segment(text="", options=["yes"]))


@pytest.mark.parametrize(
    ("answer", "retryable"),
    [
        *((status, True) for status in (408, 429, 500, 503)),
        *((status, False) for status in (307, 400, 401, 404)),
        *((body, False) for body in (b"", b"<html>", b"\xff", {}, [], {"segments": [{"content": "x"}]})),
        pytest.param(b'{"segments": []}' + b" " * 2_000_000, False, id="oversized"),
    ],
)
def test_a_failure_says_whether_another_try_could_help(ask, peer, user, answer, retryable):
    with pytest.raises(CallFailed) as failure:
        ask(answer)
    assert (failure.value.retryable, len(peer.calls["agent", user])) == (retryable, 1)


def test_an_answer_that_does_not_come_times_out(ask):
    over = Event()
    with pytest.raises(CallFailed, match="timed out") as failure:
        ask(lambda _: over.wait(), timeout=0.5)
    over.set()
    assert failure.value.may_have_arrived


def test_a_call_that_connects_after_it_was_given_up_on_sends_no_body(monkeypatch):
    thawed, resolve = Event(), socket.getaddrinfo
    with socket.create_server(("127.0.0.1", 0)) as server:
        monkeypatch.setattr(socket, "getaddrinfo", lambda *args: thawed.wait() and resolve(*args))
        with pytest.raises(CallFailed, match="timed out"):
            Endpoint(f"http://127.0.0.1:{server.getsockname()[1]}", 0.05).tell({"text": "stale"})
        thawed.set()
        server.settimeout(10)
        with server.accept()[0] as connection, connection.makefile("rb") as request:
            assert b"stale" not in request.read()


def test_a_closed_port_is_worth_another_try():
    with socket.socket() as unused, pytest.raises(CallFailed) as failure:  # noqa: PT012
        unused.bind(("127.0.0.1", 0))
        Endpoint(f"http://127.0.0.1:{unused.getsockname()[1]}", 5).tell({})
    assert failure.value.busy


@pytest.fixture
def broken_off():
    """Makes endpoints that send a status and promise a body, then stall or hang up."""
    over = Event()

    def answer(server, status, stall, rest):
        with server, server.accept()[0] as connection, connection.makefile("rb") as request:
            while request.readline().strip():
                pass
            request.read(len(b"{}"))
            connection.sendall(f"HTTP/1.1 {status} -\r\ncontent-length: 9\r\n{rest}".encode())
            over.wait(None if stall else 0)

    def endpoint(status, stall, rest="\r\n"):
        server = socket.create_server(("127.0.0.1", 0))
        Thread(target=answer, args=(server, status, stall, rest)).start()
        return Endpoint(f"http://127.0.0.1:{server.getsockname()[1]}", 30)

    yield endpoint
    over.set()


@pytest.mark.parametrize("stall", [False, True])
def test_the_status_decides_although_the_body_never_comes(broken_off, stall):
    broken_off(200, stall).tell({})
    with pytest.raises(CallFailed, match="HTTP 400") as failure:
        broken_off(400, stall).ask({})
    assert not failure.value.retryable


def test_an_agents_answer_that_breaks_off_is_worth_another_try(broken_off):
    with pytest.raises(CallFailed) as failure:
        broken_off(200, stall=False).ask({})
    assert failure.value.retryable


def test_an_answer_that_cannot_be_decompressed_is_final(broken_off):
    with pytest.raises(CallFailed, match="decompressed") as failure:
        broken_off(200, stall=False, rest="content-encoding: gzip\r\n\r\nplaintext").ask({})
    assert not failure.value.retryable


@pytest.mark.parametrize(
    ("status", "header", "busy", "retry_after_ms"),
    [
        (429, "2", True, 2000),
        (503, "soon", True, 0),
        (503, "Wed, 21 Oct 2015 07:28:00 GMT", True, 0),
        (500, "", False, 0),
    ],
)
def test_a_failure_says_whether_the_call_may_have_arrived(broken_off, status, header, busy, retry_after_ms):
    with pytest.raises(CallFailed) as failure:
        broken_off(status, stall=False, rest=f"retry-after: {header}\r\n\r\n").tell({})
    assert (failure.value.busy, failure.value.may_have_arrived) == (busy, not busy)
    assert failure.value.retry_after_ms == retry_after_ms
