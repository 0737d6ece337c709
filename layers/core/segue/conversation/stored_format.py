"""The stored format: each conversation is an append-only log of commits, at positions 1, 2, 3...

A commit holds its events and a small control block, which says where the conversation stands. It holds the
DialogueState or the planned reply only if it changes them. Otherwise the control block holds the position of the
commit that did. So no commit grows with the conversation, and the newest few are enough to decide what comes next.

This is format 1. A later version may add fields and kinds of event, which this one keeps without reading them. It
must not rename or remove a field. Where the code has a clearer name for a field, the stored name is its alias.

A name that ends in `_at`, `_until` or `since` is a time, in Unix milliseconds.
"""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, model_validator

from segue.contracts.agent import ActionCall, Trigger
from segue.contracts.api import Mode
from segue.contracts.base import SPARSE, Json, Stored, digest
from segue.contracts.channel import DEFAULT_CHANNEL
from segue.contracts.dialogue import DialogueState
from segue.contracts.events import ActionStatus, Event
from segue.contracts.segments import Segment

# An event's seq is its commit's position times this, plus its index in the commit. So a seq leads to its commit.
SEQ_STRIDE = 10

EffectKind = Literal["segment", "notice", "action", "human"]


class OpenTurn(Stored, frozen=True):
    """The customer has written or a trigger has come, and no reply is planned yet."""

    position: int
    # When its first and its newest message came.
    since: int
    asked_at: int
    # The position of the first message still to answer. Earlier ones have already led to a writing action.
    unanswered_from: int
    # True once this turn has claimed a writing action. The plan then holds the unsent start of its reply.
    after_action: bool = Field(default=False, alias="held")
    # If the bot speaks first: the position of the commit that holds the trigger.
    trigger_position: int | None = None


class Effect(Stored, frozen=True):
    """A send or a writing action that is under way. A conversation has at most one."""

    kind: EffectKind
    # The delivery id or the idempotency key. It is the same on every attempt.
    key: str
    claim_position: int = Field(alias="claim")
    lease_until: int
    # The id of the segment or message that is being sent.
    subject: str | None = None


class OpenStream(Stored, frozen=True):
    """The agent is still writing, so the plan may grow. `rules.streams` explains it."""

    # The writer token of the commit that opened it. By this its worker knows it.
    opened_by: str
    lease_until: int
    # How many segments at the end of the plan wait for the stream's end.
    held: int = 0


class Handover(Stored, frozen=True):
    since: int
    reason: str
    operator: str | None = None
    # When a person last wrote, or else when the handover began.
    active_at: int
    # The customer's messages that wait for a person.
    unanswered: int = 0
    # True if the bot handed over. The customer has then been told to expect a person. 0.1.0 left it out.
    by_bot: bool | None = None
    # True if it was listed for more than one reason. `reason` is then the one that matters most.
    several_reasons: Annotated[bool, SPARSE] = False
    # True if `operator` has taken the conversation, and nobody has written yet.
    only_assigned: Annotated[bool, SPARSE] = False

    @property
    def was_answered(self) -> bool:
        return self.operator is not None and not self.only_assigned


class Tries(Stored, frozen=True):
    """How one message's send has failed so far. `rules.sends` explains the two kinds."""

    since: int
    busy: int = 0
    unknown: int = 0


class MaybeDelivered(Stored, frozen=True):
    """A segment whose send failed in a way that leaves its arrival unknown."""

    delivery_id: str
    text_digest: str


class Notice(Stored, frozen=True):
    # Those still to send. A notice is one segment, unless the channel's limit splits it.
    segments: list[Segment]
    notice_id: str
    # The position of the commit that gave it.
    position: int
    due_at: int
    tries: Tries | None = None
    # The idempotency key of the run whose late success it tells.
    confirms: str | None = None


class Window(Stored, frozen=True):
    """When the customer last wrote. Where a channel counts messages: also when each was sent to them since."""

    since: int
    sent_at: Annotated[tuple[int, ...], SPARSE] = ()

    @property
    def sent(self) -> int:
        return len(self.sent_at)


class Timer(Stored, frozen=True):
    # The position of the commit that started it.
    position: int
    due_at: int


class UnconfirmedRun(Stored, frozen=True):
    """A run of a writing action that did not succeed in time. `rules.action_runs` explains it."""

    key: str
    request_digest: str
    status: ActionStatus


class Control(Stored):
    mode: Mode = Mode.BOT_ACTIVE
    generation: int = 0
    # The newest event's seq.
    seq: int = 0
    # The oldest position that may be read: 1, or that of the newest erasure.
    floor: int = 1
    session_id: str | None = None
    active_at: int = 0
    # Set while only triggers have kept the session going: when it was last active before them.
    quiet_since: int | None = None
    channel: str = DEFAULT_CHANNEL
    # True if a person's message or a trigger chose the channel, before the customer had written.
    opened_by_shop: Annotated[bool, SPARSE] = False
    # When the current minute of the rate limit began, and how many messages were accepted in it.
    rate: tuple[int, int] = (0, 0)
    # The same for the bytes that a customer's token has posted in an hour.
    token_bytes: tuple[int, int] | None = None
    dialogue_position: int | None = Field(default=None, alias="dialogue_at")
    # Set for as long as a plan has undelivered segments, or may grow. `cursor` is the index of the first of them.
    plan_position: int | None = Field(default=None, alias="plan_at")
    cursor: int = 0
    stream: OpenStream | None = None
    # How often the current action has been claimed, and how the current segment has failed.
    attempts: int = 0
    tries: Tries | None = None
    # When the reply's next step may begin.
    due_at: int = 0
    # `rules.unseen` explains these five.
    refusals: int = 0
    question_seen: bool = True
    question_is_last: Annotated[bool, SPARSE] = False
    maybe_delivered: MaybeDelivered | None = None
    late_results: Annotated[dict[str, ActionStatus], SPARSE] = Field(default_factory=dict)
    # Outcomes that a messenger accepted, and later failed to deliver. They are owed again.
    lost_outcomes: Annotated[list[Segment], SPARSE] = Field(default_factory=list)
    window: Window | None = None
    # In a messenger: when the newest question was sent.
    question_at: int | None = None
    # `rules.buttons` explains these two.
    buttons: str | None = None
    numbered_options: list[str] | None = None
    # How many replies in a row were the fallback text.
    fallbacks: Annotated[int, SPARSE] = 0
    # `rules.customer` explains these two.
    customer_digest: str | None = None
    customer_until: int | None = None
    turn: OpenTurn | None = None
    # The positions of the triggers that are owed and not yet answered, oldest first.
    triggers: Annotated[tuple[int, ...], SPARSE] = ()
    notice: Notice | None = None
    # By the timer's name, and by the action's.
    timers: Annotated[dict[str, Timer], SPARSE] = Field(default_factory=dict)
    unconfirmed: Annotated[dict[str, UnconfirmedRun], SPARSE] = Field(default_factory=dict)
    effect: Effect | None = None
    # Set if the bot wants a person to take over once its reply has ended.
    handover_reason: str | None = Field(default=None, alias="handoff")
    # Set while the conversation is on the handover list.
    handover: Handover | None = None

    @model_validator(mode="after")
    def _complete_old_handover(self) -> Self:
        """0.1.0 did not store who handed over, or a count. The times show only whether any message is unanswered."""
        if (old := self.handover) and old.by_bot is None:
            by_bot = old.reason in ("customer_request", "flow", "agent")
            waits = self.active_at > old.active_at or (by_bot and not old.operator)
            self.handover = old.evolve(by_bot=by_bot, unanswered=int(waits))
        return self

    @property
    def own_channel(self) -> str | None:
        """The channel that the conversation belongs to. None until its first message, and again after an erasure."""
        return self.channel if self.rate[1] or self.opened_by_shop else None

    @property
    def who_has_it(self) -> Literal["HUMAN_ACTIVE", "BOT_ACTIVE"]:
        return "HUMAN_ACTIVE" if self.mode is Mode.HUMAN_ACTIVE else "BOT_ACTIVE"

    @property
    def reply_name(self) -> int | str:
        """Names the open turn's reply. A trigger does not raise the generation, because it stops no reply."""
        trigger = self.turn and self.turn.trigger_position
        return f"{self.generation}t{trigger}" if trigger else self.generation

    @property
    def request_id(self) -> str:
        return f"req_{digest(self.session_id, self.reply_name)}"

    @property
    def replying(self) -> bool:
        return self.turn is not None or self.mode is Mode.BOT_SENDING

    @property
    def unfinished(self) -> bool:
        trigger_waits = bool(self.triggers) and self.mode is not Mode.HUMAN_ACTIVE
        return self.replying or self.effect is not None or self.notice is not None or trigger_waits

    @property
    def next_step_at(self) -> int:
        """A notice waits for the reply."""
        return self.notice.due_at if self.notice and not self.replying else self.due_at

    def asks_the_same_as(self, other: Self) -> bool:
        """True if the agent's answer to one fits the other. What only waits for later is no part of the question."""
        for_later = {"seq": 0, "triggers": (), "timers": {}, "customer_until": None, "quiet_since": None}
        return self == other or self.model_copy(update=for_later) == other.model_copy(update=for_later)

    def forget_run(self, key: str) -> None:
        self.unconfirmed = {name: run for name, run in self.unconfirmed.items() if run.key != key}


class Plan(Stored):
    request_id: str
    asked_at: int
    segments: list[Segment]
    # How many delivery ids this reply had used before this plan replaced its first one.
    used_ids: Annotated[int, SPARSE] = 0


class SessionEnd(Stored):
    session_id: str
    last_activity_at: int


class Commit(Stored):
    version: Literal[1] = 1
    at: int
    prev_seq: int
    control: Control
    events: list[Event] = Field(default_factory=list)
    dialogue: DialogueState | None = None
    plan: Plan | None = None
    # In the commit that claims a writing action: what to run.
    action: ActionCall | None = None
    # In the commit that accepts a trigger.
    trigger: Trigger | None = None
    # In the commit that starts a session: the session before it.
    ended: SessionEnd | None = None
    # Set while a WebSocket may be open. It is outside the control block, because an erasure closes no socket.
    watched_until: int | None = None

    def has_event(self, *types: str) -> bool:
        return any(event.type in types for event in self.events)

    def published(self, sender_id: str, position: int) -> list[Json]:
        """The events as the API, the WebSocket and the history service get them."""
        events, prev_seq = [], self.prev_seq
        for seq, event in enumerate(self.events, position * SEQ_STRIDE):
            shared = {
                "event_id": f"evt_{digest(sender_id, seq, self.at)}",
                "sender_id": sender_id,
                "session_id": self.control.session_id,
                "seq": seq,
                "prev_seq": prev_seq,
                "generation": self.control.generation,
                "timestamp": self.at,
            }
            shows_nulls = event.type in ("interrupted", "delivery_failed")
            events.append(event.model_dump(exclude_none=not shows_nulls) | shared)
            prev_seq = seq
        return events


class Item(NamedTuple):
    """A commit as it lies in the table."""

    sender_id: str
    position: int
    # The commit as JSON, or None once it has been erased.
    body: str | None
    # A random token. By it a writer knows its own put, when the SDK has repeated that put.
    writer: str
    # Set on a commit that stores a message, to find the message again by its id. An erasure keeps it.
    message_key: str | None = None
