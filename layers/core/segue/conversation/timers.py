"""Durable timers: something that happens later, unless the conversation moves on first.

A rule starts a timer with `Change.start_timer`, so the timer is part of a commit and cannot be lost. The relay sees
that commit and queues a check. The check stays in its queue, hidden, until the timer is due. Then `ring` runs the
timer's rule, in the same commit that removes the timer, so it happens once however often the check is delivered.

To add a timer, give it a name and add its rule to WHEN_DUE.
"""

from collections.abc import Callable

from segue.conversation.change import Change
from segue.conversation.rules import notices, phrases, triggers
from segue.conversation.rules import session_mode_manager as modes


def _tell_of_the_wait(change: Change) -> None:
    closed = phrases.office_closed(change)
    if closed and change.control.handover and not change.control.handover.operator:
        modes.take_back(change, "office_closed")
        notices.give(change, closed)
    else:
        notices.give(change, phrases.STILL_WAITING, phrases.BACK_TO_BOT)


WHEN_DUE: dict[str, Callable[[Change], None]] = {
    modes.WAIT_TIMER: _tell_of_the_wait,
    modes.IDLE_TIMER: triggers.nudge,
    modes.TRIGGER_TIMER: triggers.open_next,
}


def ring(change: Change, name: str, position: int) -> int | None:
    """Runs the timer that was started at `position`, if it is due. Otherwise returns the milliseconds still to wait."""
    timer = change.control.timers.get(name)
    if timer is None or timer.position != position or name not in WHEN_DUE:
        return None
    if change.now < timer.due_at:
        return timer.due_at - change.now
    change.cancel_timer(name)
    WHEN_DUE[name](change)
    return None
