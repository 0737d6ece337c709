"""Reads the check queue. A check repeats by staying in it, because Lambda stops a function that feeds its own queue."""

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
queue, thinking_ms = wiring.queue(env.check_queue), wiring.thinking_ms(env, ports.settings)


@monitor.handler
def handler(event: Json) -> Json:
    stop_at = ports.clock.now() + WORK_MS
    again = [record for record in event["Records"] if look(record, stop_at)]
    monitor.logger.info("checked", checks=len(event["Records"]), again=len(again))
    return {"batchItemFailures": [{"itemIdentifier": record["messageId"]} for record in again]}


def look(record: Json, stop_at: int) -> bool:
    try:
        check = Check.model_validate_json(record["body"])
        again = ports.clock.now() > stop_at or recover(ports, executions, check, thinking_ms)
        if again:
            queue.return_in(LOOK_AGAIN_SECONDS, record["receiptHandle"])
    except Exception as error:
        monitor.failed("check", error)
        return True
    return again
