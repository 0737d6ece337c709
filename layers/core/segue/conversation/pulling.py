"""Fetches the messages of a messenger that only says that there is news.

All customers of an account share one list, and a stored cursor marks how far it has been read. The cursor moves only
after a page is stored. A worker that dies has its page read again, and `store` drops the repeats.

One customer must not hold up the others:

    Busy          The other customers' items are stored, and the page is read again later, for up to a minute.
    RateLimited   The item is left out at once, as the API would refuse it. So is one that gets any other Refusal.

Whatever is left out is logged as an error, which raises the stack's alarm.
"""

from collections.abc import Callable, Sequence
from typing import Protocol

from segue.contracts.base import Stored
from segue.contracts.errors import Busy, Refusal
from segue.contracts.messenger import IncomingMessage, LateFailure, Pull, Puller
from segue.conversation.ports import Ports

# No new page is begun after this long.
PULL_MS = 15_000
# The message that caused an account's first callback is a little older than that callback.
FIRST_LOOK_BACK_MS = 600_000
MAX_HOLD_MS = 60_000

PulledItem = IncomingMessage | LateFailure


class Cursor(Stored):
    # Messages from before this time are the backlog from before Segue served the account. They are skipped.
    starts_at: int
    # The provider's own mark. None until the first page is stored.
    value: str | None = None
    # When the next page first met a busy conversation.
    held_since: int | None = None
    # Goes up by one with each write. The provider's marks cannot be compared.
    version: int = 1


class Cursors(Protocol):
    def get(self, channel: str, account: str) -> Cursor | None:
        """A consistent read."""

    def put(self, channel: str, account: str, cursor: Cursor) -> bool:
        """Stores the cursor unless this version, or a later one, is there already."""


def pull_news(
    ports: Ports,
    cursors: Cursors,
    puller: Puller,
    channel: str,
    news: Pull,
    store: Callable[[PulledItem], None],
    called_at: int,
) -> bool:
    """Returns True when nothing is left. After False or an error, call it again. `called_at` is the callback's time."""
    began = ports.clock.now()
    if (cursor := cursors.get(channel, news.account)) is None:
        # Store this before the first call. If that fails for hours, the messages of those hours are still wanted.
        cursor = Cursor(starts_at=called_at - FIRST_LOOK_BACK_MS)
        if not cursors.put(channel, news.account, cursor):
            return False
    while ports.clock.now() - began < PULL_MS:
        page = puller.pull(news, cursor.value)
        if busy := _store_page(ports, [item for item in page.items if not _is_backlog(item, cursor)], store):
            if cursor.held_since is None:
                cursors.put(channel, news.account, _next(cursor, held_since=ports.clock.now()))
                return False
            if ports.clock.now() - cursor.held_since < MAX_HOLD_MS:
                return False
            ports.monitor.failed("storing a pulled message", busy)
        if page.cursor in ("", cursor.value):
            return not page.has_more
        cursor = _next(cursor, value=page.cursor, held_since=None)
        if not cursors.put(channel, news.account, cursor):
            return False
        if not page.has_more:
            return True
    return False


def _store_page(ports: Ports, items: Sequence[PulledItem], store: Callable[[PulledItem], None]) -> Busy | None:
    """Returns the error if some customer's conversation was busy. That customer's later items wait, to keep order."""
    busy: dict[str, Busy] = {}
    for item in items:
        if item.sender_id in busy:
            continue
        try:
            store(item)
        except Busy as error:
            busy[item.sender_id] = error
        except Refusal as error:
            ports.monitor.failed("storing a pulled message", error)
    return next(iter(busy.values()), None)


def _is_backlog(item: PulledItem, cursor: Cursor) -> bool:
    return isinstance(item, IncomingMessage) and item.sent_at is not None and item.sent_at < cursor.starts_at


def _next(cursor: Cursor, **changes: object) -> Cursor:
    return cursor.evolve(version=cursor.version + 1, **changes)
