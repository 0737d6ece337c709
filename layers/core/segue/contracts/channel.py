"""The Channel: the way by which messages reach a customer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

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


class Channel(Protocol):
    limits: ChannelSettings
    # True if the customer's own client reads the conversation's log, with a token.
    # A message is then delivered by committing it, and `send` is not called.
    clients_read_log: bool

    def require_ready(self) -> None:
        """Raises Refusal if the stack is not set up to answer on this channel."""

    def send(self, message: OutgoingMessage) -> None:
        """Returns once the channel has accepted the message. Raises CallFailed."""

    def show_typing(self, sender_id: str) -> bool:
        """Tells the customer that a reply is coming. Returns False if it made no call. It never fails."""


# Finds a channel by its name.
Channels = Callable[[str], Channel]
