"""Checks what flows refer to: slots, actions and other flows. It also runs all the other checks of flows."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path

from segue.bot.flows.catalog import BUILT_IN_ACTIONS, RESPOND, SYSTEM_FLOWS
from segue.bot.grammar import SYSTEM_PREFIX, ActionStep, CollectStep, LinkStep, SetStep, Step
from segue.bot.understanding.flow_texts import MARK
from segue.bot.understanding.matcher import customer_flows
from segue.bot.understanding.slot_values import is_free_text
from segue.contracts.agent import CHAT_OPENED
from segue.contracts.base import IMAGE_URL
from segue_cli.bot.actions_file import ActionsFile, read_actions
from segue_cli.bot.call_checks import check_calls
from segue_cli.bot.consent_checks import ConsentCheck
from segue_cli.bot.flow_files import FlowFiles
from segue_cli.bot.flow_map import FlowMap
from segue_cli.bot.problems import Problem, Unreadable, suggest
from segue_cli.bot.route_checks import check_routes
from segue_cli.bot.slot_checks import check_slot
from segue_cli.bot.slot_sources import SlotSources
from segue_cli.bot.template_checks import READ, TemplateCheck, expression_error, texts_in
from segue_cli.bot.yaml_file import Place


def check_flows(files: FlowFiles, folder: Path) -> Iterator[Problem]:
    try:
        actions = read_actions(folder)
    except Unreadable as error:
        yield from error.problems
        actions = ActionsFile(imports_all=True)
    for name, slot in files.config.slots.items():
        yield from check_slot(slot, files.slots[name])
        if slot.choices_from and (problem := expression_error(files.slots[name].at("choices_from"))):
            yield problem
    flow_map = FlowMap(files.config.flows)
    yield from check_calls(files, flow_map)
    yield from check_routes(files, flow_map)
    yield from _check_entrances(files, flow_map)
    yield from _check_shared_examples(files)
    yield from _check_set_slots(files, actions)
    yield from ConsentCheck(files, flow_map, actions).run()
    sources = SlotSources(files, flow_map, actions)
    for flow_id in files.config.flows:
        yield from _FlowCheck(files, flow_map, sources, actions, flow_id).run()


def _check_entrances(files: FlowFiles, flow_map: FlowMap) -> Iterator[Problem]:
    """Whether anything starts each flow."""
    for flow_id, flow in files.config.flows.items():
        place = files.flows[flow_id]
        if flow_map.is_used(flow_id) or flow_id in SYSTEM_FLOWS:
            continue
        if flow_id.startswith(SYSTEM_PREFIX):
            # The prefix alone would make every system flow look alike.
            alike = [each for each in SYSTEM_FLOWS if get_close_matches(_stem(flow_id), [_stem(each)], cutoff=0.7)]
            remedy = suggest(flow_id, alike, f"Drop `{SYSTEM_PREFIX}` to offer it to customers.")
            yield place.warning(f"`{flow_id}` replaces no system flow, so it never runs", remedy)
        elif flow_id == CHAT_OPENED and flow.is_internal:
            yield place.warning("this is not the greeting, so it never runs", f"Name it `{SYSTEM_PREFIX}{flow_id}`.")
        elif flow.is_internal and not flow.internal:
            remedy = "Give it a `name` and `examples`, call it, link to it, or write `internal: true` for a trigger."
            yield place.warning(f"flow `{flow_id}` is internal, and no flow leads to it", remedy)
        elif not (flow.examples or flow.internal):
            remedy = "Add `examples`: five to ten ways in which customers ask for it."
            yield place.warning(f"flow `{flow_id}` has no examples", remedy)


def _stem(flow_id: str) -> str:
    return flow_id.removeprefix(SYSTEM_PREFIX)


def _check_shared_examples(files: FlowFiles) -> Iterator[Problem]:
    # For each example, the first flow that has it under each guard.
    owners: dict[str, dict[str | None, str]] = defaultdict(dict)
    for flow_id, flow in customer_flows(files.config).items():
        for index, example in enumerate(flow.examples):
            by_guard = owners[example.casefold()]
            rivals = (by_guard.get(flow.guard), by_guard.get(None)) if flow.guard else by_guard.values()
            if owner := next((each for each in rivals if each not in (None, flow_id)), None):
                remedy = "Keep it in one flow, or give each flow an `if` that tells them apart."
                yield files.flows[flow_id].at("examples", index).warning(f"`{owner}` has this example too", remedy)
            by_guard.setdefault(flow.guard, flow_id)


def _check_set_slots(files: FlowFiles, actions: ActionsFile) -> Iterator[Problem]:
    """A `set` step may make up a slot, as an action may. If nothing reads it, its name is probably misspelt."""
    undeclared = [
        (name, files.flows[flow_id].at("steps", index, "slots", name))
        for flow_id, flow in files.config.flows.items()
        for index, step in enumerate(flow.steps)
        if isinstance(step, SetStep)
        for name in step.slots
        if name not in files.slots and name not in actions.words
    ]
    places = [*files.flows.values(), *files.slots.values()] if undeclared else []
    read = {name for place in places for text in texts_in(place) for _, name in READ.findall(text.value)}
    for name, place in undeclared:
        if name not in read:
            remedy = suggest(name, [*files.slots, *sorted(read)], "Remove it, or declare it under `slots:`.")
            yield place.warning(f"slot `{name}` is not declared, and nothing reads it", remedy)


class _FlowCheck:
    def __init__(
        self, files: FlowFiles, flow_map: FlowMap, sources: SlotSources, actions: ActionsFile, flow_id: str
    ) -> None:
        self.files, self.flow_map, self.actions, self.flow_id = files, flow_map, actions, flow_id
        self.jinja = TemplateCheck(files, sources, flow_id)

    def run(self) -> Iterator[Problem]:
        flow, place = self.files.config.flows[self.flow_id], self.files.flows[self.flow_id]
        if flow.guard is not None:
            is_called = bool(self.flow_map.callers[self.flow_id])
            yield from self.jinja.guard(_either(place, "if", "guard"), is_called=is_called)
        yield from self._examples(flow.examples, place.at("examples"))
        for index, step in enumerate(flow.steps):
            yield from self._step(step, place.at("steps", index))

    def _examples(self, examples: list[str], place: Place) -> Iterator[Problem]:
        marks = [(index, name) for index, example in enumerate(examples) for name in MARK.findall(example)]
        # A called flow that could not be read may collect anything.
        if not marks or not (flow_ids := self.flow_map.with_called([self.flow_id])) <= self.flow_map.flows.keys():
            return
        collected = {step.slot_name for step in self.flow_map.steps_of(flow_ids) if isinstance(step, CollectStep)}
        for index, name in marks:
            if name not in collected:
                remedy = suggest(name, sorted(collected), "Add a `collect` step for it, or write a value here.")
                yield place.at(index).error(f"this example marks `{name}`, which the flow does not collect", remedy)

    def _step(self, step: Step, place: Place) -> Iterator[Problem]:
        match step:
            case CollectStep():
                yield from self._collect(step, place)
            case ActionStep():
                yield from self._action(step.action, place.at("action"))
                yield from self._arguments(step, place.at("args"))
            case SetStep():
                for name in step.slots:
                    yield from self.jinja.value_to_set(place.at("slots", name))
            case LinkStep() if step.flow not in self.files.flows and step.flow not in SYSTEM_FLOWS:
                yield place.at("flow").error(f"unknown flow `{step.flow}`", suggest(step.flow, self.files.flows))
            case LinkStep() if step.flow.startswith(SYSTEM_PREFIX) and not self.flow_id.startswith(SYSTEM_PREFIX):
                yield place.at("flow").error("only Segue starts a system flow", "Link to one of the bot's own flows.")
        for number in range(len(step.next) if isinstance(step.next, list) else 0):
            yield from self.jinja.expression(_either(place.at("next", number), "if", "condition"))

    def _collect(self, step: CollectStep, place: Place) -> Iterator[Problem]:
        name, slot = step.slot_name, self.files.config.slots.get(step.slot_name)
        if self.flow_id in SYSTEM_FLOWS:
            yield place.error("a system flow cannot collect a slot", "Link to a flow that does.")
        if name not in self.files.slots:
            remedy = suggest(name, self.files.slots, f"Declare it under `slots:`, as `{name}: {{type: text}}`.")
            yield place.at("slot_name").error(f"unknown slot `{name}`", remedy)
        elif slot and slot.choices_from:
            yield from self.jinja.choices_from(name)
        elif slot and is_free_text(slot) and not step.validation:
            remedy = "Give it a `type` or a `pattern`; if it is free text, give each of its steps a `validation`."
            yield self.files.slots[name].warning(f"slot `{name}` takes anything that the customer types", remedy)
        if not (step.response.text.strip() or step.response.image or step.response.object):
            yield place.at("response", "text").error("the question is empty", "Write what the bot should ask.")
        validation = _either(place, "validation", "validate")
        yield from self.jinja.expression(validation.at("condition"))
        for response in (place.at("response"), validation.at("failure_response")):
            yield from self._response(response)

    def _arguments(self, step: ActionStep, place: Place) -> Iterator[Problem]:
        if not isinstance(step.args, str):
            yield from self._response(place) if step.action == RESPOND else self.jinja.templates(place)
            return
        yield from self.jinja.expression(place)
        if step.action == RESPOND and not READ.match(step.args):
            yield place.warning("text here is read as an expression", "Write `args: {text: ...}`.")

    def _response(self, place: Place) -> Iterator[Problem]:
        yield from self.jinja.templates(place)
        image = place.at("image")
        if isinstance(image.value, str) and not _may_be_url(image.value):
            remedy = "Give a full address that starts with https://, of at most 2,048 characters."
            yield image.error("`image` is not an http or https URL", remedy)

    def _action(self, name: str, place: Place) -> Iterator[Problem]:
        actions = self.actions
        if name in actions.undecorated:
            remedy = "Put @action above it, or @action(read_only=True) if it only looks something up."
            yield actions.undecorated[name].warning(f"`{name}` has no @action, so it is taken to write", remedy)
        elif name not in BUILT_IN_ACTIONS and name not in actions.names and not actions.imports_all:
            remedy = suggest(name, [*BUILT_IN_ACTIONS, *sorted(actions.names)], "Define it in actions.py.")
            yield place.error(f"unknown action `{name}`", remedy)


def _may_be_url(image: str) -> bool:
    """Of a template, only the text before its first tag is known."""
    known, tag, _ = image.strip().partition("{")
    return known[:4] in ("", "http") if tag else bool(IMAGE_URL.fullmatch(known.replace(" ", "%20")))


def _either(place: Place, key: str, synonym: str) -> Place:
    return place.at(key if key in place.value else synonym)
