"""The cases that schedules must reach. A workload that had stopped reaching one would keep every promise too."""

from itertools import pairwise

from segue.contracts.agent import CHAT_OPENED, IDLE
from segue.conversation.rules.phrases import CUT_OFF
from tests.simulation.agents import NUDGE
from tests.simulation.evidence import is_handover, is_read_whole, is_sound, squeezed


def cases_in(seen):
    return [name for name, is_reached in CASES.items() if is_reached(seen)]


def _calls(seen, *names):
    """The agent calls for these triggers."""
    return [call for call in seen.calls("agent") if call.request.trigger and call.request.trigger.name in names]


def _said(seen, *names):
    return any(call.request.request_id in seen.replies for call in _calls(seen, *names))


def _server_calls(seen):
    return _calls(seen, "news", "shipped", "offer", "renew")


def _paid_for(seen, name):
    orders = {call.request.trigger.slots["order"] for call in _calls(seen, name)}
    return any(call.request.order in orders for call in seen.calls("action"))


def _first_contact(seen, on_web):
    return any(call.seen == 1 and (call.request.channel == "web") == on_web for call in _server_calls(seen))


def _waited_through(seen, events):
    """One of the events came between a trigger's acceptance and a call to the agent about it."""
    return any(
        call.request.trigger.slots == seen.request_of(accepted).slots and accepted["seq"] < event["seq"]
        for event in events
        for accepted in seen.of("trigger")
        for call in _server_calls(seen)
        if event["position"] <= call.seen
    )


def _reply_stopped_by(seen, type):
    """A reply to a server's trigger was the last one before a stop of this type."""
    replies = {call.request.request_id for call in _server_calls(seen)}
    cuts = [e["position"] for e in seen.of("interrupted")]
    stops = [e for e in seen.stops if e["type"] == type and (e["position"] in cuts or type == "conversation_erased")]
    return bool(replies) and any(seen.reply_at(stop["position"]) in replies for stop in stops)


def _answers(seen, word, said):
    """The customer wrote the word straight after the bot had said this, while a task was open."""
    messages = [event["content"] for event in seen.events if "role" in event] if not seen.scripted else []
    tasks = {text: call.request.task for call in seen.calls("agent") for text in call.request.messages}
    pairs = pairwise(messages)
    return any(earlier.endswith(said) and later.startswith(word) and tasks.get(later) for earlier, later in pairs)


def _new_session(seen, known):
    """The agent had a customer, and in a later session it still has one, or has none."""
    calls = [call.request for call in seen.calls("agent")]
    first = next((asked for asked in calls if asked.customer), None)
    later = calls[calls.index(first) :] if first else []
    return any(asked.session_id != first.session_id and bool(asked.customer) == known for asked in later)


def _office_changes(seen, closed):
    times = [event["timestamp"] for event in seen.events[:1] + seen.events[-1:]]
    return list(map(seen.office_is_closed, times)) == [not closed, closed]


def _reason(events, start):
    return any(event["reason"].startswith(start) for event in events)


def _stream(is_reached):
    return lambda seen: any(is_reached(seen, call, call.answer.stream) for call in seen.streams)


def _reply(seen, call):
    """What was said of a stream that was planned."""
    return seen.replies.get(call.request.request_id, []) if call in seen.planned_streams.values() else []


def _was_cut_off(seen, call):
    return squeezed(CUT_OFF.en) in squeezed(event["content"] for event in _reply(seen, call))


def _open_stream_meets(seen, *types):
    positions = [event["position"] for event in seen.events if event["type"] in types and seen.streams]
    return any(seen.control_at(position - 1).stream for position in positions if position > 1)


def _yes_while_held(seen):
    yeses = [event for event in seen.of("user_message") if event["content"].startswith("yes") and seen.streams]
    before = (seen.control_at(event["position"] - 1).stream for event in yeses if event["position"] > 1)
    return any(stream and stream.held for stream in before)


def _another_worker_sends(seen, call, stream):
    others = [event for event in _reply(seen, call) if seen.worker_of(event) is not call.worker]
    return any(event["landed"] < stream.closed_at for event in others)


CASES = {
    "a trigger is said by the scripted agent": lambda seen: _said(seen, "news"),
    "a flow's notice is said": lambda seen: _said(seen, "shipped"),
    "a trigger's question leads to a writing action": lambda seen: _paid_for(seen, "offer"),
    "a trigger runs a writing action": lambda seen: _paid_for(seen, "renew"),
    "a trigger makes first contact on the web": lambda seen: _first_contact(seen, on_web=True),
    "a trigger makes first contact on a webhook": lambda seen: _first_contact(seen, on_web=False),
    "a trigger_id is repeated": lambda seen: any(c.answer and c.answer.duplicate for c in seen.calls("trigger")),
    "a trigger is refused for a handover": lambda seen: any("person" in str(c.error) for c in seen.calls("trigger")),
    "a trigger waits through a message": lambda seen: _waited_through(seen, seen.of("user_message")),
    "a trigger waits through a handover": lambda seen: _waited_through(
        seen, filter(is_handover, seen.of("mode_changed"))
    ),
    "a message cuts a trigger's reply": lambda seen: _reply_stopped_by(seen, "user_message"),
    "a handover cuts a trigger's reply": lambda seen: _reply_stopped_by(seen, "mode_changed"),
    "an erasure follows a trigger": lambda seen: _reply_stopped_by(seen, "conversation_erased"),
    "a trigger's worker crashes or stalls": lambda seen: any(call.worker.troubled for call in _server_calls(seen)),
    "a trigger is left to people": lambda seen: _reason(seen.of("delivery_failed"), "trigger "),
    "tasks are closed after a trigger": lambda seen: (
        seen.of("trigger") and any(call.answer and call.request.close_tasks for call in seen.calls("mode"))
    ),
    "a greeting is said": lambda seen: _said(seen, CHAT_OPENED),
    "a greeting is declined": lambda seen: any(c.answer and c.answer.duplicate for c in seen.calls("greeting")),
    "a nudge is said": lambda seen: _said(seen, IDLE),
    "a yes follows a nudge": lambda seen: _answers(seen, "yes", NUDGE),
    "an ok follows a notice": lambda seen: _answers(seen, "ok", "is near."),
    "a customer is known in a later session": lambda seen: _new_session(seen, known=True),
    "a customer is gone in a later session": lambda seen: _new_session(seen, known=False),
    "the office closes": lambda seen: _office_changes(seen, closed=True),
    "the office opens": lambda seen: _office_changes(seen, closed=False),
    "a request is left for the morning": lambda seen: any(
        event["reason"] in ("agent", "flow", "customer_request") and seen.office_is_closed(event["timestamp"])
        for event in seen.of("follow_up")
    ),
    "the bot takes back at closing time": lambda seen: _reason(seen.of("mode_changed"), "office_closed"),
    "a stream is said while it is open": _stream(
        lambda seen, call, stream: is_sound(call) and any(e["landed"] < stream.times[-1] for e in _reply(seen, call))
    ),
    "a stream fails before its first segment": _stream(lambda seen, call, stream: not stream.new_segments()),
    "a broken stream is cut off": _stream(
        lambda seen, call, stream: _was_cut_off(seen, call) and isinstance(stream.parts[-1], Exception)
    ),
    "a silent stream is cut off": _stream(
        lambda seen, call, stream: (
            _was_cut_off(seen, call)
            and not stream.ends
            and not call.worker.troubled
            and not isinstance(stream.parts[-1], Exception)
        )
    ),
    "a dead worker's stream is cut off": _stream(
        lambda seen, call, stream: _was_cut_off(seen, call) and is_sound(call) and call.worker.troubled
    ),
    "a stream is open for as long as it may be": _stream(
        lambda seen, call, stream: stream.closed_at - call.began > 119_000
    ),
    "a stream fills its channel's quota": _stream(
        lambda seen, call, stream: call.request.channel == "three" and len(_reply(seen, call)) == 3
    ),
    "a stream repeats the reply that was cut": _stream(
        lambda seen, call, stream: stream.repeats and _reply(seen, call)
    ),
    "a stream asks for a person": _stream(lambda seen, call, stream: call in seen.requests_for_a_person.values()),
    "a stream is read whole": _stream(lambda seen, call, stream: is_read_whole(call) and _reply(seen, call)),
    "a second worker sends for an open stream": _stream(_another_worker_sends),
    "a message meets an open stream": lambda seen: _open_stream_meets(seen, "user_message"),
    "a handover meets an open stream": lambda seen: _open_stream_meets(seen, "mode_changed"),
    "an erasure meets an open stream": lambda seen: _open_stream_meets(seen, "conversation_erased"),
    "a trigger meets an open stream": lambda seen: _open_stream_meets(seen, "trigger"),
    "a send fails for an open stream": lambda seen: _open_stream_meets(seen, "delivery_failed"),
    "a yes comes while its question is held": _yes_while_held,
}
