"""Turns the log's stream into reports, recovery checks, timers and the handover list.

Each of those is a *view*: a function that gets one conversation's new commits. To add a view, add it to VIEWS.
The stream delivers commits in any order and more than once, so a view must give the same result when that happens.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Protocol

from segue.conversation.jobs import Check, Report, Service, timer_checks
from segue.conversation.ports import HandoverList
from segue.conversation.stored_format import Commit, Item

MAX_REPORT_COMMITS = 50

# By position.
Commits = dict[int, Commit]


class Queues(Protocol):
    def send(self, reports: list[Report], checks: list[Check]) -> None: ...


@dataclass
class Outputs:
    """Where the views write. Jobs are collected, so that they can be queued in batches."""

    handover_list: HandoverList
    reports: list[Report] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)


def relay(items: Iterable[Item], services: Collection[Service], queues: Queues, handover_list: HandoverList) -> int:
    """`services` are those that the stack has a URL for. Returns how many reports were queued."""
    conversations: dict[str, Commits] = defaultdict(dict)
    for item in items:
        if item.body:
            conversations[item.sender_id][item.position] = Commit.model_validate_json(item.body)
    outputs = Outputs(handover_list)
    for sender_id, commits in conversations.items():
        for view in VIEWS:
            view(sender_id, commits, outputs)
    reports = [report for report in outputs.reports if report.service in services]
    queues.send(reports, outputs.checks)
    return len(reports)


def _report_mode_changes(sender_id: str, commits: Commits, outputs: Outputs) -> None:
    for position in sorted(commits):
        if commits[position].has_event("mode_changed"):
            outputs.reports.append(Report(service="status", sender_id=sender_id, first=position, last=position))


def _report_events(sender_id: str, commits: Commits, outputs: Outputs) -> None:
    """One report for each run of neighbouring positions."""
    runs: list[list[int]] = []
    for position in sorted(commits):
        if runs and runs[-1][-1] == position - 1 and len(runs[-1]) < MAX_REPORT_COMMITS:
            runs[-1].append(position)
        else:
            runs.append([position])
    for run in runs:
        if any(commits[position].events for position in run):
            outputs.reports.append(Report(service="history", sender_id=sender_id, first=run[0], last=run[-1]))


def _sweep_after_erasure(sender_id: str, commits: Commits, outputs: Outputs) -> None:
    if _any_event(commits, "conversation_erased"):
        outputs.checks.append(Check(sender_id=sender_id, generation=_newest(commits).control.generation, sweep=True))


def _check_unfinished_work(sender_id: str, commits: Commits, outputs: Outputs) -> None:
    control = _newest(commits).control
    if control.unfinished and any(_opens_work(position, commit) for position, commit in commits.items()):
        outputs.checks.append(Check(sender_id=sender_id, generation=control.generation))


def _check_timers(sender_id: str, commits: Commits, outputs: Outputs) -> None:
    outputs.checks += timer_checks(sender_id, _newest(commits).control, started_at=commits)


def _update_handover_list(sender_id: str, commits: Commits, outputs: Outputs) -> None:
    control = _newest(commits).control
    if control.handover or _any_event(commits, "mode_changed", "follow_up", "conversation_erased"):
        outputs.handover_list.update(sender_id, control)


VIEWS: tuple[Callable[[str, Commits, Outputs], None], ...] = (
    _report_mode_changes,
    _report_events,
    _sweep_after_erasure,
    _check_unfinished_work,
    _check_timers,
    _update_handover_list,
)


def _opens_work(position: int, commit: Commit) -> bool:
    effect, notice, turn = commit.control.effect, commit.control.notice, commit.control.turn
    gives_notice = notice is not None and notice.position == position
    opens_turn = commit.has_event("user_message", "trigger") or (turn is not None and turn.position == position)
    return opens_turn or gives_notice or (effect is not None and effect.kind == "human")


def _any_event(commits: Commits, *types: str) -> bool:
    return any(commit.has_event(*types) for commit in commits.values())


def _newest(commits: Commits) -> Commit:
    return commits[max(commits)]
