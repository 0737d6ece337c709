"""Shares out the values in a message among one flow's slots."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from segue.bot.commands import Command, SetSlot
from segue.bot.grammar import CollectStep, FlowConfig, Slot
from segue.bot.understanding.patterns import matches_prose
from segue.bot.understanding.phrasebook import Utterance, ends_in_negation, has_cue
from segue.bot.understanding.set_phrases import STOPS
from segue.bot.understanding.slot_values import (
    MAX_MENTIONS,
    Mention,
    Value,
    coerce,
    find_mentions,
    is_free_text,
    only_value,
)
from segue.bot.understanding.words import narrow, split_words
from segue.contracts.base import Json

_CORRECTING = {"correction", "apology", "no"}
# A slot with no pattern that holds a long number, such as an order's, can be corrected with another.
_LONG_NUMBER = Slot.model_construct(pattern=r"\d{5,}")
# Even with no pattern, a slot named like `order_number` takes the code that follows its label: "订单号是A1001".
_ID_WORD = r"(?:号码?|编号| ?number| ?id)"
_CODE = r"[ :#]*+(?:is|是|为)?[ :#]*+((?=[a-z-]*[0-9])[a-z0-9-]{4,}+)(?![ *.]*[0-9])"


class Filling(NamedTuple):
    values: dict[str, Value | None]
    # The message without the values.
    rest: Utterance

    @property
    def commands(self) -> list[Command]:
        return [SetSlot(name, value) for name, value in self.values.items()]


def takes_prose(slot: Slot) -> bool:
    """Whether almost any message would fit the slot."""
    return is_free_text(slot) or bool(slot.pattern and not slot.choices and matches_prose(slot.pattern))


def _is_plain_number(slot: Slot) -> bool:
    return slot.type in ("number", "integer") and not slot.pattern and not slot.choices


def _labelled_codes(label: str, text: str) -> list[Mention]:
    thing = re.sub(f"(?i){_ID_WORD}$", "", narrow(label)) or label
    codes = re.finditer(f"(?i){re.escape(thing)}{_ID_WORD}?{_CODE}", narrow(text))
    return [Mention(code[1], *code.span(1)) for code in islice(codes, MAX_MENTIONS)]


class SlotExtractor:
    """The slots that a flow collects, and the words that name them."""

    def __init__(self, config: FlowConfig, flow_id: str) -> None:
        flow = config.flows.get(flow_id)
        names = [step.slot_name for step in (flow.steps if flow else []) if isinstance(step, CollectStep)]
        self.slots = {name: config.slots.get(name) or Slot() for name in names}
        self.name = Utterance((flow and flow.name) or flow_id)
        self._examples = flow.examples if flow else []
        self.labels = {name: split_words(slot.label or name) for name, slot in self.slots.items()}
        self.label_words = {word for label in self.labels.values() for word in label}
        # What a yes to each question may echo. The question's own text will not do: it may hold "not" and "keep".
        plain = [" ".join(self.labels[name]) for name, slot in self.slots.items() if slot.pattern or slot.choices]
        self.subjects = {
            name: Utterance(" ".join([self.name.text, *plain, *self.labels[name]]))
            for name, slot in self.slots.items()
            if slot.type == "boolean"
        }

    @cached_property
    def only_acts(self) -> bool:
        """Whether the flow does something, since it asks for a yes, and no example asks how things stand."""
        texts = [self.name.text, *self._examples]
        return bool(self.subjects) and not any(has_cue("progress", split_words(text)) for text in texts)

    def is_demanded(self, message: Utterance) -> bool:
        """Whether the message asks by name for what the flow does, and says no more: "给我退款"."""
        beside = [word for word in message.words if word not in self.name.words]
        return self.only_acts and not set(self.name.topic).isdisjoint(message.words) and has_cue("demand", beside)

    def is_declined(self, message: Utterance) -> bool:
        """Whether the message turns the flow down by name and says no more: "I don't want a refund"."""
        head = next(iter(self.name.topic), None)
        if head not in message.words or self.name.kinds & STOPS:
            return False
        place = message.words.index(head)
        named = set(Utterance(" ".join(message.words[place:])).topic) <= set(self.name.words)
        return named and has_cue("refusal", message.words[:place])

    def is_called_off(self, message: Utterance) -> bool:
        """Whether the message declines the flow, or says "cancel the refund"."""
        named = bool(message.topic) and set(message.topic) <= set(self.name.words)
        return (named and bool(message.kinds & STOPS) and not self.name.kinds & STOPS) or self.is_declined(message)

    def is_bare_value(self, message: Utterance) -> bool:
        """Whether the message is a value that fits one of the patterns, with at most its label."""
        if not any(slot.pattern for slot in self.slots.values()):
            return False
        values, rest = self.fill(message, {})
        return any(self.slots[name].pattern for name in values) and set(rest.topic) <= self.label_words

    def fill(self, message: Utterance, filled: Json, asking: str | None = None) -> Filling:
        """The values that the message gives by their look. Free text and yes or no are not among them."""
        return _Search(self, message, filled, asking).run()


@dataclass
class _Search:
    form: SlotExtractor
    message: Utterance
    filled: Json
    asking: str | None

    def run(self) -> Filling:
        text = self.message.text
        values: dict[str, Value | None] = {}
        for name, mentions in self._share(self._mentions()).items():
            current = self.filled.get(name)
            # "Change 111111 to 222222" names the old value too.
            value = only_value([m for m in mentions if m.value != current] or mentions, self.message.text)
            denied = all(m.value == current and ends_in_negation(self.message.text[: m.start]) for m in mentions)
            if value is not None or denied:
                values[name] = value
                for _, start, end in mentions:
                    text = text[:start] + " " * (end - start) + text[end:]
        rest = Utterance(text) if values else self.message
        if self.message.is_bare and not rest.is_bare:
            # The value was part of a set phrase, as 好 is of 你好.
            return Filling({}, self.message)
        return Filling(values or self._disowned(), rest)

    def _mentions(self) -> dict[str, list[Mention]]:
        found = {}
        for name, slot in self.form.slots.items():
            if is_free_text(slot) and self._correcting() and coerce(_LONG_NUMBER, self.filled.get(name)):
                found[name] = find_mentions(_LONG_NUMBER, self.message.text)
            elif is_free_text(slot) and name.endswith(("_id", "_number")):
                found[name] = _labelled_codes(slot.label or name.replace("_", " "), self.message.text)
            elif slot.type != "boolean" and not takes_prose(slot):
                found[name] = [m for m in find_mentions(slot, self.message.text) if self._may_mean(name, m)]
        return found

    def _may_mean(self, name: str, mention: Mention) -> bool:
        """Any number fits a number slot, so one that was not asked for needs a sign that it is meant."""
        slots = self.form.slots
        if not _is_plain_number(slots[name]) or name == self.asking or self._named(name):
            return True
        if has_cue("time", split_words(self.message.text[mention.end : mention.end + 12])):
            return False
        if name in self.filled:
            return self._correcting()
        # A mistyped order number must not become the amount.
        return self.asking is None and mention.end - mention.start <= 4

    def _share(self, mentions: dict[str, list[Mention]]) -> dict[str, list[Mention]]:
        """Gives each place in the text to the slot with the best claim, or to none."""
        claims: dict[tuple[int, int], dict[str, Mention]] = defaultdict(dict)
        for name, found in mentions.items():
            for mention in found:
                claims[mention.start, mention.end][name] = mention
        shared = defaultdict(list)
        for (start, end), claimants in claims.items():
            if any(a <= start and end <= b and b - a > end - start for a, b in claims):
                continue
            strength = {name: (*self._claim(name), -len(mentions[name])) for name in claimants}
            best = [name for name in claimants if strength[name] == max(strength.values())]
            if len(best) == 1:
                shared[best[0]].append(claimants[best[0]])
        return shared

    def _claim(self, name: str) -> tuple[bool, ...]:
        shaped = not _is_plain_number(self.form.slots[name])
        return (
            self._named(name),
            shaped and self._correcting(),
            name == self.asking,
            shaped,
            self._correcting() == (name in self.filled),
        )

    def _named(self, name: str) -> bool:
        return set(self.form.labels[name]) <= set(self.message.words)

    def _correcting(self) -> bool:
        return bool(self.message.kinds & _CORRECTING)

    def _disowned(self) -> dict[str, Value | None]:
        """Empties the slot that "wrong order number" names, so that it is asked again."""
        labels = self.form.labels.items() if self.message.kinds & {"correction", "no"} else ()
        return {name: None for name, label in labels if name in self.filled and label == self.message.rest}
