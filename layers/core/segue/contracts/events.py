"""What happens in a conversation. The log stores these; `Commit.published` adds the fields that all events share."""

from typing import Annotated, Literal

from pydantic import Field

from segue.contracts.base import Id, Json, Stored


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
    dropped: list[str]


class ModeChanged(Stored):
    type: Literal["mode_changed"] = "mode_changed"
    mode: Literal["HUMAN_ACTIVE", "BOT_ACTIVE"]
    reason: str


class SessionStarted(Stored):
    type: Literal["session_started"] = "session_started"


class ConversationErased(Stored):
    type: Literal["conversation_erased"] = "conversation_erased"


class UnknownEvent(Stored):
    """An event that a newer version wrote. It is listed and reported as it is, and hidden from customers."""

    type: str


Message = UserMessage | BotMessage | HumanMessage
KnownEvent = Message | Interrupted | DeliveryFailed | ModeChanged | SessionStarted | ConversationErased
Event = Annotated[Annotated[KnownEvent, Field(discriminator="type")] | UnknownEvent, Field(union_mode="left_to_right")]

_FOR_CUSTOMERS = ("user_message", "bot_message", "human_message", "mode_changed", "typing")


def for_customer(frame: Json) -> Json:
    """A customer sees messages and mode changes. Any other event shows only its seq, so that no gap appears."""
    if frame["type"] not in _FOR_CUSTOMERS:
        return {"type": "hidden", "seq": frame["seq"], "prev_seq": frame["prev_seq"]}
    return frame
