"""Which flows call or link to which. It also works on a bot with errors, such as calls that go round in a loop."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from graphlib import CycleError, TopologicalSorter

from segue.bot.grammar import CallStep, EndStep, Flow, LinkStep, Step
from segue.bot.steps import first_step_id, in_order


class FlowMap:
    def __init__(self, flows: Mapping[str, Flow]) -> None:
        self.flows = flows
        # Each with its `id` and `next` filled in. They keep their positions, and an added end step comes last.
        self.steps = {flow_id: in_order(flow) for flow_id, flow in flows.items()}
        self.called = {
            flow_id: [step.flow for step in flow.steps if isinstance(step, CallStep)] for flow_id, flow in flows.items()
        }
        self.callers: dict[str, list[str]] = defaultdict(list)
        for flow_id, called in self.called.items():
            for each in called:
                self.callers[each].append(flow_id)
        self._linked = {step.flow for flow in flows.values() for step in flow.steps if isinstance(step, LinkStep)}

    def is_used(self, flow_id: str) -> bool:
        """True if a flow calls it or links to it."""
        return flow_id in self._linked or bool(self.callers[flow_id])

    def with_called(self, flow_ids: Iterable[str]) -> set[str]:
        """It may name flows that are unknown, or too broken to be read."""
        return _spread(flow_ids, lambda flow_id: self.called.get(flow_id, []))

    def with_callers(self, flow_ids: Iterable[str]) -> set[str]:
        return _spread(flow_ids, self.callers.__getitem__)

    def steps_of(self, flow_ids: Iterable[str]) -> Iterator[Step]:
        return (step for flow_id in flow_ids for step in self.steps.get(flow_id, []))

    def called_first(self) -> list[str]:
        """Each flow after those that it calls. Where a loop makes that impossible, they come last."""
        sorter, order = TopologicalSorter(self.called), list[str]()
        with suppress(CycleError):
            sorter.prepare()
        while ready := sorter.get_ready():
            order += ready
            sorter.done(*ready)
        return [flow_id for flow_id in dict.fromkeys([*order, *self.flows]) if flow_id in self.flows]

    def reached(self, flow_id: str, stop: Callable[[Step], bool]) -> dict[int, Step]:
        """By position, the steps that the flow can get to without going on from one at which it should `stop`."""
        steps = self.steps[flow_id]
        by_id = {step.id: step for step in steps}

        def following(step_id: str) -> list[str]:
            return targets(by_id[step_id]) if step_id in by_id and not stop(by_id[step_id]) else []

        ids = _spread([first_step_id(steps)], following)
        return {index: step for index, step in enumerate(steps) if step.id in ids}


def targets(step: Step) -> list[str]:
    return [] if isinstance(step, EndStep | LinkStep) else [branch.then for branch in step.branches]


def loop_in(graph: Mapping[str, list[str]]) -> list[str]:
    """A loop, with its first member again at its end. Empty if there is none."""
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def _spread(first: Iterable[str], neighbours: Callable[[str], list[str]]) -> set[str]:
    waiting, found = list(first), set[str]()
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += neighbours(name)
    return found
