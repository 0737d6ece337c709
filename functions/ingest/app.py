"""POST /v1/messages. It has a function to itself, so that reads never compete with it for warm workers."""

from segue import wiring
from segue.aws import environment
from segue.aws.monitor import CloudWatchMonitor
from segue.contracts.api import Accepted, Caller, MessageRequest
from segue.contracts.errors import Forbidden
from segue.contracts.settings import load_settings
from segue.conversation.ingest import accept_message
from segue.http.api import Api

env, monitor = environment.Ingest.read(), CloudWatchMonitor()
ports, executions = wiring.ports(env, load_settings(), monitor), wiring.executions(env)
api = Api(wiring.tokens(env), monitor)
handler = monitor.handler(api.handle)


@api.route("POST /v1/messages", MessageRequest, Accepted, status=202, tokens=("customer",))
def post_message(caller: Caller, request: MessageRequest) -> Accepted:
    """Store a customer's message, stop the reply under way, and have the message answered."""
    caller.must_reach(request.sender_id)
    if caller.role == "customer" and not ports.channels(request.channel_name).clients_read_log:
        raise Forbidden('channel: a customer\'s token may post only on "web"')
    return accept_message(ports, executions, request, by_customer_token=caller.role == "customer")
