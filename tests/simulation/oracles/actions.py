"""P8: only a used answer changes the state; a writing action runs once a visit, and its outcome is told once."""

from tests.simulation.evidence import left_to_a_person, require, squeezed

# From what the bot says when an action has failed, when nobody knows whether it did, and when its result came late.
APOLOGIES = tuple(
    map(
        squeezed, ("can't confirm that it went through", "whether your request went through", "An update: your earlier")
    )
)


def only_used_answers_change_the_state(seen):
    for call in seen.calls("agent") if seen.scripted else ():
        emptied = max(at for at in _emptied_at(seen) if at <= call.seen)
        used = [each.answer.name for at, each in seen.used_answers.items() if emptied < at <= call.seen]
        expected = used[-1] if used else None
        require(call.request.task == expected, "P8: the state is that of", call.request.task, "and not", expected)


def _emptied_at(seen):
    """Where a session began, or a person closed the tasks."""
    closers = [call.worker for call in seen.calls("mode") if call.request.close_tasks]
    closed = [at for at, put in enumerate(seen.record.puts, 1) if any(put.worker is each for each in closers)]
    return closed + [event["position"] for event in seen.of("session_started")]


def an_action_runs_once_a_visit(seen):
    keys = {}
    for key, (first, *again) in _runs(seen).items():
        require(len(again) <= first.worker.troubled, "P8: run again with no crash, or more than twice:", first.request)
        for call in again:
            require(call.request == first.request, "P8: two visits share the key", key)
            require((first.ended or 0) <= call.began, "P8: run twice at once:", key)
        keys.setdefault((first.request.action, first.request.order), []).append(key)
    for (action, order), used in keys.items():
        require(len(used) == 1, "P8:", action, "ran for order", order, "under the keys", used)


def an_outcome_is_told_once(seen):
    runs = _runs(seen)
    said = squeezed(e["content"] for e in seen.readable() if e.get("request_id") in seen.replies) if runs else ""
    untold = []

    for key, calls in runs.items():
        # A flow may tell an outcome by its next question, which is asked as often as need be.
        told = said.count(f"ticket{key}!") + (f"ticket{key}?" in said)
        if calls[0].seen < seen.floor():
            require(not told, "erasure: an erased outcome was told:", key)
            continue
        require(told <= any(call.answer for call in calls), "P8: told twice, or told and never done:", key)
        untold += [key] * (not told)
        done = calls[-1].answer and not calls[-1].worker.troubled
        require(told or not done or left_to_a_person(seen), "P8: done and never told:", key)
    apologies = sum(map(said.count, APOLOGIES))
    require(len(untold) <= apologies or left_to_a_person(seen), "P8: nothing was said of", untold)


def _runs(seen):
    runs = {}
    for call in seen.calls("action"):
        runs.setdefault(call.request.key, []).append(call)
    return runs


ORACLES = (only_used_answers_change_the_state, an_action_runs_once_a_visit, an_outcome_is_told_once)
