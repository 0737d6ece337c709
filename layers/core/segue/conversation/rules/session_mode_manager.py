"""SessionModeManager: who has the conversation, and where one session ends and the next begins.

    BOT_ACTIVE -> BOT_SENDING -> BOT_ACTIVE     a reply is planned, then all sent
    BOT_SENDING -> INTERRUPTED -> BOT_SENDING   a newer message cuts it short, then the new reply is planned
    any -> HUMAN_ACTIVE -> BOT_ACTIVE           a handover, then a hand-back

A conversation is on the handover list for as long as `control.handover` is set. That is so during a handover, and also
during a *follow-up*: the bot has the conversation, but a person must still look at it. Outside office hours,
a request for a person becomes a follow-up.
"""

import re
from typing import Literal

from segue.contracts.api import Mode
from segue.contracts.dialogue import WROTE, DialogueState, TaskContext
from segue.contracts.errors import Busy
from segue.contracts.events import FollowUp, ModeChanged, SessionStarted
from segue.conversation.change import Change
from segue.conversation.rules import customer, unseen
from segue.conversation.stored_format import Handover, SessionEnd

Cause = Literal["message", "planned", "ended", "handover", "hand_back"]

TRANSITIONS: dict[Mode, dict[Cause, Mode]] = {
    Mode.BOT_ACTIVE: {
        "message": Mode.BOT_ACTIVE,
        "planned": Mode.BOT_SENDING,
        "ended": Mode.BOT_ACTIVE,
        "handover": Mode.HUMAN_ACTIVE,
    },
    Mode.BOT_SENDING: {
        "message": Mode.INTERRUPTED,
        "ended": Mode.BOT_ACTIVE,
        "handover": Mode.HUMAN_ACTIVE,
    },
    Mode.INTERRUPTED: {
        "message": Mode.INTERRUPTED,
        "planned": Mode.BOT_SENDING,
        "ended": Mode.BOT_ACTIVE,
        "handover": Mode.HUMAN_ACTIVE,
    },
    Mode.HUMAN_ACTIVE: {
        "message": Mode.HUMAN_ACTIVE,
        "hand_back": Mode.BOT_ACTIVE,
    },
}
MINUTE = 60_000
WAIT_TIMER, IDLE_TIMER, TRIGGER_TIMER = "handover_wait", "idle", "triggers"
ACTION_UNKNOWN, OUTCOME_NOT_DELIVERED, NOT_DELIVERED = "action_unknown", "outcome_not_delivered", "not_delivered"
# The reasons that warn people about a writing action, most important first. A lesser reason never replaces one.
WARNINGS = (ACTION_UNKNOWN, OUTCOME_NOT_DELIVERED)


def move(change: Change, cause: Cause) -> None:
    change.control.mode = TRANSITIONS[change.control.mode][cause]
    # Each move ends the reply that was being sent, so its stream may add nothing more.
    change.control.stream = None


def end_reply(change: Change) -> None:
    """Ends the reply, delivered or not. A handover that the bot asked for completes either way."""
    change.control.turn = None
    move(change, "ended")
    if change.control.handover_reason:
        hand_over(change, change.control.handover_reason, by_bot=True, unanswered=1)


def hand_over(change: Change, reason: str, *, by_bot: bool, unanswered: int) -> None:
    """`by_bot` means that the customer now expects a person, and so is told if none comes."""
    control = change.control
    move(change, "handover")
    control.generation += 1
    # The person answers what is still unanswered.
    control.turn, control.handover_reason = None, None
    control.notice, control.fallbacks = None, 0
    unseen.note_handover(change)
    change.cancel_timer(IDLE_TIMER)
    row = _listed_for(change, reason)
    control.handover = row.evolve(active_at=change.now, unanswered=row.unanswered + unanswered, by_bot=by_bot)
    if by_bot and change.settings.handover_wait_minutes:
        change.start_timer(WAIT_TIMER, round(change.settings.handover_wait_minutes * MINUTE))
    change.emit(ModeChanged(mode="HUMAN_ACTIVE", reason=reason))
    change.measures["bot_to_human_switch_count"] = 1


def leave_for_the_morning(change: Change, reason: str) -> None:
    """Lists a request for a person while the office is closed. The bot goes on helping."""
    ask_for_follow_up(change, reason)
    row = change.control.handover
    assert row
    change.control.handover = row.evolve(unanswered=row.unanswered + 1)


def assign(change: Change, operator: str) -> None:
    row = change.control.handover
    assert row
    change.control.handover = row.evolve(operator=operator, only_assigned=row.only_assigned or not row.operator)


def note_customer_message(change: Change) -> None:
    control = change.control
    change.cancel_timer(IDLE_TIMER)
    control.quiet_since = None
    if control.handover and control.mode is Mode.HUMAN_ACTIVE:
        control.handover = control.handover.evolve(unanswered=control.handover.unanswered + 1)


def note_bot_message(change: Change) -> None:
    """Silence counts from the last message. That may be delivered late, or come after the question."""
    change.control.active_at = change.now
    change.postpone_timer(IDLE_TIMER, round((change.settings.idle_minutes or 0) * MINUTE))


def note_person_message(change: Change, operator: str | None) -> None:
    control = change.control
    control.quiet_since = None
    if control.handover and control.mode is Mode.HUMAN_ACTIVE:
        # A conversation with no operator is listed as waiting, and this one no longer is.
        operator = operator or control.handover.operator or "unnamed"
        control.handover = control.handover.evolve(
            operator=operator, only_assigned=False, active_at=change.now, unanswered=0
        )
        stop_waiting(change)


def stop_waiting(change: Change) -> None:
    """The customer no longer needs to hear that nobody has come."""
    change.control.notice = None
    change.cancel_timer(WAIT_TIMER)


def waits_for_first_person(change: Change) -> bool:
    handover = change.control.handover
    return change.control.mode is Mode.HUMAN_ACTIVE and bool(handover and handover.by_bot and not handover.was_answered)


def hand_back(change: Change, reason: str) -> None:
    """People are done with the conversation, so it leaves the list. They have also seen any unconfirmed action."""
    control = change.control
    if control.mode is Mode.HUMAN_ACTIVE:
        _return_to_bot(change, reason)
        control.handover = None
    elif control.handover:
        close_follow_up(change, reason)
    else:
        return
    control.unconfirmed = {}


def close_tasks(change: Change) -> None:
    """A person has dealt with what the customer was doing, so the bot will not ask about it again."""
    control = change.control
    if control.effect and control.effect.kind == "action":
        raise Busy("close_tasks: a writing action is running; try again in a few seconds")
    if not control.replying and not control.effect:
        unseen.keep_only_owed(change)
    if control.dialogue_position:
        # While a reply or a send is under way the plan must stay as it is, so an owed question stays a question.
        change.save_dialogue(change.dialogue.without_tasks().evolve(question_owed=bool(unseen.owed_question(change))))
    change.cancel_timer(IDLE_TIMER)


def take_back(change: Change, reason: str) -> None:
    """The bot takes the conversation back although no person handed it back. Whoever still waits stays listed."""
    control, handover = change.control, change.control.handover
    assert handover
    _return_to_bot(change, reason)
    if handover.unanswered or not handover.was_answered:
        control.handover = handover.evolve(operator=None, only_assigned=False)
        change.emit(FollowUp(status="open", reason=handover.reason))
    else:
        control.handover = None


def take_back_if_idle(change: Change) -> None:
    control, limit = change.control, change.settings.human_idle_minutes * MINUTE
    if control.mode is Mode.HUMAN_ACTIVE and control.handover and change.now - control.handover.active_at >= limit:
        take_back(change, "idle")


def ask_for_follow_up(change: Change, reason: str) -> None:
    """Lists the conversation for people, with a warning. The mode stays as it is."""
    listed, change.control.handover = change.control.handover, _listed_for(change, reason)
    if not listed or listed.reason != change.control.handover.reason:
        change.emit(FollowUp(status="open", reason=reason))


def close_follow_up(change: Change, reason: str) -> None:
    change.control.handover = None
    change.emit(FollowUp(status="closed", reason=reason))


def session_timed_out(change: Change, since: int | None = None) -> bool:
    return change.now - (since or change.control.active_at) >= change.settings.session_timeout_minutes * MINUTE


def renew_session(change: Change, *, for_trigger: bool = False) -> bool:
    """Starts a session if there is none, or after a long silence. Returns True if it did.

    A customer may answer a trigger within its session. But triggers alone must not keep a sign-in alive for ever.
    """
    control = change.control
    since = (control.quiet_since if for_trigger else None) or control.active_at
    goes_on = not session_timed_out(change, since) or control.unfinished or control.mode is Mode.HUMAN_ACTIVE
    if for_trigger:
        control.quiet_since = since
    if control.session_id and goes_on:
        return False
    control.quiet_since = change.now if for_trigger else None
    if control.session_id:
        change.commit.ended = SessionEnd(session_id=control.session_id, last_activity_at=control.active_at)
    lapsed, known = _lapsed_tasks(change.dialogue), customer.for_new_session(change)
    control.session_id = f"sess_{change.position}_{change.writer}"
    unseen.keep_only_owed(change)
    control.dialogue_position, control.fallbacks = None, 0
    control.unconfirmed = {name: run for name, run in control.unconfirmed.items() if run.status == "unknown"}
    if lapsed or known:
        change.save_dialogue(DialogueState(current_session_id=control.session_id, lapsed_tasks=lapsed, customer=known))
    change.emit(SessionStarted())
    return True


def _lapsed_tasks(dialogue: DialogueState) -> list[TaskContext]:
    """The bot will tell the customer that these have lapsed. Their values end with the session."""
    # A trigger's question that the customer never answered was no request of theirs.
    requests = [task for task in dialogue.tasks if task.trail or not task.triggered]
    # In a session in which only the bot spoke, the customer has not been told of the older ones yet.
    untold = [] if dialogue.offered_flows else dialogue.lapsed_tasks
    return untold + [task.evolve(slots={}, trail=(WROTE,) if WROTE in task.trail else ()) for task in requests]


def session_start(session_id: str) -> int:
    """The position at which a session began, or 0 if the id is not a session's."""
    match = re.fullmatch(r"sess_([0-9]{1,15})_\w+", session_id)
    return int(match[1]) if match else 0


def _listed_for(change: Change, reason: str) -> Handover:
    """A conversation that is already listed keeps its place, and its warning."""
    listed = change.control.handover
    if not listed:
        return Handover(since=change.now, reason=reason, active_at=change.now, by_bot=False)
    if listed.reason == reason:
        return listed
    warning = next((each for each in WARNINGS if each in (listed.reason, reason)), None)
    return listed.evolve(reason=warning or reason, several_reasons=True)


def _return_to_bot(change: Change, reason: str) -> None:
    move(change, "hand_back")
    stop_waiting(change)
    if change.control.triggers:
        # A hand-back starts no execution, so a timer starts the one for the triggers that have waited.
        change.control.due_at = change.now
        change.start_timer(TRIGGER_TIMER, 0)
    change.emit(ModeChanged(mode="BOT_ACTIVE", reason=reason))
