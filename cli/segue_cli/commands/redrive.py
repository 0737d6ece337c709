"""`segue redrive`: moves the reports in the dead-letter queue back to the report queue."""

import argparse

from segue.aws.queues import MAX_BATCH
from segue.conversation.jobs import Report
from segue_cli.progress import Progress
from segue_cli.stack import add_stack_options, stack_from


def configure(parser: argparse.ArgumentParser) -> None:
    add_stack_options(parser)


def run(args: argparse.Namespace) -> int:
    with stack_from(args) as stack, Progress() as progress:
        sqs, url = stack.client("sqs"), stack.resources["ReportDeadLetters"]
        # A report that fails again returns to this queue. To avoid a loop, move only as many as are waiting now.
        waiting, moved = stack.waiting("ReportDeadLetters"), 0
        progress.show("Moved 0 reports")
        # After a short wait, SQS may answer with nothing although messages are there.
        wait = 5 if waiting else 1
        while not moved or moved < waiting:
            answer = sqs.receive_message(QueueUrl=url, MaxNumberOfMessages=MAX_BATCH, WaitTimeSeconds=wait)
            if not (messages := answer.get("Messages")):
                break
            stack.queues.reports.send_reports([Report.model_validate_json(each["Body"]) for each in messages])
            receipts = [{"Id": str(n), "ReceiptHandle": each["ReceiptHandle"]} for n, each in enumerate(messages)]
            moved += len(sqs.delete_message_batch(QueueUrl=url, Entries=receipts).get("Successful", []))
            progress.show(f"Moved {moved} of {max(waiting, moved)} reports")
    return 0
