"""The web widget's channel. The widget reads the log and listens to the WebSocket, so there is nothing to send."""

from collections.abc import Callable
from dataclasses import dataclass

from segue.contracts.channel import OutgoingMessage, ReplyWindow
from segue.contracts.segments import Segment
from segue.contracts.settings import ChannelSettings


@dataclass
class WebChannel:
    limits: ChannelSettings
    window: ReplyWindow | None = None
    drops_repeats = True
    clients_read_log = True

    def require_ready(self) -> None:
        """It needs no set-up."""

    def send(self, message: OutgoingMessage) -> None:
        """Committing the message has delivered it."""

    def numbers_options(self, segment: Segment) -> bool:
        return False

    def show_typing(self, sender_id: str, newest_message_id: Callable[[], str | None]) -> bool:
        """The typing frame goes out with each commit's other frames."""
        return False
