"""A Messenger: a channel that Segue serves by itself, in both directions. docs/channels.md says how to add one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, runtime_checkable

from segue.contracts.base import Json
from segue.contracts.channel import Channel


@dataclass(frozen=True)
class WebhookCall:
    """A request to /v1/channels/NAME, which nothing has verified yet."""

    method: str
    query: Mapping[str, str]
    # With their names in lower case.
    headers: Mapping[str, str]
    body: bytes


class MediaFile(NamedTuple):
    """A file that stays with the provider."""

    # `image`, `audio`, `video` or `file`.
    type: str
    # What `Messenger.download` takes. It is stored, so it must hold no token.
    media_id: str
    name: str | None = None


class Location(NamedTuple):
    latitude: float
    longitude: float
    name: str | None = None


@dataclass(frozen=True)
class IncomingMessage:
    # The messenger's name, the shop's account there, and the customer, with a colon between them.
    sender_id: str
    # The same when the provider sends it again. It need only be unique within the conversation.
    message_id: str
    # When the customer sent it, by the provider's clock, in Unix milliseconds. None if the provider does not say.
    sent_at: int | None
    # For a tap, the button's label. For media, the caption.
    text: str = ""
    attachments: Sequence[MediaFile | Location] = ()
    # For a tap: the `OutgoingMessage.reference` of the message that had the button. Any other text if that is unknown.
    tapped: str | None = None
    # What the provider says of the customer, such as their name. It is the customer's own word.
    metadata: Json | None = None


@dataclass(frozen=True)
class LateFailure:
    """The provider accepted a message, and says now that it was not delivered."""

    sender_id: str
    reference: str
    # For people to read. It holds no text of a message.
    reason: str


@dataclass(frozen=True)
class Pull:
    """The provider only says that there is news, which must then be fetched."""

    account: str
    token: str = ""


@dataclass(frozen=True)
class Received:
    # Oldest first. Whatever Segue ignores is left out.
    items: Sequence[IncomingMessage | LateFailure | Pull] = ()
    # The body of the 200 answer, and its media type.
    answer: str = ""
    answer_type: str = "text/plain; charset=utf-8"


class Download(NamedTuple):
    content_type: str
    content: bytes


@runtime_checkable
class Messenger(Channel, Protocol):
    def receive(self, call: WebhookCall) -> Received:
        """Verifies the call before it parses it, and calls nothing. Raises Unauthorized."""

    def download(self, media_id: str, max_bytes: int) -> Download:
        """Raises TooLarge, or CallFailed."""

    def connect(self, webhook_url: str) -> str:
        """Checks the credentials and registers the address, if the provider has a call for that. Raises CallFailed.

        Returns what to tell the owner, with any steps that are left to them.
        """


class PulledPage(NamedTuple):
    items: Sequence[IncomingMessage | LateFailure]
    cursor: str
    has_more: bool


@runtime_checkable
class Puller(Protocol):
    """The further step of a messenger that gives a `Pull`."""

    def pull(self, news: Pull, cursor: str | None) -> PulledPage:
        """One page after the cursor. Raises CallFailed."""
