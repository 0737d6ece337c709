"""What the conversation layer needs from outside. `aws` implements it for the stack, and `in_memory` for tests."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Protocol

from segue.contracts.base import Json
from segue.contracts.channel import Channels
from segue.contracts.clock import Clock
from segue.contracts.settings import Settings
from segue.conversation.change import Change
from segue.conversation.stored_format import Commit, Control, Item


class Log(Protocol):
    """Every read is consistent."""

    def tail(self, sender_id: str, count: int) -> list[Item]:
        """The newest items, newest first."""

    def read(self, sender_id: str, start: int, stop: int) -> list[Item]:
        """Items from `start` to `stop`, both included, in that direction. Large items may end the page early."""

    def find(self, sender_id: str, message_key: str) -> list[int]:
        """The positions of the items with this message key."""

    def append(self, item: Item) -> bool:
        """Stores the item unless another writer has its position."""

    def blank(self, items: list[Item]) -> None:
        """Removes the items' bodies. They are deleted later, so that a slow writer cannot reuse a position."""


class Executions(Protocol):
    def start(self, sender_id: str, generation: int) -> None:
        """Starts an execution, which calls `reply.advance` until the reply is finished. It may start twice."""


class Watchers(Protocol):
    def push(self, sender_id: str, frames: list[Json], customer_frames: list[Json]) -> None:
        """Sends frames to the conversation's open WebSockets: the operators' and the customer's."""


class HandoverList(Protocol):
    """The list of conversations that need a person."""

    def update(self, sender_id: str, control: Control) -> None:
        """Lists or unlists the conversation, unless a newer `seq` has been seen."""


class Monitor(Protocol):
    def committed(self, commit: Commit) -> None: ...

    def measure(self, values: Mapping[str, float]) -> None: ...

    def failed(self, what: str, error: Exception) -> None:
        """Logs a failure that has been dealt with."""


# Is called after each commit, by the worker that stored it.
Listener = Callable[[Change], None]


@dataclass
class Ports:
    settings: Settings
    log: Log
    clock: Clock
    new_id: Callable[[], str]
    channels: Channels
    listeners: list[Listener]
    monitor: Monitor
    # Is asked only when the agent has failed, so that a request for a person is still heard.
    asks_for_person: Callable[[str], bool] = lambda text: False
