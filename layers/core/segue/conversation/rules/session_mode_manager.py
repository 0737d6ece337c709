"""SessionModeManager: who has the conversation, and where one session ends and the next begins.

BOT_ACTIVE -> BOT_SENDING -> BOT_ACTIVE     a reply is planned, then all sent
BOT_SENDING -> INTERRUPTED -> BOT_SENDING   a newer message cuts it short, then the new reply is planned
any -> HUMAN_ACTIVE -> BOT_ACTIVE           a handover, then a hand-back
"""

import re
from typing import Literal

from segue.contracts.api import Mode
from segue.contracts.events import ModeChanged, SessionStarted
from segue.conversation.change import Change
from segue.conversation.rules import unseen
from segue.conversation.stored_format import Handover, SessionEnd

Trigger = Literal["message", "planned", "ended", "handover", "hand_back"]

TRANSITIONS: dict[Mode, dict[Trigger, Mode]] = {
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


def move(change: Change, trigger: Trigger) -> None:
    change.control.mode = TRANSITIONS[change.control.mode][trigger]


def end_reply(change: Change) -> None:
    """Ends the reply, delivered or not. A handover that the bot asked for completes either way."""
    change.control.turn = None
    move(change, "ended")
    if change.control.handover_reason:
        hand_over(change, change.control.handover_reason)


def hand_over(change: Change, reason: str) -> None:
    control = change.control
    move(change, "handover")
    control.generation += 1
    # The person answers what is still unanswered.
    control.turn, control.handover_reason = None, None
    unseen.note_handover(change)
    control.handover = Handover(since=change.now, reason=reason, active_at=change.now)
    change.emit(ModeChanged(mode="HUMAN_ACTIVE", reason=reason))
    change.measures["bot_to_human_switch_count"] = 1


def hand_back(change: Change, reason: str) -> None:
    move(change, "hand_back")
    change.control.handover = None
    change.emit(ModeChanged(mode="BOT_ACTIVE", reason=reason))


def hand_back_if_idle(change: Change) -> None:
    handover = change.control.handover
    if handover and change.now - handover.active_at >= change.settings.human_idle_minutes * MINUTE:
        hand_back(change, "idle")


def renew_session(change: Change) -> None:
    """Starts a session for a message that has none, or that follows a long silence."""
    control = change.control
    timed_out = change.now - control.active_at >= change.settings.session_timeout_minutes * MINUTE
    if control.session_id and (not timed_out or control.unfinished or control.handover):
        return
    if control.session_id:
        change.commit.ended = SessionEnd(session_id=control.session_id, last_activity_at=control.active_at)
    control.session_id = f"sess_{change.position}_{change.writer}"
    unseen.keep_only_owed(change)
    control.dialogue_position = None
    change.emit(SessionStarted())


def session_start(session_id: str) -> int:
    """The position at which a session began, or 0 if the id is not a session's."""
    match = re.fullmatch(r"sess_([0-9]{1,15})_\w+", session_id)
    return int(match[1]) if match else 0
