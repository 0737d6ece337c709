"""What a rule works on: the `Conversation` as it was loaded, and the `Change` that will become its next commit.

Only the newest few commits are loaded. If a rule needs an older one, the Conversation reads it from the log at that
moment. This is a rule's only I/O, and it is safe to repeat, because commits never change.
"""

import math
from collections.abc import Callable, Iterator

from segue.contracts.api import Mode
from segue.contracts.channel import Channel, Channels
from segue.contracts.dialogue import DialogueState
from segue.contracts.events import Event
from segue.contracts.segments import Segment
from segue.contracts.settings import ChannelSettings, Settings
from segue.conversation.stored_format import SEQ_STRIDE, Commit, Control, Item, Plan, Timer

PAGE = 32

# Reads items from one position towards another, in either direction. A page of large items may end early.
Fetch = Callable[[int, int], list[Item]]


class Erased(Exception):
    """The conversation was erased while it was being read. Load it again."""


class Conversation:
    def __init__(self, sender_id: str, tail: list[Item], fetch: Fetch) -> None:
        self.sender_id = sender_id
        self.position = max((item.position for item in tail), default=0)
        self._fetch = fetch
        self._bodies = {item.position: item.body for item in tail}
        self._commits: dict[int, Commit] = {}
        self.head = self.at(self.position) if tail else Commit(at=0, prev_seq=0, control=Control())

    @property
    def control(self) -> Control:
        return self.head.control

    def at(self, position: int) -> Commit:
        if position not in self._commits:
            self._ensure(position, position)
            if (body := self._bodies.get(position)) is None:
                raise Erased
            self._commits[position] = Commit.model_validate_json(body)
        return self._commits[position]

    def backwards(self, first: int, last: float = math.inf) -> Iterator[tuple[int, Commit]]:
        for position in range(int(min(last, self.position)), first - 1, -1):
            self._ensure(position, max(first, position - PAGE + 1))
            yield position, self.at(position)

    def forwards(self, first: int, last: int) -> Iterator[tuple[int, Commit]]:
        last = min(last, self.position)
        for position in range(max(first, self.control.floor), last + 1):
            self._ensure(position, min(last, position + 4 * PAGE))
            yield position, self.at(position)

    def extend(self, item: Item, commit: Commit) -> None:
        """Moves on to a commit that has just been stored."""
        self.position, self.head = item.position, commit
        self._bodies[item.position], self._commits[item.position] = item.body, commit

    def _ensure(self, position: int, towards: int) -> None:
        if position not in self._bodies:
            self._bodies.update((item.position, item.body) for item in self._fetch(position, towards))


class Change:
    """The conversation's next commit, with what a rule needs to make it. It is stored only if a rule changes it."""

    def __init__(
        self, conversation: Conversation, now: int, writer: str, settings: Settings, channels: Channels
    ) -> None:
        self.conversation, self.settings, self.channels = conversation, settings, channels
        self.position = conversation.position + 1
        self.writer = writer
        # Workers' clocks differ, but timestamps must never go backwards.
        self.now = max(now, conversation.head.at)
        self.control = conversation.control.model_copy()
        self.commit = Commit(at=self.now, prev_seq=self.control.seq, control=self.control)
        if (conversation.head.watched_until or 0) > self.now:
            self.commit.watched_until = conversation.head.watched_until
        self.message_key: str | None = None
        # If true, the commit is stored even though its control block is unchanged.
        self.forced = False
        # Metrics. They are sent only if the commit is stored, so a lost race counts nothing twice.
        self.measures: dict[str, float] = {}

    @property
    def is_empty(self) -> bool:
        return not self.forced and self.control == self.conversation.control

    @property
    def channel(self) -> Channel:
        return self.channels(self.control.channel)

    @property
    def limits(self) -> ChannelSettings:
        """The channel's limits for the reply that is being planned or sent, within what its window still allows."""
        control, channel = self.control, self.channel
        if not (channel.window and channel.window.messages and control.window):
            return channel.limits
        left = channel.window.messages - control.window.sent + control.cursor * (control.mode is Mode.BOT_SENDING)
        return channel.limits.evolve(max_segments=max(1, min(left, channel.limits.max_segments or left)))

    @property
    def dialogue(self) -> DialogueState:
        position = self.control.dialogue_position
        stored = (self.commit.dialogue or self.conversation.at(position).dialogue) if position else None
        return stored or DialogueState(current_session_id=self.control.session_id)

    @property
    def plan(self) -> Plan | None:
        position = self.control.plan_position
        return (self.commit.plan or self.conversation.at(position).plan) if position else None

    @property
    def undelivered(self) -> list[Segment]:
        return plan.segments[self.control.cursor :] if (plan := self.plan) else []

    def emit(self, event: Event) -> int:
        """Records an event and returns its seq."""
        self.control.seq = self.position * SEQ_STRIDE + len(self.commit.events)
        self.commit.events.append(event)
        return self.control.seq

    def save_dialogue(self, dialogue: DialogueState) -> None:
        self.commit.dialogue, self.control.dialogue_position = dialogue, self.position

    def save_plan(self, segments: list[Segment]) -> None:
        asked_at = self.control.turn.asked_at if self.control.turn else self.now
        plan = Plan(request_id=self.control.request_id, asked_at=asked_at, segments=segments)
        self.commit.plan = plan if segments else None
        self.control.plan_position = self.position if segments else None
        self.control.cursor = 0

    def start_timer(self, name: str, milliseconds: int) -> None:
        """`conversation.timers` says what happens when it is due. It replaces any timer of the same name."""
        timer = Timer(position=self.position, due_at=self.now + milliseconds)
        self.control.timers = {**self.control.timers, name: timer}

    def postpone_timer(self, name: str, milliseconds: int) -> None:
        """Makes a running timer due this long from now. It keeps its position, so its check goes on waiting for it."""
        if timer := self.control.timers.get(name):
            self.control.timers = {**self.control.timers, name: timer.evolve(due_at=self.now + milliseconds)}

    def cancel_timer(self, name: str) -> None:
        self.control.timers = {other: timer for other, timer in self.control.timers.items() if other != name}

    def item(self) -> Item:
        body = self.commit.model_dump_json(exclude_none=True)
        return Item(self.conversation.sender_id, self.position, body, self.writer, self.message_key)
