"""Reads the check queue, and on a schedule measures how long customers wait for a person.

A check repeats by staying in its queue, because Lambda stops a function that feeds its own queue.
"""

from segue import wiring
from segue.aws import environment
from segue.aws.monitor import CloudWatchMonitor
from segue.contracts.base import Json
from segue.contracts.settings import load_settings
from segue.conversation.jobs import Check
from segue.conversation.recovery import LOOK_AGAIN_SECONDS, recover

# No check begins later than this, so that the function ends in time even if that check is a whole sweep.
WORK_MS = 8000

env, monitor = environment.Recover.read(), CloudWatchMonitor()
ports, executions = wiring.ports(env, load_settings(), monitor), wiring.executions(env)
queue, handover_list = wiring.queue(env.check_queue), wiring.handover_list(env)
thinking_ms = wiring.thinking_ms(env, ports.settings)


@monitor.handler
def handler(event: Json) -> Json:
    if "Records" not in event:
        since = handover_list.waiting_since()
        waited = 0 if since is None else ports.settings.wait_in_office_hours(since, ports.clock.now())
        monitor.measure({"longest_wait_ms": waited})
        return {}
    stop_at = ports.clock.now() + WORK_MS
    again = [record for record in event["Records"] if look(record, stop_at)]
    monitor.logger.info("checked", checks=len(event["Records"]), again=len(again))
    return {"batchItemFailures": [{"itemIdentifier": record["messageId"]} for record in again]}


def look(record: Json, stop_at: int) -> bool:
    """Returns True if the check stays in the queue."""
    try:
        check = Check.model_validate_json(record["body"])
        seconds = recover(ports, executions, check, thinking_ms) if ports.clock.now() <= stop_at else LOOK_AGAIN_SECONDS
        if seconds:
            queue.return_in(seconds, record["receiptHandle"])
    except Exception as error:
        monitor.failed("check", error)
        return True
    return bool(seconds)
