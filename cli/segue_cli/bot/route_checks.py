"""Checks the ways through a flow: every step can be reached, leads somewhere, and cannot go round for ever."""

from collections.abc import Iterator
from itertools import chain

from segue.bot.flows.catalog import LISTEN
from segue.bot.grammar import ActionStep, CallStep, CollectStep, EndStep, Flow, LinkStep, StartStep, Step
from segue.bot.steps import END, is_written_in_full
from segue_cli.bot.flow_files import FlowFiles
from segue_cli.bot.flow_map import FlowMap, loop_in, targets
from segue_cli.bot.problems import Problem, suggest
from segue_cli.bot.yaml_file import Place


def check_routes(files: FlowFiles, flow_map: FlowMap) -> Iterator[Problem]:
    # For each flow, those that it can link to before any question; and the flows that can end before any.
    silent_links: dict[str, list[str]] = {}
    end_silently: set[str] = set()

    def asks(step: Step) -> bool:
        if isinstance(step, CallStep):
            return step.flow not in end_silently
        return isinstance(step, CollectStep) or (isinstance(step, ActionStep) and step.action == LISTEN)

    for flow_id in flow_map.called_first():
        flow, steps, place = flow_map.flows[flow_id], flow_map.steps[flow_id], files.flows[flow_id]
        sound = True
        for problem in chain(_check_ids(flow, place), _check_exits(flow, steps, place)):
            sound &= problem.severity != "error"
            yield problem
        # One misspelt id would make every step after it unreachable.
        if not sound:
            continue
        yield from _check_reach(flow, flow_map.reached(flow_id, stop=lambda _: False), place)
        yield from _check_loops(steps, {step.id: targets(step) for step in steps if not asks(step)}, place)
        silent = flow_map.reached(flow_id, stop=asks).values()
        links = [step.flow for step in silent if isinstance(step, LinkStep)]
        links += [link for step in silent if isinstance(step, CallStep) for link in silent_links.get(step.flow, [])]
        silent_links[flow_id] = list(dict.fromkeys(links))
        if any(_may_end(step) and not asks(step) for step in silent):
            end_silently.add(flow_id)
    if loop := loop_in(silent_links):
        message = f"flows link in a loop with no question: {' -> '.join(loop)}"
        yield files.flows[loop[0]].error(message, "Add a collect step, or end one of them without a link.")


def _may_end(step: Step) -> bool:
    return not isinstance(step, LinkStep) and all(branch.condition for branch in step.branches)


def _check_ids(flow: Flow, place: Place) -> Iterator[Problem]:
    lines: dict[str, int] = {}
    for index, step in enumerate(flow.steps):
        here = place.at("steps", index, "id")
        if step.id and step.id in lines:
            yield here.error(f"step `{step.id}` is already defined on line {lines[step.id]}", "Rename one of them.")
        lines.setdefault(step.id, here.line)
    starts = [index for index, step in enumerate(flow.steps) if isinstance(step, StartStep)]
    if not flow.steps:
        yield place.at("steps").error("the flow has no steps", "Give it at least one.")
    for index in starts[1:]:
        yield place.at("steps", index).error("the flow has a start step already", "Keep only one.")


def _check_exits(flow: Flow, steps: list[Step], place: Place) -> Iterator[Problem]:
    ids = dict.fromkeys(step.id for step in steps)
    in_full = is_written_in_full(flow)
    for index, (written, step) in enumerate(zip(flow.steps, steps, strict=False)):
        here = place.at("steps", index, "next")
        if isinstance(step, EndStep | LinkStep):
            if written.next:
                yield here.warning(f"nothing follows a step of type `{step.type}`", "Remove its `next`.")
            continue
        if in_full and not step.next:
            yield here.warning(f"step `{step.id}` has no `next`, so the flow ends there", "Name the step after it.")
        if isinstance(here.value, list):
            yield from _check_branches(here)
        if len(step.branches) > len(written.branches) > 0 and len(set(targets(step))) == 1:
            message = f"if no condition holds, the flow goes on to the step below, which is `{targets(step)[0]}` too"
            yield here.warning(message, "Add a branch such as `else: end`.")
        for number, target in enumerate(targets(written)):
            if target not in ids:
                named = here if isinstance(written.next, str) else here.at(number, _target_key(here.at(number)))
                remedy = "Give that `id` to a step of this flow. To go to another flow, use a `link` or `call` step."
                yield named.error(f"unknown step `{target}`", suggest(target, [*ids, END], remedy))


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


def _check_reach(flow: Flow, reached: dict[int, Step], place: Place) -> Iterator[Problem]:
    for index, step in enumerate(flow.steps):
        if index in reached:
            continue
        # A spare end step loses the customer nothing.
        report = Place.warning if isinstance(step, EndStep) else Place.error
        if step.id:
            remedy = "Name it in another step's `next`, or remove it."
            yield report(place.at("steps", index), f"step `{step.id}` is unreachable", remedy)
        elif index == 0 or index - 1 in reached:
            remedy = "Give it an `id` and name that in another step's `next`, or remove it."
            yield report(place.at("steps", index), "this step is unreachable", remedy)


def _check_loops(steps: list[Step], silent: dict[str, list[str]], place: Place) -> Iterator[Problem]:
    if loop := loop_in(silent):
        # The lowest step of the loop is the one that leads back.
        index = max(index for index, step in enumerate(steps) if step.id in loop)
        message = f"steps loop with no question: {' -> '.join(loop)}"
        yield place.at("steps", index, "next").error(message, "Lead the loop through a collect step, or to an end.")
