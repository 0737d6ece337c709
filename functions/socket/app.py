"""Admits a WebSocket connection to one conversation. Later frames from it are only keep-alives."""

from segue import wiring
from segue.aws import environment
from segue.aws.monitor import CloudWatchMonitor
from segue.contracts.base import Json
from segue.contracts.errors import Forbidden, Refusal
from segue.contracts.settings import Settings
from segue.conversation.listeners import watch

env, monitor = environment.Socket.read(), CloudWatchMonitor()
ports, sockets, tokens = wiring.ports(env, Settings(), monitor), wiring.sockets(env), wiring.tokens(env)


@monitor.handler
def handler(event: Json) -> Json:
    context, status = event["requestContext"], 200
    try:
        if context["eventType"] == "CONNECT":
            admit(context["connectionId"], event.get("queryStringParameters") or {})
    except Refusal as refusal:
        status = refusal.status
    monitor.logger.info("socket", route=context["routeKey"], status=status)
    return {"statusCode": status}


def admit(connection_id: str, query: dict[str, str]) -> None:
    caller = tokens.identify(query.get("token", ""))
    if caller.role == "key":
        raise Forbidden("token: the API key does not belong in a URL")
    sender_id = query.get("sender_id") or (caller.name if caller.role == "customer" else "")
    if not sender_id:
        raise Refusal("sender_id: an operator names the conversation to watch")
    caller.must_reach(sender_id)
    watch(ports, sender_id, caller.expires_at)
    sockets.add(sender_id, connection_id, caller)
