"""Finds a choice that is named by a part of its label, as "the jacket" names "Down jacket"."""

import re
from collections.abc import Iterator

from segue.bot.commands import Value
from segue.bot.grammar import Choice, Slot
from segue.bot.understanding.features import stem
from segue.bot.understanding.message_kinds import clauses
from segue.bot.understanding.phrasebook import Utterance, has_cue
from segue.bot.understanding.slot_values import MAX_MENTIONS, find_mentions, value_of
from segue.bot.understanding.words import split_words
from segue.bot.values import ANYWHERE, Mention
from segue.contracts.language import CHINESE, count_chinese

_WORD = re.compile(rf"{CHINESE}|(?:(?!{CHINESE})[^\W_])+(?:['’]\w+)?")
MAX_TEXT = 300


def with_label_parts(whole: list[Mention], slot: Slot, text: str, flow_words: set[str]) -> list[Mention]:
    """Adds each other run of words that exactly one label has. The flow's own words do not tell which is meant."""
    labels = [_stems(split_words(_label(slot, choice))) for choice in slot.choices]
    found = []
    for start, end in _runs(text, set().union(*labels)) if len(text) <= MAX_TEXT else ():
        if any(each.start < end and start < each.end for each in whole):
            continue
        part = Utterance(text[start:end])
        before, after = split_words(text[:start]), split_words(text[end:])
        # "AirPods 3" does not name "AirPods 2", and "in that case" names no phone case.
        if any(map(str.isdigit, before[-1:] + after[:1])) or ("in" in before[-2:] and not part.text.isdigit()):
            continue
        telling = _stems([*part.topic, *re.findall(r"\d{4,}", part.text)]) - flow_words
        fitting = [choice for choice, label in zip(slot.choices, labels, strict=True) if _stems(part.words) <= label]
        # One Chinese character is seldom a word by itself.
        if telling and len(fitting) == 1 and count_chinese(part.text) != 1:
            found.append(Mention(value_of(slot, fitting[0]), start, end))
    return whole + found[:MAX_MENTIONS]


def named_in_request(slot: Slot, text: str, flow_words: set[str]) -> list[Value | None]:
    """The choices that a request for a flow speaks of. None stands for one that it may not mean."""
    request = Utterance(text)
    mentions = with_label_parts(find_mentions(slot, text, ANYWHERE), slot, text, flow_words)
    named = list(dict.fromkeys(str(each.value) for each in mentions))
    is_plain = len([each for each in clauses(text) if each.topic]) == 1
    is_plain &= not any(has_cue(cue, request.words) for cue in ("negation", "against", "rejection"))
    return [None] if has_cue("another", request.words) or (named and not is_plain) else [*named]


def _label(slot: Slot, choice: Choice) -> str:
    """A plain value of one word has no parts: 红色 is not 粉红色."""
    return choice.shown if choice.label or slot.choices_from or " " in choice.shown else ""


def _stems(words: list[str]) -> set[str]:
    """In a label, one number is not like another."""
    return {word if word.isdigit() else stem(word) for word in words}


def _runs(text: str, known: set[str]) -> Iterator[tuple[int, int]]:
    """The spans in which every word is known, and only spaces lie between them."""
    start = end = 0
    for word in _WORD.finditer(text):
        is_known = _stems(split_words(word[0])) <= known
        if end > start and not (is_known and not text[end : word.start()].strip()):
            yield start, end
            start = end
        if is_known:
            start, end = start if end > start else word.start(), word.end()
    if end > start:
        yield start, end
