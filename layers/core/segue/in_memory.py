"""Every port in memory, for the terminal chat, conversation tests and simulation."""

import time
from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from threading import Lock

from segue.channels.registry import channel_registry
from segue.contracts.base import Json
from segue.contracts.clock import Clock
from segue.contracts.settings import Settings
from segue.conversation.listeners import commit_listeners
from segue.conversation.ports import Ports
from segue.conversation.pulling import Cursor
from segue.conversation.stored_format import Commit, Control, Item


class MemoryLog:
    def __init__(self) -> None:
        self.items: dict[str, list[Item]] = defaultdict(list)
        self._keys: dict[tuple[str, str | None], list[int]] = defaultdict(list)
        self._lock = Lock()

    def tail(self, sender_id: str, count: int) -> list[Item]:
        return self.items[sender_id][-count:][::-1]

    def read(self, sender_id: str, start: int, stop: int) -> list[Item]:
        found = self.items[sender_id][min(start, stop) - 1 : max(start, stop)]
        return found if start <= stop else found[::-1]

    def find(self, sender_id: str, message_key: str) -> list[int]:
        return list(self._keys.get((sender_id, message_key), []))

    def append(self, item: Item) -> bool:
        with self._lock:
            items = self.items[item.sender_id]
            if item.position > len(items):
                items.append(item)
                self._keys[item.sender_id, item.message_key].append(item.position)
            return items[item.position - 1].writer == item.writer

    def blank(self, items: list[Item]) -> None:
        for item in items:
            self.items[item.sender_id][item.position - 1] = item._replace(body=None)


class MemoryHandoverList:
    def __init__(self) -> None:
        self.controls: dict[str, Control] = {}

    def update(self, sender_id: str, control: Control) -> None:
        self.controls[sender_id] = max(self.controls.get(sender_id, control), control, key=lambda each: each.seq)


class MemoryCursors:
    def __init__(self) -> None:
        self._cursors: dict[tuple[str, str], Cursor] = {}

    def get(self, channel: str, account: str) -> Cursor | None:
        return self._cursors.get((channel, account))

    def put(self, channel: str, account: str, cursor: Cursor) -> bool:
        if (stored := self.get(channel, account)) and stored.version >= cursor.version:
            return False
        self._cursors[channel, account] = cursor
        return True


class VirtualClock:
    """Time passes only when something sleeps."""

    def __init__(self, start: int | None = None) -> None:
        self.time = int(time.time()) * 1000 if start is None else start

    def now(self) -> int:
        return self.time

    def sleep(self, milliseconds: float) -> None:
        self.time += max(0, round(milliseconds))


class Recorder:
    """Executions, channel, WebSocket and monitor in one: it keeps what it is given."""

    def __init__(self) -> None:
        self.started: list[tuple[str, int]] = []
        self.sent: list[Json] = []
        self.frames: list[Json] = []
        self.customer_frames: list[Json] = []
        self.measures: list[tuple[str, float]] = []
        self.failures: list[tuple[str, Exception]] = []

    def start(self, sender_id: str, generation: int) -> None:
        self.started.append((sender_id, generation))

    def send(self, body: Json, seconds: float) -> None:
        self.sent.append(body)

    def push(self, sender_id: str, frames: list[Json], customer_frames: list[Json]) -> None:
        self.frames += frames
        self.customer_frames += customer_frames

    def committed(self, commit: Commit) -> None:
        pass

    def measure(self, values: Mapping[str, float]) -> None:
        self.measures += values.items()

    def failed(self, what: str, error: Exception) -> None:
        self.failures.append((what, error))


def memory_ports(settings: Settings, clock: Clock, recorder: Recorder) -> Ports:
    numbers = count(1)
    return Ports(
        settings=settings,
        log=MemoryLog(),
        clock=clock,
        new_id=lambda: f"{next(numbers):08x}",
        channels=channel_registry(settings, lambda body, seconds: recorder.send(body, seconds)),
        listeners=commit_listeners(clock, recorder, recorder),
        monitor=recorder,
    )
