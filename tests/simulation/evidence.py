"""A finished schedule's record, arranged for the oracles. It asks the rules nothing."""

import json
from functools import cached_property
from itertools import pairwise

from segue.contracts.segments import of_kind
from segue.conversation.stored_format import Commit
from tests.simulation.agents import TIMEOUT_MS, ScriptedAgent
from tests.simulation.record import SENDER
from tests.simulation.streams import STREAM_MS
from tests.simulation.workload import CLOSED, CLOSING, OFFICE_CHANGES_AT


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


def is_read_whole(call):
    return bool(call.request.trigger or of_kind("outcome", call.request.unseen + call.answer.opened.segments))


def is_sound(call):
    """Its stream ends well, and is never within a second of a time limit."""
    stream = call.answer.stream
    if not stream.ends:
        return False
    times = [call.began, *(time for time, _ in stream.new_segments() if not is_read_whole(call)), stream.times[-1]]
    longest = max(later - earlier for earlier, later in pairwise(times))
    return longest < TIMEOUT_MS - 1000 and times[-1] - call.began < STREAM_MS - 1000


def may_have_failed(call):
    """True if this agent call can be the reason for another try, or for an apology."""
    return bool(call.error or (call.answer and call.answer.stream and (call.worker.troubled or not is_sound(call))))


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
        self.streams = [c for c in self.calls("agent") if c.answer and c.answer.stream and c.answer.stream.opened_at]
        for event in self.of("bot_message"):
            self.replies.setdefault(event["request_id"], []).append(event)
        self.notices = [
            event for name in list(self.replies) if name.startswith("not_") for event in self.replies.pop(name)
        ]
        self.bot_sends = [call for call in self.calls("send") if call.request["delivery_id"].startswith("req_")]
        # The same sends, by reply, segment id and text.
        self.tries = {}
        for call in self.bot_sends:
            key = (self.reply_at(call.seen), call.request["segment_id"], call.request["text"])
            self.tries.setdefault(key, []).append(call)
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

    def trigger_of(self, request_id):
        """The trigger that a reply is for, or None if it answers messages."""
        return self.requests[request_id][0].request.trigger

    def reply_at(self, position):
        """The request id of the last reply that the agent was asked for before `position`."""
        earlier = [call for call in self.calls("agent") if call.seen < position]
        return max(earlier, key=lambda call: call.seen).request.request_id if earlier else None

    def timestamp(self, position):
        return json.loads(self.record.puts[position - 1].item.body)["at"]

    def worker_of(self, event):
        return self.record.puts[event["position"] - 1].worker

    def request_of(self, trigger_event):
        return next(call.request for call in self.calls("trigger") if call.worker is self.worker_of(trigger_event))

    def control_at(self, position):
        return Commit.model_validate_json(self.record.puts[position - 1].item.body).control

    @cached_property
    def used_answers(self):
        """The scripted agent's calls whose segments were stored, by the position at which they first were."""
        return self._stored({call.answer.name: call for call in self.calls("agent") if self.scripted and call.answer})

    @cached_property
    def planned_streams(self):
        return self._stored({call.answer.stream.name: call for call in self.streams})

    def is_piecemeal(self, call):
        """True if its plan was stored while its stream was open."""
        return any(each is call and self.control_at(at).stream for at, each in self.planned_streams.items())

    @cached_property
    def requests_for_a_person(self):
        """The used answers that ask for one, by the position at which that must have been stored."""
        found = {at: call for at, call in self.used_answers.items() if call.answer.draft.handover_reason}
        found = {at: call for at, call in found.items() if not call.answer.stream}
        for planned, call in self.planned_streams.items():
            stream = call.answer.stream
            taken = (
                at
                for at, part in zip(stream.taken, stream.parts, strict=False)
                if getattr(part, "handover_reason", None)
            )
            later = range(max(next(taken, len(self.record.puts)) + 1, planned), len(self.record.puts) + 1)
            at = next((at for at in later if self.record.puts[at - 1].worker is call.worker), None)
            if at and (at == planned or self.control_at(at - 1).stream):
                found[at] = call
        return found

    def _stored(self, calls):
        used = {}
        for name, call in calls.items():
            later = enumerate(self.record.puts[call.seen :], call.seen + 1)
            if position := next((at for at, put in later if f"{name} says" in put.item.body), None):
                used[position] = call
        return dict(sorted(used.items()))

    def office_is_closed(self, time):
        hours = self.settings.office_hours
        return bool(hours) and (hours == CLOSED or (time >= OFFICE_CHANGES_AT) == (hours == CLOSING))


def outcome_given_up(seen):
    """True if what was owed may have been left to a person, which takes two failed replies."""
    failures = [event for event in seen.of("delivery_failed") if event["reason"] not in ("HTTP 503", "stalled")]
    return len(failures) >= 2 and bool(not seen.scripted or seen.of("trigger"))


def left_to_a_person(seen):
    """Two replies have failed, and the conversation was on the list at the time."""
    failed = [seen.record.puts[event["position"] - 1].item.body for event in seen.of("delivery_failed")]
    return outcome_given_up(seen) and any('"handover":' in body for body in failed)
