"""The report, check and pull queues on SQS."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from segue.contracts.base import Model, digest
from segue.contracts.clock import random_id
from segue.conversation.jobs import Check, PullJob, Report

if TYPE_CHECKING:
    from mypy_boto3_sqs import SQSClient

MAX_BATCH = 10


class NotQueued(Exception):
    """SQS answered 200 and still refused some of a batch."""


@dataclass
class Queue:
    sqs: "SQSClient"
    url: str

    def send_reports(self, reports: list[Report]) -> None:
        """Each conversation and service has its own FIFO group. SQS must not drop a report that is sent again."""
        self._send(
            [
                _entry(each, MessageGroupId=digest(each.service, each.sender_id), MessageDeduplicationId=random_id())
                for each in reports
            ]
        )

    def send_checks(self, checks: list[Check]) -> None:
        """The queue's own delay applies, except to a sweep."""
        self._send([_entry(check, DelaySeconds=0) if check.sweep else _entry(check) for check in checks])

    def send_pulls(self, jobs: list[PullJob]) -> None:
        """Each account has its own FIFO group, so that it has one puller at a time."""
        self._send(
            [
                _entry(each, MessageGroupId=digest(each.channel, each.account), MessageDeduplicationId=random_id())
                for each in jobs
            ]
        )

    def return_in(self, seconds: int, receipt: str) -> None:
        self.sqs.change_message_visibility(QueueUrl=self.url, ReceiptHandle=receipt, VisibilityTimeout=seconds)

    def _send(self, entries: list[Any]) -> None:
        for start in range(0, len(entries), MAX_BATCH):
            batch = [entry | {"Id": str(number)} for number, entry in enumerate(entries[start : start + MAX_BATCH])]
            if self.sqs.send_message_batch(QueueUrl=self.url, Entries=batch).get("Failed"):
                raise NotQueued


@dataclass
class SqsQueues:
    reports: Queue
    checks: Queue

    def send(self, reports: list[Report], checks: list[Check]) -> None:
        self.checks.send_checks(checks)
        self.reports.send_reports(reports)


def _entry(job: Model, **options: object) -> dict[str, object]:
    # As ASCII, since an id may hold characters that SQS refuses.
    return {"MessageBody": json.dumps(job.model_dump()), **options}
