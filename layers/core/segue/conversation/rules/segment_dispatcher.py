"""SegmentDispatcher: sends a planned reply in order, one segment at a time, each after its pause."""

from dataclasses import dataclass
from typing import Literal

from segue.contracts.api import Mode
from segue.contracts.channel import Channel, OutgoingMessage
from segue.contracts.errors import CallFailed
from segue.contracts.events import BotMessage, DeliveryFailed
from segue.contracts.segments import Segment
from segue.conversation.change import Change
from segue.conversation.rules import effects, unseen
from segue.conversation.rules import session_mode_manager as modes
from segue.conversation.stored_format import Effect

RETRY_PAUSE_MS = 200


@dataclass
class Send:
    """A claimed message, which its worker must now send and then settle."""

    effect: Effect
    channel: Channel
    message: OutgoingMessage


def dispatch(change: Change) -> Send | None:
    """Starts the next segment. Returns None if the commit itself delivers it."""
    control, plan = change.control, change.plan
    assert plan
    if control.cursor and not control.attempts:
        change.measures["pause_error_ms"] = change.now - control.due_at
    if change.channel.clients_read_log:
        _confirm(change)
        return None
    control.attempts += 1
    delivery_id = f"{plan.request_id}_{control.cursor + 1}"
    return claim_send(change, "segment", change.channel, delivery_id, plan.segments[control.cursor])


def claim_send(
    change: Change, kind: Literal["segment", "human"], channel: Channel, delivery_id: str, segment: Segment
) -> Send:
    message = OutgoingMessage(
        delivery_id=delivery_id,
        sender_id=change.conversation.sender_id,
        session_id=change.control.session_id,
        role="human" if kind == "human" else "assistant",
        segment=segment,
    )
    return Send(effects.claim(change, kind, delivery_id, segment.segment_id), channel, message)


def settle(change: Change, effect: Effect, failure: CallFailed | None) -> None:
    """Records how a segment's send ended, even if a newer message has come meanwhile."""
    if not effects.release(change, effect):
        return
    control = change.control
    if failure is None:
        _confirm(change)
    elif control.mode is not Mode.BOT_SENDING:
        # The interruption has already dropped the rest.
        record_failure(change, effect.subject, failure.reason)
    elif failure.retryable and control.attempts < effects.MAX_ATTEMPTS:
        control.due_at = change.now + RETRY_PAUSE_MS
    else:
        if not failure.retryable:
            unseen.note_refused(change, change.undelivered[0])
        abandon(change, failure.reason)


def abandon(change: Change, reason: str) -> None:
    """Gives up on the reply, whether it is planned yet or not."""
    left = [segment.segment_id for segment in change.undelivered] if change.control.mode is Mode.BOT_SENDING else []
    record_failure(change, left[0] if left else None, reason, tuple(left[1:]))
    modes.end_reply(change)


def record_failure(change: Change, segment_id: str | None, reason: str, dropped: tuple[str, ...] = ()) -> None:
    change.emit(DeliveryFailed(segment_id=segment_id, reason=reason, dropped=list(dropped)))
    change.measures["delivery_failure_count"] = 1


def _confirm(change: Change) -> None:
    """Records the next segment as delivered, and sets the time for the one after it."""
    control, plan = change.control, change.plan
    assert plan
    segment, *rest = change.undelivered
    change.emit(
        BotMessage(
            request_id=plan.request_id,
            content=segment.text,
            segment_id=segment.segment_id,
            options=segment.options,
            object=segment.object,
        )
    )
    interrupted = control.mode is not Mode.BOT_SENDING
    unseen.note_delivered(change, segment, rest, interrupted=interrupted)
    if not interrupted and not control.cursor:
        change.measures["time_to_first_segment_ms"] = change.now - plan.asked_at
    control.cursor, control.attempts, control.active_at = control.cursor + 1, 0, change.now
    if not rest:
        # One commit may plan and deliver a reply of one segment. It then needs no copy of the plan.
        change.save_plan([])
    if interrupted:
        return
    if rest:
        control.due_at = change.now + (segment.delay_after or 0)
    else:
        modes.end_reply(change)
