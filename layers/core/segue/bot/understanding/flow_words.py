"""The words that one flow's author has used: its name, its examples, and the labels of its slots.

They tell which slot a value is for. In "2 adults" it is the label. In "from Oslo to Lima" it is the words that stand
beside the marks in the example "a trip from {origin} to {destination}".
"""

import copy
from functools import cached_property
from typing import NamedTuple

from segue.bot.grammar import CollectStep, FlowConfig, Slot
from segue.bot.steps import Route
from segue.bot.understanding.features import stem
from segue.bot.understanding.flow_texts import MARK
from segue.bot.understanding.phrasebook import COMMON, Utterance, has_cue
from segue.bot.understanding.slot_values import is_free_text
from segue.bot.understanding.words import split_words


class Mark(NamedTuple):
    """The word before a slot's mark in an example, and the word after it. Either is "" at an end or another mark."""

    before: str
    after: str


def stems(words: list[str]) -> set[str]:
    return set(map(stem, words))


class FlowWords:
    def __init__(self, config: FlowConfig, flow_id: str) -> None:
        flow = config.flows.get(flow_id)
        names = [
            step.slot_name
            for step in (Route(flow, config.flows).steps.values() if flow else [])
            if isinstance(step, CollectStep)
        ]
        self.slots = {name: config.slots.get(name) or Slot() for name in names}
        self.name = Utterance((flow and flow.name) or flow_id)
        self._examples = flow.examples if flow else []
        self.labels = {name: split_words(slot.label or name) for name, slot in self.slots.items()}
        self.label_words = {word for label in self.labels.values() for word in label}

    def with_slots(self, slots: dict[str, Slot]) -> "FlowWords":
        """The same flow, with the choices that these slots have now."""
        if not slots:
            return self
        changed = copy.copy(self)
        changed.slots = self.slots | slots
        for name in ("vocabulary", "choice_words"):
            vars(changed).pop(name, None)
        return changed

    @cached_property
    def marks(self) -> dict[str, set[Mark]]:
        marks: dict[str, set[Mark]] = {name: set() for name in self.slots}
        for parts in map(MARK.split, self._examples):
            for before, name, after in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
                neighbours = Mark("".join(split_words(before)[-1:]), "".join(split_words(after)[:1]))
                marks.setdefault(name, set()).add(neighbours)
        return marks

    @cached_property
    def vocabulary(self) -> set[str]:
        """The flow's own stems, but for its choices. Beside a value, these cannot change its meaning."""
        return self.own_words - self.choice_words

    @cached_property
    def own_words(self) -> set[str]:
        return stems([*self.label_words, *(word for text in self._texts for word in text.words)])

    @cached_property
    def choice_words(self) -> set[str]:
        words = [word for slot in self.slots.values() for text in slot.wordings for word in split_words(text)]
        return stems([word for word in words if word not in COMMON])

    @cached_property
    def actions(self) -> set[str]:
        """The stems that say what the flow does: the first word with a meaning in its name and in each example."""
        return stems(self._action_words)

    @cached_property
    def puts_a_stop(self) -> bool:
        """True for a flow such as "Unsubscribe", which people also ask for by saying what they do not want."""
        return any(has_cue("stopping", text.words) for text in self._texts)

    @cached_property
    def only_acts(self) -> bool:
        """True if the flow asks for a yes, so it does something, and none of its examples asks how things stand."""
        asks_for_yes = any(slot.type == "boolean" for slot in self.slots.values())
        return asks_for_yes and not any(has_cue("progress", text.words) for text in self._texts)

    def subject(self, name: str) -> Utterance:
        """What a yes to this question may repeat. The question itself may hold "not" and "keep", so it is left out."""
        shaped = [
            " ".join(self.labels[each])
            for each, slot in self.slots.items()
            if slot.pattern or slot.choices or slot.choices_from
        ]
        verbs = [word for word in self._action_words if not Utterance(word).is_bare]
        return Utterance(" ".join([self.name.text, *shaped, *verbs, *self.labels.get(name, [])]))

    def holds_amount(self, name: str) -> bool:
        """True for a marked text slot that is called "amount" or the like. It takes a number, as it was typed."""
        return bool(self.marks[name]) and is_free_text(self.slots[name]) and has_cue("amount", self.labels[name])

    def is_named(self, name: str, words: list[str]) -> bool:
        return bool(self.labels[name]) and stems(self.labels[name]) <= stems(words)

    @cached_property
    def _action_words(self) -> list[str]:
        plain = (text for text in self._texts if not has_cue("refusal", text.words))
        return [word for text in plain for word in [word for word in text.words if word not in COMMON][:1]]

    @cached_property
    def _texts(self) -> list[Utterance]:
        return [self.name, *(Utterance(MARK.sub(" ", example)) for example in self._examples)]
