"""A worker's side of a streamed reply: it reads the agent's stream, and commits what comes by `rules.streams`.

Until the reply is planned, a stream has as much time as any other answer: `agent_timeout_seconds`. So recovery need not
know of it. From then on it has that time for each new segment, and its lease shows that it is alive.
"""

from dataclasses import replace

from segue.contracts.agent import AgentRequest, Draft
from segue.contracts.errors import CallFailed
from segue.contracts.segments import Segment, of_kind, unmerged
from segue.contracts.settings import ChannelSettings
from segue.contracts.streams import Stream, Written
from segue.conversation.change import Change
from segue.conversation.rules import streams
from segue.conversation.rules.shaping import is_blank, split_segment
from segue.conversation.stored_format import Control
from segue.conversation.writer import ConversationWriter

# The longest that one stream may stay open, and how late in an invocation. The function's time-out is 180 s.
STREAM_MS, STREAMS_END_MS = 120_000, 160_000
# How often a worker that waits for the agent looks for a newer message or a handover.
LOOK_MS = 500
# Covers a send that keeps the worker from reading, and the commit after it.
LEASE_MARGIN_MS = 10_000


class StreamReader:
    def __init__(self, writer: ConversationWriter, stream: Stream, asked_at: int, invoked_at: int) -> None:
        self._writer, self._stream, self._clock = writer, stream, writer.ports.clock
        self._idle_ms = round(1000 * writer.ports.settings.agent_timeout_seconds)
        self._ends_by = min(asked_at + STREAM_MS, invoked_at + STREAMS_END_MS)
        self._next_by = min(asked_at + self._idle_ms, self._ends_by)
        self._sieve = _Sieve([], ChannelSettings(), may_nudge=False)
        # What has come and is not planned yet.
        self._waiting = Written()
        self._failure: Exception | None = None
        self._opened_by: str | None = None

    def read_start(self, draft: Draft, request: AgentRequest, asked: Control, delivered: list[Segment]) -> Draft | None:
        """Returns the draft with its first segments, or None once it is stale. Raises if the stream fails before.

        `delivered` is the part of the interrupted reply that the customer has already got.
        """
        limits = self._writer.ports.channels(request.channel).limits
        # If a flow's question follows the stream, then the flow has decided whether to nudge.
        self._sieve = _Sieve(delivered, limits, may_nudge=not draft.ending)
        # What is owed must be whole in the plan, or an interruption would lose its end.
        is_owed = bool(request.trigger or of_kind("outcome", request.unseen + draft.segments))
        if is_owed:
            self._ends_by = self._next_by
        looks_at = self._clock.now() + LOOK_MS
        while not (self._is_over or (self._waiting.segments and not is_owed)):
            if self._clock.now() >= looks_at:
                self._writer.forget()
                if not self._writer.decide(lambda change: change.control.asks_the_same_as(asked)):
                    return None
                looks_at = self._clock.now() + LOOK_MS
            self._take(looks_at)
        if self._waiting.segments and not (self._waiting.ended or is_owed):
            first, self._waiting = self._waiting, Written()
            return replace(draft, segments=draft.segments + first.segments, handover_reason=first.handover_reason)
        # If all of the reply is a repeat, it is the answer to the new message too.
        whole = replace(self._waiting, segments=self._waiting.segments or self._sieve.repeats)
        if whole.ended and (whole.segments or whole.handover_reason):
            return draft.completed(whole)
        failure = self._failure or CallFailed("the stream ended with nothing to say")
        if draft.otherwise and isinstance(failure, CallFailed):
            return replace(draft.otherwise, failure=failure)
        raise failure

    def open_plan(self, change: Change, draft: Draft) -> None:
        streams.begin(change, draft, self._next_by + LEASE_MARGIN_MS)
        self._opened_by = change.writer

    def is_open_in(self, control: Control) -> bool:
        return control.stream is not None and control.stream.opened_by == self._opened_by

    def wait(self, until: int) -> None:
        """Waits for the agent, but not past `until` or the next look."""
        self._take(min(until, self._clock.now() + LOOK_MS))
        if self._clock.now() < until:
            self._writer.forget()

    def plan_what_has_come(self) -> None:
        self._take(until=0)
        if self._failure or self._waiting != Written():
            self._waiting = self._writer.decide(self._commit)

    def close(self) -> None:
        self._stream.close()
        if self._failure and self._opened_by:
            self._writer.ports.monitor.failed("stream", self._failure)

    @property
    def _is_over(self) -> bool:
        return self._waiting.ended or self._failure is not None

    def _commit(self, change: Change) -> Written:
        """A rule. Returns what still waits."""
        if not self.is_open_in(change.control):
            return Written()
        if self._is_over:
            streams.finish(change, self._waiting)
        elif streams.is_full(change):
            # More commits would send nothing sooner, so the rest is planned at the end.
            streams.grow(change, replace(self._waiting, segments=[]), self._ends_by + LEASE_MARGIN_MS)
            return Written(self._waiting.segments)
        else:
            streams.grow(change, self._waiting, self._next_by + LEASE_MARGIN_MS)
        return Written()

    def _take(self, until: int) -> None:
        """Takes all the parts that are there. If none says anything new, it waits for one, but not past `until`."""
        clock = self._clock
        try:
            while not self._is_over:
                if not (part := self._stream.take(max(0, min(until, self._next_by) - clock.now()) / 1000)):
                    break
                part = self._sieve.new_in(part)
                self._waiting = self._waiting.then(part)
                if part.segments:
                    self._next_by = min(clock.now() + self._idle_ms, self._ends_by)
                if part != Written():
                    until = 0
            if not self._is_over and clock.now() >= self._next_by:
                raise CallFailed("timed out", retryable=True)
        except Exception as error:
            self._failure = error


class _Sieve:
    """Leaves out blank segments, and all that the customer has got or that the stream has said before."""

    def __init__(self, delivered: list[Segment], limits: ChannelSettings, *, may_nudge: bool) -> None:
        self._known = {(segment.segment_id, segment.text) for segment in unmerged(delivered)}
        self._limits, self._may_nudge, self._person_asked_for = limits, may_nudge, False
        self.repeats: list[Segment] = []

    def new_in(self, part: Written) -> Written:
        reason = None if self._person_asked_for else part.handover_reason
        self._person_asked_for |= bool(reason)
        may_nudge = part.may_nudge and self._may_nudge and not self._person_asked_for
        segments = [new for segment in part.segments if not is_blank(segment) for new in self._new_pieces(segment)]
        return Written(segments, part.ended, reason, may_nudge)

    def _new_pieces(self, segment: Segment) -> list[Segment]:
        if not segment.segment_id:
            return [segment]
        # The channel may have got it in pieces, and only some of them.
        pieces, key = (
            split_segment(segment, self._limits.max_bytes, self._limits.encoding),
            (segment.segment_id, segment.text),
        )
        new = [] if key in self._known else [each for each in pieces if (each.segment_id, each.text) not in self._known]
        self._known.add(key)
        if not new:
            self.repeats.append(segment)
        return [segment] if new == pieces else new
