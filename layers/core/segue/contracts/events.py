"""What happens in a conversation. The log stores these; `Commit.published` adds the fields that all events share."""

from typing import Annotated, Literal

from pydantic import Field

from segue.contracts.base import SPARSE, Id, Json, Stored

ActionStatus = Literal["succeeded", "failed", "unknown"]


class FocusedObject(Stored):
    """A card: the order or product that a message is about."""

    type: Id
    id: Id
    title: str | None = None
    attributes: Json | None = None


class UserMessage(Stored):
    type: Literal["user_message"] = "user_message"
    role: Literal["user"] = "user"
    content: str
    message_id: str
    channel: str
    object: FocusedObject | None = None
    attachments: list[Json] | None = None
    metadata: Json | None = None
    # True for a tap on a button that no longer answers anything.
    old_button: bool | None = None
    # Set if the message was so old when it came that it was left to people: when the customer sent it.
    sent_at: int | None = None

    @property
    def wording(self) -> str:
        """The text, or for a card alone its title or id."""
        return self.content or (self.object.title or self.object.id if self.object else "")


class BotMessage(Stored):
    type: Literal["bot_message"] = "bot_message"
    role: Literal["assistant"] = "assistant"
    source: Literal["bot"] = "bot"
    content: str
    segment_id: str
    request_id: str
    options: list[str] | None = None
    object: FocusedObject | None = None
    image: str | None = None


class HumanMessage(Stored):
    type: Literal["human_message"] = "human_message"
    role: Literal["human"] = "human"
    source: Literal["human"] = "human"
    content: str
    message_id: str
    operator: str | None = None


class Interrupted(Stored):
    type: Literal["interrupted"] = "interrupted"
    interrupted_at: str | None = None
    dropped: list[str]


class DeliveryFailed(Stored):
    type: Literal["delivery_failed"] = "delivery_failed"
    segment_id: str | None = None
    reason: str
    # "unknown" if the message may have reached the customer. Version 0.1.0 did not record this.
    delivery: Literal["failed", "unknown"] | None = None
    # True if the channel had accepted the message, so that it is in the history all the same.
    late: Annotated[bool, SPARSE] = False
    dropped: list[str]


class ModeChanged(Stored):
    type: Literal["mode_changed"] = "mode_changed"
    mode: Literal["HUMAN_ACTIVE", "BOT_ACTIVE"]
    reason: str


class FollowUp(Stored):
    """The conversation joins or leaves the handover list while the bot has it."""

    type: Literal["follow_up"] = "follow_up"
    status: Literal["open", "closed"]
    reason: str


class ActionRun(Stored):
    type: Literal["action"] = "action"
    action: str
    status: ActionStatus
    idempotency_key: str


class Triggered(Stored):
    """The shop's server has asked the bot to speak first."""

    type: Literal["trigger"] = "trigger"
    name: str
    trigger_id: str


class SessionStarted(Stored):
    type: Literal["session_started"] = "session_started"


class ConversationErased(Stored):
    type: Literal["conversation_erased"] = "conversation_erased"


class UnknownEvent(Stored):
    """An event that a newer version wrote. It is listed and reported as it is, and hidden from customers."""

    type: str


Message = UserMessage | BotMessage | HumanMessage
KnownEvent = (
    Message
    | Interrupted
    | DeliveryFailed
    | ModeChanged
    | FollowUp
    | ActionRun
    | Triggered
    | SessionStarted
    | ConversationErased
)
Event = Annotated[Annotated[KnownEvent, Field(discriminator="type")] | UnknownEvent, Field(union_mode="left_to_right")]

# The events that a customer may see, with their fields. So anything that is added later is hidden by default.
_SHARED = {"type", "event_id", "sender_id", "session_id", "seq", "prev_seq", "generation", "timestamp"}
_FOR_CUSTOMERS = {
    "user_message": _SHARED | {"role", "content", "message_id", "channel", "object", "attachments"},
    "bot_message": _SHARED | {"role", "source", "content", "segment_id", "request_id", "options", "object", "image"},
    "human_message": _SHARED | {"role", "source", "content", "message_id", "operator"},
    "mode_changed": _SHARED | {"mode"},
}


def for_customer(event: Json) -> Json:
    """What a customer may see of a published event."""
    fields = _FOR_CUSTOMERS.get(event["type"])
    return {name: value for name, value in event.items() if name in fields} if fields else hidden(event)


def hidden(event: Json) -> Json:
    """Shows only an event's place in the chain, so that a client sees no gap."""
    return {"type": "hidden", "seq": event["seq"], "prev_seq": event["prev_seq"]}
