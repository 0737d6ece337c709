"""Checks the ways through a flow: every step can be reached, leads somewhere, and cannot go round for ever."""

from collections.abc import Callable, Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import chain

from segue.bot.flows.catalog import LISTEN
from segue.bot.grammar import ActionStep, CollectStep, EndStep, Flow, LinkStep, StartStep, Step
from segue.bot.steps import first_step_id, in_order
from segue_cli.bot.flow_files import FlowFiles
from segue_cli.bot.problems import Problem, suggest
from segue_cli.bot.yaml_file import Place


def check_routes(files: FlowFiles) -> Iterator[Problem]:
    silent_links: dict[str, list[str]] = {}
    for flow_id, written in files.config.flows.items():
        flow, place = written.evolve(steps=in_order(written)), files.flows[flow_id]
        sound = True
        for problem in chain(_check_ids(flow, place), _check_exits(flow, place)):
            sound &= problem.severity != "error"
            yield problem
        # One misspelt id would make every step after it unreachable.
        if sound:
            yield from _check_reach(flow, place)
            yield from _check_loops(flow, place)
            silent = _reached(flow, stop=_asks).values()
            silent_links[flow_id] = [step.flow for step in silent if isinstance(step, LinkStep)]
    if loop := _loop_in(silent_links):
        message = f"flows link in a loop with no question: {' -> '.join(loop)}"
        yield files.flows[loop[0]].error(message, "Add a collect step, or end one of them without a link.")


def _targets(step: Step) -> list[str]:
    if isinstance(step, EndStep | LinkStep):
        return []
    return [branch.then for branch in step.branches]


def _asks(step: Step) -> bool:
    return isinstance(step, CollectStep) or (isinstance(step, ActionStep) and step.action == LISTEN)


def _check_ids(flow: Flow, place: Place) -> Iterator[Problem]:
    lines: dict[str, int] = {}
    for index, step in enumerate(flow.steps):
        here = place.at("steps", index, "id")
        if step.id in lines:
            yield here.error(f"step `{step.id}` is already defined on line {lines[step.id]}", "Rename one of them.")
        lines.setdefault(step.id, here.line)
    starts = [index for index, step in enumerate(flow.steps) if isinstance(step, StartStep)]
    if not flow.steps:
        yield place.at("steps").error("the flow has no steps", "Give it at least one.")
    for index in starts[1:]:
        yield place.at("steps", index).error("the flow has a start step already", "Keep only one.")


def _check_exits(flow: Flow, place: Place) -> Iterator[Problem]:
    ids = dict.fromkeys(step.id for step in flow.steps)
    for index, step in enumerate(flow.steps):
        here = place.at("steps", index, "next")
        if isinstance(step, EndStep | LinkStep):
            if step.next:
                yield here.warning(f"nothing follows a step of type `{step.type}`", "Remove its `next`.")
            continue
        if isinstance(here.value, list):
            yield from _check_branches(here)
        for number, target in enumerate(_targets(step)):
            if target not in ids:
                written = here if isinstance(step.next, str) else here.at(number, _target_key(here.at(number)))
                yield written.error(f"unknown step `{target}`", suggest(target, ids))


def _target_key(branch: Place) -> str:
    return "else" if "else" in branch.value else "then"


def _check_branches(place: Place) -> Iterator[Problem]:
    """Reads the branches as written, because the model does not tell `then` from `else`."""
    branches = [place.at(number) for number in range(len(place.value))]
    for branch in branches:
        conditional = bool(branch.value.get("if") or branch.value.get("condition"))
        if conditional != (_target_key(branch) == "then"):
            yield branch.error("a branch is either `if` with `then`, or `else` alone", "Give each its own list item.")
        elif not conditional and branch is not branches[-1]:
            yield branch.error("the branches after this `else` are never taken", "Move it to the end.")


def _reached(flow: Flow, stop: Callable[[Step], bool]) -> dict[str, Step]:
    steps = {step.id: step for step in flow.steps}
    waiting = [first_step_id(flow.steps)]
    reached: dict[str, Step] = {}
    while waiting:
        if (step := steps[waiting.pop()]).id not in reached:
            reached[step.id] = step
            waiting += [] if stop(step) else _targets(step)
    return reached


def _check_reach(flow: Flow, place: Place) -> Iterator[Problem]:
    reached = _reached(flow, stop=lambda _: False)
    for index, step in enumerate(flow.steps):
        if step.id not in reached:
            # A spare end step loses the customer nothing.
            report = Place.warning if isinstance(step, EndStep) else Place.error
            remedy = "Name it in another step's `next`, or remove it."
            yield report(place.at("steps", index), f"step `{step.id}` is unreachable", remedy)


def _check_loops(flow: Flow, place: Place) -> Iterator[Problem]:
    if loop := _loop_in({step.id: _targets(step) for step in flow.steps if not _asks(step)}):
        index = [step.id for step in flow.steps].index(loop[-2])
        message = f"steps loop with no question: {' -> '.join(loop)}"
        yield place.at("steps", index, "next").error(message, "Lead the loop through a collect step, or to an end.")


def _loop_in(graph: dict[str, list[str]]) -> list[str]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []
