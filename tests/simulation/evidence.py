"""A finished schedule's record, arranged for the oracles. It asks the rules nothing."""

from tests.simulation.agents import ScriptedAgent
from tests.simulation.record import SENDER


class Broken(Exception):
    pass


def require(holds, promise, *details):
    if not holds:
        raise Broken(" ".join([promise, *map(str, details)]))


def squeezed(texts):
    """Text as it reads however a channel's limits have split or merged it."""
    return "".join("".join(texts).split())


def is_handover(event):
    return event["type"] == "mode_changed" and event["mode"] == "HUMAN_ACTIVE"


def may_have_arrived(send):
    return not send.error or send.error.may_have_arrived


def named_segments(event):
    return [name for name in (event.get("segment_id"), *event.get("dropped", ())) if name]


class Evidence:
    def __init__(self, record, cloud):
        self.record, self.calls = record, record.of
        self.settings, self.refused_seq = cloud.ports.settings, cloud.services.refused_seq
        self.reported = bool(cloud.reported_to)
        self.scripted = isinstance(cloud.agent, ScriptedAgent)
        self.table, self.listed = (
            cloud.ports.log.table.items[SENDER],
            cloud.handover_list.table.controls.get(SENDER),
        )
        self.events = record.events()
        self._by_type = {}
        # What stops a reply: a newer message, a handover or an erasure.
        self.stops = []
        for event in self.events:
            self._by_type.setdefault(event["type"], []).append(event)
            if event["type"] in ("user_message", "conversation_erased") or is_handover(event):
                self.stops.append(event)
        # The agent calls and the delivered segments of each request.
        self.requests, self.replies = {}, {}
        for call in self.calls("agent"):
            self.requests.setdefault(call.request.request_id, []).append(call)
        for event in self.of("bot_message"):
            self.replies.setdefault(event["request_id"], []).append(event)
        self.notices = [
            event for name in list(self.replies) if name.startswith("not_") for event in self.replies.pop(name)
        ]
        self.bot_sends = [call for call in self.calls("send") if call.request["delivery_id"].startswith("req_")]
        self.hand_backs = [
            event
            for event in (*self.of("mode_changed"), *self.of("follow_up"))
            if event["reason"] == "api" and not is_handover(event)
        ]

    def of(self, type):
        return self._by_type.get(type, [])

    def floor(self, position=float("inf")):
        """The position of the newest erasure up to `position`, or 0."""
        return max((e["position"] for e in self.of("conversation_erased") if e["position"] <= position), default=0)

    def readable(self, position=float("inf")):
        floor = self.floor(position)
        return [event for event in self.events if floor <= event["position"] <= position]

    def with_person(self, position=float("inf")):
        """The event by which a person had the conversation at `position`, if one had."""
        changes = [event for event in self.of("mode_changed") if event["position"] <= position]
        return changes[-1] if changes and is_handover(changes[-1]) else None

    def stop_of(self, generation):
        """The event that ended a generation, if any did."""
        return next((event for event in self.stops if event["generation"] > generation), None)

    def used_answer(self, event):
        """The scripted agent's call from whose answer this event names a segment."""
        names = {segment_id.split("-")[0] for segment_id in named_segments(event)}
        return next((call for call in self.calls("agent") if call.answer and call.answer.name in names), None)


def outcome_given_up(seen):
    """True if what was owed may have been left to a person, which takes two failed replies."""
    failures = [event for event in seen.of("delivery_failed") if event["reason"] not in ("HTTP 503", "stalled")]
    return not seen.scripted and len(failures) >= 2
