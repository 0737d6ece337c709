"""Reads the log table's stream."""

from segue import wiring
from segue.aws import environment
from segue.aws.dynamo_log import decode
from segue.aws.monitor import CloudWatchMonitor
from segue.aws.queues import SqsQueues
from segue.contracts.base import Json
from segue.reporting.relay import relay

env, monitor = environment.Relay.read(), CloudWatchMonitor()
queues = SqsQueues(wiring.queue(env.report_queue), wiring.queue(env.check_queue))
handover_list = wiring.handover_list(env)


@monitor.handler
def handler(event: Json) -> Json:
    items = [decode(record["dynamodb"]["NewImage"]) for record in event["Records"]]
    reports = relay(items, env.service_urls, queues, handover_list)
    monitor.logger.info("relayed", commits=len(items), reports=reports)
    return {}
