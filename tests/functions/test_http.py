import base64
import json
import tracemalloc

import pytest
from itsdangerous import URLSafeSerializer

from segue.in_memory import VirtualClock
from tests.support.on_moto import API_KEY, CONTEXT, http_event


def nested(depth):
    return json.loads('{"a":' * depth + "1" + "}" * depth)


BAD_MESSAGES = {
    "no content": ({}, "text"),
    "empty text": ({"text": ""}, "text"),
    "text of the wrong type": ({"text": 5}, "text"),
    "long text": ({"text": "😀" * 10_001}, "10000"),
    "long id": ({"text": "x", "message_id": "m" * 257}, "message_id"),
    "fractional id": ({"text": "x", "message_id": 1.5}, "message_id"),
    "boolean id": ({"text": "x", "message_id": True}, "message_id"),
    "misspelt field": ({"text": "x", "mesage_id": "m"}, "mesage_id"),
    "card without an id": ({"object": {"type": "order"}}, "object.id"),
    "large card": ({"object": {"type": "order", "id": 1, "title": "界" * 6000}}, "16 KB"),
    "attachment without a url": ({"attachments": [{"type": "image"}]}, "attachments"),
    "large metadata": ({"text": "x", "metadata": {"a": "x" * 16_384}}, "metadata"),
    "deep metadata": ({"text": "x", "metadata": nested(101)}, "100 levels"),
    "metadata that is not JSON": ({"text": "x", "metadata": {"a": float("nan")}}, "metadata"),
    "half a surrogate pair": ({"text": "\ud83d"}, "JSON"),
    "a channel that nothing serves": ({"text": "x", "channel": "sms"}, "ChannelUrl"),
}


@pytest.mark.parametrize(("fields", "named"), BAD_MESSAGES.values(), ids=BAD_MESSAGES)
def test_a_bad_message_is_refused_by_name_and_stores_nothing(call, user, fields, named):
    status, answer = call("POST", "/v1/messages", {"sender_id": user, **fields})
    assert (status, named in answer["error"]["message"]) == (400, True), answer
    assert call("GET", "/v1/state", sender_id=user)[0] == 404


@pytest.mark.parametrize(("body", "status"), [(None, 400), ("[]", 400), ("{", 400), (" " * 262_145, 413)])
def test_a_bad_body_is_refused(call, body, status):
    given, answer = call("POST", "/v1/messages", body)
    assert (given, answer["error"]["message"][:5]) == (status, "body:")


@pytest.mark.parametrize(
    "query", ["", "sender_id=a&sender_id=b", "sender_id=%FF", "sender_id=a&limit=0", "sender_id=a&x=1"]
)
def test_a_bad_query_is_refused(call, query):
    assert call("GET", "/v1/events", event={"rawQueryString": query})[0] == 400


@pytest.mark.parametrize(
    "fields",
    [
        {"attachments": [{}] * 60_000},
        {"object": dict.fromkeys(map(str, range(20_000)), 0)},
        dict.fromkeys(map(str, range(20_000)), 0),
    ],
    ids=["attachments", "card", "fields"],
)
def test_a_body_with_many_mistakes_is_refused_in_little_memory(call, user, fields):
    body = json.dumps({"sender_id": user, **fields})
    tracemalloc.start()
    status, _ = call("POST", "/v1/messages", body)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (status, peak < 20_000_000) == (400, True), peak


def test_a_message_is_kept_exactly_as_it_came(call):
    sender = "a/b+c: 界\x00" + "😀" * 240
    fields = {
        "attachments": [{"type": "image", "url": "u", "size": None}],
        "metadata": {"": [1.0, 2**70, None, False], "deep": nested(99)},
    }
    text = "\x00\r\n\u2028" + "😀" * 9996
    assert call("POST", "/v1/messages", {"sender_id": sender, "text": text, "message_id": 7, **fields})[0] == 202
    _, message = call("GET", "/v1/events", sender_id=sender)[1]["events"]
    assert (message["content"], message["message_id"]) == (text, "7")
    assert repr({name: message[name] for name in fields}) == repr(fields)


def test_a_body_may_come_as_base64_with_a_byte_order_mark(call, user):
    body = base64.b64encode(json.dumps({"sender_id": user, "text": "hi", "channel": None}).encode("utf-8-sig")).decode()
    assert call("POST", "/v1/messages", body, event={"isBase64Encoded": True})[0] == 202


def test_too_many_messages_get_a_429_that_says_when_to_try_again(functions, user, monkeypatch):
    clock, event = VirtualClock(), http_event("POST", "/v1/messages", {"sender_id": user, "text": "hi"})
    monkeypatch.setattr(functions.ingest.ports, "clock", clock)
    assert [functions.ingest.handler(event, CONTEXT)["statusCode"] for _ in range(5)] == [202] * 5
    clock.sleep(20_500)
    refusal = functions.ingest.handler(event, CONTEXT)
    assert (refusal["statusCode"], refusal["headers"]["retry-after"]) == (429, "40")
    clock.sleep(40_000)
    assert functions.ingest.handler(event, CONTEXT)["statusCode"] == 202


@pytest.mark.parametrize("key", ["", "wrong", "界", API_KEY + "x", "a.b"])
def test_no_call_is_open_without_a_credential(call, functions, key):
    for route in functions.ingest.api.routes | functions.api.api.routes:
        assert call(*route.split(), key=key)[0] == 401


@pytest.mark.parametrize(
    ("holder", "opened"),
    [
        ("sender_id", {"messages", "triggers", "events"}),
        ("operator", {"events", "state", "sessions", "turns", "handovers", "mode", "human-messages"}),
    ],
)
def test_a_token_opens_exactly_its_own_calls(call, functions, holder, opened):
    token = call("POST", "/v1/tokens", {holder: "someone"})[1]["token"]
    routes = functions.ingest.api.routes | functions.api.api.routes
    assert {route.rpartition("/")[2] for route in routes if call(*route.split(), key=token)[0] != 403} == opened


def test_a_customer_reaches_only_their_own_messages(call, user):
    token = call("POST", "/v1/tokens", {"sender_id": user})[1]["token"]
    assert call("POST", "/v1/messages", {"sender_id": user, "text": "hi"}, key=token)[0] == 202
    hidden, message = call("GET", "/v1/events", key=token, sender_id=user)[1]["events"]
    assert (hidden, message["content"]) == ({"type": "hidden", "seq": 10, "prev_seq": 0}, "hi")
    assert call("GET", "/v1/events", key=token, sender_id="other")[0] == 403
    assert call("POST", "/v1/messages", {"sender_id": "other", "text": "hi"}, key=token)[0] == 403
    assert call("POST", "/v1/messages", {"sender_id": user, "text": "hi", "channel": "sms"}, key=token)[0] == 403


def test_a_token_neither_holds_nor_sets_the_customer(call, user):
    signed_in = call("POST", "/v1/tokens", {"sender_id": user, "customer": {"name": "Kim"}})[1]["token"]
    assert URLSafeSerializer("").loads_unsafe(signed_in)[1][:-1] == ["customer", user]
    assert call("POST", "/v1/messages", {"sender_id": user, "text": "hi", "customer": {}}, key=signed_in)[0] == 403
    assert call("POST", "/v1/tokens", {"operator": "desk-1", "customer": {}})[0] == 400


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({}, 202),
        ({"name": "refund_request"}, 403),
        ({"sender_id": "other"}, 403),
        ({"slots": {}}, 403),
        ({"channel": "web"}, 403),
        ({"trigger_id": "t"}, 403),
    ],
)
def test_a_customer_may_only_say_that_their_own_chat_has_opened(call, user, fields, status):
    token = call("POST", "/v1/tokens", {"sender_id": user})[1]["token"]
    assert call("POST", "/v1/triggers", {"sender_id": user, "name": "chat_opened", **fields}, key=token)[0] == status


def test_an_operator_cannot_sign_as_another(call, user):
    token = call("POST", "/v1/tokens", {"operator": "desk-1"})[1]["token"]
    call(
        "POST",
        "/v1/human-messages",
        {"sender_id": user, "text": "hi", "operator": "desk-2", "channel": "web"},
        key=token,
    )
    assert call("GET", "/v1/events", sender_id=user)[1]["events"][-1]["operator"] == "desk-1"


def test_a_socket_needs_a_token_for_its_conversation(call, functions, user):
    customer, operator = (call("POST", "/v1/tokens", {who: user})[1]["token"] for who in ("sender_id", "operator"))
    context = {"eventType": "CONNECT", "connectionId": "c", "routeKey": "$connect"}
    queries = [
        (None, 401),
        ({"token": API_KEY, "sender_id": user}, 403),
        ({"token": customer, "sender_id": "other"}, 403),
        ({"token": operator}, 400),
        ({"token": customer}, 200),
        ({"token": operator, "sender_id": "anyone"}, 200),
    ]
    for query, status in queries:
        event = {"requestContext": context, "queryStringParameters": query}
        assert functions.socket.handler(event, CONTEXT) == {"statusCode": status}


def test_our_own_failure_is_a_500_whose_log_quotes_nothing(call, functions, user, monkeypatch, caplog):
    def fail(item):
        raise ValueError(item.body)

    monkeypatch.setattr(functions.ingest.ports.log, "append", fail)
    status, answer = call("POST", "/v1/messages", {"sender_id": user, "text": "private"})
    logged = repr([vars(record) for record in caplog.records])
    assert (status, "ValueError" in logged, "private" in logged + repr(answer)) == (500, True, False)


def test_a_request_logs_one_line_whether_or_not_it_commits(call, user, caplog):
    for _ in range(2):
        call("POST", "/v1/messages", {"sender_id": user, "text": "hi", "message_id": "m"})
    lines = [(record.message, getattr(record, "status", None)) for record in caplog.records if record.name == "segue"]
    assert lines == [("session_started user_message", None), ("request", 202)]
