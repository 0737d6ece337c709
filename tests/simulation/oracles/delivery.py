"""P2, P3 and P4: replies stop, keep their order and pace, and history holds what was delivered."""

import re
from itertools import pairwise

from tests.simulation.evidence import may_have_arrived, named_segments, require
from tests.simulation.workload import SHAPED
from tests.simulation.world import MAX_SKEW_MS

BUSY_MS = 120_000
# After one of these a worker may have claimed a try that it never made.
TROUBLES = {"crash", "aws error", "stall", "crash in a call", "crash in a stream", "stall after a call"}


def a_stopped_reply_sends_no_more(seen):
    for call in seen.bot_sends:
        stop = seen.stop_of(call.worker.generation)
        require(
            not stop or stop["position"] > call.known, "P2: sent after its reply was stopped:", call.request["text"]
        )
    for name, events in seen.replies.items():
        asked = seen.requests[name][0].request
        stop = seen.stop_of(asked.generation)
        late = [event["content"] for event in events if stop and event["seq"] > stop["seq"]]
        require(len(late) <= (asked.channel != "web"), "P2: delivered after its reply was stopped:", late)


def a_send_that_may_have_arrived_is_repeated_at_most_once(seen):
    for calls in seen.tries.values():
        text = calls[0].request["text"]
        require(sum(map(may_have_arrived, calls)) <= 2, "P3: may have arrived more than twice:", text)
        require(all(call.request == calls[0].request for call in calls), "P3: a later try differs:", text)
        for call in calls[:-1]:
            require(
                call.worker.troubled or (call.error and call.error.retryable), "P3: tried again for no reason:", text
            )
    texts = {}
    for call in seen.calls("send"):
        first = texts.setdefault(call.request["delivery_id"], call.request["text"])
        require(first == call.request["text"], "P3: two texts share the delivery id", call.request["delivery_id"])


def a_busy_channel_is_given_its_time(seen):
    skew = 2 * MAX_SKEW_MS * ("skew" in seen.record.faults)
    for (*_, text), calls in seen.tries.items():
        if any(call.worker.troubled for call in calls):
            continue
        for earlier, later in pairwise(calls):
            require(later.began - earlier.ended >= earlier.error.retry_after_ms - skew, "P3: before Retry-After:", text)
        last, generation = calls[-1], calls[-1].worker.generation
        if last.error and last.error.busy and not seen.stop_of(generation) and not seen.record.faults & TROUBLES:
            waited = last.ended + last.error.retry_after_ms - calls[0].ended
            require(waited >= BUSY_MS - skew - 1000, "P3: given up after", waited, "ms:", text)


def an_outcome_keeps_its_delivery_id(seen):
    for earlier, later in pairwise(seen.bot_sends):
        text, in_doubt = earlier.request["text"], earlier.error and earlier.error.may_have_arrived
        if in_doubt and text == later.request["text"] and re.fullmatch(r"Paid, ticket \w+!", text):
            require(earlier.request["delivery_id"] == later.request["delivery_id"], "P3: under a new id:", text)


def sends_go_one_at_a_time(seen):
    for earlier, later in pairwise(seen.calls("send")):
        apart = (earlier.ended or 0) <= later.began or seen.floor(earlier.seen) != seen.floor(later.seen)
        require(apart, "P3: sent while another send was under way:", later.request["text"])
    for call in seen.calls("send"):
        limit = seen.settings.channel(call.request["channel"]).max_bytes
        require(not limit or len(call.request["text"].encode()) <= limit, "P3: too long:", call.request["text"])


def pauses_are_kept(seen):
    answers = [call.answer.draft for call in seen.used_answers.values() if call.request.channel not in SHAPED]
    pauses = {segment.segment_id: segment.delay_after for draft in answers for segment in draft.segments}
    pauses = {name: pause for name, pause in pauses.items() if pause}
    skew = MAX_SKEW_MS * ("skew" in seen.record.faults)
    for name, events in seen.replies.items():
        for earlier, later in pairwise(events) if seen.requests[name][0].request.channel not in SHAPED else ():
            due = earlier["timestamp"] + pauses.get(earlier["segment_id"], 0)
            began = min((send.began for send in _sends(seen, later)), default=later["landed"])
            require(later["timestamp"] >= due and began >= due - skew, "P3: too early:", later["content"])


def history_holds_what_was_confirmed(seen):
    for name, events in seen.replies.items():
        for event in events if seen.requests[name][0].request.channel != "web" else ():
            confirmed = any(call.answer and call.ended <= event["landed"] for call in _sends(seen, event))
            require(confirmed, "P4: recorded and never confirmed:", event["content"])
    for call in seen.calls("send"):
        if call.answer and not call.worker.troubled and seen.floor() < call.seen:
            later = "".join(event.get("content", "") for event in seen.events if event["position"] > call.seen)
            require(call.request["text"] in later, "P4: confirmed and never recorded:", call.request["text"])


def every_segment_meets_one_fate(seen):
    fates = [name for event in seen.events for name in named_segments(event)] if seen.scripted else []
    for call in seen.used_answers.values():
        # What a server's trigger says is owed, so it can be dropped and then delivered.
        is_owed = call.request.trigger and call.request.trigger.owed
        if call.request.channel not in SHAPED and seen.floor() < call.seen and not is_owed:
            counts = {fates.count(segment.segment_id) for segment in _planned_alone(seen, call)}
            require(counts <= {1}, "P4: not each delivered, dropped or failed once:", call.answer)


def _planned_alone(seen, call):
    """Of a stream: the segments with an id that reached a plan, up to those that the quota may merge."""
    segments = call.answer.draft.segments
    if not call.answer.stream:
        return segments
    stored = "".join(put.item.body for put in seen.record.puts[call.seen :])
    return [segment for segment in segments[:15] if segment.segment_id and segment.text in stored]


def the_agent_is_told_what_was_delivered(seen):
    for call in seen.calls("agent"):
        asked, events = call.request, seen.readable(call.seen)
        if asked.history is None:
            continue
        session = [event for event in events if "role" in event and event["session_id"] == events[-1]["session_id"]]
        said = [{"role": e["role"], "content": e["content"]} for e in session if [e["content"]] != asked.messages[-1:]]
        kept = max(len(asked.history), seen.settings.history_messages)
        require(asked.history == said[-kept:], "P4: the agent was told", asked.history, "and not", said)
        told = {message["content"] for message in asked.history}
        require(told.issuperset(asked.messages[:-1]), "P4: an unanswered message was cut from", asked.history)


def _sends(seen, event):
    return seen.tries.get((event["request_id"], event["segment_id"], event["content"]), [])


ORACLES = (
    a_stopped_reply_sends_no_more,
    a_send_that_may_have_arrived_is_repeated_at_most_once,
    a_busy_channel_is_given_its_time,
    an_outcome_keeps_its_delivery_id,
    sends_go_one_at_a_time,
    pauses_are_kept,
    history_holds_what_was_confirmed,
    every_segment_meets_one_fate,
    the_agent_is_told_what_was_delivered,
)
