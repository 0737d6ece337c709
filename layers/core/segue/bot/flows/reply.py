"""A reply while it is being built."""

from collections.abc import Iterable
from typing import NamedTuple

from segue.bot.commands import Command
from segue.bot.flows.unseen import Seen
from segue.contracts.agent import ActionCall
from segue.contracts.dialogue import DialogueState, MessageForActions, TaskContext
from segue.contracts.events import FocusedObject
from segue.contracts.segments import Segment


class Reply(NamedTuple):
    """The state so far and what has been said so far. Each method returns a new Reply."""

    dialogue: DialogueState
    # The card that fills the slots of a flow that starts now.
    card: FocusedObject | None
    seen: Seen = Seen()
    said: tuple[Segment, ...] = ()
    # The writing action at which the active task has stopped.
    action: ActionCall | None = None
    # True from a writing action until its task ends. What the task says meanwhile is the action's outcome.
    telling_outcome: bool = False
    # True if the message being read gave an answer that failed its validation.
    invalid_answer: bool = False
    # The message being read, and what understanding made of it.
    message: MessageForActions | None = None
    commands: tuple[Command, ...] = ()
    # True if another person has just signed in. The burst may still hold the words of the one before.
    new_person: bool = False
    # Why a person was asked for while the office is closed.
    follow_up_reason: str | None = None

    @property
    def task(self) -> TaskContext | None:
        return self.dialogue.active_task

    @property
    def must_stop(self) -> bool:
        """True if no flow may run for now, because a writing action or a handover comes first."""
        return bool(self.action or self.dialogue.handover_reason)

    def say(self, segments: Iterable[Segment]) -> "Reply":
        return self._replace(said=(*self.said, *segments))

    def with_state(self, **changes: object) -> "Reply":
        state = vars(self.dialogue)
        if all(state[name] is value for name, value in changes.items()):
            return self
        return self._replace(dialogue=self.dialogue.evolve(**changes))

    def with_task(self, task: TaskContext) -> "Reply":
        return self if task is self.task else self.with_state(active_task=task)

    def without_offers(self) -> "Reply":
        if not self.dialogue.is_offering:
            return self
        return self.with_state(offered_flows=(), offered_articles=(), offered_person=False)._replace(
            seen=self.seen._replace(offer=False)
        )
