"""What callers send to the HTTP API, and what they get back."""

from enum import StrEnum
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, ConfigDict, Field, StringConstraints, model_validator

from segue.contracts.base import SPARSE, Bounded, Id, Json, Model, Stored, Text
from segue.contracts.channel import DEFAULT_CHANNEL
from segue.contracts.dialogue import Session, Turn
from segue.contracts.errors import Forbidden
from segue.contracts.events import FocusedObject

MAX_PAGE_ROWS = 1000
# A larger limit is lowered and not refused. `next` tells the caller that there is more.
Limit = Annotated[int, Field(ge=1), AfterValidator(lambda limit: min(limit, MAX_PAGE_ROWS))]

Role = Literal["key", "operator", "customer"]


class Mode(StrEnum):
    BOT_ACTIVE = "BOT_ACTIVE"
    BOT_SENDING = "BOT_SENDING"
    INTERRUPTED = "INTERRUPTED"
    HUMAN_ACTIVE = "HUMAN_ACTIVE"


class Caller(NamedTuple):
    role: Role
    # A token's operator or sender_id, and when it runs out.
    name: str = ""
    expires_at: int = 0

    def must_reach(self, sender_id: str) -> None:
        if self.role == "customer" and self.name != sender_id:
            raise Forbidden("sender_id: a customer's token reaches only that customer's conversation")


def _attachment(value: Json) -> Json:
    if not all(isinstance(value.get(name), str) and value[name] for name in ("type", "url")):
        raise ValueError("needs a type and a url, both text")
    return value


Attachment = Annotated[
    Json,
    AfterValidator(_attachment),
    Field(json_schema_extra={"required": ["type", "url"]}),
]


class Card(FocusedObject):
    """A card as a caller sends it."""

    model_config = ConfigDict(extra="forbid")


class Sender(Model):
    sender_id: Id


class MessageRequest(Sender):
    text: Text | None = None
    object: Annotated[Card, Bounded] | None = None
    attachments: Annotated[list[Attachment], Field(fail_fast=True), Bounded] | None = None
    message_id: Id | None = None
    channel: Id | None = DEFAULT_CHANNEL
    metadata: Annotated[Json, Bounded] | None = None
    customer: Annotated[Json, Bounded] | None = None

    @property
    def channel_name(self) -> str:
        return self.channel or DEFAULT_CHANNEL

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        if not (self.text or self.object or self.attachments):
            raise ValueError("needs at least one of text, object and attachments")
        return self


class TriggerRequest(Sender):
    name: Id
    slots: Annotated[Json, Bounded] | None = None
    channel: Id | None = None
    trigger_id: Id | None = None


class HumanMessageRequest(Sender):
    text: Annotated[Text, StringConstraints(min_length=1)]
    message_id: Id | None = None
    operator: Id | None = None
    channel: Id | None = None
    already_delivered: bool | None = None


class ModeRequest(Sender):
    mode: Literal["HUMAN_ACTIVE", "BOT_ACTIVE"]
    reason: Annotated[str, StringConstraints(max_length=1000)] | None = None
    operator: Id | None = None
    close_tasks: bool | None = None


class TokenRequest(Model):
    sender_id: Id | None = None
    operator: Id | None = None
    customer: Annotated[Json, Bounded] | None = None

    @model_validator(mode="after")
    def _names_one_holder(self) -> Self:
        if (self.sender_id is None) == (self.operator is None):
            raise ValueError("needs exactly one of sender_id and operator")
        if self.operator and self.customer is not None:
            raise ValueError("customer: an operator's token has none")
        return self


class EventsQuery(Sender):
    after: int = Field(default=0, ge=0)
    # Pages backwards from here, for a screen that shows the newest first.
    before: int | None = Field(default=None, ge=1)
    limit: Limit = 100


class MediaQuery(Sender):
    message_id: Id
    index: int = Field(default=0, ge=0)


class PageQuery(Model):
    after: Id | None = None
    limit: Limit = 100


class SessionsQuery(Sender, PageQuery):
    pass


class TurnsQuery(Sender, PageQuery):
    session_id: Id


class Receipt(Model):
    message_id: str
    seq: int
    duplicate: bool


class Accepted(Receipt):
    session_id: str
    generation: int


class TriggerAnswer(Model):
    trigger_id: str
    duplicate: bool


class ModeAnswer(Model):
    mode: Literal["HUMAN_ACTIVE", "BOT_ACTIVE"]


class TokenAnswer(Model):
    token: str
    expires_at: int
    websocket_url: str
    # True if the bot's flows have a greeting, so that a chat knows whether to send `chat_opened`.
    greeting: bool


class StateAnswer(Model):
    mode: Mode
    generation: int
    dialogue: Json
    # The reply's undelivered segments, while it is being sent.
    planned: list[Json]


class EventsPage(Model):
    events: list[Json]
    next: int | None
    # Only with `before`, because that page may not reach back to the last `mode_changed` event.
    mode: Literal["HUMAN_ACTIVE", "BOT_ACTIVE"] | None = Field(default=None, exclude_if=lambda mode: mode is None)


class SessionsPage(Model):
    sessions: list[Session]
    next: str | None


class TurnsPage(Model):
    turns: list[Turn]
    next: str | None


class WaitingConversation(Stored):
    sender_id: str
    since: int
    reason: str
    operator: str | None
    # True if `operator` has taken it, and nobody has written yet.
    only_assigned: Annotated[bool, SPARSE] = False
    # BOT_ACTIVE for a follow-up: the bot has the conversation, and a person should look at it.
    mode: Literal["HUMAN_ACTIVE", "BOT_ACTIVE"] = "HUMAN_ACTIVE"
    # The customer's messages that wait for a person.
    unanswered: int = 0
    last_activity_at: int = Field(default_factory=lambda row: row["since"])


class HandoversPage(Model):
    conversations: list[WaitingConversation]
    next: str | None
