"""Notices work whose worker has died, and starts it again.

The relay queues a check for each commit that begins some work. The check comes back every few seconds until that work
is done. A Catch in the state machine could not do this: it misses a timed-out execution, and one that never started.
"""

import math

from segue.conversation import timers
from segue.conversation.change import Change
from segue.conversation.erasure import sweep
from segue.conversation.jobs import Check
from segue.conversation.ports import Executions, Ports
from segue.conversation.rules import streams
from segue.conversation.rules.progress import expire_stalled_work
from segue.conversation.stored_format import Control
from segue.conversation.writer import ConversationWriter

# How overdue a step may be before its execution is taken for dead. A wrong guess only starts a second one.
GRACE_MS = 5000
LOOK_AGAIN_SECONDS = 10
# SQS hides a message for at most 12 hours from when it was received.
MAX_HIDDEN_SECONDS = 11 * 3600


def recover(ports: Ports, executions: Executions, check: Check, thinking_ms: int) -> int | None:
    """Returns the seconds after which to look again, or None if the check is done.

    `thinking_ms` is the longest that a live worker takes to plan a reply.
    """
    if check.timer:
        return _check_timer(ports, executions, check.sender_id, *check.timer)
    done = sweep(ports, check.sender_id) if check.sweep else _check_work(ports, executions, check, thinking_ms)
    return None if done else LOOK_AGAIN_SECONDS


def _check_work(ports: Ports, executions: Executions, check: Check, thinking_ms: int) -> bool:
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
    return not control.unfinished or (control.replying and control.generation > check.generation)


def _check_timer(ports: Ports, executions: Executions, sender_id: str, name: str, position: int) -> int | None:
    def look(change: Change) -> tuple[Control, int | None, bool]:
        left_ms = timers.ring(change, name, position)
        return change.control, left_ms, not change.is_empty

    control, left_ms, rang = ConversationWriter(ports, sender_id, items=1).decide(look)
    if rang and control.unfinished:
        executions.start(sender_id, control.generation)
    return None if left_ms is None else min(math.ceil(left_ms / 1000), MAX_HIDDEN_SECONDS)


def _overdue(change: Change, thinking_ms: int) -> bool:
    control, last_commit = change.control, change.conversation.head.at
    if control.effect:
        return change.now >= max(control.effect.lease_until, last_commit + GRACE_MS)
    if streams.must_wait(change):
        return False  # The stream's lease says when its worker is overdue.
    if not control.replying:
        # Count from when the notice was due, so that a customer's messages to a person cannot put off its recovery.
        return control.unfinished and change.now >= control.next_step_at + GRACE_MS
    return change.now >= max(control.due_at, last_commit) + GRACE_MS + (thinking_ms if control.turn else 0)
