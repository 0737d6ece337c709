"""Reads the report queue. Each conversation's reports are sent in their own thread, so a failure delays no other."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from segue import wiring
from segue.aws import environment
from segue.aws.monitor import CloudWatchMonitor
from segue.contracts.base import Json, build_validators
from segue.contracts.settings import Settings
from segue.conversation.jobs import Report
from segue.reporting.message_reporter import Queued, forward

build_validators()
env, monitor = environment.Reporter.read(), CloudWatchMonitor()
ports, endpoints = wiring.ports(env, Settings(), monitor), wiring.report_endpoints(env)
queue, dead_letters = wiring.queue(env.report_queue), wiring.queue(env.report_dead_letter_queue)


@monitor.handler
def handler(event: Json) -> Json:
    lines: dict[str, list[Json]] = defaultdict(list)
    for record in event["Records"]:
        lines[record["attributes"]["MessageGroupId"]].append(record)
    with ThreadPoolExecutor(len(lines)) as pool:
        failed = [record for records in pool.map(serve_line, lines.values()) for record in records]
    monitor.logger.info("reported", reports=len(event["Records"]), failed=len(failed))
    return {"batchItemFailures": [{"itemIdentifier": record["messageId"]} for record in failed]}


def serve_line(records: list[Json]) -> list[Json]:
    """Returns the records that stay in the queue."""
    try:
        line = [
            Queued(Report.model_validate_json(record["body"]), int(record["attributes"]["ApproximateReceiveCount"]))
            for record in records
        ]
        # Skip reports for a service that is no longer configured.
        if not (endpoint := endpoints.get(line[0].report.service)):
            return []
        outcome = forward(ports, endpoint.tell, line)
        dead_letters.send_reports(outcome.parked)
        left = records[outcome.done :]
        for record in left:
            queue.return_in(outcome.pause_seconds, record["receiptHandle"])
    except Exception as error:
        monitor.failed("report", error)
        return records
    return left
