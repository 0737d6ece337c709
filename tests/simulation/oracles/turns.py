"""P1 and P5: messages are stored once and answered, by the newest reply only, and the conversation comes to rest."""

import math
from collections import Counter
from dataclasses import replace

from segue.contracts.base import digest
from segue.contracts.segments import Segment, of_kind
from segue.contracts.streams import Written
from segue.conversation.rules.phrases import CUT_OFF, LATE_RESULTS, NOT_AGAIN, OFFICE_CLOSED, PASSING_ON
from tests.simulation.evidence import may_have_failed, outcome_given_up, require, squeezed
from tests.simulation.workload import CLOSED, CLOSING, FALLBACK

# With these alone, nothing gives Segue a reason to be late or to fail.
BENIGN = {
    "lost put response",
    "duplicate execution",
    "stream disorder",
    "report outage",
    "report refused",
    "check backlog",
}
PROMPT_MS = 4000
PATIENCE_MS = 10 * 60_000


def at_rest(record):
    control = record.control()
    busy = [name for name in ("turn", "effect", "notice") if getattr(control, name)]
    busy += [mode for mode in ("BOT_SENDING", "INTERRUPTED") if control.mode == mode]
    busy += ["triggers"] * bool(control.triggers and control.mode != "HUMAN_ACTIVE")
    require(not busy, "rest: nothing is running, and the log still shows", busy)


def nothing_unexplained_happens(seen):
    at_rest(seen.record)
    require("bug" not in seen.record.faults, "error: the product caught an exception that no fault explains")
    for event in _given_up(seen):
        causes = (*seen.of("user_message"), *seen.of("session_started"))
        asked = max(each["timestamp"] for each in causes if each["seq"] < event["seq"])
        require(event["timestamp"] - asked >= PATIENCE_MS, "P1: a reply was given up early")
    if seen.record.faults <= BENIGN:
        require(not seen.of("delivery_failed"), "P1: a delivery failed with no fault to cause it")


def stored_once(seen):
    stored = Counter(event["content"] for event in seen.of("user_message"))
    require(max(stored.values(), default=1) == 1, "P1: stored twice:", stored)
    by_seq = {event["seq"]: event for event in seen.of("user_message")}
    accepted = [call for call in seen.calls("message") if call.answer]
    for call in accepted:
        event = by_seq.get(call.answer.seq)
        # A repeat of an erased message is answered with the tombstone's seq.
        is_stored = (
            event["content"] == call.request.text if event else call.answer.duplicate and call.request.text in stored
        )
        require(is_stored, "P1: accepted and not stored:", call.request.text)
        tries = sum(other.request.text == call.request.text for other in seen.calls("message"))
        require(tries > call.answer.duplicate, "P1: sent once and called a duplicate:", call.request.text)
    fresh = [call.answer.seq for call in accepted if not call.answer.duplicate]
    require(len(fresh) == len(set(fresh)), "P1: a repeat was not called a duplicate")


def every_message_is_heard(seen):
    heard = {text for call in seen.calls("agent") for text in call.request.messages}
    excuses = [event for event in seen.stops if event["type"] != "user_message"] + _given_up(seen)
    excused_before = max((event["seq"] for event in excuses), default=0)
    for event in seen.of("user_message"):
        if event["seq"] > excused_before and not seen.with_person(event["position"]):
            require(event["content"] in heard, "P1: the agent never heard", event["content"])


def the_last_message_is_answered(seen):
    last = seen.stops[-1] if seen.stops else None
    if not last or last["type"] != "user_message" or seen.with_person(last["position"]):
        return
    if any(event["seq"] > last["seq"] for event in _failures(seen, last["generation"])):
        return
    calls = _calls_about_messages(seen, last["generation"])
    require(calls, "P1: nobody was asked about", last["content"])
    said = squeezed(event["content"] for event in seen.replies.get(calls[0].request.request_id, []))
    apologised = said.endswith((squeezed(FALLBACK), *_office_is_closed(seen)))
    whole = said in _answers(seen, calls) or (apologised and any(map(may_have_failed, calls)))
    require(whole, "P1: no whole answer to", last["content"])


def no_message_is_answered_twice(seen):
    for call in seen.calls("agent"):
        answered = max(
            (seen.requests[name][0].request.generation for name, events in seen.replies.items()
             if events[0]["position"] <= call.seen),
            default=0,
        )  # fmt: skip
        waiting = [
            e["content"] for e in seen.readable(call.seen) if e.get("role") == "user" and e["generation"] > answered
        ]
        require(set(call.request.messages) <= set(waiting), "P5: asked again about", call.request.messages)


def one_answer_is_used_in_order(seen):
    for name, events in seen.replies.items():
        calls, said = seen.requests[name], squeezed(event["content"] for event in events)
        owed = squeezed(segment.text for segment in calls[-1].request.owed)
        apologies = (squeezed(FALLBACK), squeezed(PASSING_ON.en), *_office_is_closed(seen))
        fell_back = any(may_have_failed(call) and not call.request.trigger for call in calls) and (
            not seen.scripted or any((owed + text).startswith(said) for text in apologies)
        )
        given_up = outcome_given_up(seen) and (owed or seen.trigger_of(name) or not seen.scripted)
        faithful = any(answer.startswith(said) for answer in _answers(seen, calls))
        require(faithful or fell_back or given_up, "P5: this is not the start of any one answer:", said)


def stale_workers_ask_nothing(seen):
    for call in seen.calls("agent"):
        generation = call.request.generation
        require(call.worker.generation == generation, "P5: a superseded execution went on:", call.worker.name)
        stop = seen.stop_of(generation)
        promise = "P6:" if seen.with_person(call.known) else "P5:"
        require(not stop or stop["position"] > call.known, promise, call.worker.name, "asked the agent too late")


def no_request_waits_for_an_older_one(seen):
    if not seen.record.faults <= BENIGN | {"slow call", "call timed out"}:
        return
    # It does wait for effects, and the simulation's polls oversleep.
    effects = sum(call.ended - call.began for kind in ("send", "typing", "action") for call in seen.calls(kind))
    allowance = seen.settings.merge_window_ms + 2 * effects + PROMPT_MS
    for event in seen.of("user_message"):
        due, stop = event["landed"] + allowance, seen.stop_of(event["generation"])
        began = [call.began for call in _calls_about_messages(seen, event["generation"])]
        in_time = min([*began, stop["landed"] if stop else due + 1]) <= due
        require(in_time or seen.with_person(event["position"]), "P5: the agent was asked late about", event["content"])


def _calls_about_messages(seen, generation):
    calls = [call for call in seen.calls("agent") if call.request.generation == generation]
    return [call for call in calls if not seen.trigger_of(call.request.request_id)]


def _office_is_closed(seen):
    """What Segue itself says in place of a handover."""
    if not (hours := seen.settings.office_hours):
        return []
    opening = (
        "on Monday at 09:00" if hours == CLOSED else "next Friday at 07:00" if hours == CLOSING else "today at 08:01"
    )
    return [squeezed(OFFICE_CLOSED.en.format(opening=f"{opening} (UTC)"))]


def _answers(seen, calls):
    # A failure need not end a doubt, because another run under its key may have succeeded.
    possible = [(call, draft) for call in calls if call.answer for draft in possible_drafts(call)]
    drafts = [_with_late_results(seen, call, draft, status) for call, draft in possible for status in LATE_RESULTS]
    answers = [draft.segments for draft in drafts if not draft.action]
    # An action that is in doubt is refused, after the outcomes that were owed.
    refusal = Segment(text=NOT_AGAIN.en)
    if not all(call.request.trigger for call in calls):
        answers += [[*of_kind("outcome", draft.segments), refusal] for draft in drafts if draft.action]
    texts = [squeezed(segment.text for segment in segments) for segments in answers]
    if any(draft.action or draft.handover_reason for draft in drafts):
        texts += [text + closed for text in texts for closed in _office_is_closed(seen)]
    return texts


def possible_drafts(call):
    """A stream that may have failed is cut off after any segment, or gives way to the flows' own reply."""
    answer = call.answer
    if not (answer.stream and may_have_failed(call)):
        return [answer.draft]
    whole, sorry = answer.stream.written(), Segment(text=CUT_OFF.en)
    cuts = range(1, len(whole.segments) + 1) if not call.request.trigger else ()
    ends = [
        Written([*whole.segments[:cut], sorry], True, reason)
        for cut in cuts
        for reason in {whole.handover_reason, None}
    ]
    return [answer.draft] * answer.stream.ends + [
        *map(answer.opened.completed, ends),
        *filter(None, [answer.opened.otherwise]),
    ]


def _with_late_results(seen, call, draft, status):
    """The draft, with each known success, and each result of this status, in place of the segments that doubt it."""
    runs = [event for event in seen.of("action") if event["position"] <= call.seen]
    results = {
        f"unknown_{digest(event['idempotency_key'])}": known
        for known in (status, "succeeded")
        for event in runs
        if event["status"] == known
    }
    segments = []
    for segment in _with_owed(seen, call.request, draft.segments):
        name = segment.segment_id.rpartition("_")[0]
        if segment.segment_id.startswith("late_") and segment in segments:
            # A late result took the place of several segments in an earlier plan. It is said once.
            continue
        if name not in results:
            segments.append(segment)
        elif (told := Segment(text=LATE_RESULTS[results[name]].en, segment_id=name, kind="outcome")) not in segments:
            segments.append(told)
    return replace(draft, segments=segments)


def _with_owed(seen, asked, segments):
    """Flows repeat what is owed when they answer a message. In any other reply, Segue puts it first."""
    if not asked.trigger:
        return [*asked.owed, *segments] if seen.scripted else segments
    kind = "outcome" if asked.trigger.owed else "statement"
    return [*asked.owed, *(each.evolve(kind=kind) if each.kind == "statement" else each for each in segments)]


def _given_up(seen):
    return [
        event
        for event in seen.of("delivery_failed")
        if event["reason"] == "stalled" and "notice" not in str(event["segment_id"])
    ]


def _failures(seen, generation):
    """Those that ended this generation's reply to messages, and not an older send, a trigger's or a person's."""
    sent = {call.request["segment_id"] for call in seen.bot_sends if call.worker.generation == generation}
    triggered = [c.seen for c in seen.calls("agent") if c.request.generation == generation and c.request.trigger]
    unsent = ("stalled", "no outcome was recorded", "the claim took too long")
    return [
        event
        for event in seen.of("delivery_failed")
        if event["generation"] == generation and event["position"] <= min(triggered, default=math.inf)
        if event["reason"] in unsent or event["segment_id"] in sent
    ]


ORACLES = (
    nothing_unexplained_happens,
    stored_once,
    every_message_is_heard,
    the_last_message_is_answered,
    no_message_is_answered_twice,
    one_answer_is_used_in_order,
    stale_workers_ask_nothing,
    no_request_waits_for_an_older_one,
)
