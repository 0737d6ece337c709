"""The bot speaks first. A trigger opens a turn with no message in it, and its reply is then sent like any other.

A trigger from the shop's server is *owed*. It waits in `control.triggers` while another reply is under way, or while a
person has the conversation. It leaves that list in the commit that plans its reply or claims its writing action. So if
the customer writes before that, their message is answered first, and the trigger is run afterwards. From that commit
on, what it says is an outcome, which `rules.unseen` keeps until it is delivered.

The greeting and the nudge are not owed. They start only when nothing else is going on, and a message drops them.
"""

from segue.contracts.agent import CHAT_OPENED, IDLE, Trigger
from segue.contracts.api import Mode
from segue.contracts.errors import Conflict, RateLimited
from segue.contracts.events import Triggered
from segue.contracts.segments import Segment
from segue.conversation.change import Change
from segue.conversation.rules import customer, sends, unseen, windows
from segue.conversation.rules import session_mode_manager as modes
from segue.conversation.stored_format import OpenTurn

MAX_WAITING = 20
# Between the end of one reply and the start of a trigger that has waited for it.
PAUSE_MS = 1000
TRIGGER_FAILED = "trigger_failed"


def accept(change: Change, trigger: Trigger, trigger_id: str, channel: str) -> None:
    control = change.control
    _require_bot(change)
    if len(control.triggers) >= MAX_WAITING:
        raise RateLimited(f"{MAX_WAITING} triggers waiting", seconds=10)
    windows.require_open(change, change.channels(channel), len(control.triggers) + 1)
    modes.renew_session(change, for_trigger=True)
    customer.note_channel(change, channel)
    change.emit(Triggered(name=trigger.name, trigger_id=trigger_id))
    change.commit.trigger, is_busy = trigger, control.unfinished
    control.triggers += (change.position,)
    if not is_busy:
        _choose_channel(change, channel)
        _open_turn(change, change.position)


def greet(change: Change, channel: str) -> bool:
    """Only a greeting that starts a session is said, so there is at most one. Returns False for any other."""
    _require_bot(change)
    if not modes.renew_session(change):
        return False
    customer.note_channel(change, channel)
    _choose_channel(change, channel)
    change.commit.trigger = Trigger(name=CHAT_OPENED, owed=False)
    _open_turn(change, change.position)
    return True


def await_answer(change: Change) -> None:
    """Starts the wait for the answer to a question. Each message that is delivered makes the wait begin again."""
    if minutes := change.settings.idle_minutes:
        change.start_timer(modes.IDLE_TIMER, round(minutes * modes.MINUTE))


def nudge(change: Change) -> None:
    if change.control.unfinished:
        await_answer(change)
    elif not modes.session_timed_out(change) and windows.has_one_to_spare(change):
        change.commit.trigger = Trigger(name=IDLE, owed=False)
        _open_turn(change, change.position)


def open_next(change: Change) -> None:
    """Opens the turn of the oldest trigger that waits, if nothing else is under way."""
    control = change.control
    if control.triggers and control.mode is Mode.BOT_ACTIVE and not (control.turn or control.effect):
        _open_turn(change, control.triggers[0])
        control.due_at += PAUSE_MS


def unanswered(change: Change) -> Trigger | None:
    """The trigger that the open turn is for, until it has led to a writing action."""
    turn = change.control.turn
    if turn and turn.trigger_position and not turn.after_action:
        return change.conversation.at(turn.trigger_position).trigger
    return None


def as_owed(change: Change, segments: list[Segment]) -> list[Segment]:
    """A draft's segments, as they are planned if the turn is a trigger's."""
    if not (trigger := unanswered(change)):
        return segments
    kind = "outcome" if trigger.owed else "announcement"
    said = [segment.evolve(kind=kind) if segment.kind == "statement" else segment for segment in segments]
    return unseen.owed_question(change) + said


def note_answered(change: Change) -> None:
    control = change.control
    answered = control.turn and control.turn.trigger_position
    control.triggers = tuple(position for position in control.triggers if position != answered)


def give_up(change: Change, trigger: Trigger, reason: str) -> None:
    """The customer asked for nothing, so they get no apology. An owed trigger is left to people."""
    note_answered(change)
    if trigger.owed:
        sends.record_failure(change, None, f"trigger {trigger.name}: {reason}", unknown=False)
        modes.ask_for_follow_up(change, TRIGGER_FAILED)
    change.control.due_at = change.now
    modes.end_reply(change)


def _require_bot(change: Change) -> None:
    modes.take_back_if_idle(change)
    if change.control.mode is Mode.HUMAN_ACTIVE:
        raise Conflict("sender_id: a person has this conversation; write as a person, or try again after the hand-back")


def _choose_channel(change: Change, channel: str) -> None:
    control = change.control
    control.opened_by_shop |= control.own_channel is None
    control.channel, control.active_at = channel, change.now


def _open_turn(change: Change, trigger_position: int) -> None:
    here, now = change.position, change.now
    change.control.turn = OpenTurn(
        position=here, since=now, asked_at=now, unanswered_from=here, trigger_position=trigger_position
    )
    change.control.due_at = now
