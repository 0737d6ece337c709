"""The Agent: whatever writes the replies. This is the only place where the conversation layer meets a bot."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Annotated, Protocol, runtime_checkable

from pydantic import Field

from segue.contracts.base import SPARSE, Json, Stored
from segue.contracts.dialogue import DialogueState
from segue.contracts.errors import CallFailed
from segue.contracts.events import ActionStatus, FocusedObject, UserMessage
from segue.contracts.segments import Segment
from segue.contracts.streams import Stream, Written

# The time limits of `Actor.perform` and `Actor.resume`.
ACTION_SECONDS = 10
RESUME_SECONDS = 5

# The names of the two triggers that Segue knows: the greeting, and the nudge after silence.
CHAT_OPENED, IDLE = "chat_opened", "idle"


class Trigger(Stored, frozen=True):
    """A reason for the bot to speak first."""

    name: str
    slots: Json = Field(default_factory=dict)
    # False for the greeting and the nudge, which are dropped if the customer writes first.
    owed: bool = True


class ActionCall(Stored):
    """A request to run one of the bot's Python actions."""

    name: str
    args: Json = Field(default_factory=dict)
    slots: Json = Field(default_factory=dict)
    focused_object: FocusedObject | None = None
    customer: Annotated[Json, SPARSE] = Field(default_factory=dict)
    message: Annotated[str, SPARSE] = ""
    attachments: Annotated[list[Json], SPARSE] = Field(default_factory=list)


@dataclass
class ActionResult:
    slots: Json = field(default_factory=dict)
    said: list[str] = field(default_factory=list)
    status: ActionStatus = "succeeded"
    # True if it succeeded, but returned something that cannot be stored. The flow then cannot go on.
    unusable: bool = False
    # Set if it is still running. This waits for at most a number of seconds, and returns its status by then.
    wait: Callable[[float], ActionStatus] | None = None


@dataclass
class AgentRequest:
    """All that an agent may know when it answers."""

    sender_id: str
    request_id: str
    generation: int
    channel: str
    # Its `pending_turn` holds the unanswered messages. For a trigger, or after a writing action, there are none.
    dialogue: DialogueState
    # The time, in Unix milliseconds.
    now: int = 0
    # Segments that the agent wrote earlier and the customer never got.
    unseen: list[Segment] = field(default_factory=list)
    # True if this turn has already run a writing action. `unseen` is then the start of this same reply.
    after_action: bool = False
    # True if the newest question was delivered before the customer wrote.
    question_seen: bool = True
    # True if, besides, nothing was delivered after that question.
    question_is_last: bool = True
    # Reads the session's delivered messages, without the newest unanswered one, as {"role", "content"}.
    history: Callable[[], list[dict[str, str]]] = list
    # Reads the quick replies of the last message that the customer got.
    buttons: Callable[[], list[str]] = list
    # Reads the text of that message if a person wrote it, and the customer has not answered that person.
    person_said: Callable[[], str] = str
    trigger: Trigger | None = None
    # For an agent behind flows: what they say before its answer, and whether their open question comes after it.
    said_first: list[Segment] = field(default_factory=list)
    question_follows: bool = False

    @property
    def messages(self) -> list[UserMessage]:
        return self.dialogue.pending_turn.user_messages if self.dialogue.pending_turn else []


@dataclass
class Draft:
    """An agent's answer. Nothing in it has any effect until it is committed."""

    segments: list[Segment]
    # None leaves the state as it is.
    dialogue: DialogueState | None = None
    # Set if a person should take over once the segments are sent.
    handover_reason: str | None = None
    # A writing action that must run before the turn can go on, and how many of the messages led to it.
    action: ActionCall | None = None
    consumed: int = 0
    # Set in place of `handover_reason` if the agent has itself said that the office is closed.
    follow_up_reason: str | None = None
    # True if the reply ends with a question at which the customer may be nudged.
    may_nudge: bool = False
    # Set if more segments are still being written. They go between `segments` and `ending`.
    stream: Stream | None = None
    ending: list[Segment] = field(default_factory=list)
    # What to use instead, if the stream fails before its first segment.
    otherwise: "Draft | None" = None
    # Set if this is a lesser reply, because a call that the agent made has failed.
    failure: CallFailed | None = None

    def completed(self, written: Written) -> "Draft":
        """The same reply with all of its stream in it. A handover takes the place of its ending."""
        return replace(
            self,
            segments=[*self.segments, *written.segments, *([] if written.handover_reason else self.ending)],
            handover_reason=written.handover_reason,
            may_nudge=(self.may_nudge or written.may_nudge) and not written.handover_reason,
            stream=None,
            ending=[],
        )


class Agent(Protocol):
    def reply(self, request: AgentRequest) -> Draft:
        """Must change nothing outside, because the answer may be thrown away. Raises CallFailed."""


@runtime_checkable
class Actor(Protocol):
    """The two further steps of an agent whose drafts ask for writing actions."""

    def perform(self, call: ActionCall, sender_id: str, idempotency_key: str) -> ActionResult:
        """Runs the action. A failure is a result, not an exception."""

    def resume(self, dialogue: DialogueState, result: ActionResult, sender_id: str, now: int) -> Draft:
        """Goes on from the action, and changes nothing outside.

        It stops before a further writing action. The next `reply` asks for that one.
        """
