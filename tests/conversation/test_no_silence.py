"""P3 and P12: a busy channel, a refused outcome, a wait for a person, and an agent that does not answer."""

import pytest

from segue.contracts.agent import Draft
from segue.contracts.errors import CallFailed, Undelivered
from segue.contracts.segments import Segment
from segue.conversation.rules.phrases import FALLBACK, PASSING_ON, STILL_WAITING
from tests.support.scene import Scene, draft, failing

BUSY, TIMED_OUT = failing(CallFailed("HTTP 503", busy=True)), failing(CallFailed("timed out", retryable=True))
AB = {"one": draft("a", "b")}
HELP = {"help": draft("one moment", handover_reason="agent")}


def throttled(seconds):
    return failing(CallFailed("HTTP 429", busy=True, retry_after_ms=seconds * 1000))


def test_a_reply_is_delivered_when_a_busy_channel_is_back():
    scene = Scene("sms", AB)
    scene.before("send", *[BUSY] * 7)
    scene.turn("one")
    assert scene.transcript() == ["> one", "< a", "< b"]
    assert scene.gaps_between_sends() == [500, 1000, 2000, 4000, 8000, 10_000, 10_000, 1000]


def test_retry_after_is_obeyed():
    scene = Scene("sms")
    scene.before("send", throttled(45))
    scene.turn("hi")
    assert (scene.sent(), scene.gaps_between_sends()) == (["re:hi"], [45_000])


@pytest.mark.parametrize(("failures", "waited"), [([BUSY] * 99, 120_000), ([throttled(121)], 0)])
def test_a_channel_is_given_two_minutes(failures, waited):
    scene = Scene("sms", AB)
    scene.before("send", *failures)
    scene.turn("one")
    [failed] = scene.events("delivery_failed")
    assert (failed["delivery"], failed["dropped"], sum(scene.gaps_between_sends())) == ("failed", ["b"], waited)


def test_a_newer_message_interrupts_the_wait():
    scene = Scene("sms", AB)
    scene.before("send", throttled(60))
    scene.say("one")
    scene.respond()
    scene.turn("two")
    assert (scene.run(generation=1), scene.sent()) == ("superseded", ["re:two"])


def test_a_send_that_may_have_arrived_is_repeated_once_however_busy_the_channel_is_in_between():
    scene = Scene("sms")
    scene.before("send", TIMED_OUT, BUSY, BUSY, TIMED_OUT)
    scene.turn("hi")
    assert (len(scene.tried), scene.events("delivery_failed")[0]["delivery"]) == (4, "unknown")


def test_a_persons_message_waits_for_a_busy_channel_only_as_long_as_its_request_may():
    scene = Scene("sms")
    scene.before("send", throttled(2))
    assert not scene.person("hello", channel="sms").duplicate
    began = scene.clock.now()
    scene.before("send", *[BUSY] * 99)
    with pytest.raises(Undelivered) as refusal:
        scene.person("again")
    assert (refusal.value.details, 15_000 < scene.clock.now() - began < 21_000) == ({"delivery": "failed"}, True)


def test_an_outcome_that_timed_out_keeps_its_delivery_id_in_the_next_reply():
    scene = Scene("sms")
    scene.before("send", TIMED_OUT, TIMED_OUT)
    scene.turn("refund")
    scene.turn("hi")
    ids = [body["delivery_id"] for _, body in scene.tried]
    assert (scene.sent(), ids[0] == ids[1] == ids[2] != ids[3]) == (["refunded", "re:hi"], True)


def test_the_same_words_as_the_whole_answer_to_a_new_message_get_a_new_id():
    scene = Scene("sms")
    scene.before("send", TIMED_OUT, TIMED_OUT)
    scene.turn("hi")
    scene.turn("hi")
    assert len({body["delivery_id"] for _, body in scene.tried}) == 2


@pytest.mark.parametrize("limits", [{}, {"max_segments": 1}, {"max_segments": 2, "max_bytes": 9}])
@pytest.mark.parametrize("failure", [CallFailed("HTTP 400"), CallFailed("HTTP 500", retryable=True)])
def test_an_outcome_that_cannot_be_delivered_goes_to_a_person_and_blocks_no_reply(limits, failure):
    scene = Scene("sms", channels={"sms": limits})
    scene.refuse("refunded", failure)
    for text in ("refund", "one", "two"):
        scene.turn(text)
    assert scene.sent() == ["re:one", "re:two"]
    assert (scene.listed().reason, scene.state().mode) == ("outcome_not_delivered", "BOT_ACTIVE")
    assert len({body["delivery_id"] for _, body in scene.tried if "re:one" in body["text"]}) == 1 + bool(
        limits.get("max_segments") == 1
    )
    scene.mode("BOT_ACTIVE")
    assert (scene.listed(), [event["status"] for event in scene.events("follow_up")]) == (None, ["open", "closed"])


def test_an_outage_is_not_held_against_an_outcome():
    scene = Scene("sms")
    scene.before("send", *[throttled(999)] * 3)
    for text in ("refund", "one", "two", "three"):
        scene.turn(text)
    assert scene.sent() == ["refunded", "re:three"]


def test_the_list_counts_what_a_person_has_not_answered():
    scene, counts = Scene(replies=HELP), []
    for deed in (
        lambda: scene.turn("help"),
        lambda: scene.say("hello?"),
        lambda: scene.person("hi"),
        lambda: scene.say("a"),
    ):
        deed()
        counts.append(scene.listed().unanswered)
    assert counts == [1, 2, 0, 1]


@pytest.mark.parametrize("channel", ["web", "sms"])
def test_a_customer_whom_nobody_picks_up_is_told_once(channel):
    scene = Scene(channel, HELP)
    scene.turn("help")
    [check] = scene.relayed().checks
    scene.wait(10)
    scene.say("hello?")
    assert scene.recover(check) == 290
    scene.wait(290)
    assert (scene.recover(check), scene.run(), scene.recover(check)) == (None, "finished", None)
    assert scene.transcript()[-2:] == ["> hello?", f"< {STILL_WAITING.en}"]
    assert (scene.state().mode, scene.listed().unanswered) == ("HUMAN_ACTIVE", 2)


@pytest.mark.parametrize("deed", [lambda s: s.person("hi"), lambda s: s.mode("BOT_ACTIVE"), Scene.erase])
def test_nobody_is_told_of_a_wait_that_has_ended(deed):
    scene = Scene(replies=HELP)
    scene.turn("help")
    [check] = scene.relayed().checks
    deed(scene)
    scene.wait(300)
    assert (scene.recover(check), f"< {STILL_WAITING.en}" in scene.transcript()) == (None, False)


def test_no_wait_is_timed_after_a_takeover_or_with_the_setting_at_zero():
    taken, off = Scene(), Scene(replies=HELP, handover_wait_minutes=0)
    taken.mode("HUMAN_ACTIVE")
    off.turn("help")
    assert taken.relayed().checks == off.relayed().checks == []


@pytest.mark.parametrize(("text", "hours"), [("Back to the bot", 0), ("返回机器人", 0), ("hello", 25)])
def test_a_customer_who_gets_the_bot_back_stays_listed(text, hours):
    scene = Scene(replies=HELP)
    scene.turn("help")
    since = scene.listed().since
    scene.wait(1 + hours * 3600)
    scene.turn(text)
    assert (scene.transcript()[-1], scene.listed().since) == (f"< re:{text}", since)
    scene.turn("help")
    assert (scene.listed().since, scene.listed().unanswered) == (since, 2)


def test_a_customer_cannot_take_the_conversation_from_a_person():
    scene = Scene(replies=HELP)
    scene.turn("help")
    scene.person("hi")
    scene.say("bot")
    assert scene.state().mode == "HUMAN_ACTIVE"


def test_dropping_repeats_never_empties_a_reply():
    scene = Scene(replies=AB | {"two": draft("a")})
    scene.say("one")
    scene.respond()
    scene.turn("two")
    assert scene.transcript()[-2:] == ["> two", "< a"]


def test_blank_text_gets_the_fallback():
    scene = Scene(replies={"hi": Draft([Segment(text=" \n")])})
    scene.turn("hi")
    assert scene.transcript() == ["> hi", f"< {FALLBACK.en}"]


def test_the_agents_third_failure_in_a_row_brings_a_person():
    scene, down = Scene(), failing(KeyError())
    scene.before("agent", down, down, None, down, down, down)
    for _ in range(6):
        scene.turn("hi")
    said = [event["content"] for event in scene.events("bot_message")]
    assert said == [FALLBACK.en, FALLBACK.en, "re:hi", FALLBACK.en, FALLBACK.en, PASSING_ON.en]
    assert (scene.state().mode, scene.listed().reason) == ("HUMAN_ACTIVE", "agent_failed")


def test_a_request_for_a_person_is_heard_while_the_agent_is_down():
    scene = Scene()
    scene.ports.asks_for_person = lambda text: text == "转人工"
    scene.before("agent", failing(KeyError()))
    scene.turn("转人工")
    assert scene.transcript()[1:] == [f"< {PASSING_ON.zh}", "HUMAN_ACTIVE"]


@pytest.mark.parametrize("channel", ["web", "sms"])
def test_a_reply_that_stalls_for_good_brings_a_person_and_says_so(channel):
    scene = Scene(channel)
    scene.say("hi")
    scene.wait(600)
    if scene.check():
        scene.run()
    assert scene.transcript() == ["> hi", "failed None, dropped []", "HUMAN_ACTIVE", f"< {PASSING_ON.en}"]
