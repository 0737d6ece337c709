"""Load, decide, commit: the one way in which a conversation is read or changed.

A writer loads the newest commits, runs a rule on them, and puts the result at the next position, on condition that
the position is free. If another writer was faster, the put fails. The writer then loads again and runs the rule again.

So every commit is based on all commits before it, with no lock and no transaction. That is also the generation check:
a worker cannot commit a segment without having seen the newer message that should stop it.

Since a rule may run many times, it must not call an agent, an action or a channel.
"""

import random
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from segue.contracts.errors import Busy
from segue.conversation.change import Change, Conversation, Erased
from segue.conversation.ports import Ports
from segue.conversation.stored_format import Commit

T = TypeVar("T")

# Enough to hold the state and the plan during a usual reply.
TAIL_ITEMS = 4
# How long a writer that keeps losing goes on trying.
CONTENTION_MS = 20_000
MAX_JITTER_MS = 200


class ConversationWriter:
    """Belongs to one worker. It remembers the end of the log between decisions."""

    def __init__(self, ports: Ports, sender_id: str, items: int = TAIL_ITEMS) -> None:
        self.ports, self.sender_id = ports, sender_id
        self._items = items
        self._conversation: Conversation | None = None

    def decide(self, rule: Callable[[Change], T]) -> T:
        """Runs `rule`, stores what it changed, and returns its result. Raises Busy if it keeps losing the race."""
        ports, losses = self.ports, 0
        deadline = ports.clock.now() + CONTENTION_MS
        while True:
            try:
                change = Change(self._load(), ports.clock.now(), ports.new_id(), ports.settings, ports.channels)
                result = rule(change)
                if change.is_empty or self._store(change):
                    return result
            except Erased:
                pass
            self.forget()
            if ports.clock.now() >= deadline:
                raise Busy("sender_id: this conversation is being written too fast; try again with the same message_id")
            losses += 1
            ports.clock.sleep(random.Random(ports.new_id()).uniform(0, min(MAX_JITTER_MS, 4 << losses)))

    def forget(self) -> None:
        """Makes the next decision start from a fresh load."""
        self._conversation = None

    def find_message(self, change: Change, message_key: str) -> Commit | None:
        """The commit that stored this message before, or the tombstone if that commit has been erased.

        Call it inside a rule, so that no repeat can come in between.
        """
        conversation = change.conversation
        positions = self.ports.log.find(self.sender_id, message_key) if conversation.control.seq else []
        return conversation.at(max(*positions, conversation.control.floor)) if positions else None

    def _load(self) -> Conversation:
        if self._conversation is None:
            log = self.ports.log
            items = log.tail(self.sender_id, self._items)
            self._conversation = Conversation(self.sender_id, items, partial(log.read, self.sender_id))
        return self._conversation

    def _store(self, change: Change) -> bool:
        item = change.item()
        if not self.ports.log.append(item):
            return False
        change.conversation.extend(item, change.commit)
        for listener in self.ports.listeners:
            listener(change)
        return True
