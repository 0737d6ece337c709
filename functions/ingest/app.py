"""The two calls that start a reply. They have their own function, so that reads never take its warm workers."""

from segue import wiring
from segue.aws import environment
from segue.aws.monitor import CloudWatchMonitor
from segue.contracts.agent import CHAT_OPENED
from segue.contracts.api import Accepted, Caller, MessageRequest, TriggerAnswer, TriggerRequest
from segue.contracts.channel import DEFAULT_CHANNEL
from segue.contracts.errors import Forbidden
from segue.contracts.settings import load_settings
from segue.conversation.ingest import accept_message, accept_trigger
from segue.http.api import Api

env, monitor = environment.Ingest.read(), CloudWatchMonitor()
ports, executions = wiring.ports(env, load_settings(), monitor), wiring.executions(env)
trigger_names = wiring.trigger_names(env, ports.settings)
api = Api(wiring.tokens(env), monitor)
handler = monitor.handler(api.handle)


@api.route("POST /v1/messages", MessageRequest, Accepted, status=202, tokens=("customer",))
def post_message(caller: Caller, request: MessageRequest) -> Accepted:
    """Store a customer's message, stop the reply under way, and have the message answered."""
    caller.must_reach(request.sender_id)
    if caller.role == "customer" and not ports.channels(request.channel_name).clients_read_log:
        raise Forbidden('channel: a customer\'s token may post only on "web"')
    if caller.role == "customer" and request.customer is not None:
        raise Forbidden("customer: only the shop's server may say who the customer is, with the API key")
    return accept_message(ports, executions, request, by_customer_token=caller.role == "customer")


@api.route("POST /v1/triggers", TriggerRequest, TriggerAnswer, status=202, tokens=("customer",))
def post_trigger(caller: Caller, request: TriggerRequest) -> TriggerAnswer:
    """Have the bot speak first."""
    caller.must_reach(request.sender_id)
    if caller.role == "customer":
        if request != TriggerRequest(sender_id=request.sender_id, name=CHAT_OPENED):
            raise Forbidden(f"name: a customer's token may send only {CHAT_OPENED}, with no other field")
        request.channel = DEFAULT_CHANNEL
    return accept_trigger(ports, executions, request, trigger_names)
