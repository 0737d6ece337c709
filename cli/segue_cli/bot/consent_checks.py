"""Checks that a question comes before each writing action. `segue.bot.flows.consent` has the rules that it follows."""

from collections.abc import Iterator
from functools import partial

from segue.bot.flows.catalog import SYSTEM_FLOWS
from segue.bot.flows.templates import slots_read
from segue.bot.grammar import SYSTEM_PREFIX, ActionStep, CallStep, CollectStep, LinkStep, Step
from segue_cli.bot.actions_file import ActionsFile
from segue_cli.bot.flow_files import FlowFiles
from segue_cli.bot.flow_map import FlowMap
from segue_cli.bot.problems import Problem


class ConsentCheck:
    def __init__(self, files: FlowFiles, flow_map: FlowMap, actions: ActionsFile) -> None:
        self.files, self.flow_map, self.actions = files, flow_map, actions

    def run(self) -> Iterator[Problem]:
        # Each flow is walked at most twice, as a task and as a called flow.
        seen: set[tuple[str, bool]] = set()
        for flow_id, flow in self.flow_map.flows.items():
            # A trigger needs no question, so an internal flow counts only where another flow leads to it.
            if flow_id in SYSTEM_FLOWS or not (flow.is_internal or flow_id.startswith(SYSTEM_PREFIX)):
                yield from self._unasked_writes(flow_id, seen)
            yield from self._ignored_noes(flow_id)

    def _unasked_writes(self, first: str, seen: set[tuple[str, bool]]) -> Iterator[Problem]:
        waiting = [(first, False)]
        for flow_id, is_called in waiting:
            flow = self.flow_map.flows.get(flow_id)
            if (flow_id, is_called) in seen or not flow or not (flow.confirm or is_called):
                continue
            seen.add((flow_id, is_called))
            for index, step in self.flow_map.reached(flow_id, stop=partial(self._agrees, is_called)).items():
                if isinstance(step, CallStep | LinkStep):
                    waiting.append((step.flow, isinstance(step, CallStep)))
                elif flow.confirm and (action := self._writing_action(step)):
                    yield self._unasked(first, flow_id, index, action, is_called)

    def _unasked(self, first: str, flow_id: str, index: int, action: str, is_called: bool) -> Problem:
        place = self.files.flows[flow_id].at("steps", index)
        if flow_id in SYSTEM_FLOWS:
            return place.warning(f"a system flow cannot run the writing action `{action}`", "Link to a flow that does.")
        way = "" if first == flow_id else f" on the way from `{first}`"
        message = f"no question comes before the writing action `{action}`{way}, so the bot may ask whether to go ahead"
        question = "Ask for a yes or no first" if is_called else "Ask in this flow first"
        return place.warning(message, f"{question}, or give the flow `confirm: false` if the action is harmless.")

    def _ignored_noes(self, flow_id: str) -> Iterator[Problem]:
        """Any answer counts as agreement, so a question with no branch does not stop the action after it."""
        steps = self.flow_map.steps[flow_id]
        writes = {step.id: step for step in steps if self._writing_action(step)}
        for index, step in enumerate(steps):
            if not (isinstance(step, CollectStep) and self._is_yes_or_no(step) and not step.validation):
                continue
            name, write = step.slot_name, writes.get(step.next) if isinstance(step.next, str) else None
            if write and name not in self.actions.words and name not in slots_read(write.model_dump_json()):
                message = f"the writing action `{self._writing_action(write)}` runs even if the customer says no"
                remedy = f"Add `next: [{{if: not slots.{name}, then: end}}]`."
                yield self.files.flows[flow_id].at("steps", index).warning(message, remedy)

    def _agrees(self, is_called: bool, step: Step) -> bool:
        return isinstance(step, CollectStep) and (not is_called or self._is_yes_or_no(step))

    def _is_yes_or_no(self, step: CollectStep) -> bool:
        slot = self.files.config.slots.get(step.slot_name)
        return slot is not None and slot.type == "boolean"

    def _writing_action(self, step: Step) -> str | None:
        return step.action if isinstance(step, ActionStep) and step.action in self.actions.writing else None
