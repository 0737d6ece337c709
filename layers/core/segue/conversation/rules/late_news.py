"""What a messenger tells too late: a message that is hours old, or that an accepted message was never delivered."""

from segue.contracts.api import Mode
from segue.contracts.errors import Busy
from segue.contracts.events import DeliveryFailed, UserMessage
from segue.contracts.segments import Segment, of_kind
from segue.conversation.change import Change
from segue.conversation.rules import buttons, unseen, windows
from segue.conversation.rules import session_mode_manager as modes
from segue.conversation.stored_format import Commit

# A message that is this old is no longer part of the conversation as it stands.
OLD_MS = 3_600_000
LATE_MESSAGE = "late_message"


def is_old(change: Change, sent_at: int) -> bool:
    return change.now - sent_at >= OLD_MS


def leave_to_people(change: Change, message: UserMessage, sent_at: int) -> None:
    """Stores an old message. It interrupts nothing, and the bot does not act on it."""
    control = change.control
    if control.session_id is None:
        modes.renew_session(change)
        control.channel, control.active_at = message.channel, change.now
    change.emit(message.evolve(sent_at=sent_at))
    windows.note_customer_message(change, sent_at)
    if control.mode is Mode.HUMAN_ACTIVE:
        modes.note_customer_message(change)
    else:
        modes.leave_for_the_morning(change, LATE_MESSAGE)


def note_delay(change: Change, sent_at: int) -> None:
    """A "yes" that the provider held back may be older than the question, or than the customer's own "wait"."""
    control = change.control
    if windows.is_before(sent_at, max(control.question_at or 0, control.window.since if control.window else 0)):
        unseen.note_question_unseen(change)
        buttons.forget(change)


def record_failure(change: Change, claim: Commit, reason: str) -> None:
    """`claim` is the commit that claimed the message's send."""
    control, effect = change.control, claim.control.effect
    assert effect
    if control.effect and control.effect.key == effect.key:
        raise Busy("the message's send is not recorded yet; report its failure again")
    change.emit(DeliveryFailed(segment_id=effect.subject, reason=reason, delivery="failed", late=True, dropped=[]))
    change.measures["delivery_failure_count"] = 1
    sent = _claimed_segment(change, claim) if effect.kind == "segment" else []
    if of_kind("question", sent):
        unseen.note_question_unseen(change)
    outcomes = of_kind("outcome", sent)
    unseen.owe_again(change, outcomes)
    modes.ask_for_follow_up(change, modes.OUTCOME_NOT_DELIVERED if outcomes else modes.NOT_DELIVERED)


def _claimed_segment(change: Change, claim: Commit) -> list[Segment]:
    position, cursor = claim.control.plan_position, claim.control.cursor
    plan = change.conversation.at(position).plan if position else None
    return plan.segments[cursor : cursor + 1] if plan else []
