"""The greeting and the nudge: when they may be said, and that they are not owed."""

from itertools import pairwise

from segue.contracts.agent import CHAT_OPENED, IDLE
from tests.simulation.agents import GREETING, NUDGE
from tests.simulation.evidence import require, squeezed
from tests.simulation.oracles.turns import BENIGN, possible_drafts


def _first_calls(seen, name):
    """The first agent call of each reply to this trigger."""
    return [calls[0] for calls in seen.requests.values() if (each := calls[0].request.trigger) and each.name == name]


def _session(seen, position):
    events = seen.readable(position)
    return [event for event in events if event["session_id"] == events[-1]["session_id"]]


def only_a_new_session_is_greeted(seen):
    sessions = [_session(seen, call.seen) for call in _first_calls(seen, CHAT_OPENED)]
    require(len(sessions) == len({session[0]["seq"] for session in sessions}), "greeting: two in one session")
    for session in sessions:
        require(not any("role" in event for event in session), "greeting: after the session's first message")


def a_nudge_follows_silence_at_a_question(seen):
    for call in _first_calls(seen, IDLE):
        session = _session(seen, call.seen)
        messages = [event for event in session if "role" in event]
        since = max((e["position"] for e in seen.stops if e["position"] <= call.seen), default=0)
        calls = [each for each in seen.calls("agent") if each.answer and since <= each.seen < call.seen]
        answers = [draft for each in calls for draft in possible_drafts(each)]
        require(any(draft.may_nudge for draft in answers), "nudge: no question since the customer or a person came")
        if said := seen.replies.get(call.request.request_id):
            require(messages and messages[-1]["role"] == "assistant", "nudge: the bot had not spoken last")
            silence = said[0]["timestamp"] - messages[-1]["timestamp"]
            require(silence >= seen.settings.idle_minutes * 60_000, "nudge: after only", silence, "ms")


def a_question_is_nudged_once(seen):
    nudges = [call for call in _first_calls(seen, IDLE) if call.request.request_id in seen.replies]
    for earlier, later in pairwise(nudges):
        between = [call for call in seen.calls("agent") if earlier.seen < call.seen <= later.seen]
        if seen.scripted:
            is_new = any(call.answer and call.answer.draft.may_nudge for call in between)
        else:
            is_new = any(call.request.standing != earlier.request.standing for call in between)
        require(is_new, "nudge: twice for one question")


def silence_at_a_question_is_nudged(seen):
    if not (seen.settings.idle_minutes and seen.calls("agent") and seen.record.faults <= BENIGN):
        return
    last = max(seen.calls("agent"), key=lambda call: call.seen)
    asks = last.answer.draft.may_nudge and len(seen.requests[last.request.request_id]) == 1
    closed = any(call.request.close_tasks for call in seen.calls("mode"))
    silence = seen.record.puts[-1].landed - seen.record.control().active_at
    rang_too_late = silence >= seen.settings.session_timeout_minutes * 60_000
    require(not asks or closed or rang_too_late or seen.stop_of(last.request.generation), "nudge: none came")


def a_greeting_or_a_nudge_is_not_said_later(seen):
    texts = {CHAT_OPENED: [GREETING], IDLE: [NUDGE]}
    for call in seen.used_answers.values():
        if (trigger := call.request.trigger) and not trigger.owed:
            texts[trigger.name] += [segment.text for segment in call.answer.draft.segments]
    for request_id, events in seen.replies.items():
        said, trigger = squeezed(event["content"] for event in events), seen.trigger_of(request_id)
        for name in texts.keys() - {trigger and trigger.name}:
            require(not any(squeezed(text) in said for text in texts[name]), "nudge: said in a later reply:", said)


ORACLES = (
    only_a_new_session_is_greeted,
    a_nudge_follows_silence_at_a_question,
    a_question_is_nudged_once,
    silence_at_a_question_is_nudged,
    a_greeting_or_a_nudge_is_not_said_later,
)
