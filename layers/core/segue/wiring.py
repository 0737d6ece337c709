"""Builds the parts that each Lambda function needs, from that function's validated environment.

A function calls this while it starts. Lambda gives it a whole CPU then, so the AWS clients are made here too.
"""

import logging
from dataclasses import replace
from functools import cache, partial

from segue.aws import environment
from segue.aws.clients import client
from segue.aws.cursors import DynamoCursors
from segue.aws.dynamo_log import DynamoLog
from segue.aws.executions import StepFunctions
from segue.aws.handover_list import DynamoHandoverList
from segue.aws.queues import Queue
from segue.aws.secrets import Callee, CallSecrets, SecretStore
from segue.aws.sockets import Sockets
from segue.channels.registry import channel_registry
from segue.channels.webhook import Post
from segue.contracts.agent import Agent
from segue.contracts.base import Json
from segue.contracts.channel import SEND_SECONDS, Channels
from segue.contracts.chat_model import ChatModel
from segue.contracts.clock import SystemClock, random_id
from segue.contracts.settings import Settings, find_bot_package, load_trigger_names
from segue.conversation import messengers
from segue.conversation.jobs import Service
from segue.conversation.listeners import commit_listeners
from segue.conversation.ports import Monitor, Ports
from segue.conversation.rules.effects import MAX_ATTEMPTS
from segue.http.agent import HttpAgent
from segue.http.endpoint import Endpoint
from segue.http.tokens import Tokens

REPORT_SECONDS = 10
# The longest that the built-in bot's look-ups and language model calls take in one turn.
FLOW_THINKING_MS = 25_000


def ports(env: environment.Environment, settings: Settings, monitor: Monitor) -> Ports:
    clock = SystemClock()
    return Ports(
        settings=settings,
        log=DynamoLog(client("dynamodb"), env.log_table),
        clock=clock,
        new_id=random_id,
        channels=_channels(env, settings),
        listeners=commit_listeners(clock, monitor, sockets(env)) if isinstance(env, environment.Pushing) else [],
        monitor=monitor,
        asks_for_person=_asks_for_person,
    )


def sockets(env: environment.Pushing | environment.Socket) -> Sockets:
    url = env.connections_url if isinstance(env, environment.Pushing) else None
    return Sockets(client("dynamodb"), env.directory_table, partial(client, "apigatewaymanagementapi", url))


def handover_list(env: environment.Environment) -> DynamoHandoverList:
    return DynamoHandoverList(client("dynamodb"), env.directory_table)


def cursors(env: environment.Messengers) -> DynamoCursors:
    return DynamoCursors(client("dynamodb"), env.directory_table)


def executions(env: environment.Ingest | environment.Recover | environment.Messengers) -> StepFunctions:
    return StepFunctions(client("stepfunctions"), env.state_machine)


def queue(url: str) -> Queue:
    return Queue(client("sqs"), url)


def tokens(env: environment.Ingest | environment.Api | environment.Socket | environment.Messengers) -> Tokens:
    client("secretsmanager")
    return Tokens(partial(_secret_store().values, env.api_key_secret), SystemClock())


def report_endpoints(env: environment.Reporter) -> dict[Service, Endpoint]:
    client("secretsmanager")
    return {service: _endpoint(env, service, url, REPORT_SECONDS) for service, url in env.service_urls.items()}


def agent(env: environment.Reply, settings: Settings, monitor: Monitor) -> Agent:
    url = env.agent_url
    http_agent = HttpAgent(_endpoint(env, "agent", url, settings.agent_timeout_seconds)) if url else None
    if http_agent and not settings.fallback:
        return http_agent
    if settings.fallback and not http_agent:
        logging.getLogger("segue").error("bot.yml has `fallback: agent`, but the stack has no AgentUrl")
    from segue.bot.package import load_agent  # No other function pays for loading the bot.

    download = partial(messengers.download, _channels(env, settings))
    secrets, model = _call_secrets(env), chat_model(env, settings, monitor)
    return load_agent(find_bot_package(), settings, lambda: secrets.integrations().actions, model, http_agent, download)


def chat_model(env: environment.Reply, settings: Settings, monitor: Monitor) -> ChatModel | None:
    model, seconds = settings.language_model, settings.agent_timeout_seconds
    if model and model.bedrock:
        from segue.aws.bedrock import BedrockChatModel

        return BedrockChatModel(model, seconds, monitor.measure, granted=model.bedrock == env.bedrock_model)
    if env.bedrock_model:
        logging.getLogger(__name__).warning("bot.yml has no `language_model.bedrock`: empty the stack's BedrockModel")
    if not model:
        return None
    from segue.http.chat_model import HttpChatModel

    return HttpChatModel(model, seconds, partial(_call_secrets(env).headers, "language_model"), monitor.measure)


def trigger_names(env: environment.Ingest | environment.Api, settings: Settings) -> frozenset[str] | None:
    """None if an HTTP agent answers, because it takes any name."""
    return None if env.agent_url and not settings.fallback else load_trigger_names()


def thinking_ms(env: environment.Recover, settings: Settings) -> int:
    """The longest that a live worker takes to plan a reply."""
    calls_ms = round(MAX_ATTEMPTS * settings.agent_timeout_seconds * 1000)
    if env.agent_url and not settings.fallback:
        return calls_ms
    return FLOW_THINKING_MS + (calls_ms if env.agent_url or settings.language_model else 0)


def _channels(env: environment.Environment, settings: Settings) -> Channels:
    arn = env.channels_secret if isinstance(env, environment.Pushing) else None
    return channel_registry(settings, _post_to_channel(env), lambda: _secret_store().read(arn) if arn else "{}")


def _asks_for_person(text: str) -> bool:
    from segue.bot.understanding.phrasebook import Utterance  # With an HTTP agent, this loads only once it has failed.

    return Utterance(text).asks_for_person()


def _post_to_channel(env: environment.Environment) -> Post | None:
    if not isinstance(env, environment.Ingest | environment.Api | environment.Reply) or not env.channel_url:
        return None
    if not isinstance(env, environment.Calling):
        return _never_post
    endpoint = _endpoint(env, "channel", env.channel_url, SEND_SECONDS)
    return lambda body, seconds: replace(endpoint, timeout_seconds=seconds).tell(body, body.get("delivery_id"))


def _never_post(body: Json, seconds: float) -> None:
    """Ingest must know that the stack has a ChannelUrl, but its role cannot read the secrets for a call."""
    raise PermissionError("this function may not call the channel")


def _endpoint(env: environment.Calling, callee: Callee, url: str, timeout_seconds: float) -> Endpoint:
    secrets = _call_secrets(env)
    return Endpoint(url, timeout_seconds, secrets.signing_secrets, partial(secrets.headers, callee))


def _call_secrets(env: environment.Calling) -> CallSecrets:
    return CallSecrets(_secret_store(), env.signing_secret, env.integrations_secret)


@cache
def _secret_store() -> SecretStore:
    """One for the whole function, so that each secret is read once."""
    return SecretStore(partial(client, "secretsmanager"))
