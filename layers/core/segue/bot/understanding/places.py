"""Finds the places in a message that look like a value for any of a flow's slots, and the words around each."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice

from segue.bot.commands import Situation
from segue.bot.grammar import Slot
from segue.bot.understanding.flow_words import FlowWords, stems
from segue.bot.understanding.label_parts import with_label_parts
from segue.bot.understanding.message_kinds import Clause, clauses, may_correct
from segue.bot.understanding.phrasebook import Utterance, has_cue
from segue.bot.understanding.slot_values import (
    MAX_MENTIONS,
    coerce,
    find_mentions,
    is_free_text,
    takes_any_text,
)
from segue.bot.understanding.words import narrow, split_words
from segue.bot.values import Locale, Mention, find_values

# A slot with no pattern that holds a long number, such as an order's, can be corrected with another.
_LONG_NUMBER = Slot.model_construct(pattern=r"\d{5,}")
# Even with no pattern, a slot named like `order_number` takes the code that follows its label: "订单号是A1001".
_ID_WORD = r"(?:号码?|编号| ?number| ?id)"
_TIME_UNIT = re.compile(r"(?i)\b(?:minute|hour|day|night|week|month|year)s?\b|分钟|小时|个月|[天晚周年]")
_TO = re.compile(" to |[到至]", re.IGNORECASE)
_CODE = r"[ :#]*+(?:is|是|为)?[ :#]*+((?=[a-z-]*[0-9])[a-z0-9-]{4,}+)(?![ *.]*[0-9])"


@dataclass
class Place:
    """A part of the message that could be a value for each of these slots."""

    start: int
    end: int
    mentions: dict[str, Mention]
    clause: Clause
    # The clause's other words, without any mention. `near` holds those up to the neighbouring mentions.
    others: Utterance
    near: tuple[list[str], list[str]]

    @property
    def is_negated(self) -> bool:
        return has_cue("negation", self.near[0]) or has_cue("rejection", self.near[1])


def find_places(flow: FlowWords, message: Utterance, situation: Situation) -> tuple[list[Place], list[Clause]]:
    """Also returns the message's clauses, which no value is cut by."""
    claims: dict[tuple[int, int], dict[str, Mention]] = defaultdict(dict)
    for name in flow.slots:
        for mention in _mentions(flow, name, message, situation):
            claims[mention.start, mention.end][name] = mention
    spans = sorted(s for s in claims if not any(a <= s[0] and s[1] <= b and (a, b) != s for a, b in claims))
    text = message.text
    for start, end in spans:
        # A comma or a full stop inside a value does not end a clause.
        text = text[:start] + "0" * (end - start) + text[end:]
    places, parts = [], clauses(text) if spans else []
    for clause in parts:
        inside = [span for span in spans if clause.start <= span[0] < clause.end]
        edges = [clause.start, *(edge for span in inside for edge in span), clause.end]
        gaps = [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]
        others = Utterance(" ".join(gaps))
        for at, span in enumerate(inside):
            near = split_words(gaps[at]), split_words(gaps[at + 1])
            places.append(Place(*span, claims[span], clause, others, near))
    return places, parts


def without_mentions(flow: FlowWords, message: Utterance, situation: Situation) -> Utterance:
    """The message without anything that looks like a value, whether or not it is one."""
    places, _ = find_places(flow, message, Situation(locale=situation.locale))
    return Utterance(blanked(message.text, places))


def blanked(text: str, places: list[Place]) -> str:
    for place in places:
        text = text[: place.start] + " " * (place.end - place.start) + text[place.end :]
    return text


def _mentions(flow: FlowWords, name: str, message: Utterance, situation: Situation) -> list[Mention]:
    slot, text, locale = flow.slots[name], message.text, situation.locale
    filled = situation.task.slots if situation.task else {}
    if flow.holds_amount(name):
        found = find_values("money", text, locale) or find_values("number", text, locale)
        usable = (each for each in found[:MAX_MENTIONS] if each.problem in (None, "which_currency"))
        return [Mention(text[each.start : each.end], each.start, each.end) for each in usable]
    if is_free_text(slot) and may_correct(message) and coerce(_LONG_NUMBER, filled.get(name)):
        return find_mentions(_LONG_NUMBER, text, locale)
    if is_free_text(slot) and name.endswith(("_id", "_number")):
        return _labelled_codes(slot.label or name.replace("_", " "), text)
    if slot.type == "boolean" or takes_any_text(slot):
        return []
    if slot.value_type in ("number", "integer"):
        text = _without_own_units(
            text, flow.labels[name] + split_words(situation.question) * (name == situation.asking)
        )
    # "At 3" gives no time yet, but it does account for those words.
    found = [
        each
        for each in _typed(flow, slot, text, locale)
        if name == situation.asking or each.problem in (None, "am_or_pm")
    ]
    if slot.choices and (name == situation.asking or name in filled):
        found = with_label_parts(found, slot, text, flow.own_words)
    label = re.escape(" ".join(flow.labels[name]))
    nones = re.finditer(rf"(?i)\bno(?= {label}\b)", text) if slot.type == "integer" else ()
    return found + [Mention(0, *each.span()) for each in islice(nones, 1)]


def _without_own_units(text: str, own_words: list[str]) -> str:
    """A length of time is no number, except in the unit that the slot or its question names: "9 days"."""
    own = stems(own_words)
    return _TIME_UNIT.sub(lambda unit: " " * len(unit[0]) if stems(split_words(unit[0])) <= own else unit[0], text)


def _typed(flow: FlowWords, slot: Slot, text: str, locale: Locale) -> list[Mention]:
    """With two slots of its type, "5 March to 8 March" is two values and no range."""
    found = find_mentions(slot, text, locale)
    has_twin = sum(each.type == slot.type for each in flow.slots.values()) > 1
    span = next((each for each in found if each.problem == "range" and has_twin), None)
    if not (span and (to := _TO.search(text, span.start, span.end))):
        return found
    later = " " * to.end() + text[to.end() :]
    return find_mentions(slot, text[: to.start()], locale) + find_mentions(slot, later, locale)


def _labelled_codes(label: str, text: str) -> list[Mention]:
    thing = re.sub(f"(?i){_ID_WORD}$", "", narrow(label)) or label
    codes = re.finditer(f"(?i){re.escape(thing)}{_ID_WORD}?{_CODE}", narrow(text))
    return [Mention(code[1], *code.span(1)) for code in islice(codes, MAX_MENTIONS)]
