"""A server's trigger is accepted once, waits for the reply under way, and is run and said once or left to people."""

import json
from collections import Counter
from itertools import pairwise

from segue.contracts.errors import Conflict
from tests.simulation.evidence import left_to_a_person, may_have_failed, require, squeezed
from tests.simulation.oracles.silence import row_at


def a_trigger_is_accepted_once(seen):
    stored = Counter(event["trigger_id"] for event in seen.of("trigger"))
    require(max(stored.values(), default=1) == 1, "trigger: stored twice:", stored)
    for call in (call for call in seen.calls("trigger") if call.answer):
        event = next((event for event in seen.of("trigger") if event["trigger_id"] == call.answer.trigger_id), None)
        require(event, "P13: accepted and not stored:", call.answer)
        is_first = seen.worker_of(event) is call.worker
        require(is_first != call.answer.duplicate, "P13: wrong about being a repeat:", call.answer)


def a_trigger_is_refused_during_a_handover(seen):
    for event in seen.of("trigger"):
        require(not seen.with_person(event["position"]), "P6: a trigger was accepted during a handover")
    for call in (*seen.calls("trigger"), *seen.calls("greeting")):
        if isinstance(call.error, Conflict) and "person" in str(call.error):
            require(seen.with_person(call.worker.seen), "P13: refused for a handover, and there was none")


def a_trigger_cuts_no_reply(seen):
    """A reply that is neither stopped nor failed is whole, which `turns` and `delivery` check."""
    for event in seen.of("interrupted"):
        require(any(stop["position"] == event["position"] for stop in seen.stops), "trigger: it cut a reply")
    for earlier, later in pairwise(seen.of("bot_message")):
        if {earlier["request_id"], later["request_id"]} <= seen.replies.keys():
            asked = [seen.requests[event["request_id"]][0].seen for event in (earlier, later)]
            in_turn = earlier["request_id"] == later["request_id"] or asked[1] >= earlier["position"]
            require(in_turn, "trigger: a reply began inside another:", later["content"])


def a_trigger_costs_no_other_reply_its_answer(seen):
    accepted = {event["position"] for event in seen.of("trigger")}
    for calls in seen.requests.values():
        for earlier, later in pairwise(calls):
            between = set(range(earlier.seen + 1, later.seen + 1))
            if earlier.worker is later.worker and earlier.answer and not may_have_failed(earlier) and between:
                require(not between <= accepted, "trigger: it made the agent answer again:", later.request)


def triggers_are_run_once_and_in_order(seen):
    accepted = [seen.request_of(event).slots for event in seen.of("trigger")]
    calls = sorted((call for call in seen.calls("agent") if _is_owed(call)), key=lambda call: call.seen)
    turns = [accepted.index(call.request.trigger.slots) for call in calls]
    require(turns == sorted(turns), "trigger: run out of order:", turns)
    for call in calls:
        for position, earlier in seen.used_answers.items():
            is_again = earlier.request.trigger == call.request.trigger and position <= call.seen
            require(not is_again, "trigger: run again after its answer was used:", call.request.trigger)
        event = seen.of("trigger")[accepted.index(call.request.trigger.slots)]
        require(seen.floor(call.seen) < event["position"], "erasure: a trigger outlived it")


def a_trigger_is_said_once_or_left_to_people(seen):
    """If anything was still owed, the schedule has ended with a hand-back and a message."""
    said = squeezed(event["content"] for event in seen.of("bot_message")) if seen.of("trigger") else ""
    untold = Counter()
    for event in seen.of("trigger"):
        request = seen.request_of(event)
        counts = _times_said(seen, request, said)
        require(max(counts, default=0) <= 1, "trigger: said twice:", request)
        untold[request.name] += event["position"] > seen.floor() and not all(counts)
    given_up = [event for event in seen.of("delivery_failed") if event["reason"].startswith("trigger ")]
    for event in given_up:
        require(row_at(seen, event["position"]), "P12: a trigger was given up, and people were not told")
    left = Counter(event["reason"].split()[1].rstrip(":") for event in given_up if event["position"] > seen.floor())
    require(untold <= left or left_to_a_person(seen) or _still_owed(seen), "trigger: never said:", untold)


def _times_said(seen, request, said):
    """One count for each thing that the trigger must lead to."""
    order = request.slots["order"]
    if request.name == "shipped":
        return [said.count(f"Parcel{order}left."), said.count(f"Parcel{order}isnear.")]
    if request.name == "offer":
        # A question is asked as often as need be.
        return [f"Order{order},sure?" in said]
    if request.name == "renew":
        # `actions` checks that it ran once, and that its outcome is told.
        claims = (json.loads(put.item.body).get("action") for put in seen.record.puts)
        return [any(claim and claim["slots"]["order"] == order for claim in claims)]
    calls = [call for call in seen.calls("agent") if _is_owed(call) and call.request.trigger.slots == request.slots]
    if used := [call for call in seen.used_answers.values() if call in calls]:
        return [said.count(squeezed(segment.text)) for call in used for segment in call.answer.draft.segments]
    # An agent may choose to say nothing.
    return [any(call.answer and not call.answer.draft.segments for call in calls)]


def _still_owed(seen):
    """The bot has handed over once more, so what is left waits for the next hand-back."""
    control = seen.record.control()
    return seen.with_person() and (control.triggers or control.plan_position)


def _is_owed(call):
    return call.request.trigger and call.request.trigger.owed


ORACLES = (
    a_trigger_is_accepted_once,
    a_trigger_is_refused_during_a_handover,
    a_trigger_cuts_no_reply,
    a_trigger_costs_no_other_reply_its_answer,
    triggers_are_run_once_and_in_order,
    a_trigger_is_said_once_or_left_to_people,
)
