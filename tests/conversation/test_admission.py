"""P13: a call says what really happened, one id on two channels is two people, and a token's cost is bounded."""

import pytest

from segue.contracts.errors import CallFailed, Conflict, NotFound, RateLimited, Undelivered
from tests.support.scene import Scene, failing


def test_a_conversation_belongs_to_the_channel_of_its_first_message():
    scene = Scene("sms")
    scene.connect()
    scene.turn("private")
    with pytest.raises(Conflict, match="channel"):
        scene.person("hello", channel="web")
    scene.channel = "web"
    with pytest.raises(Conflict, match="channel"):
        scene.say("hi")
    assert {frame["type"] for frame in scene.recorder.customer_frames + scene.events(as_customer=True)} == {"hidden"}
    scene.erase()
    scene.turn("hi")
    assert scene.events("bot_message", as_customer=True)[0]["content"] == "re:hi"


def test_shared_sender_ids_join_the_channels_and_turning_them_off_hides_the_other_ones():
    scene = Scene("sms", shared_sender_ids=True)
    scene.turn("private")
    scene.channel = "web"
    scene.turn("hi")
    assert "private" in str(scene.events(as_customer=True))
    scene.ports.settings.shared_sender_ids = False
    assert [event["content"] for event in scene.events("user_message", as_customer=True)] == ["hi"]


def test_a_customer_sees_no_reason_metadata_or_action():
    scene = Scene()
    scene.connect()
    scene.turn("refund", metadata={"risk": "high"})
    scene.mode("HUMAN_ACTIVE", reason="fraud")
    for shown in (scene.events(as_customer=True), scene.recorder.customer_frames):
        assert "refunded" in str(shown)
        assert not any(word in str(shown) for word in ("risk", "fraud", "succeeded"))


def test_a_customer_sees_no_hand_back_after_an_erasure():
    scene = Scene()
    scene.person("private", channel="web")
    scene.erase()
    assert {event["type"] for event in scene.events(as_customer=True)} == {"hidden"}


def test_a_persons_message_goes_where_the_first_one_went():
    scene = Scene()
    scene.person("one", channel="sms")
    scene.person("two")
    assert scene.sent() == ["one", "two"]


@pytest.mark.parametrize(
    "before", [lambda s: None, lambda s: s.mode("HUMAN_ACTIVE"), lambda s: (s.turn("hi"), s.erase())]
)
def test_a_persons_message_with_no_channel_to_go_to_is_refused(before):
    scene = Scene("sms")
    before(scene)
    with pytest.raises(NotFound, match="channel"):
        scene.person("hello")


def test_a_first_message_that_reached_nobody_does_not_fix_the_channel():
    scene = Scene("sms")
    scene.before("send", failing(CallFailed("HTTP 400")))
    with pytest.raises(Undelivered):
        scene.person("hello", channel="smss")
    assert not scene.say("hi").duplicate


def test_a_persons_message_that_timed_out_is_called_unknown():
    scene = Scene()
    scene.before("send", *[failing(CallFailed("timed out", retryable=True))] * 2)
    with pytest.raises(Undelivered, match="unknown") as refusal:
        scene.person("hello", channel="sms")
    assert refusal.value.details["delivery"] == scene.events("delivery_failed")[0]["delivery"] == "unknown"


def test_erasing_nobody_says_so_and_erasing_twice_is_no_error():
    scene = Scene()
    with pytest.raises(NotFound, match="%2B"):
        scene.erase()
    scene.turn("hi")
    scene.erase()
    scene.erase()
    assert scene.transcript() == ["erased"]


@pytest.mark.parametrize(
    ("text", "accepted", "setting"), [("hi", 30, "token_messages"), ("界" * 10_000, 4, "token_kilobytes")]
)
def test_a_token_has_lower_limits_than_the_api_key(text, accepted, setting):
    scene = Scene()
    for _ in range(accepted):
        scene.say(text, by_customer_token=True)
    with pytest.raises(RateLimited, match=setting):
        scene.say(text, by_customer_token=True)
    for _ in range(120 - accepted):
        scene.say(text)
    scene.wait(3600)
    assert not scene.say(text, by_customer_token=True).duplicate
