"""The web widget's channel. The widget reads the log and listens to the WebSocket, so there is nothing to send."""

from dataclasses import dataclass

from segue.contracts.channel import OutgoingMessage
from segue.contracts.settings import ChannelSettings


@dataclass
class WebChannel:
    limits: ChannelSettings
    clients_read_log = True

    def require_ready(self) -> None:
        """It needs no set-up."""

    def send(self, message: OutgoingMessage) -> None:
        """Committing the message has delivered it."""

    def show_typing(self, sender_id: str) -> bool:
        """The typing frame goes out with each commit's other frames."""
        return False
