"""P12 outside office hours: a request for a person is listed, and the bot goes on answering."""

from tests.simulation.evidence import is_handover, require, squeezed
from tests.simulation.oracles.silence import BY_PEOPLE, row_at
from tests.simulation.world import MAX_SKEW_MS

AWAY = squeezed("Our team is away")


def the_bot_does_not_hand_over_to_a_closed_office(seen):
    """A reply that was planned before closing time may still end in its handover."""
    for event in filter(is_handover, seen.of("mode_changed")):
        if event["reason"] not in BY_PEOPLE and seen.office_is_closed(event["timestamp"]):
            calls = seen.requests.get(seen.reply_at(event["position"]), [])
            was_open = any(not seen.office_is_closed(call.began - MAX_SKEW_MS) for call in calls)
            require(was_open, "P12: the bot handed over while the office was closed")


def nobody_is_left_waiting_for_a_closed_office(seen):
    handover = seen.with_person()
    if handover and handover["reason"] not in BY_PEOPLE and not row_at(seen)["operator"]:
        due_at = handover["timestamp"] + seen.settings.handover_wait_minutes * 60_000
        stays_closed = seen.office_is_closed(due_at) and seen.office_is_closed(
            seen.record.puts[-1].landed + MAX_SKEW_MS
        )
        require(not stays_closed, "P12: the office has closed, and the bot is still silent")


def a_request_for_a_person_is_listed(seen):
    for name, events in seen.replies.items() if seen.settings.office_hours else ():
        said = squeezed(event["content"] for event in events)
        # An earlier reply's words may be said again after people have dealt with the request.
        earlier = squeezed(segment.text for segment in seen.requests[name][0].request.unseen)
        if AWAY in said and AWAY not in earlier:
            positions = range(seen.requests[name][0].seen, events[-1]["position"] + 1)
            require(any(row_at(seen, at) for at in positions), "P12: left for the morning, and not listed")
    for position in seen.requests_for_a_person:
        if seen.office_is_closed(seen.timestamp(position)):
            require(row_at(seen, position), "P12: a person was asked for, and it is not listed")


ORACLES = (
    the_bot_does_not_hand_over_to_a_closed_office,
    nobody_is_left_waiting_for_a_closed_office,
    a_request_for_a_person_is_listed,
)
