from contextlib import suppress
from dataclasses import replace

import pytest

from segue.contracts.agent import Draft
from segue.contracts.errors import CallFailed
from segue.contracts.segments import Segment
from segue.contracts.streams import Written
from segue.conversation.rules.phrases import CUT_OFF, FALLBACK
from segue.conversation.writer import ConversationWriter
from tests.support.scene import SENDER, Crash, Scene, ScriptedStream, crash, draft

END = Written(ended=True)
SORRY = f"< {CUT_OFF.en}"
QUESTION = [Segment(text="which?", segment_id="which?", kind="question")]


class Streaming(Scene):
    """Each request gets the next script as a stream. Once none is left, it is echoed."""

    def __init__(self, channel, *scripts, around=None, **settings):
        super().__init__(channel, **settings)
        self.scripts, self.streams, self.around = list(scripts), [], around or Draft([])
        self.began = self.clock.now()

    def reply(self, request):
        echo = super().reply(request)
        if not self.scripts:
            return echo
        self.streams.append(ScriptedStream(self.clock, *self.scripts.pop(0)))
        return replace(self.around, stream=self.streams[-1])

    def times(self):
        return [event["timestamp"] - self.began for event in self.events("bot_message")]


@pytest.fixture(params=["web", "sms"])
def channel(request):
    return request.param


def said(text, delay_after=None):
    return Written([Segment(text=text, delay_after=delay_after)])


def test_each_segment_goes_out_as_it_comes_and_keeps_its_pause(channel):
    script = [(700, said("a", 5000)), (100, said("b")), (9000, said("c")), (10, said("dd")), (10, END)]
    scene = Streaming(channel, script)
    scene.say("hi")
    assert scene.respond().status in ("finished", "waiting")
    scene.run()
    assert scene.times() == [700, 5700, 9800, 9800 + 300 + 2 * 18]
    assert len({event["segment_id"] for event in scene.events("bot_message")}) == 4
    assert (scene.state().mode, len(scene.requests)) == ("BOT_ACTIVE", 1)


def test_wait_states_take_the_pauses_that_are_left_when_the_stream_ends(channel):
    scene = Streaming(channel, [(100, said("a", 20_000)), (100, "b"), (100, END)])
    scene.say("hi")
    assert (scene.respond().status, scene.clock.now() - scene.began) == ("waiting", 300)


@pytest.mark.parametrize("first", [[], [(100, "a")]], ids=["before the first segment", "after it"])
@pytest.mark.parametrize("cause", ["message", "handover", "erasure"])
def test_the_request_is_closed_within_half_a_second(channel, first, cause):
    act = {"message": lambda: scene.say("stop"), "handover": lambda: scene.mode("HUMAN_ACTIVE")}.get(cause)
    scene = Streaming(channel, [*first, (2000, act or (lambda: scene.erase())), (600, "b"), (100, END)])
    scene.say("hi")
    assert scene.respond().status == "superseded"
    assert scene.streams[0].closed_at - scene.streams[0].last_at <= 500
    scene.run()
    assert "< b" not in scene.transcript()
    assert (cause, bool(first)) != ("message", True) or "cut after a, dropped []" in scene.transcript()


def test_a_segment_that_comes_just_after_a_newer_message_is_not_planned(channel):
    scene = Streaming(channel, [(100, "a"), (100, lambda: scene.say("stop")), (1, "b"), (1, END)])
    scene.turn("hi")
    scene.run()
    assert scene.transcript() == ["> hi", "< a", "cut after a, dropped []", "> stop", "< re:stop"]


@pytest.mark.parametrize("end", [[(100, CallFailed("lost", retryable=True))], []], ids=["broken", "silent"])
def test_a_stream_that_dies_halfway_is_not_asked_again_and_the_customer_is_told(channel, end):
    scene = Streaming(channel, [(100, said("a", 3000)), (100, "b"), *end], around=Draft([], ending=QUESTION))
    scene.turn("hi")
    assert scene.transcript() == ["> hi", "< a", "< b", SORRY, "< which?"]
    assert (len(scene.requests), scene.measured("fallback_count")) == (1, [1])


def test_a_stream_that_never_ends_is_cut_off_within_the_functions_time(channel):
    scene = Streaming(channel, [(20_000, str(number)) for number in range(100)])
    scene.turn("hi")
    assert scene.transcript()[-1] == SORRY
    assert scene.streams[0].closed_at - scene.began <= 120_500


@pytest.mark.parametrize(
    ("scripts", "reply"),
    [
        ([[(100, CallFailed("lost", retryable=True))], [(100, "a"), (0, END)]], "a"),
        ([[], []], FALLBACK.en),
        ([[(100, said(" ")), (0, END)]], FALLBACK.en),
    ],
)
def test_a_failure_before_the_first_segment_is_an_ordinary_one(channel, scripts, reply):
    scene = Streaming(channel, *scripts)
    scene.turn("hi")
    assert scene.transcript() == ["> hi", f"< {reply}"]
    assert all(stream.closed_at for stream in scene.streams)


def test_the_flows_own_reply_stands_in_for_a_stream_that_gives_nothing(channel):
    scene = Streaming(channel, [(100, CallFailed("lost"))], around=Draft([], otherwise=draft("pardon")))
    scene.turn("hi")
    assert (scene.transcript(), scene.measured("fallback_count")) == (["> hi", "< pardon"], [1])


def test_after_a_workers_death_what_is_planned_is_sent_once_and_the_rest_is_cut_off(channel):
    scene = Streaming(channel, [(100, said("a", 3000)), (100, "b"), (100, crash)])
    scene.say("hi")
    with pytest.raises(Crash):
        scene.respond()
    scene.run()
    assert (scene.transcript(), len(scene.requests)) == (["> hi", "< a", "< b", SORRY], 1)


def test_recovery_waits_for_a_slow_stream_and_ends_a_dead_one(channel):
    scene = Streaming(channel, [(100, "a"), (25_000, lambda: scene.check()), (100, crash)])
    scene.say("hi")
    with pytest.raises(Crash):
        scene.respond()
    assert len(scene.recorder.started) == 1
    scene.wait(20)
    scene.check()
    assert len(scene.recorder.started) == 2
    scene.run()
    assert scene.transcript() == ["> hi", "< a", SORRY]


def test_a_second_worker_does_not_end_a_live_stream(channel):
    scene = Streaming(channel, [(100, "a"), (100, lambda: scene.respond()), (100, "b"), (0, END)])
    scene.turn("hi")
    assert (scene.transcript(), len(scene.requests)) == (["> hi", "< a", "< b"], 1)


@pytest.mark.parametrize(("quota", "sent"), [(1, ["a\nb\nc\nd\nwhich?"]), (3, ["a", "b", "c\nd\nwhich?"])])
def test_the_last_allowed_message_waits_for_the_end(quota, sent):
    script = [*((1000, text) for text in "abcd"), (1000, END)]
    scene = Streaming("sms", script, around=Draft([], ending=QUESTION), channels={"sms": {"max_segments": quota}})
    scene.turn("hi")
    assert (scene.sent(), scene.times()) == (sent, [*[1000, 2000][: quota - 1], 5000])


def test_a_thousand_lines_cost_no_more_commits_than_twenty():
    scene = Streaming("web", [*((10, str(number)) for number in range(1000)), (0, END)])
    scene.turn("hi")
    assert "\n".join(event["content"] for event in scene.events("bot_message")).split() == list(map(str, range(1000)))
    assert len(scene.ports.log.items[SENDER]) < 45


def test_the_open_question_is_unseen_until_the_stream_has_ended(channel):
    scene = Streaming(channel, [(100, "a"), (100, lambda: scene.say("yes"))], around=Draft([], ending=QUESTION))
    scene.turn("hi")
    scene.run()
    assert (scene.requests[-1].question_seen, scene.requests[-1].unseen[0].text) == (False, "which?")


def test_a_handover_follows_the_last_segment_in_place_of_the_question(channel):
    script = [(100, "a"), (100, Written(handover_reason="agent")), (100, "b"), (100, END)]
    scene = Streaming(channel, script, around=Draft([], ending=QUESTION))
    scene.turn("hi")
    assert scene.transcript() == ["> hi", "< a", "< b", "HUMAN_ACTIVE"]


def test_what_was_delivered_before_an_interruption_is_not_streamed_again(channel):
    scene = Streaming(channel, [(100, "a"), (100, lambda: scene.say("and"))], [(100, "a"), (100, "b"), (100, END)])
    scene.turn("hi")
    scene.run()
    assert [line for line in scene.transcript() if line[0] == "<"] == ["< a", "< b"]


def test_a_triggers_stream_is_read_whole_so_that_an_interruption_loses_none_of_it(channel):
    scene = Streaming(channel, [(100, said("a", 5000)), (1000, "b"), (1000, END)])
    scene.trigger("shipped")
    scene.respond()
    scene.turn("oh")
    assert [line for line in scene.transcript() if line[0] == "<"] == ["< a", "< b", "< re:oh"]


def bot_said(scene):
    return [line[2:] for line in scene.transcript() if line[0] == "<"]


def test_a_segment_that_was_delivered_in_pieces_goes_on_with_the_next_piece():
    long, limits = "one two three four", {"sms": {"max_bytes": 8}}
    scene = Streaming("sms", [(100, long), (100, lambda: scene.say("and"))], [(100, long), (100, END)], channels=limits)
    scene.turn("hi")
    scene.run()
    assert "".join(scene.sent()) == long


def test_a_segment_whose_send_a_message_met_is_not_streamed_again():
    scene = Streaming("sms", [(100, "a")], [(100, "a"), (100, "b"), (100, END)])
    scene.before("send", lambda: scene.say("and"))
    scene.turn("hi")
    scene.run()
    assert scene.sent() == ["a", "b"]


@pytest.mark.parametrize("ending", ["message", "crash"])
def test_a_request_for_a_person_outlives_the_stream(channel, ending):
    step = crash if ending == "crash" else lambda: scene.say("thanks")
    scene = Streaming(channel, [(100, "a"), (100, Written(handover_reason="agent")), (100, step)])
    scene.say("hi")
    with suppress(Crash):
        scene.respond()
    scene.run()
    assert (scene.state().mode, len(scene.requests)) == ("HUMAN_ACTIVE", 1)


def test_a_closed_office_is_told_once_in_place_of_the_question(channel):
    person = (100, Written(handover_reason="agent"))
    script = [(100, "a"), person, (100, "b"), person, (100, END)]
    scene = Streaming(channel, script, around=Draft([], ending=QUESTION), office_hours={"mon": "09:00-18:00"})
    scene.turn("hi")
    assert [text[:16] for text in bot_said(scene)] == ["a", "b", "Our team is away"]
    assert [event["reason"] for event in scene.events("follow_up")] == ["agent"]


@pytest.mark.parametrize("first", [[], [(100, "a")]], ids=["before the first segment", "after it"])
def test_blank_lines_do_not_keep_a_worker_from_looking(channel, first):
    scene = Streaming(channel, [*first, (100, lambda: scene.say("stop")), *[(100, " ")] * 50])
    scene.say("hi")
    assert scene.respond().status == "superseded"
    assert scene.streams[0].closed_at - scene.began <= 700


def test_blank_lines_cost_no_commits_and_gain_no_time():
    scene = Streaming("web", [(100, "a"), *[(100, " ")] * 1000])
    scene.turn("hi")
    assert (bot_said(scene), scene.streams[0].closed_at - scene.began) == (["a", CUT_OFF.en], 30_100)
    assert len(scene.ports.log.items[SENDER]) < 6


def test_a_stream_that_is_read_whole_has_the_time_of_any_answer(channel):
    slow = [*((20_000, text) for text in "abc"), (0, END)]
    scene = Streaming(channel, slow, [(100, "d"), (100, END)])
    scene.trigger("shipped")
    scene.run()
    assert (bot_said(scene), scene.streams[0].closed_at - scene.began) == (["d"], 30_000)


def test_slow_sends_do_not_let_a_live_streams_lease_run_out():
    scene = Streaming("sms", [*((0, str(number)) for number in range(12)), (20_000, "last"), (0, END)])
    for _ in range(12):
        scene.before("send", lambda: scene.wait(4))
    scene.turn("hi")
    assert scene.sent() == [*map(str, range(12)), "last"]


def test_a_trigger_does_not_wait_for_a_pause_after_the_last_segment(channel):
    scene = Streaming(channel, [(100, said("a", 3_600_000)), (100, lambda: scene.trigger("shipped")), (100, END)])
    scene.turn("hi")
    assert scene.times() == [100, 1300]


def test_typing_is_shown_again_while_the_agent_writes_the_next_segment():
    scene = Streaming("chat", [(100, "a"), (5000, "b"), (0, END)], channels={"chat": {"typing": True}})
    scene.turn("hi")
    assert [body["type"] for body in scene.recorder.sent] == ["typing", "message", "typing", "message"]


def test_the_stream_starts_no_nudge_for_a_flows_question(channel):
    script = [(100, "a?"), (100, Written(ended=True, may_nudge=True))]
    scene = Streaming(channel, script, around=Draft([], ending=QUESTION), idle_minutes=1)
    scene.turn("hi")
    assert ConversationWriter(scene.ports, SENDER).decide(lambda change: change.control.timers) == {}


@pytest.mark.parametrize("gap", [0, 100], ids=["whole at once", "piece by piece"])
def test_a_question_that_gave_way_to_a_closed_office_is_not_seen(channel, gap):
    script = [(100, "a"), (gap, Written(ended=True, handover_reason="agent"))]
    scene = Streaming(channel, script, around=Draft([], ending=QUESTION), office_hours={"mon": "09:00-18:00"})
    scene.turn("hi")
    scene.turn("yes")
    assert ("which?" in bot_said(scene), scene.requests[-1].question_seen) == (False, False)
