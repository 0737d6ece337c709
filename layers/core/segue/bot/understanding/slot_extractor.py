"""Stage 3: which values a message gives, and for which of a flow's slots.

A text that looks like a value is only a *mention*. "Anything but red" and "why is the minimum 10?" both have one.
A mention becomes a value in three steps:

1. It goes to the slot with the best claim: by a label or a marked example, as a correction, or as the answer.
2. The rest of its clause must be *accounted for*: polite words, the bot's own words, and other values. Any other word
   may change the meaning. Only a value that cannot be mistaken, such as an order number, may stand in any sentence.
3. The slot must be left with one value.
"""

import re
from collections import defaultdict
from dataclasses import replace
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import dropwhile
from typing import NamedTuple

from segue.bot.commands import Command, SetSlot, Situation, Value
from segue.bot.understanding.flow_words import FlowWords, stems
from segue.bot.understanding.message_kinds import Clause, corrects, may_correct
from segue.bot.understanding.phrasebook import BESIDE_VALUE, COMMON, Utterance, has_cue
from segue.bot.understanding.places import Place, blanked, find_places
from segue.bot.understanding.slot_values import (
    coerce,
    is_free_text,
    is_plain_number,
)
from segue.bot.understanding.words import split_words
from segue.bot.values import find_values, has_value_words
from segue.contracts.language import count_chinese

# Set phrases that may stand in the same clause as a value.
_HARMLESS = {
    "greeting",
    "thanks",
    "okay",
    "yes",
    "praise",
    "acknowledgement",
    "apology",
    "correction",
    "help",
    "resume",
}
_CHANGES = {"correction", "apology", "wait"}
_SECOND_THOUGHTS = {"no", "unsure", "wait", "dismiss", "correction"}
# Words that may stand between a label and its value.
_LINKING = {"number", "id", "no", "is", "are", "to", "of", "号", "是", "为", "有", "改", "成", "个", "位", "名", "件"}
# In a request for a flow, how many unknown words may stand beside a value that is not a bare number.
_UNKNOWN_IN_REQUEST = 2


class Filling(NamedTuple):
    # None empties a slot.
    values: dict[str, Value | None]
    # The message without the values.
    rest: Utterance
    # Why the open question got no value, although the message mentions one.
    problem: str | None = None

    @property
    def commands(self) -> list[Command]:
        return [SetSlot(name, value) for name, value in self.values.items()]


def extract(flow: FlowWords, message: Utterance, situation: Situation, *, starts_flow: bool = False) -> Filling:
    """Free text and yes or no are not among the values. `starts_flow` is true if the message asks for the flow."""
    return _Extraction(flow, message, situation, starts_flow).run()


class _Extraction:
    def __init__(self, flow: FlowWords, message: Utterance, situation: Situation, starts_flow: bool) -> None:
        if starts_flow:
            situation = replace(situation, task=None, asking=None)
        self.flow, self.message, self.situation, self.starts_flow = flow, message, situation, starts_flow
        self.filled, self.asking = situation.task.slots if situation.task else {}, situation.asking
        self.places, self.clauses = find_places(flow, message, situation)

    def run(self) -> Filling:
        by_slot: dict[str, list[Place]] = defaultdict(list)
        for place in self.places:
            if name := self._best_claim(place):
                by_slot[name].append(place)
        values: dict[str, Value | None] = {}
        text, problem = self.message.text, None
        for name, places in by_slot.items():
            value, refusal = self._one_value(name, places)
            problem = refusal if name == self.asking else problem
            if not refusal:
                values[name] = value
                text = blanked(text, places)
        rest = Utterance(text) if values else self.message
        if self.message.is_bare and not (rest.is_bare and all(map(self._is_set_phrase, self.places))):
            # The value was part of a set phrase, as in "thanks a million" and 你好.
            return Filling({}, self.message)
        return Filling(values or self._called_wrong(), rest, problem)

    def _is_set_phrase(self, place: Place) -> bool:
        return Utterance(self.message.text[place.start : place.end]).is_bare

    def _best_claim(self, place: Place) -> str | None:
        strengths = {name: self._claim(name, place) for name in place.mentions if self._may_take(name, place)}
        best = [name for name, strength in strengths.items() if strength == max(strengths.values())]
        return best[0] if len(best) == 1 else None

    def _may_take(self, name: str, place: Place) -> bool:
        """Any number fits a number slot, so one that was not asked for needs a sign that it is meant."""
        if self._is_labelled(name, place) or self._is_marked(name, place):
            return True
        slot = self.flow.slots[name]
        only_sounds_like_wait = slot.choices and Utterance(self.message.text[place.start : place.end]).kinds == {"wait"}
        if name != self.asking and self._is_set_phrase(place) and not only_sounds_like_wait:
            return False  # The "yes" of "yes, correct" is not for an earlier slot that has it as a choice.
        if slot.scope == "session" and name != self.asking and len(place.mentions) > 1:
            return False  # An amount of four digits is not meant for the PIN.
        if not slot.pattern and any(self._is_labelled(other, place) for other in self.flow.slots):
            return False
        if not self._is_any_number(name, place):
            return True
        if name == self.asking:
            return self.situation.question_seen
        if name in self.filled:
            return may_correct(self.message)
        # A mistyped order number must not become the amount.
        return (self.starts_flow or len(self.places) > 1) and place.end - place.start <= 4

    def _is_any_number(self, name: str, place: Place) -> bool:
        """True if the slot would have taken any other number as well. "£20" is an amount, but "20" may be anything."""
        slot, text = self.flow.slots[name], self.message.text[place.start : place.end]
        if slot.pattern or slot.choices or (slot.type == "phone" and name not in self.filled):
            return False
        is_typed = slot.type != "text" or self.flow.holds_amount(name)
        has_unit = re.search(r"\d", text) and re.search(r"[^\d.,k万千百 ]", text)
        numbers = find_values("number", text, self.situation.locale) if is_typed and not has_unit else []
        return is_plain_number(slot) or any(each.end - each.start == len(text) for each in numbers)

    def _claim(self, name: str, place: Place) -> tuple[int, ...]:
        answered = self.situation.answered
        replaces = any(
            self.filled.get(name) == each.mentions[name].value for each in self.places if name in each.mentions
        )
        # "Sorry, 3" may just as well answer the open question. So a mere apology or "no" corrects only a slot that the
        # value fits better.
        asked = self.flow.slots[self.asking] if self.asking in place.mentions else None
        fits_better = asked is None or (is_plain_number(asked) and bool(self.flow.slots[name].pattern))
        corrected = name in answered and (corrects(self.message) or (may_correct(self.message) and fits_better))
        return (
            self._is_labelled(name, place),
            self._is_marked(name, place),
            replaces and name in self.filled and len(self.places) > 1,
            corrected and not is_plain_number(self.flow.slots[name]),
            answered.index(name) + 1 if corrected else 0,
            name == self.asking,
            not is_plain_number(self.flow.slots[name]),
            name not in self.filled,
            not any(set(each.mentions) == {name} for each in self.places if each is not place),
        )

    def _is_labelled(self, name: str, place: Place) -> bool:
        """In "2 adults 3 children" each label follows its value. In "adults 2 children 3" it comes before."""
        first = next(each for each in self.places if each.clause is place.clause)
        comes_before = any(self._names(other, first.near[0][::-1], backwards=True) for other in self.flow.slots)
        return (
            self._names(name, place.near[0][::-1], backwards=True) if comes_before else self._names(name, place.near[1])
        )

    def _names(self, name: str, words: list[str], *, backwards: bool = False) -> bool:
        """True if the words begin with the slot's label, or with its main part, as "order" is of "order number"."""
        label = [word for word in self.flow.labels[name] if word not in ("number", "id", "号")] or self.flow.labels[
            name
        ]
        words = list(dropwhile(lambda word: word in _LINKING and word not in label, words))[: len(label)]
        pairs = zip(label[::-1] if backwards else label, words, strict=False)
        return bool(label) and len(words) == len(label) and all(_same_word(a, b) for a, b in pairs)

    def _is_marked(self, name: str, place: Place) -> bool:
        """True if the value stands where only this slot does in the examples. "Change it to" is no such place."""
        before, after = "".join(place.near[0][-1:]), "".join(place.near[1][:1])
        owners = {
            other
            for other in place.mentions
            for mark in self.flow.marks[other]
            if (before and mark.before == before) or (after and mark.after == after and not mark.before)
        }
        return owners == {name} and "correction" not in place.others.kinds

    def _one_value(self, name: str, places: list[Place]) -> tuple[Value | None, str | None]:
        """The slot's value, or else why it gets none. A filled slot whose value is negated is emptied."""
        current = self.filled.get(name)
        meant = [place for place in places if not (place.is_negated or self._is_forbidden(place))]
        if not meant:
            return None, None if all(place.mentions[name].value == current for place in places) else "negated"
        # "Change 111111 to 222222" names the old value too.
        *earlier, last = [place for place in meant if place.mentions[name].value != current] or meant
        mention = last.mentions[name]
        differs = [place for place in earlier if place.mentions[name].value != mention.value]
        if differs and not Utterance(self.message.text[differs[-1].end : last.start]).kinds & _CHANGES:
            return None, "several"
        if any(each.start > last.end and _has_second_thoughts(each) for each in self.clauses):
            return None, "doubted"
        if last.clause.is_question and not (self.starts_flow or last.clause.is_polite_request):
            return None, "questioned"
        if not self._is_accounted_for(name, last):
            return None, "unexplained"
        return mention.value, mention.problem or ("which_date" if self._may_follow_other_date(name, last) else None)

    def _may_follow_other_date(self, name: str, place: Place) -> bool:
        """True for "the 12th" after an arrival on 10 March. Counted from today it would be before that day."""
        slots, value, locale = self.flow.slots, str(place.mentions[name].value), self.situation.locale
        others = (
            coerce(slot, self.filled.get(each), locale)
            for each, slot in slots.items()
            if each != name and slot.type == "date"
        )
        dates = [str(each) for each in others if each]
        if slots[name].type != "date" or not dates or value >= max(dates):
            return False
        then = datetime.combine(date.fromisoformat(max(dates)), locale.now.timetz())
        text = self.message.text[place.start : place.end]
        later = coerce(slots[name], text, replace(locale, now=then))
        return later is not None and max(dates) <= str(later) <= f"{then + timedelta(days=31):%Y-%m-%d}"

    def _is_forbidden(self, place: Place) -> bool:
        """True for "don't refund 111111". In a flow that stops things, "don't mail me at ..." asks for just that."""
        before = place.near[0]
        return has_cue("prohibition", before) and bool(stems(before) & self.flow.actions or not self.flow.puts_a_stop)

    def _is_accounted_for(self, name: str, place: Place) -> bool:
        slot, others, text = self.flow.slots[name], place.others, self.message.text[place.start : place.end]
        if slot.type in ("email", "phone") or "@" in text:
            return "unsure" not in others.kinds and not has_cue("out_of_use", place.near[1])
        is_code = slot.pattern and len(text) >= 4 and (not slot.choices or any(map(str.isdigit, text)))
        if is_code or (is_free_text(slot) and not self.flow.holds_amount(name)):
            return "unsure" not in others.kinds
        allowed = _HARMLESS | ({"no", "wait"} if "correction" in others.kinds else set())
        before, after = place.near
        has_negated = any(each.is_negated for each in self.places)
        if has_negated and has_cue("negation", after):
            after = []  # In "blue, not red" and "not red but blue", each "not" belongs to the red.
        words = before + after if has_negated or self._is_labelled(name, place) else others.words
        said = Utterance(" ".join(words)) if words is not others.words else others
        if said.kinds - allowed or (has_cue("against", words) and not has_negated):
            return False
        if has_cue("owning", words) and not has_cue("asks_what_is_owned", split_words(self.situation.question)):
            return False
        unknown = [word for word in said.rest if word not in BESIDE_VALUE and not stems([word]) <= self._known]
        unknown = [word for word in unknown if not any(_same_word(word, label) for label in self.flow.label_words)]
        if slot.when == "past" or self.starts_flow:
            unknown = [word for word in unknown if word not in COMMON]
        return not unknown or self._may_leave(name, place, unknown)

    def _may_leave(self, name: str, place: Place, unknown: list[str]) -> bool:
        """Whether these words, which nothing accounts for, still leave the value's meaning plain."""
        slot = self.flow.slots[name]
        size = len(unknown) - count_chinese("".join(unknown)) / 2
        if has_value_words(" ".join(unknown)) or stems(unknown) & self.flow.choice_words:
            return False
        if size <= 1 and self._is_marked(name, place) and not is_plain_number(slot):
            return True
        if self.starts_flow:
            is_the_request = bool(stems(place.others.topic) & self.flow.vocabulary)
            is_clear = slot.type not in ("number", "integer") or self._is_labelled(name, place)
            return is_the_request and is_clear and size <= _UNKNOWN_IN_REQUEST
        if slot.type in ("number", "integer"):
            # Chinese puts a measure word after a count. Any other word may be a unit that the bot did not ask in.
            return size < 1 and unknown == place.near[1][:1]
        return slot.when == "past" and size <= 1

    @cached_property
    def _known(self) -> set[str]:
        return self.flow.vocabulary | (stems(split_words(self.situation.question)) - self.flow.choice_words)

    def _called_wrong(self) -> dict[str, Value | None]:
        """Empties the slot that "that's the wrong address" names, so that it is asked again."""
        if has_cue("wrong_code", self.message.words):
            slots = {name: self.flow.slots[name] for name in self.situation.answered if name in self.filled}
            codes = [name for name, slot in slots.items() if slot.pattern or slot.choices_from]
            if len(codes) == 1:
                return {codes[0]: None}
        if not self.filled or not (corrects(self.message) or has_cue("wrong", self.message.words)):
            return {}
        named = [
            name for name in self.flow.slots if name in self.filled and self.flow.is_named(name, self.message.words)
        ]
        return {name: None for name in named if set(self.message.topic) <= {*self.flow.labels[name], *BESIDE_VALUE}}


def _has_second_thoughts(clause: Clause) -> bool:
    return bool(clause.is_bare and clause.kinds & _SECOND_THOUGHTS) or has_cue("another", clause.words)


def _same_word(a: str, b: str) -> bool:
    """Also true for "child" and "children"."""
    return stems([a]) == stems([b]) or (min(len(a), len(b)) >= 5 and (a.startswith(b) or b.startswith(a)))
