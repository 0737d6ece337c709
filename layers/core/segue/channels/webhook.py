"""The generic webhook: it posts each message to the stack's ChannelUrl, whose owner passes it on to the customer."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from segue.contracts.base import Json
from segue.contracts.channel import SEND_SECONDS, OutgoingMessage, ReplyWindow
from segue.contracts.errors import CallFailed, Refusal
from segue.contracts.segments import Segment
from segue.contracts.settings import ChannelSettings

# A slow typing notice must not delay the message that it announces.
TYPING_SECONDS = 0.5

# Posts a body to the ChannelUrl within a number of seconds. Raises CallFailed.
Post = Callable[[Json, float], None]


@dataclass
class WebhookChannel:
    name: str
    limits: ChannelSettings
    # None if the stack has no ChannelUrl.
    post: Post | None
    window: ReplyWindow | None = None
    drops_repeats = True
    clients_read_log = False

    def require_ready(self) -> None:
        if self.post is None:
            raise Refusal('channel: only "web" can be answered until the stack has a ChannelUrl')

    def send(self, message: OutgoingMessage) -> None:
        if self.post is None:
            raise CallFailed("the stack has no ChannelUrl")
        body = {
            "type": "message",
            "delivery_id": message.delivery_id,
            "channel": self.name,
            "sender_id": message.sender_id,
            "session_id": message.session_id,
            "role": message.role,
            **message.segment.model_dump(
                include={"segment_id", "text", "options", "object", "image"}, exclude_none=True
            ),
        }
        self.post(body, SEND_SECONDS)

    def numbers_options(self, segment: Segment) -> bool:
        return False

    def show_typing(self, sender_id: str, newest_message_id: Callable[[], str | None]) -> bool:
        if self.post is None or not self.limits.typing:
            return False
        with suppress(CallFailed):
            self.post({"type": "typing", "channel": self.name, "sender_id": sender_id}, TYPING_SECONDS)
        return True
