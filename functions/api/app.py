"""Every HTTP call but POST /v1/messages and POST /v1/triggers."""

from urllib.parse import urlencode

from segue import wiring
from segue.aws import environment
from segue.aws.monitor import CloudWatchMonitor
from segue.contracts import api as models
from segue.contracts.agent import CHAT_OPENED
from segue.contracts.api import Caller
from segue.contracts.settings import load_settings
from segue.conversation import erasure, handover, ingest, reads
from segue.http.api import Api

env, monitor = environment.Api.read(), CloudWatchMonitor()
ports, handover_list = wiring.ports(env, load_settings(), monitor), wiring.handover_list(env)
tokens, has_greeting = wiring.tokens(env), CHAT_OPENED in (wiring.trigger_names(env, ports.settings) or ())
api = Api(tokens, monitor)
handler = monitor.handler(api.handle)


@api.route("GET /v1/events", models.EventsQuery, models.EventsPage, tokens=("operator", "customer"))
def get_events(caller: Caller, query: models.EventsQuery) -> models.EventsPage:
    """List a conversation's events, oldest first."""
    caller.must_reach(query.sender_id)
    return reads.read_events(ports, query, as_customer=caller.role == "customer")


@api.route("GET /v1/state", models.Sender, models.StateAnswer, tokens=("operator",))
def get_state(caller: Caller, query: models.Sender) -> models.StateAnswer:
    """Read a conversation's mode and DialogueState."""
    return reads.read_state(ports, query)


@api.route("GET /v1/sessions", models.SessionsQuery, models.SessionsPage, tokens=("operator",))
def get_sessions(caller: Caller, query: models.SessionsQuery) -> models.SessionsPage:
    """List a conversation's sessions, newest first."""
    return reads.read_sessions(ports, query)


@api.route("GET /v1/turns", models.TurnsQuery, models.TurnsPage, tokens=("operator",))
def get_turns(caller: Caller, query: models.TurnsQuery) -> models.TurnsPage:
    """List a session's turns, oldest first."""
    return reads.read_turns(ports, query)


@api.route("GET /v1/handovers", models.PageQuery, models.HandoversPage, tokens=("operator",))
def get_handovers(caller: Caller, query: models.PageQuery) -> models.HandoversPage:
    """List the conversations that need a person, longest waiting first."""
    return handover_list.page(query)


@api.route("POST /v1/mode", models.ModeRequest, models.ModeAnswer, tokens=("operator",))
def post_mode(caller: Caller, request: models.ModeRequest) -> models.ModeAnswer:
    """Hand a conversation to a person, or back to the bot."""
    if caller.role == "operator":
        request.operator = caller.name
    return handover.set_mode(ports, request)


@api.route("POST /v1/human-messages", models.HumanMessageRequest, models.Receipt, tokens=("operator",))
def post_human_message(caller: Caller, request: models.HumanMessageRequest) -> models.Receipt:
    """Send a person's message to the customer. This takes the conversation over."""
    if caller.role == "operator":
        request.operator = caller.name
    return handover.send_human_message(ports, request)


@api.route("POST /v1/tokens", models.TokenRequest, models.TokenAnswer)
def post_token(caller: Caller, request: models.TokenRequest) -> models.TokenAnswer:
    """Make a short-lived token for a customer's or an operator's browser."""
    name = request.sender_id or request.operator or ""
    token, expires_at = tokens.issue("customer" if request.sender_id else "operator", name)
    if request.customer is not None:
        ingest.sign_in(ports, name, request.customer, expires_at)
    # A browser can set no header on a WebSocket.
    url = f"{env.websocket_url}?{urlencode({'token': token})}"
    return models.TokenAnswer(token=token, expires_at=expires_at, websocket_url=url, greeting=has_greeting)


@api.route("DELETE /v1/conversation", models.Sender, None, status=204)
def delete_conversation(caller: Caller, query: models.Sender) -> None:
    """Erase a conversation. The sender starts afresh."""
    erasure.erase(ports, handover_list, query.sender_id)
