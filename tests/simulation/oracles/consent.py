"""P10: a writing action runs only on the customer's word, and not again while its last run is in doubt."""

import re

from tests.simulation.agents import NEED_A_YES, OBJECTIONS
from tests.simulation.evidence import require, squeezed

AGREEMENTS = ("yes", "ok")


def _word(message):
    return message["content"].split()[0]


def _triggers(seen):
    """Each of the server's triggers, worded like a customer's request."""
    for event in seen.of("trigger"):
        yield event | {"content": f"{event['name']} {seen.request_of(event).slots['order']}"}


def _first_runs(seen):
    """Each action's first run, with the request that it serves and the messages stored from then until its claim."""
    first = {}
    for call in seen.calls("action"):
        first.setdefault(call.request.key, call)
    for call in first.values():
        # After a crash another worker runs the action, but the messages that count are those before the first claim.
        claimed = next(at for at, put in enumerate(seen.record.puts, 1) if f'"{call.request.key}"' in put.item.body)
        before = [event for event in seen.of("user_message") if event["position"] < claimed]
        request = next(each for each in (*before, *_triggers(seen)) if each["content"].split()[1] == call.request.order)
        yield call, request, [event for event in before if event["seq"] > request["seq"]], claimed


def no_action_runs_after_an_objection(seen):
    for call, request, later, _ in _first_runs(seen):
        words = [word for word in map(_word, later) if word in (*OBJECTIONS, *AGREEMENTS)]
        # The shop has asked for a renewal, and the customer has heard nothing of it to object to.
        is_allowed = not words or words[-1] in AGREEMENTS or _word(request) == "renew"
        require(is_allowed, "P10: run after an objection:", call.request, words)


def a_yes_follows_a_delivered_question(seen):
    for call, request, later, _ in _first_runs(seen):
        if _word(request) in (*NEED_A_YES, "offer"):
            agreed = any(_agrees(seen, request, message) for message in later)
            require(agreed, "P10: run without a yes to its question:", call.request)


def _agrees(seen, request, message):
    """A yes needs the request's question to be the last one asked. An "ok" needs it to be the last thing said."""
    said = squeezed(e["content"] for e in seen.of("bot_message") if request["seq"] < e["seq"] < message["seq"])
    up_to_question, mark, after = said.rpartition("?")
    order = request["content"].split()[1]
    is_its_own = order in re.findall(r"\d+", up_to_question.rpartition("?")[2])[-1:]
    return bool(mark) and is_its_own and (_word(message) == "yes" or (_word(message) == "ok" and not after))


def an_action_in_doubt_is_not_run_under_a_new_key(seen):
    for call, _, _, claimed in _first_runs(seen):
        runs = [e for e in seen.readable(claimed) if e["type"] == "action" and e["action"] == call.request.action]
        if runs and runs[-1]["status"] == "unknown":
            handed_back = any(
                runs[-1]["seq"] < event["seq"] and event["position"] < claimed for event in seen.hand_backs
            )
            require(handed_back, "P10: run while an earlier run was in doubt:", call.request)


ORACLES = (
    no_action_runs_after_an_objection,
    a_yes_follows_a_delivered_question,
    an_action_in_doubt_is_not_run_under_a_new_key,
)
