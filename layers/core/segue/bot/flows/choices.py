"""Choices that come from an action's data or from the customer: a slot's `choices_from`."""

from collections import Counter
from contextlib import suppress
from typing import Any

from segue.bot.flows import answers
from segue.bot.flows.catalog import Graph
from segue.bot.flows.templates import FlowFault, evaluate
from segue.bot.grammar import Choice, Slot
from segue.bot.understanding.label_parts import MAX_TEXT, named_in_request
from segue.bot.understanding.slot_values import shown
from segue.contracts.base import Json
from segue.contracts.dialogue import TaskContext

MAX_CHOICES_FROM = 200


def with_choices(slot: Slot, slots: Json, names: Json) -> Slot:
    """The slot with the choices that it has now. Raises FlowFault."""
    if not slot.choices_from:
        return slot
    items = evaluate(slot.choices_from, slots, names)
    if items is None and slot.pattern:
        # There is no list, as for a guest, so the pattern alone decides. An empty list still allows nothing.
        return slot.evolve(choices_from=None)
    items = items or []
    if not isinstance(items, list) or len(items) > MAX_CHOICES_FROM:
        raise FlowFault(f"`choices_from` must give a list of at most {MAX_CHOICES_FROM} items")
    choices = list({choice.value: choice for choice in map(_choice, items)}.values())
    # Two orders of the same product need two different buttons.
    labels = Counter(choice.shown for choice in choices)
    return slot.evolve(
        choices=[
            each.evolve(label=f"{each.shown} ({each.value})") if labels[each.shown] > 1 else each for each in choices
        ]
    )


def current_slots(task: TaskContext, flow: Graph, names: Json) -> dict[str, Slot]:
    """Each of the task's slots whose `choices_from` gives any choices by now."""
    found = {}
    for name in flow.collects:
        with suppress(FlowFault):
            if flow.slot(name).choices_from and (slot := with_choices(flow.slot(name), task.slots, names)).choices:
                found[name] = slot
    return found


def keep_request(task: TaskContext, flow: Graph, text: str) -> TaskContext:
    """ "Return the boots" can be read only once the list of orders is known, so a new task keeps those words."""
    names = [name for name in sorted(flow.collects) if flow.slot(name).choices_from and name not in task.slots]
    return task.evolve(unread_request=dict.fromkeys(names, text)) if names and len(text) <= MAX_TEXT else task


def take_from_request(task: TaskContext, flow: Graph, name: str, slot: Slot) -> TaskContext:
    """What the request names outranks a default that the flow has set. If that is in doubt, the slot is asked for."""
    unread = dict(task.unread_request)
    named = named_in_request(slot, unread.pop(name), flow.own_words)
    task = task.evolve(unread_request=unread)
    if not named or name in task.unchecked or answers.is_locked(task, flow, name):
        return task
    return answers.put(task, {name: named[0] if len(named) == 1 else None})


def said_back(task: TaskContext, flow: Graph, name: str, names: Json) -> str:
    """A slot's value as the customer knows it, which for a choice is its label."""
    value, slot = task.slots[name], current_slots(task, flow, names).get(name) or flow.slot(name)
    return shown(next((choice.shown for choice in slot.choices if str(choice.value) == str(value)), value))


def _choice(item: Any) -> Choice:
    """An item may have further keys, so that one list can serve both the buttons and the texts."""
    fields: Json = item if isinstance(item, dict) else {"value": item}
    value, label, synonyms = fields.get("value", ""), fields.get("label"), fields.get("synonyms") or []
    if type(value) not in (str, int, float) or value == "" or not isinstance(synonyms, list):
        raise FlowFault("each item of `choices_from` must be a value, or have a `value`; `synonyms` is a list")
    return Choice.model_construct(
        value=value, label=None if label is None else " ".join(str(label).split()), synonyms=list(map(str, synonyms))
    )
