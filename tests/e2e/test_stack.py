"""The deployed template on the local stack: the real state machine, stream, queues and roles."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from standardwebhooks import Webhook
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from segue_cli.stack import Stack
from tests.support.peer import says
from tests.support.serving import HTTP, SEGUE, eventually


def segue(stack, *words):
    return subprocess.run([SEGUE, *words, f"--data={stack.data}"], check=True, capture_output=True, text=True).stdout


def all_reported(stack, peer, user):
    return peer.reported(user) == {event["event_id"]: event for event in stack.events(user)}


def test_a_reply_is_paced_pushed_interrupted_and_reported(stack, peer, user):
    first = says(("a", 700), ("b", 30_000), "never")
    peer.script["agent", user] = lambda ask: first if ask["user_message"] == "one" else says("z")
    with connect(stack.ok("POST", "/v1/tokens", {"sender_id": user})["websocket_url"], proxy=None) as socket:

        def frames_until(content):
            return [frame["type"] for frame in iter(lambda: without(json.loads(socket.recv(30)), content), None)]

        def without(frame, content):
            return None if frame.get("content") == content else frame

        stack.say(user, "one")
        assert frames_until("b") == ["hidden", "user_message", "typing", "bot_message", "typing"]
        stack.say(user, "two")
        assert sorted(frames_until("z")) in (
            ["hidden", "typing", "typing", "user_message"],
            ["hidden", "typing", "user_message"],
        )
    a, b, z = stack.events(user, "bot_message")
    assert (b["timestamp"] - a["timestamp"] >= 700, z["content"]) == (True, "z")
    assert peer.bodies("agent", user)[-1]["interrupted_segments"] == [{"segment_id": "s3", "content": "never"}]
    eventually(lambda: all_reported(stack, peer, user))


def test_a_trigger_is_paced_reported_and_counted_once(stack, peer, user):
    peer.script["agent", user] = lambda ask: says(("Shipped:", 700), ask["trigger"]["slots"]["order"])
    trigger = {"sender_id": user, "name": "shipped", "slots": {"order": "245"}, "channel": "sms", "trigger_id": "t1"}
    assert [stack.ok("POST", "/v1/triggers", trigger)["duplicate"] for _ in range(2)] == [False, True]
    eventually(lambda: stack.heard(user) == ["Shipped:", "245"])
    _, asked, first, second = stack.events(user)
    assert (asked["type"], asked["name"]) == ("trigger", "shipped")
    assert second["timestamp"] - first["timestamp"] >= 700
    assert [body["text"] for body in peer.bodies("channel", user)] == ["Shipped:", "245"]
    eventually(lambda: all_reported(stack, peer, user))


def test_a_trigger_waits_through_a_handover_and_is_said_after_the_hand_back(stack, peer, user):
    peer.script["agent", user] = lambda ask: says("Shipped.") if "trigger" in ask else says(("a", 30_000), "never")
    trigger = {"sender_id": user, "name": "shipped"}
    stack.say(user, "hi")
    eventually(lambda: stack.heard(user))
    stack.ok("POST", "/v1/triggers", trigger)
    stack.ok("POST", "/v1/mode", {"sender_id": user, "mode": "HUMAN_ACTIVE"})
    assert stack.call("POST", "/v1/triggers", trigger)[0] == 409
    stack.ok("POST", "/v1/mode", {"sender_id": user, "mode": "BOT_ACTIVE"})
    eventually(lambda: stack.heard(user) == ["a", "Shipped."])
    story = [event.get("mode", event["type"]) for event in stack.events(user)]
    assert story[-5:] == ["trigger", "interrupted", "HUMAN_ACTIVE", "BOT_ACTIVE", "bot_message"]
    eventually(lambda: all_reported(stack, peer, user))


def test_a_socket_without_a_token_is_refused(stack):
    with pytest.raises(InvalidStatus):
        connect(stack.url.replace("http", "ws") + "/live?token=wrong", proxy=None)


def test_a_handover_on_a_webhook_channel_reaches_every_service(stack, peer, user):
    peer.script["agent", user] = lambda _: says("one moment", handoff=True)
    stack.say(user, "help", channel="wechat")
    eventually(lambda: user in str(stack.ok("GET", "/v1/handovers", limit=1000)))
    stack.ok("POST", "/v1/human-messages", {"sender_id": user, "text": "你好"})
    stack.ok("POST", "/v1/mode", {"sender_id": user, "mode": "BOT_ACTIVE"})
    eventually(lambda: [body["mode"] for body in peer.bodies("status", user)] == ["HUMAN_ACTIVE", "BOT_ACTIVE"])
    sent = [Webhook(stack.secret).verify(call.raw, call.headers) for call in peer.calls["channel", user]]
    assert [(body["role"], body["text"]) for body in sent] == [("assistant", "one moment"), ("human", "你好")]


def test_many_messages_at_once_are_each_stored_once_and_answered(stack, peer, user):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda n: stack.say(user, str(n // 2), message_id=n // 2), range(24)))
    assert sum(answer["duplicate"] for answer in answers) == 12
    eventually(lambda: stack.events(user)[-1]["type"] == "bot_message")
    assert sorted(int(event["content"]) for event in stack.events(user, "user_message")) == list(range(12))


def test_a_refused_report_rests_in_the_dead_letter_queue_until_it_is_redriven(stack, peer, user):
    peer.script["history", user] = lambda _: 400
    stack.ok("POST", "/v1/mode", {"sender_id": user, "mode": "HUMAN_ACTIVE"})
    queues = Stack.local(stack.aws_endpoint)
    eventually(lambda: queues.waiting("ReportDeadLetters"))
    del peer.script["history", user]
    assert "Moved 1 of 1" in segue(stack, "redrive")
    eventually(lambda: all_reported(stack, peer, user))
    assert queues.waiting("ReportDeadLetters") == 0


def test_replay_reports_again_from_a_given_time(stack, peer, user):
    stack.ok("POST", "/v1/human-messages", {"sender_id": user, "text": "old", "channel": "web"})
    stack.say(user, "new")
    eventually(lambda: all_reported(stack, peer, user))
    peer.calls["history", user].clear()
    segue(stack, "replay", f"--since={stack.events(user)[-1]['timestamp']}")
    assert [event["content"] for event in eventually(lambda: peer.reported(user)).values()] == ["new"]


def test_a_body_that_is_not_utf_8_is_refused_and_not_garbled(stack, user):
    body = f'{{"sender_id": "{user}", "text": "退款"}}'.encode("gbk")
    assert stack.call("POST", "/v1/messages", body)[0] == 400
    assert stack.events(user) == []


def test_only_an_allowed_origin_gets_cors_headers(stack, peer):
    def allowed(method, origin):
        headers = {"origin": origin, "access-control-request-method": "POST", "authorization": f"Bearer {stack.key}"}
        response = HTTP.request(method, f"{stack.url}/v1/messages", headers=headers)
        return response.headers.get("access-control-allow-origin")

    assert [allowed(method, peer.origin) for method in ("OPTIONS", "POST")] == [peer.origin] * 2
    assert [allowed(method, "https://other.example") for method in ("OPTIONS", "POST")] == [None] * 2


def test_no_web_page_can_reach_the_emulator(stack):
    health = "/_ministack/health"
    assert HTTP.request("GET", stack.aws_endpoint + health).status == 200
    for headers in ({"origin": "https://other.example"}, {"sec-fetch-site": "cross-site"}, {"host": "other.example"}):
        assert HTTP.request("GET", stack.aws_endpoint + health, headers=headers).status == 403
    assert HTTP.request("GET", stack.url, headers={"host": "other.example"}).status == 403
    assert HTTP.request("GET", stack.url + health).status == 404
