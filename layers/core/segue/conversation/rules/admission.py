"""Whether a message may enter a conversation: on which channel, and how often."""

import math

from segue.contracts.errors import Conflict, RateLimited
from segue.contracts.events import UserMessage
from segue.conversation.change import Change

MINUTE, HOUR = 60_000, 3_600_000
# A short message counts as this many bytes, because it too leads to an agent call.
MIN_MESSAGE_BYTES = 500


def require_own_channel(change: Change, channel: str) -> None:
    """Two channels may use the same id for different people, so a conversation belongs to one channel."""
    if change.control.own_channel not in (None, channel) and not change.settings.shared_sender_ids:
        raise Conflict(
            "channel: this sender_id belongs to a conversation on another channel; "
            "give each channel's ids a prefix, or set shared_sender_ids if they are the same people"
        )


def count_message(change: Change, message: UserMessage, *, by_customer_token: bool) -> None:
    """Raises RateLimited. Anyone can get a customer's token from a shop's page, so a token has lower limits."""
    control, settings = change.control, change.settings
    limit, setting = settings.messages_per_minute, "messages_per_minute"
    if by_customer_token and settings.token_messages_per_minute < limit:
        limit, setting = settings.token_messages_per_minute, "token_messages_per_minute"
    control.rate = _add(change, control.rate, 1, limit, MINUTE, f"{limit} messages a minute ({setting})")
    if by_customer_token:
        size = max(MIN_MESSAGE_BYTES, len(message.model_dump_json(exclude_none=True).encode()))
        kilobytes = settings.token_kilobytes_per_hour
        rule = f"{kilobytes} KB of messages an hour (token_kilobytes_per_hour)"
        control.token_bytes = _add(change, control.token_bytes or (0, 0), size, kilobytes * 1024, HOUR, rule)


def _add(change: Change, used: tuple[int, int], amount: int, limit: int, period: int, rule: str) -> tuple[int, int]:
    """`used` is when the period began, and how much was used in it. A period begins with its first message."""
    began, total = used if change.now - used[0] < period else (change.now, 0)
    if total and total + amount > limit:
        raise RateLimited(rule, seconds=math.ceil((began + period - change.now) / 1000))
    return began, total + amount
