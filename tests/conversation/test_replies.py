"""Pacing, interruption and repeats on the web channel."""

from itertools import pairwise

import pytest

from segue.contracts.agent import Draft
from segue.contracts.errors import Busy, CallFailed, RateLimited
from segue.contracts.segments import Segment
from segue.conversation.rules.phrases import FALLBACK
from tests.support.scene import Crash, Scene, crash, draft, failing

ABC = {"one": draft("a", "b", "c")}


@pytest.mark.parametrize("pause", [0, 1, 299, 301, 800, 1000, 1299, 1500, 29_999])
@pytest.mark.parametrize("offset", [0, 250, 999])
def test_pauses_are_exact_although_waits_are_whole_seconds(pause, offset):
    scene = Scene(replies={"one": draft("a", "b", "c", pause=pause)})
    scene.clock.sleep(offset)
    scene.turn("one")
    times = [event["timestamp"] for event in scene.events("bot_message")]
    assert [later - earlier for earlier, later in pairwise(times)] == [pause, pause]
    assert scene.state().mode == "BOT_ACTIVE"


def test_a_pause_goes_to_the_wait_state_and_ends_there_before_it_is_due():
    scene = Scene(replies={"one": draft("a", "b", pause=2500)})
    scene.say("one")
    assert scene.respond().wake_at == scene.clock.now() + 2000


def test_a_three_segment_turn_is_four_puts():
    scene = Scene(replies=ABC)
    scene.turn("one")
    assert len(scene.ports.log.items["customer"]) == 4


def test_a_newer_message_drops_the_rest_and_the_agent_is_told():
    scene = Scene(replies=ABC)
    scene.say("one")
    scene.respond()
    scene.say("two")
    assert scene.state().mode == "INTERRUPTED"
    assert scene.run(generation=1) == "superseded"
    scene.run()
    assert scene.transcript() == ["> one", "< a", "cut after a, dropped ['b', 'c']", "> two", "< re:two"]
    assert scene.histories[-1] == ["one", "a"]
    assert [segment.text for segment in scene.requests[-1].unseen] == ["b", "c"]


def test_a_message_that_lands_between_the_check_and_the_put_wins():
    scene = Scene(replies=ABC)
    scene.say("one")
    scene.respond()
    scene.before("append", lambda: scene.say("two"))
    assert scene.run() == "superseded"
    assert scene.transcript() == ["> one", "< a", "cut after a, dropped ['b', 'c']", "> two"]


def test_a_late_answer_is_discarded_and_the_burst_gets_one_reply():
    scene = Scene()
    scene.before("agent", lambda: scene.turn("two"))
    scene.turn("one")
    assert scene.transcript() == ["> one", "> two", "< re:one+two"]


def test_a_duplicate_execution_plans_nothing_twice():
    scene = Scene(replies=ABC)
    scene.before("agent", scene.respond)
    scene.turn("one")
    assert scene.transcript() == ["> one", "< a", "< b", "< c"]


def test_a_duplicate_execution_delivers_nothing_twice():
    scene = Scene(replies=ABC)
    scene.say("one")
    scene.respond()
    scene.before("append", scene.step)
    scene.run()
    assert scene.transcript() == ["> one", "< a", "< b", "< c"]


def test_dropped_segments_are_offered_until_a_reply_is_planned():
    scene = Scene(replies=ABC)
    scene.say("one")
    scene.respond()
    scene.before("agent", lambda: scene.turn("three"))
    scene.turn("two")
    scene.turn("four")
    assert [len(request.unseen) for request in scene.requests] == [0, 2, 2, 0]


def test_what_was_just_delivered_is_skipped_only_after_an_interruption():
    scene = Scene(replies={"one": draft("a", "b"), "two": draft("a", "z")})
    scene.say("one")
    scene.respond()
    scene.turn("two")
    scene.turn("two")
    assert [event["content"] for event in scene.events("bot_message")] == ["a", "z", "a", "z"]


def test_a_repeat_that_races_its_original_counts_once():
    scene = Scene()
    scene.turn("earlier")
    scene.before("append", lambda: scene.say("hi", message_id="m"))
    assert scene.say("hi", message_id="m").duplicate
    assert scene.transcript().count("> hi") == 1


def test_a_repeat_gets_the_original_receipt_however_late():
    scene = Scene()
    first = scene.turn("hi", message_id="m")
    for _ in range(30):
        scene.wait(86_400)
        scene.turn("more")
    started = len(scene.recorder.started)
    assert scene.say("hi", message_id="m") == first.model_copy(update={"duplicate": True})
    assert len(scene.recorder.started) == started


def test_a_repeat_starts_the_reply_that_a_crash_left_unstarted():
    scene = Scene()
    scene.before("start", crash)
    with pytest.raises(Crash):
        scene.say("hi", message_id="m")
    scene.say("hi", message_id="m")
    assert scene.recorder.started == [("customer", 1)]


def test_any_number_of_repeats_start_one_more_execution_and_waste_no_answer():
    scene = Scene()
    scene.before("agent", lambda: [scene.say("hi", message_id="m") for _ in range(45)])
    scene.turn("hi", message_id="m")
    assert (len(scene.recorder.started), len(scene.requests), scene.transcript()) == (2, 1, ["> hi", "< re:hi"])


def test_the_merge_window_restarts_with_each_message_but_not_past_ten_seconds():
    scene = Scene(merge_window_ms=4000)
    began = scene.clock.now()
    for text in "abc":
        scene.say(text)
        assert scene.respond().status == "waiting"
        scene.wait(3.5 * (text != "c"))
    scene.run()
    [reply] = scene.events("bot_message")
    assert (reply["content"], reply["timestamp"] - began) == ("re:a+b+c", 10_000)


@pytest.mark.parametrize(
    ("failures", "calls", "said"),
    [
        ([CallFailed("HTTP 503", retryable=True)], 2, "re:hi"),
        ([CallFailed("HTTP 503", retryable=True)] * 2, 2, FALLBACK.en),
        ([CallFailed("HTTP 400")], 1, FALLBACK.en),
        ([KeyError()], 1, FALLBACK.en),
    ],
)
def test_a_failing_agent_is_retried_once_and_then_covered_for(failures, calls, said):
    scene = Scene()
    scene.before("agent", *map(failing, failures))
    scene.turn("hi")
    assert scene.transcript() == ["> hi", f"< {said}"]
    assert [request.request_id for request in scene.requests] == [scene.requests[0].request_id] * calls


def test_an_oversized_reply_is_covered_for_in_the_customers_language():
    scene = Scene(replies={"你好": draft("x" * 140_000)})
    scene.turn("你好")
    assert scene.transcript() == ["> 你好", f"< {FALLBACK.zh}"]


def test_an_empty_reply_says_nothing_and_ends_the_turn():
    scene = Scene(replies={"one": draft()})
    scene.turn("one")
    scene.turn("two")
    assert scene.transcript() == ["> one", "> two", "< re:two"]


def test_history_is_cut_to_the_newest_but_never_loses_an_unanswered_message():
    scene = Scene(history_messages=2)
    scene.turn("old")
    scene.turn("new")
    for text in "abcd":
        scene.say(text)
    scene.run()
    scene.turn("last")
    assert scene.histories == [[], ["old", "re:old"], ["a", "b", "c"], ["d", "re:a+b+c+d"]]


def test_a_question_counts_as_seen_only_once_delivered():
    asking = Draft([Segment(text="well", delay_after=1000), Segment(text="sure?", kind="question")])
    scene = Scene(replies={"ask": asking})
    scene.say("ask")
    scene.respond()
    scene.before("agent", failing(KeyError()))
    for text in ("yes", "yes", "ask", "yes"):
        scene.turn(text)
    assert [request.question_seen for request in scene.requests[1:]] == [False, False, False, True]


def test_the_rate_limit_spares_duplicates_and_lifts_after_a_minute():
    scene = Scene(messages_per_minute=2)
    scene.say("a", message_id="m")
    scene.say("b")
    assert scene.say("a", message_id="m").duplicate
    with pytest.raises(RateLimited, match=r"at most 2 messages a minute.*wait 60 s"):
        scene.say("c")
    scene.wait(60)
    scene.say("d")
    assert scene.transcript() == ["> a", "> b", "> d"]


def test_a_writer_that_always_loses_gives_up_in_time():
    scene = Scene()
    scene.ports.log.append = lambda item: False
    with pytest.raises(Busy):
        scene.say("hi")


def test_timestamps_never_go_backwards():
    scene = Scene()
    scene.turn("one")
    scene.clock.time -= 5000
    scene.turn("two")
    times = [event["timestamp"] for event in scene.events()]
    assert times == sorted(times)


def test_a_turn_costs_the_same_at_any_length():
    """P9, in items and bytes. Only the digits of the positions may grow."""
    scene = Scene(replies=ABC, messages_per_minute=10_000)
    log, touched, costs = scene.ports.log, [], []

    def counted(read):
        return lambda *args: touched.extend(items := read(*args)) or items

    log.tail, log.read = counted(log.tail), counted(log.read)
    for _ in range(1000):
        written = len(log.items["customer"])
        touched.clear()
        scene.turn("one")
        touched += log.items["customer"][written:]
        costs.append((len(touched), sum(len(item.body) for item in touched)))
    assert costs[-1][0] == costs[50][0]
    assert costs[-1][1] < 1.03 * costs[50][1]
