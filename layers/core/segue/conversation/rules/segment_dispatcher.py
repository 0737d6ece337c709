"""SegmentDispatcher: sends a planned reply in order, one segment at a time, each after its pause."""

from segue.contracts.api import Mode
from segue.contracts.errors import CallFailed
from segue.contracts.segments import of_kind
from segue.conversation.change import Change
from segue.conversation.rules import effects, sends, unseen, windows
from segue.conversation.rules import session_mode_manager as modes
from segue.conversation.rules.sends import Send
from segue.conversation.rules.shaping import shape
from segue.conversation.stored_format import Effect


def dispatch(change: Change) -> Send | None:
    """Starts the next segment. Returns None if the commit itself delivers it, or if the channel's window has closed."""
    control, plan = change.control, change.plan
    assert plan
    if control.cursor and not control.tries:
        change.measures["pause_error_ms"] = change.now - control.due_at
    if change.channel.clients_read_log:
        _confirm(change, keep_plan=bool(control.stream))
        return None
    if reason := windows.why_closed(change, change.channel, wanted=1):
        modes.ask_for_follow_up(change, modes.NOT_DELIVERED)
        abandon(change, reason)
        return None
    segment = plan.segments[control.cursor]
    delivery_id = (
        unseen.earlier_delivery_id(change, segment) or f"{plan.request_id}_{plan.used_ids + control.cursor + 1}"
    )
    return sends.claim(change, "segment", change.channel, delivery_id, segment)


def settle(change: Change, effect: Effect, failure: CallFailed | None) -> None:
    """Records how a segment's send ended, even if a newer message has come meanwhile."""
    if not effects.release(change, effect):
        return
    control = change.control
    if failure is None:
        # If a message has closed the stream during this send, the next reply must still know what was delivered.
        was_cut = control.mode is Mode.INTERRUPTED and change.conversation.at(effect.claim_position).control.stream
        _confirm(change, keep_plan=bool(control.stream or was_cut))
        return
    if failure.may_have_arrived and not change.channel.drops_repeats:
        _pass_over(change, failure.reason)
        return
    control.tries = sends.count_failure(control.tries, failure, change.now)
    if failure.may_have_arrived:
        unseen.note_maybe_delivered(change, change.undelivered[0], effect.key)
    if control.mode is not Mode.BOT_SENDING:
        # The interruption has already dropped the rest.
        sends.record_failure(change, effect.subject, failure.reason, unknown=bool(control.tries.unknown))
    elif due_at := sends.next_try_at(control.tries, failure, change.now, change.channel):
        control.due_at = due_at
    elif not failure.busy and unseen.count_refusal(change):
        _go_on_without_outcomes(change, failure.reason)
    else:
        abandon(change, failure.reason)


def _pass_over(change: Change, reason: str) -> None:
    """The segment may have arrived, and the channel would show it twice. So no later reply may say it again either."""
    segment = change.undelivered[0]
    sends.record_failure(change, segment.segment_id, reason, unknown=True)
    if of_kind("outcome", [segment]) or (of_kind("question", [segment]) and change.dialogue.question_owed):
        modes.ask_for_follow_up(change, modes.OUTCOME_NOT_DELIVERED)
    unseen.note_notice(change)
    _move_on(change, keep_plan=bool(change.control.stream))


def abandon(change: Change, reason: str) -> None:
    """Gives up on the reply, whether it is planned yet or not."""
    sending = change.control.mode is Mode.BOT_SENDING
    _record_failure(change, reason, [segment.segment_id for segment in change.undelivered] if sending else [])
    modes.end_reply(change)


def _go_on_without_outcomes(change: Change, reason: str) -> None:
    """The outcome's own text may be what the channel refuses. It must not block every later reply."""
    control, plan = change.control, change.plan
    assert plan
    rest = shape(unseen.without_outcomes(change), [], change.limits, prefix="")
    kept = {segment.segment_id for segment in rest}
    failed, *later = (segment.segment_id for segment in change.undelivered)
    _record_failure(change, reason, [failed, *(each for each in later if each not in kept)])
    used_ids = plan.used_ids + control.cursor + 1
    change.save_plan(rest)
    control.tries, control.due_at = None, change.now
    if rest:
        change.commit.plan = plan.evolve(segments=rest, used_ids=used_ids)
    else:
        modes.end_reply(change)


def _record_failure(change: Change, reason: str, segment_ids: list[str]) -> None:
    failed = segment_ids[0] if segment_ids else None
    unknown = failed is not None and sends.may_have_arrived(change.control.tries)
    sends.record_failure(change, failed, reason, unknown=unknown, dropped=tuple(segment_ids[1:]))
    # The customer may never have got the question, so their silence means nothing.
    change.cancel_timer(modes.IDLE_TIMER)
    if unseen.owed_outcomes(change) or unseen.owed_question(change):
        modes.ask_for_follow_up(change, modes.OUTCOME_NOT_DELIVERED)


def _confirm(change: Change, *, keep_plan: bool) -> None:
    """Records the next segment as delivered."""
    control, plan = change.control, change.plan
    assert plan
    segment, *rest = change.undelivered
    sends.record_delivery(change, segment, plan.request_id)
    interrupted = control.mode is not Mode.BOT_SENDING
    unseen.note_delivered(change, segment, rest, interrupted=interrupted)
    if not interrupted and not control.cursor:
        change.measures["time_to_first_segment_ms"] = change.now - plan.asked_at
    _move_on(change, keep_plan=keep_plan)


def _move_on(change: Change, *, keep_plan: bool) -> None:
    """Leaves the next segment behind, and sets the time for the one after it."""
    control, (segment, *rest) = change.control, change.undelivered
    control.cursor, control.tries = control.cursor + 1, None
    goes_on = bool(rest) or keep_plan
    if not goes_on:
        # One commit may plan and deliver a reply of one segment. It then needs no copy of the plan.
        change.save_plan([])
    if control.mode is not Mode.BOT_SENDING:
        return
    if goes_on:
        control.due_at = change.now + (segment.delay_after or 0)
    else:
        modes.end_reply(change)
