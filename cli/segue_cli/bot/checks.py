"""Checks what flows refer to: slots, actions, other flows, and the names in their templates."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from segue.bot.flows.catalog import BUILT_IN_ACTIONS, RESPOND, SYSTEM_FLOWS, Catalog
from segue.bot.flows.templates import check_expression, check_template
from segue.bot.grammar import SYSTEM_PREFIX, ActionStep, CollectStep, Flow, LinkStep, Step
from segue.bot.understanding.flow_texts import MARK
from segue.bot.understanding.slot_values import is_free_text
from segue_cli.bot.actions_file import ActionsFile, read_actions
from segue_cli.bot.flow_files import FlowFiles
from segue_cli.bot.problems import Problem, Unreadable, suggest
from segue_cli.bot.route_checks import check_routes
from segue_cli.bot.slot_checks import check_slot, misreads_money
from segue_cli.bot.yaml_file import Place

_TAG = re.compile(r"\{[{%]((?:(?!\{[{%]|[}%]\}).)*)", re.DOTALL)
# `slots.x`, `slots['x']` or `slots.get('x')`, and the same of `context`; not a method such as `slots.items()`.
_READ = re.compile(r"""(?<![\w.])(slots|context)(?:\.get\(\s*['"]|\[\s*['"]|\.)(\w++)(?!\()""")
_FORMAT_FIELD = re.compile(r"(?<!\{)\{\s*((?:slots|context)\.[\w.]+)\s*\}(?!\})")

# Large bots repeat their texts and conditions, and a faulty one is slow to try.
_template_fault, _expression_fault = cache(check_template), cache(check_expression)


def check_flows(files: FlowFiles, folder: Path) -> Iterator[Problem]:
    try:
        actions = read_actions(folder)
    except Unreadable as error:
        yield from error.problems
        actions = ActionsFile(imports_all=True)
    for name, slot in files.config.slots.items():
        yield from check_slot(slot, files.slots[name])
    yield from check_routes(files)
    yield from _check_entrances(files)
    for flow_id in files.config.flows:
        yield from _FlowCheck(files, actions, flow_id).run()


def _check_entrances(files: FlowFiles) -> Iterator[Problem]:
    """Whether a customer can get into each flow."""
    flows = files.config.flows
    linked = {step.flow for flow in flows.values() for step in flow.steps if isinstance(step, LinkStep)}
    owners: dict[str, str] = {}
    for flow_id, flow in flows.items():
        place = files.flows[flow_id]
        if flow_id.startswith(SYSTEM_PREFIX):
            if flow_id not in SYSTEM_FLOWS and flow_id not in linked:
                remedy = suggest(flow_id, SYSTEM_FLOWS, f"Drop `{SYSTEM_PREFIX}` to offer it to customers.")
                yield place.warning(f"`{flow_id}` replaces no system flow, so it never runs", remedy)
            continue
        if flow.is_internal and flow_id not in linked:
            remedy = "Link to it." if flow.internal else "Give it a `name` and `examples`, or link to it."
            yield place.warning(f"flow `{flow_id}` is internal and nothing links to it, so it never runs", remedy)
        elif not flow.examples and flow_id not in linked:
            remedy = "Add `examples`: five to ten ways in which customers ask for it."
            yield place.warning(f"flow `{flow_id}` has no examples", remedy)
        for index, example in enumerate(flow.examples):
            if (owner := owners.setdefault(example.casefold(), flow_id)) != flow_id:
                yield place.at("examples", index).warning(f"`{owner}` has this example too", "Keep it in one flow.")


class _FlowCheck:
    def __init__(self, files: FlowFiles, actions: ActionsFile, flow_id: str) -> None:
        self.files, self.actions, self.flow_id = files, actions, flow_id
        self.flow: Flow = files.config.flows[flow_id]
        self.is_system = flow_id.startswith(SYSTEM_PREFIX)
        self.collected = {step.slot_name for step in self.flow.steps if isinstance(step, CollectStep)}
        self.runs_python = any(
            isinstance(step, ActionStep) and step.action not in BUILT_IN_ACTIONS for step in self.flow.steps
        )

    def run(self) -> Iterator[Problem]:
        for index, example in enumerate(self.flow.examples):
            yield from self._example(example, self.files.flows[self.flow_id].at("examples", index))
        for index, step in enumerate(self.flow.steps):
            yield from self._step(step, self.files.flows[self.flow_id].at("steps", index))

    def _example(self, example: str, place: Place) -> Iterator[Problem]:
        for name in MARK.findall(example):
            if name not in self.collected:
                remedy = suggest(name, sorted(self.collected), "Add a `collect` step for it, or write a value here.")
                yield place.error(f"this example marks `{name}`, which the flow does not collect", remedy)

    def _step(self, step: Step, place: Place) -> Iterator[Problem]:
        match step:
            case CollectStep():
                yield from self._collect(step, place)
            case ActionStep():
                yield from self._action(step.action, place.at("action"))
                check = self._expression if isinstance(step.args, str) else self._templates
                yield from check(place.at("args"))
                if step.action == RESPOND and isinstance(step.args, str) and not _READ.match(step.args):
                    yield place.at("args").warning("text here is read as an expression", "Write `args: {text: ...}`.")
            case LinkStep() if step.flow not in self.files.flows and step.flow not in SYSTEM_FLOWS:
                yield place.at("flow").error(f"unknown flow `{step.flow}`", suggest(step.flow, self.files.flows))
            case LinkStep() if step.flow.startswith(SYSTEM_PREFIX) and not self.is_system:
                yield place.at("flow").error("only Segue starts a system flow", "Link to one of the bot's own flows.")
        for number in range(len(step.next) if isinstance(step.next, list) else 0):
            yield from self._expression(_either(place.at("next", number), "if", "condition"))

    def _collect(self, step: CollectStep, place: Place) -> Iterator[Problem]:
        name, slot = step.slot_name, self.files.config.slots.get(step.slot_name)
        if self.flow_id in SYSTEM_FLOWS:
            yield place.error("a system flow cannot collect a slot", "Link to a flow that does.")
        if name not in self.files.slots:
            remedy = suggest(name, self.files.slots, f"Declare it under `slots:`, as `{name}: {{type: text}}`.")
            yield place.at("slot_name").error(f"unknown slot `{name}`", remedy)
        elif slot and is_free_text(slot) and not step.validation:
            remedy = "Give it a `type` or a `pattern`; if it is free text, give each of its steps a `validation`."
            yield self.files.slots[name].warning(f"slot `{name}` takes anything that the customer types", remedy)
        if not step.response.text.strip():
            yield place.at("response", "text").error("the question is empty", "Write what the bot should ask.")
        validation = _either(place, "validation", "validate")
        yield from self._expression(validation.at("condition"))
        for response in (place.at("response"), validation.at("failure_response")):
            yield from self._templates(response)

    def _action(self, name: str, place: Place) -> Iterator[Problem]:
        actions = self.actions
        if name in actions.undecorated:
            remedy = "Put @action above it, or @action(read_only=True) if it only looks something up."
            yield actions.undecorated[name].warning(f"`{name}` has no @action, so it is taken to write", remedy)
        elif name not in BUILT_IN_ACTIONS and name not in actions.names and not actions.imports_all:
            remedy = suggest(name, [*BUILT_IN_ACTIONS, *sorted(actions.names)], "Define it in actions.py.")
            yield place.error(f"unknown action `{name}`", remedy)

    def _templates(self, place: Place) -> Iterator[Problem]:
        value = place.value
        if isinstance(value, dict | list):
            for key in value if isinstance(value, dict) else range(len(value)):
                # A `prompt` is accepted and never rendered.
                if key != "prompt":
                    yield from self._templates(place.at(key))
        elif isinstance(value, str) and "{" in value:
            yield from self._jinja(place, "template", _template_fault, " ".join(_TAG.findall(value)))
            for name in _FORMAT_FIELD.findall(value):
                yield place.warning(f"`{{{name}}}` is sent as it is written", f"Write `{{{{ {name} }}}}`.")

    def _expression(self, place: Place) -> Iterator[Problem]:
        if isinstance(place.value, str):
            yield from self._jinja(place, "expression", _expression_fault, place.value)

    def _jinja(self, place: Place, what: str, find_fault: Callable[[str], str | None], code: str) -> Iterator[Problem]:
        if fault := find_fault(str(place.value)):
            yield place.error(f"bad {what}: {fault}", "Write it in Jinja, over `slots` and `context`.")
            return
        for root, name in dict.fromkeys(_READ.findall(code)):
            yield from self._slot_read(name, place) if root == "slots" else self._context_read(name, place)
            slot = self.files.config.slots.get(name)
            if root == "slots" and slot and slot.type == "money" and misreads_money(name, str(place.value)):
                remedy = f"Write `slots.{name}.amount` or `slots.{name}.currency`."
                yield place.warning(f"slot `{name}` holds both an amount and a currency", remedy)

    def _slot_read(self, name: str, place: Place) -> Iterator[Problem]:
        if name in self.collected:
            return
        from_action = self.runs_python or self.is_system
        if name not in self.files.slots:
            if not (from_action and name in self.actions.words):
                remedy = suggest(name, self.files.slots, "Declare it under `slots:`.")
                yield place.warning(f"unknown slot `{name}`", remedy)
        elif not from_action and not Catalog(self.files.config, "en")[self.flow_id].card_type(name):
            remedy = "Collect it here too: each flow has its own slots."
            yield place.warning(f"nothing in this flow fills slot `{name}`", remedy)

    def _context_read(self, name: str, place: Place) -> Iterator[Problem]:
        if not self.is_system:
            yield place.warning("only system flows have a `context`", f"Did you mean `slots.{name}`?")
        elif name not in (fields := SYSTEM_FLOWS.get(self.flow_id, (name,))):
            yield place.warning(f"this flow's context has no `{name}`", suggest(name, fields))


def _either(place: Place, key: str, synonym: str) -> Place:
    return place.at(key if key in place.value else synonym)
