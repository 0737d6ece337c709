"""Some messengers take messages only for a time after the customer's last one, and only so many of them."""

from segue.contracts.channel import Channel
from segue.contracts.errors import WindowClosed
from segue.conversation.change import Change
from segue.conversation.stored_format import Window

HOUR = 3_600_000


def note_customer_message(change: Change, sent_at: int) -> None:
    """The provider counts from when the customer sent it. A message that comes out of order renews nothing."""
    window = change.control.window
    if change.channel.window and not (window and sent_at < window.since):
        change.control.window = Window(since=sent_at)


def note_sent(change: Change) -> None:
    """Counts a message that the provider has accepted, or may have."""
    if window := change.control.window:
        change.control.window = window.evolve(sent=window.sent + 1)


def why_closed(change: Change, channel: Channel, wanted: int) -> str | None:
    """None if the channel would take this many more messages."""
    rule, window = channel.window, change.control.window
    if rule is None:
        return None
    if window is None or change.now - window.since >= rule.hours * HOUR:
        return f"this channel takes messages only for {rule.hours} hours after the customer has written"
    if rule.messages and window.sent + wanted > rule.messages:
        left = max(0, rule.messages - window.sent)
        return f"this channel takes {rule.messages} messages for each of the customer's: {left} left, {wanted} needed"
    return None


def require_open(change: Change, channel: Channel, wanted: int = 1) -> None:
    if reason := why_closed(change, channel, wanted):
        raise WindowClosed(f"sender_id: {reason}; nothing more can be sent until they write again")


def has_one_to_spare(change: Change) -> bool:
    """True if a notice or a nudge would still leave a message for a person to send."""
    return why_closed(change, change.channel, wanted=2) is None
