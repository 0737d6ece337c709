"""Races between triggers, timers and everything else, each cut down to a script."""

import pytest

from segue.contracts.agent import ActionCall, ActionResult, Draft
from segue.contracts.dialogue import DialogueState
from segue.contracts.errors import CallFailed, Conflict, Undelivered
from segue.contracts.segments import Segment
from segue.conversation.ingest import sign_in
from segue.conversation.rules.phrases import STILL_WAITING
from tests.support.scene import SENDER, Scene, draft, failing

ASKS = {"hi": draft("size?", may_nudge=True)}
REFUSED = CallFailed("HTTP 400", status=400)


def give_token(scene):
    sign_in(scene.ports, SENDER, {"id": 1}, scene.clock.now() + 60_000)


def test_a_trigger_during_the_agent_call_does_not_throw_the_answer_away():
    scene = Scene()
    scene.before("agent", lambda: scene.trigger("shipped"))
    scene.turn("hi")
    assert scene.transcript() == ["> hi", "< re:hi", "< news:shipped"]
    assert len(scene.requests) == 2


def test_a_new_customer_during_the_agent_call_does_throw_it_away():
    scene = Scene()
    scene.before("agent", lambda: give_token(scene))
    scene.turn("hi")
    assert [request.dialogue.customer for request in scene.requests] == [{}, {"id": 1}]


def assert_nudged_after(scene, seconds):
    for wait, nudges in ((0, 0), (seconds - 1, 0), (1, 1)):
        scene.wait(wait)
        scene.ring_timers()
        assert scene.transcript().count("< news:idle") == nudges


def test_silence_counts_from_when_a_delayed_question_arrived():
    scene = Scene("sms", ASKS, idle_minutes=1)
    scene.before("send", failing(CallFailed("HTTP 429", busy=True, retry_after_ms=70_000)))
    scene.turn("hi")
    assert_nudged_after(scene, 60)


def test_silence_counts_from_a_notice_that_followed_the_question():
    scene = Scene("web", ASKS, idle_minutes=1)
    scene.turn("hi")
    scene.wait(59)
    scene.trigger("shipped")
    scene.run()
    scene.wait(1)
    assert_nudged_after(scene, 59)


def test_a_question_that_was_never_delivered_gets_no_nudge():
    scene = Scene("sms", ASKS, idle_minutes=1)
    scene.refuse("size?", REFUSED)
    scene.turn("hi")
    scene.wait(60)
    scene.ring_timers()
    assert (scene.sent(), len(scene.requests)) == ([], 1)


def test_a_trigger_whose_action_is_in_doubt_is_left_to_people():
    scene = Scene(replies={"renew": Draft([], action=ActionCall(name="refund"))})
    scene.results = [ActionResult(status="unknown")]
    scene.turn("refund")
    scene.trigger("renew")
    scene.run()
    assert scene.transcript() == ["> refund", "< can't confirm", "failed None, dropped []"]
    assert scene.events("delivery_failed")[0]["reason"] == "trigger renew: an earlier run of its action is in doubt"
    assert (len(scene.action_keys), scene.listed().reason) == (1, "action_unknown")


def test_an_owed_question_outlives_tasks_that_are_closed_during_its_send():
    asks = Draft([Segment(text="Renew?", kind="question")], DialogueState(question_owed=True))
    scene = Scene("sms", {"offer": asks})

    def close_tasks_and_refuse():
        scene.mode("BOT_ACTIVE", close_tasks=True)
        raise REFUSED

    scene.before("send", close_tasks_and_refuse)
    scene.trigger("offer")
    scene.run()
    assert scene.listed().reason == "outcome_not_delivered"
    scene.wait(2 * 3600)
    scene.turn("hi")
    assert scene.sent() == ["Renew?", "re:hi"]


@pytest.mark.parametrize(
    "begin", [lambda s: s.say("hi"), lambda s: s.trigger("news"), lambda s: s.trigger("chat_opened")]
)
@pytest.mark.parametrize(("shared", "known"), [(False, {}), (True, {"id": 1})])
def test_a_tokens_customer_reaches_another_channel_only_if_ids_are_shared(begin, shared, known):
    scene = Scene("sms", shared_sender_ids=shared)
    give_token(scene)
    begin(scene)
    scene.run()
    assert scene.requests[0].dialogue.customer == known


def test_a_trigger_keeps_the_channel_that_a_persons_failed_message_chose():
    scene = Scene("sms")

    def trigger_and_refuse():
        scene.mode("BOT_ACTIVE")
        scene.trigger("shipped")
        raise REFUSED

    scene.before("send", trigger_and_refuse)
    with pytest.raises(Undelivered):
        scene.person("hello", channel="sms")
    scene.run()
    assert scene.sent() == ["news:shipped"]
    scene.channel = "web"
    with pytest.raises(Conflict):
        scene.say("Is this mine?")


def test_a_message_to_a_person_does_not_strand_the_notice_that_it_supersedes():
    scene = Scene("sms", {"help": draft("one moment", handover_reason="agent")})
    scene.turn("help")
    scene.wait(5 * 60)
    [check] = [check for check in scene.relayed().checks if check.timer]
    scene.recover(check)
    generation = scene.say("hello?").generation
    assert scene.recorder.started[-1] == (SENDER, generation)
    scene.run(generation)
    assert scene.sent() == ["one moment", STILL_WAITING.en]
