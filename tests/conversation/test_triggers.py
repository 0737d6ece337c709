import pytest

from segue.contracts.api import TurnsQuery
from segue.contracts.errors import CallFailed, Conflict, NotFound, RateLimited
from segue.conversation.reads import read_turns
from tests.support.scene import SENDER, Scene, draft, failing

NEWS = {"shipped": draft("shipped", "enjoy"), "hi": draft("a", "b")}


@pytest.fixture(params=["web", "sms"])
def scene(request):
    return Scene(request.param, NEWS)


def test_a_trigger_is_paced_and_counts_once(scene):
    answers = [scene.trigger("shipped", trigger_id="t") for _ in range(2)]
    scene.run()
    assert [answer.duplicate for answer in answers] == [False, True]
    first, second = scene.events("bot_message")
    assert second["timestamp"] - first["timestamp"] == 1000
    assert (len(scene.events("trigger")), len(scene.recorder.started)) == (1, 1)


def test_triggers_wait_for_the_reply_under_way_and_each_has_its_own_ids(scene):
    scene.say("hi")
    scene.respond()
    scene.trigger("shipped")
    scene.trigger("paid")
    scene.run()
    assert scene.transcript() == ["> hi", "< a", "< b", "< shipped", "< enjoy", "< news:paid"]
    assert len({event["request_id"] for event in scene.events("bot_message")}) == 3
    query = TurnsQuery(sender_id=SENDER, session_id=scene.events()[0]["session_id"])
    turns = read_turns(scene.ports, query).turns
    assert [(len(turn.user_messages), len(turn.assistant_messages)) for turn in turns] == [(1, 2), (0, 2), (0, 1)]


def test_a_message_before_the_plan_is_answered_first(scene):
    scene.trigger("paid")
    scene.before("agent", lambda: scene.say("wait"))
    assert scene.run(0) == "superseded"
    scene.run()
    assert scene.transcript() == ["> wait", "< re:wait", "< news:paid"]


def test_a_message_interrupts_a_trigger_and_the_rest_is_owed(scene):
    scene.trigger("shipped")
    scene.respond()
    scene.turn("oh")
    assert scene.transcript() == ["< shipped", "cut after shipped, dropped ['enjoy']", "> oh", "< enjoy", "< re:oh"]


def test_a_handover_refuses_new_triggers_and_keeps_accepted_ones(scene):
    scene.trigger("paid", trigger_id="t")
    scene.mode("HUMAN_ACTIVE")
    assert scene.trigger("paid", trigger_id="t").duplicate
    with pytest.raises(Conflict):
        scene.trigger("shipped")
    scene.run()
    scene.wait(3600)
    scene.mode("BOT_ACTIVE")
    scene.ring_timers()
    assert scene.transcript() == ["HUMAN_ACTIVE", "BOT_ACTIVE", "< news:paid"]


def test_a_trigger_whose_execution_never_started_is_recovered(scene):
    scene.before("start", failing(OSError()))
    scene.trigger("paid")
    [check] = scene.relayed().checks
    scene.wait(70)
    scene.recover(check)
    assert scene.recorder.started == [(SENDER, 0)]


def test_a_trigger_that_the_agent_cannot_answer_is_left_to_people(scene):
    scene.before("agent", failing(CallFailed("down")))
    scene.trigger("paid")
    scene.trigger("shipped")
    scene.run()
    assert scene.transcript() == ["failed None, dropped []", "< shipped", "< enjoy"]
    assert scene.listed().reason == "trigger_failed"


def test_what_is_refused(scene):
    with pytest.raises(NotFound, match="channel"):
        scene.trigger("paid", channel=None)
    with pytest.raises(NotFound, match="no flow"):
        scene.trigger("paid", names={"shipped"})
    for _ in range(20):
        scene.trigger("paid")
    with pytest.raises(Conflict):
        scene.trigger("paid", channel="other")
    with pytest.raises(RateLimited):
        scene.trigger("paid")


def test_one_greeting_a_session_and_none_in_the_middle_of_one(scene):
    for _ in range(2):
        scene.trigger("chat_opened")
        scene.run()
    scene.wait(3600)
    scene.turn("x")
    scene.trigger("chat_opened")
    scene.run()
    assert scene.transcript() == ["< news:chat_opened", "> x", "< re:x"]


def test_a_greeting_is_dropped_when_the_customer_writes_first(scene):
    scene.trigger("chat_opened")
    scene.turn("x")
    assert scene.transcript() == ["> x", "< re:x"]


def test_a_bot_with_no_greeting_stores_nothing(scene):
    scene.trigger("chat_opened", names=set())
    assert not scene.ports.log.items[SENDER]
