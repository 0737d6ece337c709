"""A worker's side of a streamed reply: it reads the agent's stream, and commits what comes by `rules.streams`."""

from collections.abc import Callable
from dataclasses import replace

from segue.contracts.agent import Draft
from segue.contracts.errors import CallFailed
from segue.contracts.segments import Segment, unmerged
from segue.contracts.streams import Stream, Written
from segue.conversation.change import Change
from segue.conversation.ports import Ports
from segue.conversation.rules import streams
from segue.conversation.rules.shaping import is_blank
from segue.conversation.stored_format import Control

# How often a worker that waits for the agent looks for a newer message or a handover.
LOOK_MS = 500
# Covers a send that keeps the worker from reading, and the commit after it.
LEASE_MARGIN_MS = 10_000


class StreamReader:
    def __init__(self, ports: Ports, stream: Stream, began: int, ends_by: int, delivered: list[Segment]) -> None:
        """`delivered` is the part of the interrupted reply that the customer has already got."""
        self._ports, self._stream, self._ends_by = ports, stream, ends_by
        self._idle_ms = round(1000 * ports.settings.agent_timeout_seconds)
        self._next_by = min(began + self._idle_ms, ends_by)
        self._known = {(segment.segment_id, segment.text) for segment in unmerged(delivered)}
        # What has come and is not planned yet, and the repeats that were left out.
        self._waiting = Written()
        self._repeats: list[Segment] = []
        self._failure: Exception | None = None
        self._opened_by: str | None = None

    def read_start(self, draft: Draft, is_stale: Callable[[], bool], *, to_the_end: bool) -> Draft | None:
        """Returns the draft with its first segments, or None once it is stale. Raises if the stream fails before."""
        while not (self._waiting.ended or (self._waiting.segments and not to_the_end)):
            if self._failure:
                raise self._failure
            looks_at = self._ports.clock.now() + LOOK_MS
            while self._take(looks_at) and to_the_end:
                pass
            if self._ports.clock.now() >= looks_at and is_stale():
                return None
        if not self._waiting.ended:
            first, self._waiting.segments = self._waiting.segments, []
            return replace(draft, segments=draft.segments + first)
        # If all of the reply is a repeat, it is the answer to the new message too.
        whole = replace(self._waiting, segments=self._waiting.segments or self._repeats)
        if not (whole.segments or whole.handover_reason):
            raise CallFailed("the stream ended with nothing to say")
        return draft.completed(whole)

    def open_plan(self, change: Change, draft: Draft) -> None:
        streams.begin(change, draft, self._next_by + LEASE_MARGIN_MS)
        self._opened_by = change.writer

    def is_open_in(self, control: Control) -> bool:
        return control.stream is not None and control.stream.opened_by == self._opened_by

    def wait(self, until: int) -> bool:
        """Waits for the agent, but not past `until` or the next look. Returns True if there is news to commit."""
        return self._take(min(until, self._ports.clock.now() + LOOK_MS)) or self._failure is not None

    def commit(self, change: Change) -> bool:
        """A rule. Returns True if it has planned all that was waiting."""
        if not self.is_open_in(change.control):
            return False
        if self._waiting.ended or self._failure:
            streams.finish(change, self._waiting)
        elif streams.is_full(change):
            # More commits would send nothing sooner, so the rest is planned at the end.
            streams.grow(change, [], self._ends_by + LEASE_MARGIN_MS)
            return False
        else:
            streams.grow(change, self._waiting.segments, self._next_by + LEASE_MARGIN_MS)
        return True

    def note_planned(self) -> None:
        self._waiting.segments = []

    def close(self) -> None:
        self._stream.close()
        if self._failure and self._opened_by:
            self._ports.monitor.failed("stream", self._failure)

    def _take(self, until: int) -> bool:
        """Takes all the parts that are there, or else waits for one. Returns True if it got any."""
        clock, got = self._ports.clock, False
        try:
            while not (self._waiting.ended or self._failure):
                if not (part := self._stream.take(0 if got else (min(until, self._next_by) - clock.now()) / 1000)):
                    break
                got, fresh = True, list(filter(self._is_fresh, part.segments))
                self._waiting = self._waiting.then(replace(part, segments=fresh))
                self._next_by = min(clock.now() + self._idle_ms, self._ends_by)
            if not (self._waiting.ended or self._failure) and clock.now() >= self._next_by:
                raise CallFailed("timed out", retryable=True)
        except Exception as error:
            self._failure = error
        return got

    def _is_fresh(self, segment: Segment) -> bool:
        if is_blank(segment):
            return False
        if segment.segment_id and (segment.segment_id, segment.text) in self._known:
            self._repeats.append(segment)
            return False
        self._known.add((segment.segment_id, segment.text))
        return True
