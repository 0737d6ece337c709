"""What a worker does right after each of its commits: it logs and measures the commit, and pushes it to WebSockets.

Most conversations have no open socket, and looking for one costs a read. So only a commit with the *watched* mark is
pushed. `watch` sets the mark with a commit of its own, and later commits copy it. A writer that has not seen the mark
loses its put, loads again, and so finds it.
"""

from functools import partial

from segue.contracts.base import Json
from segue.contracts.clock import Clock
from segue.conversation.change import Change
from segue.conversation.ports import Listener, Monitor, Ports, Watchers
from segue.conversation.reads import customer_view
from segue.conversation.writer import ConversationWriter

# The mark lasts this much longer than the socket, so that clients add at most one commit an hour by connecting.
SPARE_WATCH_MS = 3_600_000


def commit_listeners(clock: Clock, monitor: Monitor, watchers: Watchers) -> list[Listener]:
    return [partial(_measure, clock, monitor), partial(_push, watchers, monitor)]


def watch(ports: Ports, sender_id: str, until: int) -> None:
    """Once this returns, every commit before `until` is pushed."""

    def mark(change: Change) -> None:
        if (change.commit.watched_until or 0) < until:
            change.commit.watched_until, change.forced = until + SPARE_WATCH_MS, True

    ConversationWriter(ports, sender_id, items=1).decide(mark)


def _measure(clock: Clock, monitor: Monitor, change: Change) -> None:
    if change.commit.has_event("bot_message"):
        # Where the commit is the delivery, no send has been timed.
        change.measures.setdefault("segment_send_latency_ms", max(0, clock.now() - change.now))
    monitor.committed(change.commit)
    monitor.measure(change.measures)


def _push(watchers: Watchers, monitor: Monitor, change: Change) -> None:
    commit, sender_id = change.commit, change.conversation.sender_id
    if not (commit.watched_until and commit.events):
        return
    frames = commit.published(sender_id, change.position)
    # A trigger may turn out to say nothing.
    turn = commit.control.turn
    is_typing = commit.control.replying and not (turn and turn.trigger_position)
    typing: list[Json] = [{"type": "typing"}] if is_typing and change.channel.clients_read_log else []
    try:
        watchers.push(sender_id, frames + typing, customer_view(change, commit, frames) + typing)
    except Exception as error:
        # The commit is stored. A client that misses a frame reads it from the log.
        monitor.failed("push", error)
