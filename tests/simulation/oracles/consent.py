"""P10: a writing action runs only on the customer's word, and not again while its last run is in doubt."""

from tests.simulation.agents import NEED_A_YES, OBJECTIONS
from tests.simulation.evidence import require


def _word(message):
    return message["content"].split()[0]


def _first_runs(seen):
    """Each action's first run, with the request that it serves and the messages stored from then until its claim."""
    first = {}
    for call in seen.calls("action"):
        first.setdefault(call.request.key, call)
    for call in first.values():
        # After a crash another worker runs the action, but the messages that count are those before the first claim.
        claimed = next(at for at, put in enumerate(seen.record.puts, 1) if f'"{call.request.key}"' in put.item.body)
        before = [event for event in seen.of("user_message") if event["position"] < claimed]
        request = next(event for event in before if event["content"].split()[1] == call.request.order)
        yield call, request, [event for event in before if event["seq"] > request["seq"]], claimed


def no_action_runs_after_an_objection(seen):
    for call, _, later, _ in _first_runs(seen):
        words = [word for word in map(_word, later) if word in (*OBJECTIONS, "yes")]
        require(words[-1:] in ([], ["yes"]), "P10: run after an objection:", call.request, words)


def a_yes_follows_a_delivered_question(seen):
    for call, request, later, _ in _first_runs(seen):
        if _word(request) in NEED_A_YES:
            asked = [e["seq"] for e in seen.of("bot_message") if e["seq"] > request["seq"] and "?" in e["content"]]
            agreed = [event["seq"] for event in later if _word(event) == "yes"]
            require(asked and agreed and asked[0] < agreed[-1], "P10: run without a yes to its question:", call.request)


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
