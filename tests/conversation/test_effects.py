"""Claim, do, settle: webhook sends and writing actions."""

import pytest

from segue.contracts.errors import CallFailed
from segue.conversation.rules.phrases import DONE, FALLBACK, UNKNOWN_OUTCOME
from tests.support.scene import Crash, Scene, crash, draft, failing

ABC = {"one": draft("a", "b", "c")}
UNAVAILABLE = failing(CallFailed("HTTP 500", retryable=True))


def crashed_in(scene, io, text):
    scene.before(io, crash)
    with pytest.raises(Crash):
        scene.turn(text)


def test_a_send_is_tried_twice_and_what_failed_is_never_history():
    scene = Scene("sms", ABC)
    scene.before("send", None, UNAVAILABLE, UNAVAILABLE)
    scene.turn("one")
    scene.turn("two")
    assert scene.transcript() == ["> one", "< a", "failed b, dropped ['c']", "> two", "< re:two"]
    assert scene.histories[-1] == ["one", "a"]


def test_a_refused_send_is_final():
    scene = Scene("sms", ABC)
    scene.before("send", failing(CallFailed("HTTP 400")))
    scene.turn("one")
    assert (scene.transcript(), scene.sent()) == (["> one", "failed a, dropped ['b', 'c']"], [])


def test_the_send_under_way_is_recorded_and_not_listed_as_dropped():
    scene = Scene("sms", ABC)
    scene.before("send", lambda: scene.say("two"))
    scene.turn("one")
    scene.run()
    assert scene.transcript() == ["> one", "cut after None, dropped ['b', 'c']", "> two", "< a", "< re:two"]
    assert scene.histories[-1] == ["one", "a"]


def test_a_failed_send_is_not_retried_under_a_newer_generation():
    scene = Scene("sms", ABC)
    scene.before("send", lambda: (scene.say("two"), UNAVAILABLE()))
    scene.turn("one")
    scene.run()
    assert scene.sent() == ["re:two"]
    assert [segment.text for segment in scene.requests[-1].unseen] == ["a", "b", "c"]


def test_an_expired_lease_is_a_failed_attempt_and_the_retry_keeps_its_delivery_id():
    scene = Scene("sms")
    scene.before("append", None, None, crash, None, None, crash)
    with pytest.raises(Crash):
        scene.turn("hi")
    with pytest.raises(Crash):
        scene.run()
    scene.run()
    assert scene.transcript() == ["> hi", "failed re:hi, dropped []"]
    first, second = scene.recorder.sent
    assert first["delivery_id"] == second["delivery_id"]


def test_a_worker_that_outlived_its_lease_settles_nothing():
    scene = Scene("sms", ABC)
    scene.before("send", scene.run)
    scene.turn("one")
    assert scene.transcript() == ["> one", "< a", "< b", "< c"]


def test_a_claim_that_took_too_long_is_not_acted_on():
    scene = Scene("sms")
    scene.say("hi")
    scene.before("append", lambda: scene.wait(6))
    scene.run()
    assert scene.sent() == ["re:hi"]
    assert len(scene.ports.log.items["customer"]) == 5


def test_typing_is_shown_only_where_the_channel_asks_for_it():
    scene = Scene("sms", {"one": draft("a", "b", pause=3000)}, channels={"sms": {"typing": True}})
    scene.turn("one")
    assert scene.sent() == ["...", "a", "...", "b"]


def test_an_action_interrupted_midway_runs_once_and_is_told():
    scene = Scene()
    scene.before("action", lambda: scene.say("stop"))
    scene.turn("refund")
    scene.run()
    assert scene.transcript() == ["> refund", "> stop", "< refunded", "< re:stop"]
    assert len(scene.action_keys) == 1


def test_an_action_is_not_claimed_once_a_newer_message_is_in():
    scene = Scene()
    scene.before("agent", lambda: scene.say("wait"))
    scene.turn("refund")
    assert scene.action_keys == []
    assert scene.state().dialogue["active_task"] is None


def test_the_rest_of_a_burst_is_answered_after_its_action():
    scene = Scene()
    scene.say("refund")
    scene.turn("thanks")
    assert scene.transcript()[2:] == ["< refunded", "< re:thanks"]


def test_a_crashed_action_is_run_again_with_its_key_and_a_later_one_has_another():
    scene = Scene()
    crashed_in(scene, "action", "refund")
    scene.turn("hello?")
    scene.turn("refund")
    first, again, later = scene.action_keys
    assert first == again != later
    assert scene.transcript().count("< refunded") == 2


def test_an_action_that_keeps_crashing_ends_its_task_and_says_so():
    scene = Scene()
    crashed_in(scene, "action", "refund")
    crashed_in(scene, "action", "hello?")
    scene.run()
    assert scene.transcript()[2] == f"< {UNKNOWN_OUTCOME.en}"
    assert scene.state().dialogue["active_task"] is None


def test_a_flow_that_fails_after_its_action_still_settles_it():
    scene = Scene()
    scene.before("resume", failing(KeyError()))
    scene.turn("refund")
    assert (scene.transcript()[1:], len(scene.action_keys)) == ([f"< {DONE.en}"], 1)


def test_an_outcome_is_told_even_by_a_fallback_reply():
    scene = Scene()
    scene.before("agent", None, failing(KeyError()))
    scene.turn("refund")
    assert scene.transcript()[1:] == ["< refunded", f"< {FALLBACK.en}"]


def test_an_outcome_outlives_a_failed_send_a_handover_and_its_session():
    scene = Scene("sms")
    scene.before("send", failing(CallFailed("HTTP 400")))
    scene.turn("refund")
    scene.mode("HUMAN_ACTIVE")
    scene.mode("BOT_ACTIVE")
    scene.wait(7200)
    scene.turn("hi")
    scene.turn("bye")
    assert scene.sent() == ["refunded", "re:hi", "re:bye"]


def test_time_to_first_segment_counts_from_the_message_although_a_send_settles_later():
    scene = Scene("sms")
    scene.before("send", lambda: (scene.say("two"), scene.wait(3)))
    scene.turn("one")
    scene.run()
    asked, answered = scene.events("user_message")[-1], scene.events("bot_message")[-1]
    assert scene.measured("time_to_first_segment_ms") == [answered["timestamp"] - asked["timestamp"]]


def test_a_send_that_settles_late_keeps_the_session_alive():
    scene = Scene("sms", {"quiet": draft()}, session_timeout_minutes=1)
    scene.before("send", lambda: (scene.say("quiet"), scene.wait(4)))
    first = scene.turn("one")
    scene.run()
    scene.wait(58)
    assert scene.say("two").session_id == first.session_id


def test_an_outcome_merged_into_a_dropped_message_is_still_owed_alone():
    scene = Scene("sms", channels={"sms": {"max_segments": 1}})
    scene.before("send", failing(CallFailed("HTTP 400")))
    scene.say("refund")
    scene.turn("thanks")
    scene.turn("hi")
    assert scene.sent() == ["refunded\nre:hi"]


def test_the_flow_goes_on_from_its_action_once_however_many_messages_race_the_commit():
    scene, resumed = Scene(), []
    scene.before("resume", *[lambda: resumed.append(True)] * 3)
    scene.before("append", None, None, lambda: scene.say("one"), None, lambda: scene.say("two"))
    scene.turn("refund")
    scene.run()
    assert (len(resumed), scene.transcript()[-2:]) == (1, ["< refunded", "< re:one+two"])


def test_a_card_sent_during_an_action_stays_in_focus():
    scene = Scene()
    scene.before("action", lambda: scene.say("this", object={"type": "order", "id": "7"}))
    scene.turn("refund")
    assert scene.state().dialogue["focused_object"]["id"] == "7"
