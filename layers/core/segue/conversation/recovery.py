"""Notices work whose worker has died, and starts it again.

The relay queues a check for each commit that begins some work. The check comes back every few seconds until that work
is done. A Catch in the state machine could not do this: it misses a timed-out execution, and one that never started.
"""

from segue.conversation.change import Change
from segue.conversation.erasure import sweep
from segue.conversation.jobs import Check
from segue.conversation.ports import Executions, Ports
from segue.conversation.rules.progress import expire_stalled_work
from segue.conversation.stored_format import Control
from segue.conversation.writer import ConversationWriter

# How overdue a step may be before its execution is taken for dead. A wrong guess only starts a second one.
GRACE_MS = 5000
LOOK_AGAIN_SECONDS = 10


def recover(ports: Ports, executions: Executions, check: Check, thinking_ms: int) -> bool:
    """Returns True if it must look again. `thinking_ms` is the longest that a live worker takes to plan a reply."""
    if check.sweep:
        return not sweep(ports, check.sender_id)

    def look(change: Change) -> tuple[Control, bool]:
        stalled = expire_stalled_work(change) or _overdue(change, thinking_ms)
        if stalled:
            # Store a commit, so that the next look counts the new execution's time from now.
            change.forced = True
            change.measures["stalled_reply_count"] = 1
        return change.control, stalled

    control, stalled = ConversationWriter(ports, check.sender_id, items=1).decide(look)
    if stalled and control.unfinished:
        executions.start(check.sender_id, control.generation)
    # A newer message has a check of its own.
    return control.unfinished and not (control.replying and control.generation > check.generation)


def _overdue(change: Change, thinking_ms: int) -> bool:
    control, last_commit = change.control, change.conversation.head.at
    if control.effect:
        return change.now >= max(control.effect.lease_until, last_commit + GRACE_MS)
    allowance = GRACE_MS + (thinking_ms if control.turn else 0)
    return control.replying and change.now >= max(control.due_at, last_commit) + allowance
