"""Turns a flow's steps, as they are written, into steps that the interpreter can run one by one.

`in_order` fills in what the author left out: each step gets an `id` and a `next`.

`Route` then puts a copy of each called flow's steps in the place of its `call` step. So a call needs no stack at run
time, and corrections, loops and deploys treat a called flow's steps like any others. The copy's ids begin with the id
of the call, as in `sign_in/code`.
"""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from segue.bot.grammar import ActionStep, Branch, CallStep, CollectStep, EndStep, Flow, StartStep, Step

END = "end"
MAX_CALL_DEPTH = 20
# Flows that each call the next one twice would double this at every level.
MAX_CALLED_STEPS = 5000


class BadCall(Exception):
    """`segue check` reports this, so a deployed bot never raises it."""


class Called(NamedTuple):
    """The call that a step is part of."""

    # What the ids of the called flow's steps begin with.
    prefix: str
    flow: Flow


def in_order(flow: Flow) -> list[Step]:
    """The flow's steps in their written order. An end step is added if a `next` names `end` and no step has that id."""
    ids, named = _ids(flow), {branch.then for step in flow.steps for branch in step.branches}
    in_full = is_written_in_full(flow)
    jumped_to = named | {step.id for step in flow.steps if step.type == "start"}
    steps: list[Step] = []
    for step, step_id, below in zip(flow.steps, ids, [*ids[1:], None], strict=False):
        following = step.next
        if following is None:
            # A flow that is written out in full does not run on into a step that is reached by a jump.
            following = [] if below is None or (in_full and below in jumped_to) else below
        elif below and step.branches and step.branches[-1].condition:
            following = [*step.branches, Branch.model_construct(then=below)]
        steps.append(step.evolve(id=step_id, next=[] if step.type in ("end", "link") else following))
    return steps + [EndStep.model_construct(type="end", id=END, next=[])] * (END in named and END not in ids)


def is_written_in_full(flow: Flow) -> bool:
    return all(step.id for step in flow.steps) and any(step.type == "start" and step.next for step in flow.steps)


def first_step_id(steps: list[Step]) -> str:
    return next((step.id for step in [*(each for each in steps if each.type == "start"), *steps]), "")


class Route:
    """All the steps that a task of this flow can take. Raises BadCall."""

    def __init__(self, flow: Flow, flows: Mapping[str, Flow]) -> None:
        self.steps: dict[str, Step] = {}
        self.called: dict[str, Called] = {}
        self._flows = flows
        own = in_order(flow)
        self.first = first_step_id(own)
        for step in own:
            self._add(step, ())

    def _add(self, step: Step, callers: tuple[str, ...]) -> None:
        if not isinstance(step, CallStep):
            self.steps[step.id] = step
            return
        if step.flow not in self._flows:
            raise BadCall(f"there is no flow `{step.flow}` to call")
        if step.flow in callers:
            raise BadCall(f"flows call each other in a loop: {' -> '.join((*callers, step.flow))}")
        if len(callers) >= MAX_CALL_DEPTH or len(self.called) > MAX_CALLED_STEPS:
            raise BadCall(f"calls may go {MAX_CALL_DEPTH} deep, and add {MAX_CALLED_STEPS} steps to a flow")
        call = Called(f"{step.id}/", self._flows[step.flow])
        steps, back = in_order(call.flow), Branch.model_construct(then=call.prefix)
        enter = Branch.model_construct(condition=call.flow.guard, then=call.prefix + first_step_id(steps))
        self.steps[step.id] = _jump(step.id, [enter, back])
        for each in steps:
            branches = [branch.evolve(then=call.prefix + branch.then) for branch in each.branches] + [back]
            step_id = call.prefix + each.id
            self.called[step_id] = call
            copy = _jump(step_id, [back]) if isinstance(each, EndStep) else each.evolve(id=step_id, next=branches)
            self._add(copy, (*callers, step.flow))
        self.steps[back.then] = _jump(back.then, step.branches)


def _jump(step_id: str, branches: list[Branch]) -> Step:
    """A step that does nothing but lead on."""
    return StartStep.model_construct(type="start", id=step_id, next=branches)


def _ids(flow: Flow) -> list[str]:
    """A step with no id is named for what it does. So a waiting task's step keeps its id when others are added."""
    taken, counts, ids = {step.id for step in flow.steps}, Counter[str](), []
    for step in flow.steps:
        step_id, name = step.id, _name(step)
        while not step.id and (step_id in taken or (step_id == END and step.type != "end")):
            counts[name] += 1
            step_id = name if counts[name] == 1 else f"{name}_{counts[name]}"
        taken.add(step_id)
        ids.append(step_id)
    return ids


def _name(step: Step) -> str:
    match step:
        case CollectStep():
            return step.slot_name
        case ActionStep():
            return step.action.removeprefix("action_")
        case CallStep():
            return step.flow
    return step.type
