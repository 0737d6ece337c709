"""Each run of a writing action leaves an event, and a customer who asks again is not served twice."""

import pytest

from segue.contracts.agent import ActionResult
from segue.contracts.errors import CallFailed
from segue.conversation.rules.phrases import LATE_FAILURE, LATE_SUCCESS, NOT_AGAIN
from tests.support.scene import Crash, Scene, crash, draft


def statuses(scene):
    return [event["status"] for event in scene.events("action")]


def slow(scene, seconds, status="succeeded"):
    """The next action runs out of time, and ends that many seconds later."""
    ends_at = scene.clock.now() + seconds * 1000

    def wait(limit):
        scene.clock.sleep(min(limit * 1000, ends_at - scene.clock.now()))
        return status if scene.clock.now() >= ends_at else "unknown"

    scene.results.append(ActionResult(status="unknown", wait=wait))
    return scene


def test_an_action_leaves_an_event_even_if_a_person_takes_over_meanwhile():
    scene = Scene()
    scene.before("action", lambda: scene.mode("HUMAN_ACTIVE"))
    scene.turn("refund")
    [event] = scene.events("action")
    assert (event["action"], event["status"], [event["idempotency_key"]]) == ("refund", "succeeded", scene.action_keys)


def test_a_run_that_crashed_leaves_one_too():
    scene = Scene()
    scene.before("action", crash)
    with pytest.raises(Crash):
        scene.turn("refund")
    scene.run()
    assert statuses(scene) == ["unknown", "succeeded"]


@pytest.mark.parametrize("channel", ["web", "sms"])
@pytest.mark.parametrize(("status", "notice"), [("succeeded", LATE_SUCCESS), ("failed", LATE_FAILURE)])
def test_a_late_result_is_recorded_and_told(channel, status, notice):
    scene = slow(Scene(channel), 20, status)
    scene.turn("refund")
    assert (statuses(scene), scene.listed()) == (["unknown", status], None)
    assert scene.transcript()[1:] == ["< can't confirm", f"< {notice.en}"]


def test_the_reply_keeps_its_pace_while_its_worker_waits_for_the_result():
    scene = slow(Scene(), 50)
    scene.say("refund")
    scene.turn("thanks")
    first, second, notice = (event["timestamp"] for event in scene.events("bot_message"))
    assert (second - first, notice - first) == (462, 50_000)


def test_until_the_result_is_in_a_second_request_goes_to_a_person():
    scene = slow(Scene(), 999)
    scene.turn("refund")
    assert scene.listed().reason == "action_unknown"
    scene.wait(7200)
    scene.turn("refund")
    assert (scene.transcript()[-2:], len(scene.action_keys)) == ([f"< {NOT_AGAIN.en}", "HUMAN_ACTIVE"], 1)
    scene.mode("BOT_ACTIVE")
    scene.turn("refund")
    assert len(set(scene.action_keys)) == 2


def test_the_warning_stays_on_the_list_whether_a_handover_comes_before_or_after_it():
    before, after = slow(Scene(), 999), slow(Scene(replies={"person": draft("ok", handover_reason="agent")}), 999)
    before.before("action", lambda: before.mode("HUMAN_ACTIVE"))
    before.turn("refund")
    after.turn("refund")
    after.turn("person")
    for scene in (before, after):
        assert (scene.state().mode, scene.listed().reason) == ("HUMAN_ACTIVE", "action_unknown")


def test_a_late_result_does_not_unlist_a_customer_who_also_asked_for_a_person():
    scene = slow(Scene(replies={"person": draft("ok", handover_reason="agent")}), 20)
    for text in ("person", "back to the bot", "refund"):
        scene.turn(text)
    assert (statuses(scene), bool(scene.listed())) == (["unknown", "succeeded"], True)


def test_going_back_to_the_bot_does_not_lift_that():
    scene = slow(Scene(), 999)
    for text in ("refund", "refund", "back to the bot", "refund"):
        scene.turn(text)
    assert len(scene.action_keys) == 1


@pytest.mark.parametrize(
    "prepare", [lambda s: slow(s, 1, "failed"), lambda s: s.results.append(ActionResult(status="failed"))]
)
def test_the_same_request_after_a_failed_run_gets_the_same_key_until_it_succeeds(prepare):
    scene = Scene()
    prepare(scene)
    for _ in range(3):
        scene.turn("refund")
    first, again, later = scene.action_keys
    assert first == again != later


@pytest.mark.parametrize("channel", ["web", "sms"])
def test_once_a_late_success_is_told_the_same_request_is_a_new_one(channel):
    scene = slow(Scene(channel), 1)
    scene.turn("refund")
    scene.turn("refund")
    assert len(set(scene.action_keys)) == 2


@pytest.mark.parametrize(
    "untold",
    [
        lambda scene: scene.refuse("An update", CallFailed("HTTP 400")),
        lambda scene: scene.before("send", None, lambda: scene.say("refund")),
    ],
)
def test_until_a_late_success_is_told_the_same_request_gets_the_same_key(untold):
    scene = slow(Scene("sms"), 1)
    untold(scene)
    scene.turn("refund")
    scene.turn("refund")
    first, again, *_ = scene.action_keys
    assert first == again


@pytest.mark.parametrize("settings", [{}, {"channels": {"web": {"max_segments": 1}}}])
@pytest.mark.parametrize("silence", [0, 7200])
@pytest.mark.parametrize(("status", "told"), [("succeeded", LATE_SUCCESS), ("failed", LATE_FAILURE)])
def test_a_late_result_replaces_a_doubt_that_was_never_delivered(status, told, silence, settings):
    scene = slow(Scene(**settings), 1, status)
    scene.before("action", lambda: scene.mode("HUMAN_ACTIVE"))
    scene.turn("refund")
    scene.mode("BOT_ACTIVE")
    scene.wait(silence)
    scene.turn("hi")
    assert "\n".join(event["content"] for event in scene.events("bot_message")) == f"{told.en}\nre:hi"


def test_another_request_gets_another_key():
    scene = slow(Scene(), 1, "failed")
    scene.turn("refund")
    scene.slots = {"order": "2"}
    scene.turn("refund")
    assert len(set(scene.action_keys)) == 2


def test_a_late_result_is_only_recorded_while_a_person_has_the_conversation_and_not_at_all_after_an_erasure():
    taken, erased = slow(Scene(), 1), slow(Scene(), 1)
    taken.before("action", lambda: taken.mode("HUMAN_ACTIVE"))
    erased.before("action", erased.erase)
    for scene in (taken, erased):
        scene.turn("refund")
    assert (statuses(taken), taken.events("bot_message"), statuses(erased)) == (["unknown", "succeeded"], [], [])
