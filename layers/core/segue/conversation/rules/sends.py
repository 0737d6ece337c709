"""What all sends share, whether they carry a segment, a notice or a person's message: the claim, and when to try again.

A send fails in one of three ways:

    busy      It certainly did not arrive, and may succeed later: no connection, 429 or 503.
              It is tried again with growing pauses, or as `Retry-After` says, for up to two minutes.
    unknown   It may have arrived: a time-out, a broken connection, or any other 5xx.
              It is repeated once, under the same delivery id, so that the channel can drop the repeat.
              On a channel that cannot do that, it is never repeated.
    refused   Any other answer. It is not tried again.
"""

from dataclasses import dataclass
from typing import Literal

from segue.contracts.channel import Channel, OutgoingMessage
from segue.contracts.errors import CallFailed
from segue.contracts.events import BotMessage, DeliveryFailed
from segue.contracts.segments import Segment
from segue.conversation.change import Change
from segue.conversation.rules import buttons, effects, windows
from segue.conversation.rules import session_mode_manager as modes
from segue.conversation.stored_format import Effect, Tries

REPEAT_PAUSE_MS = 200
FIRST_BUSY_PAUSE_MS = 500
MAX_BUSY_PAUSE_MS = 10_000
BUSY_MS = 120_000


@dataclass
class Send:
    """A claimed message, which its worker must now send and then settle."""

    effect: Effect
    channel: Channel
    message: OutgoingMessage


def claim(
    change: Change, kind: Literal["segment", "notice", "human"], channel: Channel, delivery_id: str, segment: Segment
) -> Send:
    message = OutgoingMessage(
        delivery_id=delivery_id,
        sender_id=change.conversation.sender_id,
        session_id=change.control.session_id,
        role="human" if kind == "human" else "assistant",
        segment=segment,
    )
    if channel.window or not channel.drops_repeats:
        # By this a messenger's later report finds the claim, and so does a person's repeated request.
        change.message_key = message.reference
        buttons.note_claimed(change, message)
    return Send(effects.claim(change, kind, delivery_id, segment.segment_id), channel, message)


def count_failure(tries: Tries | None, failure: CallFailed, now: int) -> Tries:
    tries = tries or Tries(since=now)
    return tries.evolve(busy=tries.busy + failure.busy, unknown=tries.unknown + failure.may_have_arrived)


def may_have_arrived(tries: Tries | None) -> bool:
    return bool(tries and tries.unknown)


def next_try_at(tries: Tries, failure: CallFailed, now: int, channel: Channel) -> int | None:
    """When to try again after `failure`, which `tries` already counts. None means give up."""
    if failure.busy:
        pause = max(failure.retry_after_ms, min(FIRST_BUSY_PAUSE_MS << (tries.busy - 1), MAX_BUSY_PAUSE_MS))
        last_chance = tries.since + BUSY_MS
        return min(now + pause, last_chance) if now + failure.retry_after_ms < last_chance else None
    may_repeat = failure.retryable and channel.drops_repeats and tries.unknown < effects.MAX_ATTEMPTS
    return now + REPEAT_PAUSE_MS if may_repeat else None


def record_delivery(change: Change, segment: Segment, request_id: str) -> None:
    content = segment.model_dump(include={"segment_id", "options", "image"})
    change.emit(BotMessage(content=segment.text, object=segment.object, request_id=request_id, **content))
    modes.note_bot_message(change)
    windows.note_sent(change)
    buttons.note_delivered(change, segment)


def record_failure(
    change: Change, segment_id: str | None, reason: str, *, unknown: bool, dropped: tuple[str, ...] = ()
) -> None:
    """`unknown` means that some try may have arrived."""
    delivery: Literal["unknown", "failed"] = "unknown" if unknown else "failed"
    change.emit(DeliveryFailed(segment_id=segment_id, reason=reason, delivery=delivery, dropped=list(dropped)))
    change.measures["delivery_failure_count"] = 1
    if unknown:
        windows.note_sent(change)
