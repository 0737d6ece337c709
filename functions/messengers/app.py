"""The messengers' webhooks, the queue of news to fetch from them, and the files that customers send through them."""

from functools import partial

from pydantic import ValidationError

from segue import wiring
from segue.aws import environment
from segue.aws.monitor import CloudWatchMonitor
from segue.channels.registry import MESSENGERS
from segue.contracts.api import Caller, MediaQuery
from segue.contracts.base import Json
from segue.contracts.errors import Busy, CallFailed, Conflict, NotFound, RateLimited
from segue.contracts.messenger import Download, IncomingMessage, LateFailure, Messenger, Pull, Puller
from segue.contracts.settings import load_settings
from segue.conversation import messengers
from segue.conversation.jobs import PullJob
from segue.conversation.pulling import pull_news
from segue.http.api import Api, own_url, respond, webhook_call

WEBHOOK_PATH = "/v1/channels/"
# Lambda answers with at most 6 MB, in base64.
MAX_MEDIA_BYTES = 4 * 2**20
PULL_AGAIN_SECONDS = 5

env, monitor = environment.Messengers.read(), CloudWatchMonitor()
ports, executions = wiring.ports(env, load_settings(), monitor), wiring.executions(env)
pull_queue, cursors = wiring.queue(env.pull_queue), wiring.cursors(env)
api = Api(wiring.tokens(env), monitor)


@monitor.handler
def handler(event: Json) -> Json:
    if "Records" in event:
        return {
            "batchItemFailures": [{"itemIdentifier": each["messageId"]} for each in event["Records"] if not pull(each)]
        }
    if (name := event["rawPath"].removeprefix(WEBHOOK_PATH)) in MESSENGERS:
        return respond(monitor, WEBHOOK_PATH + name, partial(receive, name, event))
    return api.handle(event)


def receive(name: str, event: Json) -> Json:
    """Answers 200 only if every item is stored. Otherwise the provider sends them all again, and each counts once."""
    if not isinstance(messenger := ports.channels(name), Messenger):
        raise NotFound(f"channels.{name}: it has no secrets yet")
    received, url = messenger.receive(webhook_call(event)), own_url(event)
    refusals: list[Exception] = []
    for item in received.items:
        try:
            if isinstance(item, Pull):
                pull_queue.send_pulls(
                    [
                        PullJob(
                            channel=name,
                            account=item.account,
                            token=item.token,
                            api_url=url,
                            called_at=ports.clock.now(),
                        )
                    ]
                )
            else:
                store(url, name, item)
        except (Busy, RateLimited) as refusal:
            refusals.append(refusal)
    if refusals:
        raise refusals[0]
    return {"statusCode": 200, "headers": {"content-type": received.answer_type}, "body": received.answer}


def store(api_url: str, name: str, item: IncomingMessage | LateFailure) -> None:
    try:
        messengers.store(ports, executions, api_url, name, item)
    except (Conflict, ValidationError) as error:
        # It can never be stored, and sending it again would hold up the messages behind it. This raises an alarm.
        monitor.failed("message", error)


def pull(record: Json) -> bool:
    """Returns False if the job stays in the queue."""
    try:
        job = PullJob.model_validate_json(record["body"])
        puller, keep = ports.channels(job.channel), partial(store, job.api_url, job.channel)
        if not isinstance(puller, Puller) or pull_news(
            ports, cursors, puller, job.channel, Pull(job.account, job.token), keep, job.called_at
        ):
            return True
    except Exception as error:
        monitor.failed("pull", error)
    pull_queue.return_in(PULL_AGAIN_SECONDS, record["receiptHandle"])
    return False


@api.route("GET /v1/media", MediaQuery, None, tokens=("operator",))
def get_media(caller: Caller, query: MediaQuery) -> Download:
    """Fetch a file that a customer has sent through a messenger."""
    try:
        return messengers.read_media(ports, query, MAX_MEDIA_BYTES)
    except CallFailed as failure:
        refusal = Busy if failure.retryable else NotFound
        raise refusal(f"the messenger did not give the file: {failure.reason}") from None
