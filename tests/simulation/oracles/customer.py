"""The agent gets the newest `customer`. It ends with an erasure, and with its session unless its token is valid."""

from tests.simulation.evidence import require


def the_agent_knows_the_newest_customer(seen):
    given = _given(seen)
    for call in seen.calls("agent"):
        expected = _customer_at(seen, given, call.seen, call.request.channel) if given else {}
        require(
            call.request.customer == expected, "customer: the agent got", call.request.customer, "and not", expected
        )


def _given(seen):
    """Each customer that was stored, with its token's end if it came with one, by position."""
    calls = {id(call.worker): (call.request.customer, None) for call in seen.calls("message")}
    given = {event["position"]: calls[id(seen.worker_of(event))] for event in seen.of("user_message")}
    for call in seen.calls("sign in"):
        own = [at for at, put in enumerate(seen.record.puts, 1) if put.worker is call.worker]
        # One that is answered without a put must have changed nothing, so it counts just after what it saw.
        for position in own or [call.worker.seen + 0.5] * bool(call.ended):
            given[position] = call.request
    return {position: each for position, each in given.items() if each[0] is not None}


def _customer_at(seen, given, position, channel):
    starts = {event["position"]: event["timestamp"] for event in seen.of("session_started")}
    customer, valid_until = {}, 0
    for at in sorted(at for at in {*starts, *given} if seen.floor(position) < at <= position):
        if at in starts and starts[at] >= valid_until:
            customer, valid_until = {}, 0
        new, token_ends_at = given.get(at, (None, None))
        # A token says who is on the web. On another channel, the same id may be another person's.
        if at in given and (not token_ends_at or channel == "web" or seen.settings.shared_sender_ids):
            customer, valid_until = new, token_ends_at or (valid_until if new == customer else 0)
    return customer


ORACLES = (the_agent_knows_the_newest_customer,)
