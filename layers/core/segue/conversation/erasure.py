"""Erases a conversation in two steps.

`erase` commits a tombstone, and no read goes back past it. Soon after, `sweep` blanks the older items in the table.
"""

from bisect import bisect_left

from segue.contracts.errors import NotFound
from segue.conversation.change import Change
from segue.conversation.ports import HandoverList, Ports
from segue.conversation.rules import interrupt_manager
from segue.conversation.stored_format import Control
from segue.conversation.writer import ConversationWriter

SWEEP_MS = 15_000
SWEEP_PAGE = 500


def erase(ports: Ports, handover_list: HandoverList, sender_id: str) -> None:
    def commit_tombstone(change: Change) -> Control:
        if not (change.control.seq or change.control.dialogue_position):
            raise NotFound("sender_id: there is no such conversation; in a query, write a + as %2B")
        interrupt_manager.erase(change)
        return change.control

    # The relay would update the list too, but a handover's reason is text and must go at once.
    handover_list.update(sender_id, ConversationWriter(ports, sender_id, items=1).decide(commit_tombstone))


def sweep(ports: Ports, sender_id: str) -> bool:
    """Blanks the items before the tombstone. Returns False if it ran out of time first."""
    floor = ConversationWriter(ports, sender_id, items=1).decide(lambda change: change.control.floor)
    position, deadline = _resume_at(ports, sender_id, floor), ports.clock.now() + SWEEP_MS
    while position < floor:
        stop = min(position + SWEEP_PAGE, floor) - 1
        items = ports.log.read(sender_id, position, stop)
        position = (items[-1].position if items else stop) + 1
        if written := [item for item in items if item.body]:
            ports.log.blank(written)
            if ports.clock.now() > deadline:
                break
    return position >= floor


def _resume_at(ports: Ports, sender_id: str, floor: int) -> int:
    """Finds where an earlier sweep stopped. It goes one page back, because that sweep may have died within a page."""

    def is_written(position: int) -> bool:
        return any(item.body for item in ports.log.read(sender_id, position, position))

    blank_pages = bisect_left(range(SWEEP_PAGE, floor, SWEEP_PAGE), True, key=is_written)
    return max(1, (blank_pages - 1) * SWEEP_PAGE)
