"""A reply that the agent is still writing."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from typing import Protocol

from segue.contracts.clock import in_background
from segue.contracts.errors import CallFailed
from segue.contracts.segments import Segment

# The plan is stored again each time that it grows, and must stay well within one item.
MAX_STREAM_BYTES = 64 * 1024


@dataclass
class Written:
    """What an agent has added to its reply. The last two fields are as in a Draft."""

    segments: list[Segment] = field(default_factory=list)
    ended: bool = False
    handover_reason: str | None = None
    may_nudge: bool = False

    def then(self, later: "Written") -> "Written":
        reason = self.handover_reason or later.handover_reason
        return Written(self.segments + later.segments, later.ended, reason, later.may_nudge)


class Stream(Protocol):
    def take(self, seconds: float) -> Written | None:
        """The next part, or None if none comes in that time. Raises CallFailed after the last part that came."""

    def close(self) -> None:
        """Closes the request. It may be called twice, or after the end."""


class BackgroundStream:
    """Reads the parts in a thread, so that the worker can send and pause meanwhile. The last part has `ended`."""

    def __init__(self, parts: Iterable[Written], abort: Callable[[], None]) -> None:
        self._queue: SimpleQueue[Written | Exception] = SimpleQueue()
        self._abort, self._closed = abort, False
        in_background(lambda: self._read(parts))

    def take(self, seconds: float) -> Written | None:
        try:
            part = self._queue.get(timeout=max(0, seconds))
        except Empty:
            return None
        if isinstance(part, Exception):
            raise part
        return part

    def close(self) -> None:
        self._closed = True
        self._abort()

    def _read(self, parts: Iterable[Written]) -> None:
        size = 0
        try:
            for part in parts:
                if self._closed:
                    return
                size += 1 + sum(len(each.model_dump_json(exclude_none=True).encode()) for each in part.segments)
                if size > MAX_STREAM_BYTES:
                    raise CallFailed("the streamed answer is larger than 64 KB")
                self._queue.put(part)
        except Exception as error:
            self._queue.put(error)
