"""InterruptManager: a newer message, a handover or an erasure raises the generation, and so stops the older reply."""

from segue.contracts.api import Mode
from segue.contracts.base import Json
from segue.contracts.events import ConversationErased, Interrupted, ModeChanged, UserMessage
from segue.contracts.settings import MAX_MERGE_MS
from segue.conversation.change import Change
from segue.conversation.rules import buttons, customer, delivered_history_store, phrases, triggers
from segue.conversation.rules import session_mode_manager as modes
from segue.conversation.stored_format import Control, OpenTurn


def accept(change: Change, message: UserMessage, known_customer: Json | None, tapped: str | None) -> None:
    """Stores a customer's message, stops the reply under way, and opens a turn unless a person has the conversation."""
    control, settings = change.control, change.settings
    if modes.session_timed_out(change) and not control.unfinished:
        buttons.forget(change)
    message = buttons.read(change, message, tapped)
    if modes.waits_for_first_person(change) and phrases.asks_for_the_bot(message.content):
        modes.take_back(change, "back_to_bot")
    modes.take_back_if_idle(change)
    modes.renew_session(change)
    customer.note_channel(change, message.channel)
    customer.remember(change, known_customer)
    drop_unsent(change)
    if control.mode is Mode.BOT_SENDING and control.handover_reason:
        modes.end_reply(change)
    if control.replying:
        change.measures["resend_request_count"] = 1
    modes.move(change, "message")
    control.generation += 1
    control.channel, control.active_at = message.channel, change.now
    change.emit(message)
    modes.note_customer_message(change)
    if message.object:
        change.save_dialogue(change.dialogue.evolve(focused_object=message.object))
    if control.mode is not Mode.HUMAN_ACTIVE:
        here = change.position
        turn = None if triggers.unanswered(change) else control.turn
        turn = turn or OpenTurn(position=here, since=change.now, asked_at=change.now, unanswered_from=here)
        control.turn = turn.evolve(asked_at=change.now, trigger_position=None)
        merged_by = min(change.now + settings.merge_window_ms, control.turn.since + MAX_MERGE_MS)
        control.due_at = max(change.now, merged_by)


def take_over(change: Change, reason: str) -> None:
    if change.control.mode is not Mode.HUMAN_ACTIVE:
        drop_unsent(change)
        unanswered = len(delivered_history_store.unanswered(change.conversation))
        modes.hand_over(change, reason, by_bot=False, unanswered=unanswered)


def drop_unsent(change: Change) -> None:
    """Records the interruption point. The segments stay in the plan, so that the agent can be told about them."""
    control, plan = change.control, change.plan if change.control.mode is Mode.BOT_SENDING else None
    if not plan:
        return
    under_way = control.effect is not None and control.effect.kind == "segment"
    dropped = [segment.segment_id for segment in change.undelivered[under_way:]]
    if dropped or control.stream:
        last = plan.segments[control.cursor - 1].segment_id if control.cursor else None
        change.emit(Interrupted(interrupted_at=last, dropped=dropped))
        change.measures |= {"interrupt_count": 1, "segment_drop_count": len(dropped)}


def erase(change: Change) -> None:
    """Commits the tombstone: a new control block that keeps nothing of the old one, not even its effect."""
    before = change.control
    change.control = change.commit.control = Control(generation=before.generation + 1, floor=change.position)
    change.commit.prev_seq = 0
    change.emit(ConversationErased())
    if before.mode is Mode.HUMAN_ACTIVE:
        change.emit(ModeChanged(mode="BOT_ACTIVE", reason="erased"))
