import pytest

from segue.contracts.errors import CallFailed, Undelivered
from tests.support.scene import Crash, Scene, crash, draft, failing

UNAVAILABLE = failing(CallFailed("HTTP 500", retryable=True))
CLOSING = {"help": draft("sure", "one moment", handover_reason="agent")}


def test_a_person_stops_the_reply_and_what_follows_is_history_not_a_question():
    scene = Scene(replies={"one": draft("a", "b")})
    scene.say("one")
    scene.respond()
    scene.person("hello")
    scene.turn("two")
    scene.mode("BOT_ACTIVE")
    assert scene.run() == "finished"
    scene.turn("three")
    assert scene.transcript() == [
        *("> one", "< a", "cut after a, dropped ['b']", "HUMAN_ACTIVE", "person: hello"),
        *("> two", "BOT_ACTIVE", "> three", "< re:three"),
    ]
    assert scene.histories == [[], ["one", "a", "hello", "two"]]


def test_a_handover_discards_the_call_under_way_and_clears_its_messages():
    scene = Scene()
    scene.before("agent", lambda: (scene.mode("HUMAN_ACTIVE"), scene.mode("BOT_ACTIVE")))
    scene.turn("one")
    scene.turn("two")
    assert scene.transcript() == ["> one", "HUMAN_ACTIVE", "BOT_ACTIVE", "> two", "< re:two"]


def test_the_agent_is_not_retried_after_a_handover():
    scene = Scene()
    scene.before("agent", lambda: (scene.mode("HUMAN_ACTIVE"), UNAVAILABLE()))
    scene.turn("hi")
    assert len(scene.requests) == 1


def test_the_bots_closing_segments_go_out_before_its_handover():
    scene = Scene(replies=CLOSING)
    scene.turn("help")
    assert scene.transcript() == ["> help", "< sure", "< one moment", "HUMAN_ACTIVE"]


def test_the_bots_handover_completes_when_its_reply_is_cut():
    scene = Scene(replies=CLOSING)
    scene.say("help")
    scene.respond()
    scene.turn("hurry")
    assert scene.transcript()[2:] == ["cut after sure, dropped ['one moment']", "HUMAN_ACTIVE", "> hurry"]


def test_the_bots_handover_completes_when_its_reply_fails():
    scene = Scene("sms", CLOSING)
    scene.before("send", UNAVAILABLE, UNAVAILABLE)
    scene.turn("help")
    assert scene.transcript()[-1] == "HUMAN_ACTIVE"


def test_setting_the_current_mode_records_nothing():
    scene = Scene()
    for mode in ("BOT_ACTIVE", "HUMAN_ACTIVE", "HUMAN_ACTIVE"):
        scene.mode(mode)
    assert [(event["mode"], event["session_id"]) for event in scene.events()] == [("HUMAN_ACTIVE", None)]


def test_the_bot_returns_when_no_person_has_written_for_long_enough():
    scene = Scene(human_idle_minutes=10)
    scene.person("hello", channel="web")
    for text in ("anyone?", "hello?"):
        scene.wait(400)
        scene.turn(text)
    assert scene.transcript()[2:] == ["> anyone?", "BOT_ACTIVE", "> hello?", "< re:hello?"]


def test_a_persons_message_waits_for_the_send_under_way():
    scene = Scene("sms")
    scene.before("send", crash)
    with pytest.raises(Crash):
        scene.turn("hi")
    began = scene.clock.now()
    scene.person("hello")
    assert scene.transcript() == ["> hi", "HUMAN_ACTIVE", "failed re:hi, dropped []", "person: hello"]
    assert scene.clock.now() - began >= 5000


def test_a_persons_refused_message_is_not_history_and_can_be_sent_again():
    scene = Scene()
    scene.before("send", UNAVAILABLE, UNAVAILABLE)
    with pytest.raises(Undelivered, match="HTTP 500"):
        scene.person("hello", channel="sms", message_id="m")
    assert [scene.person("hello", channel="sms", message_id="m").duplicate for _ in range(2)] == [False, True]
    assert scene.transcript() == ["HUMAN_ACTIVE", "failed m, dropped []", "person: hello"]


def test_a_long_message_goes_in_parts_and_a_retry_sends_only_what_is_missing():
    scene = Scene(channels={"sms": {"max_bytes": 8}})
    scene.before("send", None, failing(CallFailed("HTTP 400")))
    with pytest.raises(Undelivered):
        scene.person("first second", channel="sms", message_id="m")
    scene.person("first second", channel="sms", message_id="m")
    assert scene.sent() == ["first ", "second"]


def test_a_message_already_delivered_is_only_recorded():
    scene = Scene()
    scene.person("hello", channel="sms", already_delivered=True)
    assert (scene.transcript(), scene.sent()) == (["HUMAN_ACTIVE", "person: hello"], [])
