"""The Channel: the way by which messages reach a customer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

from segue.contracts.base import digest
from segue.contracts.segments import Segment
from segue.contracts.settings import ChannelSettings

DEFAULT_CHANNEL = "web"
# The time limit of `Channel.send`.
SEND_SECONDS = 5


@dataclass(frozen=True)
class OutgoingMessage:
    # The same on every try, so that the receiver can drop a repeat.
    delivery_id: str
    sender_id: str
    session_id: str | None
    role: Literal["assistant", "human"]
    segment: Segment

    @property
    def reference(self) -> str:
        """24 hex digits that name this message in a button's id, and in a provider's later reports."""
        return reference_of(self.sender_id, self.delivery_id)


def reference_of(sender_id: str, delivery_id: str) -> str:
    return digest(sender_id, delivery_id)


class ReplyWindow(NamedTuple):
    """What a provider allows after each message of the customer's."""

    hours: int
    # None if there is no limit on their number.
    messages: int | None = None


class Channel(Protocol):
    limits: ChannelSettings
    # False if a message that is sent twice is shown twice. A send that may have arrived is then never repeated.
    drops_repeats: bool
    window: ReplyWindow | None
    # True if the customer's own client reads the conversation's log, with a token.
    # A message is then delivered by committing it, and `send` is not called.
    clients_read_log: bool

    def require_ready(self) -> None:
        """Raises Refusal if the stack is not set up to answer on this channel."""

    def send(self, message: OutgoingMessage) -> None:
        """Returns once the channel has accepted the message. Raises CallFailed."""

    def numbers_options(self, segment: Segment) -> bool:
        """True if `send` writes this segment's options as a numbered list. A number then stands for its label."""

    def show_typing(self, sender_id: str, newest_message_id: Callable[[], str | None]) -> bool:
        """Tells the customer that a reply is coming. Returns False if it made no call. It never fails."""


# Finds a channel by its name.
Channels = Callable[[str], Channel]
