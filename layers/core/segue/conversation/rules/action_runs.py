"""Records each run of a writing action, and keeps a customer who asks again from being served twice.

A run that does not succeed in time may still have changed the world. The customer hears "I can't confirm", and may
well ask again. So the control block remembers that run, one for each action:

    unknown               It ran out of time, its own call timed out or lost its connection, or its worker died. The
                          action is not run again for this customer until its late result is in, or until a person
                          has dealt with the conversation.
    failed                The very same request gets the same idempotency key again, for the rest of the session.
    succeeded late        It gets the same key until the customer has been told. After that it is a new request.
"""

from segue.contracts.agent import ActionCall
from segue.contracts.api import Mode
from segue.contracts.base import digest
from segue.contracts.events import ActionRun, ActionStatus
from segue.conversation.change import Change
from segue.conversation.rules import notices, phrases, unseen
from segue.conversation.rules import session_mode_manager as modes
from segue.conversation.stored_format import Effect, UnconfirmedRun


def is_blocked(change: Change, call: ActionCall) -> bool:
    earlier = change.control.unconfirmed.get(call.name)
    return earlier is not None and earlier.status == "unknown"


def idempotency_key(change: Change, call: ActionCall) -> str:
    earlier = change.control.unconfirmed.get(call.name)
    return earlier.key if earlier and earlier.request_digest == _digest(call) else f"act_{change.writer}"


def claimed_call(change: Change, effect: Effect) -> ActionCall:
    call = change.conversation.at(effect.claim_position).action
    assert call
    return call


def emit(change: Change, effect: Effect, status: ActionStatus) -> ActionCall:
    call = claimed_call(change, effect)
    change.emit(ActionRun(action=call.name, status=status, idempotency_key=effect.key))
    return call


def record(change: Change, effect: Effect, status: ActionStatus) -> ActionStatus:
    """Records the run that settles an action. Returns what is known of all the runs under its key."""
    control, call = change.control, emit(change, effect, status)
    if status == "failed" and control.attempts > 1:
        # This was the run after a crash, and nobody knows what the first one did.
        status = "unknown"
    if status != "succeeded":
        run = UnconfirmedRun(key=effect.key, request_digest=_digest(call), status=status)
        control.unconfirmed = {**control.unconfirmed, call.name: run}
    else:
        control.forget_run(effect.key)
    if status == "unknown":
        modes.ask_for_follow_up(change, modes.ACTION_UNKNOWN)
    return status


def record_late(change: Change, effect: Effect, status: ActionStatus) -> None:
    """Records a result that came after the action had been settled without it, and tells the customer."""
    control = change.control
    if status == "unknown" or effect.claim_position < control.floor:
        return
    name = emit(change, effect, status).name
    unseen.note_late_result(change, effect.key, status)
    run = control.unconfirmed.get(name)
    if not run or (run.key, run.status) != (effect.key, "unknown"):
        return
    control.unconfirmed = {**control.unconfirmed, name: run.evolve(status=status)}
    if control.mode is Mode.HUMAN_ACTIVE:
        return
    all_known = all(each.status != "unknown" for each in control.unconfirmed.values())
    row = control.handover
    if all_known and row and row.reason == modes.ACTION_UNKNOWN and not row.several_reasons:
        modes.close_follow_up(change, "late_result")
    notices.give(change, phrases.LATE_RESULTS[status], confirms=effect.key if status == "succeeded" else None)


def _digest(call: ActionCall) -> str:
    return digest(sorted(call.args.items()), sorted(call.slots.items()))
