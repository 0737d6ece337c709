"""A bot's flows and the built-in ones, each indexed on first use so that a large bot starts quickly."""

import json
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path

from segue.bot.commands import GO_AHEAD
from segue.bot.flows.templates import FlowFault, evaluate, slots_read
from segue.bot.grammar import SYSTEM_PREFIX, ActionStep, CollectStep, Flow, FlowConfig, LinkStep, SetStep, Slot, Step
from segue.bot.steps import Route
from segue.bot.understanding.flow_texts import MARK
from segue.bot.understanding.flow_words import stems
from segue.bot.understanding.words import narrow, split_words
from segue.contracts import dialogue
from segue.contracts.base import Json, digest
from segue.contracts.dialogue import TaskContext
from segue.contracts.language import Language

RESPOND, LISTEN, HAND_OVER = BUILT_IN_ACTIONS = ("action_response", "action_listen", "action_handoff")
# Each system flow's id, with the fields of its `context`.
SYSTEM_FLOWS: dict[str, tuple[str, ...]] = {
    kind.model_fields["flow_id"].default: tuple(
        name for name in kind.model_fields if name not in {"flow_id", "step_id"}
    )
    for kind in dialogue.SystemContext.__subclasses__()
}
# Each built-in phrase is a system flow of one step, so a bot replaces it in the same way.
_PHRASES = {
    ("busy",): "greeting thanks acknowledgement wait goodbye attachment old_button",
    ("title",): "card",
    ("names",): "clarify offer_articles",
    ("title", "url"): "article_link",
    ("type", "problem"): "hint",
    ("label", "value"): "corrected",
    ("label",): "invalid kept_for_session nothing_to_choose",
    ("done_in_part",): "task_gone",
    ("opening",): "office_closed",
    ("name",): "task_dropped action_failed flow_failed offer_again",
    ("name", "answers"): "go_ahead",
    ("name", "done_in_part"): "lapsed",
    (): "go_on offer_person offer_declined handover too_late nothing_to_cancel nothing_to_resume "
    "not_undone task_changed done look_up_failed chat_opened idle",
}
SYSTEM_FLOWS |= {SYSTEM_PREFIX + name: fields for fields, names in _PHRASES.items() for name in names.split()}

_FREE_TEXT, _YES_OR_NO = Slot(), Slot(type="boolean")


@cache
def _built_in(language: Language) -> Json:
    data: Json = json.loads((Path(__file__).parent / "phrases" / f"{language}.json").read_bytes())
    return data


def built_in_text(language: Language, phrase: str) -> str:
    return str(_built_in(language)["phrases"][phrase]["text"])


def _plain(text: str) -> str:
    return " ".join(narrow(text).casefold().replace("’", "'").split()).rstrip(".!。 ")


_KNOWN_BY_SHAPE = ("money", "date", "time", "email", "phone")


def _is_sign_in(flow: Flow, config: FlowConfig) -> bool:
    """True for a flow that needs no yes, and that runs only while a session slot is empty."""
    reads = [config.slots.get(name, _FREE_TEXT) for name in slots_read(flow.guard or "")]
    if flow.confirm or not reads or any(slot.scope != "session" for slot in reads):
        return False
    try:
        return bool(evaluate(str(flow.guard), {}, {}))
    except FlowFault:
        return False


class Graph:
    """One flow: its steps by id, with those of the flows that it calls, and its slots."""

    def __init__(self, flow_id: str, config: FlowConfig, language: Language) -> None:
        flow = config.flows[flow_id]
        route = Route(flow, config.flows)
        steps = route.steps.values()
        self.id, self.name, self.guard = flow_id, flow.name or flow_id, flow.guard
        self.is_internal, self.confirms = flow.is_internal, flow.confirm
        self.is_named = bool(flow.name) or not flow.is_internal
        self.steps, self.first, self.called = route.steps, route.first, route.called
        # The guard of each called flow that is a sign-in, by what the ids of its steps begin with.
        calls = {call.prefix: call.flow for call in route.called.values()}
        self.sign_ins = {prefix: str(each.guard) for prefix, each in calls.items() if _is_sign_in(each, config)}
        self.slot_at = {step.id: step.slot_name for step in steps if isinstance(step, CollectStep)}
        self.collects = set(self.slot_at.values())
        self.listens = {step.id for step in steps if isinstance(step, ActionStep) and step.action == LISTEN}
        self.hands_over = any(isinstance(step, ActionStep) and step.action == HAND_OVER for step in steps)
        self.empties = {
            name for step in steps if isinstance(step, SetStep) for name, value in step.slots.items() if not value
        }
        self.links = [step.flow for step in steps if isinstance(step, LinkStep)]
        self._flow, self._slots, self._language = flow, config.slots, language

    @cached_property
    def uses(self) -> list[str]:
        """The slots that the flow collects or reads."""
        choices = (self.slot(name).choices_from or "" for name in self.collects)
        return sorted(self.collects | slots_read(" ".join([self._source, *choices])))

    @cached_property
    def version(self) -> str:
        """Changes when the flow's steps or their slots do."""
        return digest(self._source, *(self.slot(name).model_dump_json(exclude_defaults=True) for name in self.uses))[:8]

    @cached_property
    def _source(self) -> str:
        steps = (step.model_dump_json(exclude_defaults=True) for step in self.steps.values())
        return " ".join([self.guard or "", *steps])

    def is_example(self, text: str) -> bool:
        """True if the text is the flow's name or one of its examples, apart from case and a final full stop."""
        return _plain(text) in self._examples

    @cached_property
    def _examples(self) -> set[str]:
        examples = {_plain(example) for example in (self.name, *self._flow.examples) if not MARK.search(example)}
        # An example's question mark may be left out. One that is added makes the message a question.
        return examples | {example.removesuffix("?") for example in examples}

    @cached_property
    def own_words(self) -> set[str]:
        texts = [self.name, *self._flow.examples, *map(self.label, self.collects)]
        return stems(split_words(" ".join(texts)))

    def step(self, step_id: str | None) -> Step:
        if step_id not in self.steps:
            raise FlowFault(f"there is no step {step_id!r}")
        return self.steps[step_id]

    def slot(self, name: str) -> Slot:
        return _YES_OR_NO if name == GO_AHEAD else self._slots.get(name, _FREE_TEXT)

    def label(self, name: str) -> str:
        return self.slot(name).label or name.replace("_", " ")

    def is_yes_or_no(self, name: str) -> bool:
        return self.slot(name).type == "boolean"

    def leads_back(self, task: TaskContext) -> bool:
        """True if a yes to the task's question starts another round of a loop, as one to "Add another?" does."""
        name, step = self.slot_at.get(task.step_id or ""), self.step(task.step_id)
        after_yes = (each.then for each in step.branches if each.condition in (None, f"slots.{name}"))
        order = list(self.steps)
        target = next(after_yes, step.id)
        return name is not None and target in order[: order.index(step.id)]

    def is_in_sign_in(self, step_id: str | None) -> bool:
        return (step_id or "").startswith(tuple(self.sign_ins))

    def is_shared(self, name: str) -> bool:
        return self.slot(name).scope == "session"

    def is_confirmation(self, name: str) -> bool:
        """True for a yes or no that holds only for the question and the values that it was given to."""
        return self.is_yes_or_no(name) and not self.is_shared(name)

    def needs_its_question(self, name: str) -> bool:
        """True if the slot has nothing to know its value by, so it is filled only after its question."""
        slot = self.slot(name)
        has_shape = slot.pattern or slot.choices or slot.choices_from or slot.value_type in _KNOWN_BY_SHAPE
        return slot.type == "boolean" or not has_shape

    def card_type(self, name: str) -> str | None:
        """The type of card that fills a slot."""
        slot = self.slot(name)
        stem, _, suffix = name.rpartition("_")
        return None if slot.type == "boolean" else slot.from_object or (stem if suffix in {"id", "number"} else None)

    @property
    def yes_and_no(self) -> list[str]:
        return list(_built_in(self._language)["yes_and_no"])


@cache
def _built_in_graph(language: Language, flow_id: str) -> Graph:
    data = _built_in(language)
    phrase = data["phrases"].get(flow_id.removeprefix(SYSTEM_PREFIX))
    say = {"id": "say", "type": "action", "action": RESPOND, "args": phrase}
    # FlowConfig's validator was built to load the bot, and building another would lengthen a cold start.
    config = FlowConfig.model_validate({"flows": {flow_id: {"steps": [say]} if phrase else data["flows"][flow_id]}})
    return Graph(flow_id, config, language)


class Catalog:
    def __init__(self, config: FlowConfig, language: Language) -> None:
        self._config = config
        self._language = language
        self._graphs: dict[str, Graph] = {}
        self.session_slots = [name for name, slot in config.slots.items() if slot.scope == "session"]

    def __contains__(self, flow_id: str) -> bool:
        """True if the bot has this flow, and it is not a system flow."""
        return self.defines(flow_id) and not flow_id.startswith(SYSTEM_PREFIX)

    def __getitem__(self, flow_id: str) -> Graph:
        if flow_id not in self._graphs:
            if not self.defines(flow_id):
                return self.built_in(flow_id)
            self._graphs[flow_id] = Graph(flow_id, self._config, self._language)
        return self._graphs[flow_id]

    def defines(self, flow_id: str) -> bool:
        return flow_id in self._config.flows

    def built_in(self, flow_id: str) -> Graph:
        if flow_id not in SYSTEM_FLOWS:
            raise FlowFault(f"there is no flow {flow_id!r}")
        return _built_in_graph(self._language, flow_id)

    def can_run(self, task: TaskContext) -> bool:
        """False if a deploy has removed the task's flow or step."""
        return task.flow_id in self and (task.step_id is None or task.step_id in self[task.flow_id].steps)

    def is_current(self, task: TaskContext) -> bool:
        """False if the task must be checked again before it goes on. `deploys` does that."""
        return self.can_run(task) and task.flow_version == self[task.flow_id].version

    def name(self, task: TaskContext) -> str:
        """What the customer knows the task as."""
        flows = [self[flow_id] for flow_id in (task.flow_id, task.requested_flow_id or "") if flow_id in self]
        return next((flow.name for flow in flows if flow.is_named), task.flow_id)

    def is_for_customers(self, flow_id: str) -> bool:
        """True if a message can start the flow."""
        return flow_id in self and not self[flow_id].is_internal

    def asks(self, flow_id: str) -> bool:
        """True if the flow, or one that it links to, can wait for the customer."""
        return any(graph.collects or graph.listens for graph in self._with_linked(flow_id))

    def hands_over(self, flow_id: str) -> bool:
        return any(graph.hands_over for graph in self._with_linked(flow_id))

    def _with_linked(self, flow_id: str) -> Iterator[Graph]:
        reached = [flow_id]
        for graph in map(self.__getitem__, reached):
            yield graph
            reached += [link for link in graph.links if link in self and link not in reached]

    @cached_property
    def flows_by_card(self) -> dict[str, list[str]]:
        """For each type of card, the ids of the flows that can use one."""
        ids: dict[str, list[str]] = {}
        for graph in (self[flow_id] for flow_id in self._config.flows if self.is_for_customers(flow_id)):
            for card_type in set(filter(None, map(graph.card_type, graph.uses))):
                ids.setdefault(card_type, []).append(graph.id)
        return ids
