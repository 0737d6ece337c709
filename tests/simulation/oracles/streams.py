"""A streamed reply is said once, in order and at its pace. A cut-off is told, and each request is closed."""

from itertools import pairwise

from segue.conversation.rules.phrases import CUT_OFF
from tests.simulation.agents import TIMEOUT_MS
from tests.simulation.evidence import is_sound, require, squeezed
from tests.simulation.oracles.turns import BENIGN
from tests.simulation.streams import STREAM_MS
from tests.simulation.world import MAX_SKEW_MS, STREAM_FAULTS

SORRY = squeezed(CUT_OFF.en)
LOOK_MS, LEASE_MARGIN_MS = 500, 10_000
# For a few reads and commits, some of which lose a race.
SLACK_MS = 1500
# For the stream of commits to reach the relay, the check to come round, and a new execution to start.
RECOVERY_MS = 30_000
STALLS = {"stall", "stall after a call"}
DELAYS = STALLS | {"check backlog", "stream disorder", "lost execution", "channel busy"}


def _reply(seen, call):
    return seen.replies.get(call.request.request_id, [])


def _said(seen, call):
    return squeezed(event["content"] for event in _reply(seen, call))


def _ran_its_course(seen, call):
    """No message, handover, erasure or failed send came before its reply had ended."""
    stop = seen.stop_of(call.request.generation)
    is_cut = stop and (stop["type"] == "conversation_erased" or _at(seen.of("interrupted"), stop))
    has_failed = any(event["generation"] >= call.request.generation for event in seen.of("delivery_failed"))
    was_sending = stop and seen.control_at(stop["position"] - 1).effect
    return not (is_cut or has_failed or was_sending)


def _at(events, stop):
    return any(event["position"] == stop["position"] for event in events)


def _over_at(call):
    """When it ended, broke, or ran out of time."""
    stream = call.answer.stream
    last = max((time for time, _ in stream.new_segments()), default=call.began)
    is_silent = not (stream.ends or isinstance(stream.parts[-1], Exception))
    return min(last + TIMEOUT_MS, float("inf") if is_silent else stream.times[-1], call.began + STREAM_MS)


def _ms_on_the_channel(seen, since, until):
    calls = (*seen.calls("send"), *seen.calls("typing"))
    return sum(max(0, min(call.ended or until, until) - max(call.began, since)) for call in calls)


def nothing_is_said_twice(seen):
    said = squeezed(event["content"] for event in seen.of("bot_message")) if seen.streams else ""
    for call in seen.streams:
        for segment in call.answer.stream.written().segments:
            require(said.count(squeezed(segment.text)) <= 1, "stream: said twice:", segment.text)
        require(_said(seen, call).count(SORRY) <= 1, "stream: two apologies")


def the_agent_is_not_asked_again(seen):
    for position, call in seen.planned_streams.items():
        again = [each for each in seen.requests[call.request.request_id] if each.seen >= position]
        require(not again, "stream: the agent was asked again after a segment was planned")


def pauses_are_kept(seen):
    """By text, since a segment may have no id. One with no pause of its own is followed by at least 300 ms."""
    for call in seen.planned_streams.values():
        pauses = {segment.text: segment.delay_after for segment in call.answer.stream.written().segments}
        for earlier, later in pairwise(_reply(seen, call)) if len(pauses) < 20 else ():
            if (pause := pauses.get(earlier["content"], 0)) is None:
                pause = 300
            require(later["timestamp"] >= earlier["timestamp"] + pause, "P3: too early:", later["content"])


def a_segment_goes_out_when_it_comes(seen):
    for call in seen.planned_streams.values() if seen.record.faults <= BENIGN else ():
        limits, stream = seen.settings.channel(call.request.channel), call.answer.stream
        came = {segment.text: time for time, segment in stream.new_segments()}
        free_at = max((e["landed"] for e in seen.of("bot_message") if e["position"] <= call.seen), default=0)
        for event in _reply(seen, call)[: (limits.max_segments or 20) - 1] if seen.is_piecemeal(call) else ():
            due = max(came.get(event["content"], event["landed"]), free_at)
            require(event["landed"] <= due + 2 * SLACK_MS, "stream: held back:", event["content"])
            free_at = event["landed"] + _pause_after(stream, event["content"])


def _pause_after(stream, text):
    pause = next((each.delay_after for each in stream.written().segments if each.text == text), None)
    return 3000 if pause is None else pause


def a_sound_stream_is_said_whole(seen):
    """`turns` checks that a reply is the start of one answer, which puts its segments in order."""
    for call in seen.planned_streams.values():
        if call.worker.troubled:
            continue
        said, stream = _said(seen, call), call.answer.stream
        require(not (SORRY in said and is_sound(call)), "stream: cut off, though nothing was wrong with it")
        if _ran_its_course(seen, call):
            taken = squeezed(segment.text for _, segment in stream.new_segments(len(stream.taken)))
            require(taken in said, "stream: came, and was never said:", taken)


def a_cut_off_is_told_in_time(seen):
    for call in seen.planned_streams.values():
        stream, said = call.answer.stream, _said(seen, call)
        is_whole = stream.ends and squeezed(segment.text for segment in stream.written().segments) in said
        if is_whole or not _ran_its_course(seen, call):
            continue
        require(SORRY in said, "P12: a stream was cut off, and the customer was not told")
        troubled = {id(worker) for worker in seen.record.workers if worker.troubled}
        if seen.record.faults & DELAYS or troubled - {id(call.worker)}:
            continue
        due = _lease_ends_at(seen, call) + RECOVERY_MS if troubled else _over_at(call) + 2 * MAX_SKEW_MS
        reply = _reply(seen, call)
        pauses = sum(3000 + SLACK_MS for event in reply if event["landed"] > due - 3000)
        allowed = due + pauses + SLACK_MS + _ms_on_the_channel(seen, call.began, reply[-1]["landed"])
        require(reply[-1]["landed"] <= allowed, "P12: told too late that a stream was cut off")


def _lease_ends_at(seen, call):
    """A worker whose plan is full commits no more, so its lease is as long as a stream may be."""
    stream, limits = call.answer.stream, seen.settings.channel(call.request.channel)
    may_be_full = limits.max_segments or len(stream.taken) > 18
    return (call.began + STREAM_MS if may_be_full else stream.closed_at + TIMEOUT_MS) + LEASE_MARGIN_MS


def every_stream_is_closed(seen):
    for call in seen.streams:
        stream, stop = call.answer.stream, seen.stop_of(call.request.generation)
        require(stream.closed_at, "stream: never closed")
        has_stalled = seen.record.faults & STALLS
        require(stream.closed_at < call.worker.deadline or has_stalled, "stream: open until the function's time-out")
        if call.worker.troubled:
            continue
        since = min(max(stop["landed"], stream.opened_at) if stop else float("inf"), call.began + STREAM_MS)
        allowed = LOOK_MS + SLACK_MS + _ms_on_the_channel(seen, since, stream.closed_at)
        require(stream.closed_at <= since + allowed, "stream: closed", stream.closed_at - since, "ms too late")


def the_quota_holds(seen):
    for call in seen.planned_streams.values():
        limits, reply = seen.settings.channel(call.request.channel), _reply(seen, call)
        quota = limits.max_segments or 20
        # What does not fit into the quota's bytes is still sent.
        require(len(reply) <= quota or limits.max_bytes, "stream: over the quota:", len(reply))
        if len(reply) >= quota and not call.worker.troubled:
            is_last = reply[quota - 1]["landed"] >= _over_at(call) - SLACK_MS
            require(is_last, "stream: the last allowed message did not wait for the end")


def a_held_question_is_not_seen(seen):
    for position, call in seen.planned_streams.items():
        question = squeezed(segment.text for segment in call.answer.opened.ending)
        later = [each for each in seen.calls("agent") if each.seen >= position]
        if question and later and (first := min(later, key=lambda each: each.seen)).request.question_seen:
            said = squeezed(e["content"] for e in seen.of("bot_message") if position <= e["position"] <= first.seen)
            require(question in said or seen.floor(first.seen) > position, "P10: a held question counted as seen")


def a_live_stream_needs_no_recovery(seen):
    if not seen.record.faults <= BENIGN | STREAM_FAULTS.keys() | {"slow call"}:
        return
    for call in seen.streams:
        stream, stop = call.answer.stream, seen.stop_of(call.request.generation)
        until = min(stream.closed_at, stop["landed"] if stop else float("inf"))
        require(not any(stream.opened_at < at < until for at in seen.record.stalls), "stream: taken for dead")


ORACLES = (
    every_stream_is_closed,
    nothing_is_said_twice,
    the_agent_is_not_asked_again,
    pauses_are_kept,
    a_segment_goes_out_when_it_comes,
    a_sound_stream_is_said_whole,
    a_cut_off_is_told_in_time,
    the_quota_holds,
    a_held_question_is_not_seen,
    a_live_stream_needs_no_recovery,
)
