"""Some messengers take messages only for a time after the customer's last one, and only so many of them."""

from segue.contracts.channel import Channel
from segue.contracts.errors import WindowClosed
from segue.conversation.change import Change
from segue.conversation.stored_format import Window

HOUR = 3_600_000


def is_before(sent_at: int, moment: int) -> bool:
    """True if a customer's message was certainly sent before this moment. Providers give only whole seconds."""
    return sent_at + 1000 <= moment


def note_customer_message(change: Change, sent_at: int) -> None:
    """The provider counts from when the customer sent it. A message that comes out of order renews nothing."""
    window = change.control.window
    if change.channel.window and not (window and sent_at < window.since):
        # What was sent while this message was on its way to Segue counts against it.
        later = tuple(at for at in (window.sent_at if window else ()) if is_before(sent_at, at))
        change.control.window = Window(since=sent_at, sent_at=later)


def note_sent(change: Change) -> None:
    """Counts a message that the provider has accepted, or may have."""
    rule, window = change.channel.window, change.control.window
    if rule and rule.messages and window:
        change.control.window = window.evolve(sent_at=(*window.sent_at, change.now))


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
