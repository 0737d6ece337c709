"""What can fill the slots that a flow reads.

A called flow runs on its caller's slots, so the flows of one task are looked at together. What an action returns is
only guessed, from the words in actions.py. What a trigger gives is not known at all.
"""

from collections.abc import Iterable
from functools import cache, cached_property
from typing import NamedTuple

from segue.bot.flows.catalog import BUILT_IN_ACTIONS, Graph
from segue.bot.grammar import SYSTEM_PREFIX, ActionStep, CollectStep, Flow, SetStep
from segue_cli.bot.actions_file import ActionsFile
from segue_cli.bot.flow_files import FlowFiles
from segue_cli.bot.flow_map import FlowMap


class _Sources(NamedTuple):
    # The slots that the steps collect or set.
    slots: set[str]
    python_actions: set[str]


class SlotSources:
    def __init__(self, files: FlowFiles, flow_map: FlowMap, actions: ActionsFile) -> None:
        self._files, self._map, self._actions = files, flow_map, actions
        self._own = {flow_id: _sources(flow) for flow_id, flow in flow_map.flows.items()}
        self._task = cache(self._find_task)

    def fills(self, flow_id: str, name: str) -> bool:
        if name in self._own[flow_id].slots:
            return True
        slot, (task, is_unread) = self._files.config.slots.get(name), self._task(flow_id)
        if name in task.slots or is_unread or (slot and slot.scope == "session" and self.fills_anywhere(name)):
            return True
        # A system flow sees the slots of whichever task is active.
        in_system_flow = self.runs_in_system_flow(flow_id)
        if name in self._files.slots:
            return bool(task.python_actions or in_system_flow or self._no_flow.card_type(name))
        if in_system_flow and name in self._everywhere.slots:
            return True
        return bool(task.python_actions or in_system_flow) and name in self._actions.words

    def fills_anywhere(self, name: str) -> bool:
        used, actions = self._everywhere.python_actions, self._actions
        is_imported = not used <= {*actions.read_only, *actions.writing, *actions.undecorated}
        has_card = name in self._files.slots and self._no_flow.card_type(name)
        return bool(name in self._everywhere.slots or name in actions.words or is_imported or has_card)

    def set_in(self, flow_id: str) -> list[str]:
        """The slots that steps collect or set, in the tasks that the flow can be part of."""
        return sorted(self._task(flow_id)[0].slots)

    def may_be_triggered(self, flow_id: str) -> bool:
        """True if it runs within an internal flow that only a trigger can start."""
        flows = [each for each in self._map.with_callers([flow_id]) if not each.startswith(SYSTEM_PREFIX)]
        return any(self._map.flows[each].is_internal and not self._map.is_used(each) for each in flows)

    def runs_in_system_flow(self, flow_id: str) -> bool:
        return any(each.startswith(SYSTEM_PREFIX) for each in self._map.with_callers([flow_id]))

    def _find_task(self, flow_id: str) -> tuple[_Sources, bool]:
        """The sources in all the tasks that the flow can be part of, and whether any of their flows is unreadable."""
        flow_ids = self._map.with_called(self._map.with_callers([flow_id]))
        return _joined(self._own[each] for each in flow_ids if each in self._own), not flow_ids <= self._own.keys()

    @cached_property
    def _everywhere(self) -> _Sources:
        return _joined(self._own.values())

    @cached_property
    def _no_flow(self) -> Graph:
        """Knows the slots. A real flow's graph cannot be built until its calls are sound."""
        return Graph("", self._files.config.evolve(flows={"": Flow(steps=[])}), "en")


def _sources(flow: Flow) -> _Sources:
    found = _Sources(set(), set())
    for step in flow.steps:
        if isinstance(step, CollectStep):
            found.slots.add(step.slot_name)
        elif isinstance(step, SetStep):
            found.slots.update(name for name, value in step.slots.items() if value not in (None, ""))
        elif isinstance(step, ActionStep) and step.action not in BUILT_IN_ACTIONS:
            found.python_actions.add(step.action)
    return found


def _joined(parts: Iterable[_Sources]) -> _Sources:
    found = _Sources(set(), set())
    for part in parts:
        found.slots.update(part.slots)
        found.python_actions.update(part.python_actions)
    return found
