"""P13: what a call or an event reports is what happened, and a customer's token sees only their own conversation."""

from tests.simulation.evidence import may_have_arrived, require


def an_erasure_that_is_answered_has_happened(seen):
    for call in seen.calls("erase"):
        erased = any(seen.record.puts[e["position"] - 1].worker is call.worker for e in seen.of("conversation_erased"))
        require(erased or not call.ended, "P13: answered, and nothing was erased")


def a_conversation_stays_on_its_channel(seen):
    uses = [(event["position"], event["channel"]) for event in seen.of("user_message")]
    uses += [(event["position"], seen.request_of(event).channel) for event in seen.of("trigger")]
    uses += [(call.seen, call.request.channel) for call in seen.calls("agent")]
    for floor in {seen.floor(position) for position, _ in uses}:
        channels = {channel for position, channel in uses if channel and seen.floor(position) == floor}
        require(len(channels) <= 1 or seen.settings.shared_sender_ids, "P13: one conversation is on", channels)


def a_persons_message_reaches_the_customers_channel(seen):
    for call in seen.calls("person"):
        request = call.request
        if not call.answer or call.answer.duplicate or request.already_delivered:
            continue
        sent = any(send.answer and send.worker is call.worker for send in seen.calls("send"))
        named = [
            each.request.channel for kind in ("message", "person", "trigger", "greeting") for each in seen.calls(kind)
        ]
        require(sent or "web" in named, "P13: answered, and sent to nobody:", request.text)


def a_send_that_may_have_arrived_is_called_unknown(seen):
    for event in seen.of("delivery_failed"):
        worker = seen.record.puts[event["position"] - 1].worker
        own = [call for call in seen.calls("send") if call.worker is worker and call.seen == event["position"] - 1]
        if own and own[-1].request["segment_id"] == event["segment_id"] and may_have_arrived(own[-1]):
            require(event["delivery"] == "unknown", "P13: called failed, and may have arrived:", event["segment_id"])


def each_run_of_an_action_leaves_a_true_event(seen):
    for call in seen.calls("action"):
        key = call.request.key
        statuses = {event["status"] for event in seen.of("action") if event["idempotency_key"] == key}
        possible = {each.request.status for each in seen.calls("action") if each.request.key == key} | {"unknown"}
        require(statuses <= possible, "P13: the events say", statuses, "of", call.request)
        if call.seen > seen.floor():
            require(statuses, "P13: no event for", call.request)
            require(call.request.status in statuses or call.worker.troubled, "P13: no result for", call.request)


def a_customer_sees_only_their_own(seen):
    shown = [event for call in seen.calls("customer read") for event in call.answer or []] + seen.record.customer_frames
    for event in shown:
        require(event["type"] not in ("action", "trigger") and "reason" not in event, "P13: a customer saw", event)
        require(event.get("channel", "web") == "web" or seen.settings.shared_sender_ids, "P13: a customer saw", event)


ORACLES = (
    an_erasure_that_is_answered_has_happened,
    a_conversation_stays_on_its_channel,
    a_persons_message_reaches_the_customers_channel,
    a_send_that_may_have_arrived_is_called_unknown,
    each_run_of_an_action_leaves_a_true_event,
    a_customer_sees_only_their_own,
)
