"""MessageReporter: tells the history and status services what happened, reading it from the log as it sends."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from segue.contracts.api import EventsQuery
from segue.contracts.base import Json, digest
from segue.contracts.errors import CallFailed
from segue.conversation.jobs import Report
from segue.conversation.ports import Ports
from segue.conversation.reads import read_events
from segue.conversation.stored_format import SEQ_STRIDE

# The pause doubles up to this. With the queue's 30 receives, the tries then last about 110 minutes.
MAX_PAUSE_SECONDS = 300
TOO_LARGE = 413
# These statuses say that the report is wrong, so waiting for the service will not help.
REFUSALS = (400, TOO_LARGE, 422)
TRIES_IF_REFUSED = 4
# No call begins later than this, so that the function ends in time.
WORK_MS = 15_000

Post = Callable[[Json, str], object]


@dataclass
class Queued:
    report: Report
    # Including the current try.
    tries: int


@dataclass
class Outcome:
    # How many from the front of the line leave the queue, and which of those go to the dead-letter queue.
    done: int = 0
    parked: list[Report] = field(default_factory=list)
    # When the rest come back.
    pause_seconds: int = 0


def forward(ports: Ports, post: Post, line: list[Queued]) -> Outcome:
    """Sends one conversation's reports for one service, in order, and stops at the first that must be tried again."""
    outcome, stop_at = Outcome(), ports.clock.now() + WORK_MS
    while line and ports.clock.now() < stop_at:
        head = line[0]
        # After a failure each report is sent alone, so that only the faulty one goes to the dead-letter queue.
        batch = _joinable(line) if head.tries == 1 else [head]
        try:
            _send(ports, post, head.report.evolve(last=batch[-1].report.last), stop_at)
        except CallFailed as failure:
            ports.monitor.failed("report", failure)
            if failure.status not in REFUSALS or head.tries < TRIES_IF_REFUSED:
                outcome.pause_seconds = min(2 ** (head.tries - 1), MAX_PAUSE_SECONDS)
                break
            outcome.parked.append(head.report)
        outcome.done += len(batch)
        line = line[len(batch) :]
    return outcome


def _joinable(line: list[Queued]) -> list[Queued]:
    follows = takewhile(lambda n: line[n].report.first == line[n - 1].report.last + 1, range(1, len(line)))
    return line[: 1 + len(list(follows))]


def _send(ports: Ports, post: Post, report: Report, stop_at: int) -> None:
    if report.service == "status":
        for event in _mode_changes(ports, report):
            post({name: event[name] for name in ("session_id", "sender_id", "mode", "seq")}, event["event_id"])
        return
    for events in _pages(ports, report):
        success = 0
        try:
            _post_events(post, events, may_split=lambda: ports.clock.now() < stop_at)
            success = 100
        finally:
            ports.monitor.measure({"history_report_success_rate": success})


def _post_events(post: Post, events: list[Json], may_split: Callable[[], bool]) -> None:
    """A body that is too large for the service is sent again in two halves."""
    try:
        post({"events": events}, f"rep_{digest(events[0]['event_id'], events[-1]['event_id'])}")
    except CallFailed as failure:
        if failure.status != TOO_LARGE or len(events) == 1:
            raise
        for half in (events[: len(events) // 2], events[len(events) // 2 :]):
            if not may_split():
                raise CallFailed("there was no time to send the report in parts", retryable=True) from None
            _post_events(post, half, may_split)


def _mode_changes(ports: Ports, report: Report) -> list[Json]:
    if changes := [event for events in _pages(ports, report) for event in events if event["type"] == "mode_changed"]:
        return changes
    # The events have been erased. Tell the service that the bot has the conversation, in case it thinks otherwise.
    oldest = read_events(ports, EventsQuery(sender_id=report.sender_id, limit=1)).events
    return [event | {"mode": "BOT_ACTIVE"} for event in oldest if event["type"] == "conversation_erased"]


def _pages(ports: Ports, report: Report) -> Iterator[list[Json]]:
    """Each page is read afresh, and reads stop at an erasure: erased text is never reported again."""
    after: int | None = report.first * SEQ_STRIDE - 1
    while after is not None:
        page = read_events(ports, EventsQuery(sender_id=report.sender_id, after=after), report.last)
        if page.events:
            yield page.events
        after = page.next
