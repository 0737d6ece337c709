"""Finds the places in a text that look like a value for one slot, and checks values that come from elsewhere."""

import re
from functools import lru_cache

from segue.bot.commands import Value
from segue.bot.grammar import Choice, Slot
from segue.bot.understanding.patterns import find_spans, matches_prose
from segue.bot.understanding.phrasebook import Utterance
from segue.bot.understanding.traditional import simplified
from segue.bot.understanding.words import narrow
from segue.bot.understanding.yes_no import read_yes_no
from segue.bot.values import ANYWHERE, Locale, Mention, check_value, find_values
from segue.contracts.base import MAX_TEXT

# More values than this in one message are a list, not an answer.
MAX_MENTIONS = 20

_CODE = re.compile(r"(?<![A-Za-z0-9-])(?=[A-Za-z-]*[0-9])[A-Za-z0-9-]+")
# The digits in a link or in 138****1234 are no value of their own.
_OPAQUE = re.compile(r"(?:https?://|www\.)[!-~]+|(?<![0-9])[0-9]++\*{2,}+[0-9]+")
# A choice does not begin or end inside a word or a number.
_EDGE = r"(?!(?<=[a-z0-9'’])[a-z0-9]|(?<=[a-z])['’-][a-z]|(?<=[a-z]-)[a-z]|(?<=[0-9])\.[0-9]|(?<=[0-9]\.)[0-9])"


def is_free_text(slot: Slot) -> bool:
    return slot.type == "text" and not (slot.pattern or slot.choices or slot.choices_from)


def takes_any_text(slot: Slot) -> bool:
    """True if almost any message would fit the slot, so that only its question shows what is meant for it."""
    return is_free_text(slot) or bool(slot.pattern and not slot.choices and matches_prose(slot.pattern))


def is_plain_number(slot: Slot) -> bool:
    return slot.type in ("number", "integer") and not slot.pattern and not slot.choices


def coerce(slot: Slot, value: object, locale: Locale = ANYWHERE) -> Value | None:
    """`value` in the slot's stored form if the whole of it fits the slot, else None."""
    if isinstance(value, bool):
        return value if slot.type == "boolean" else None
    if slot.choices_from and not slot.choices:
        # The choices are not known here. The slot's collect step checks the value against them.
        return value if isinstance(value, str | int | float) else None
    if slot.value_type and not (slot.pattern or slot.choices):
        return check_value(slot.value_type, value, locale, when=slot.when)
    if not isinstance(value, str | int | float) or len(text := str(value).strip()) > MAX_TEXT:
        return None
    if slot.type == "boolean":
        return read_yes_no(Utterance(text))
    if is_free_text(slot):
        return text or None
    if choice := next((each for each in slot.choices if str(each.value) == text), None):
        return value_of(slot, choice, locale)
    return next((each.value for each in find_mentions(slot, text, locale) if each.end - each.start == len(text)), None)


def find_mentions(slot: Slot, text: str, locale: Locale) -> list[Mention]:
    """Each place where `text` holds one of the slot's choices, a match of its pattern, or a value of its type."""
    if not (slot.choices or slot.pattern):
        return find_values(slot.value_type, text, locale, when=slot.when)[: MAX_MENTIONS + 1] if slot.value_type else []
    text, wordings = narrow(text), slot.wordings
    found = _find_choices(list(wordings), text) if wordings else []
    if slot.pattern and (slot.choices_from or not wordings):
        # A number that is not in the customer's list is still an attempt to name one. The collect step refuses it.
        matches = _find_pattern(slot.pattern, text)
        found += [match for match in matches if not any(start < match[2] and match[1] < end for _, start, end in found)]
    if len(found) > MAX_MENTIONS:
        return []
    for opaque in _OPAQUE.finditer(text) if found else ():
        found = [(raw, start, end) for raw, start, end in found if not _is_part(start, end, opaque)]
    values = (
        value_of(slot, wordings[raw], locale) if raw in wordings else _typed(slot, raw, locale) for raw, _, _ in found
    )
    return [
        Mention(value, start, end) for value, (_, start, end) in zip(values, found, strict=True) if value is not None
    ]


def value_of(slot: Slot, choice: Choice, locale: Locale = ANYWHERE) -> Value | None:
    return _typed(slot, str(choice.value), locale) if slot.value_type else choice.value


def shown(value: object) -> str:
    """A stored value as the bot says it back, on one short line."""
    is_money = isinstance(value, dict) and value.keys() == {"amount", "currency"}
    text = " ".join(
        (f"{value['amount']} {value['currency']}" if isinstance(value, dict) and is_money else str(value)).split()
    )
    return text if len(text) <= 80 else text[:79] + "…"


def _is_part(start: int, end: int, whole: re.Match[str]) -> bool:
    """True if a span lies inside a match. A link's own start is kept, for a slot that asks for a link."""
    return whole.start() + whole[0][0].isalpha() <= start and end <= whole.end() and (start, end) != whole.span()


def _find_pattern(pattern: str, text: str) -> list[tuple[str, int, int]]:
    # In Python `\w` matches Chinese too, which has no spaces to end a value. So try without the Chinese first.
    without_chinese = text if text.isascii() else re.sub(r"[^\0-\x7f]", " ", text)
    spans = find_spans(pattern, without_chinese) if without_chinese != text and pattern.isascii() else []
    if not spans or matches_prose(pattern):
        spans = find_spans(pattern, text)
    if not spans and pattern != pattern.lower():
        # People type codes such as AB1234 in lower case.
        capitals = _CODE.sub(lambda code: code[0].upper(), text)
        if capitals != text:
            text, spans = capitals, find_spans(pattern, capitals)
    return [(text[start:end].strip(), start, end) for start, end in spans]


def _find_choices(choices: list[str], text: str) -> list[tuple[str, int, int]]:
    ordered, pattern = _choice_pattern(tuple(choices))
    return [
        (ordered[each.lastindex - 1], *each.span()) for each in pattern.finditer(simplified(text)) if each.lastindex
    ]


@lru_cache(maxsize=256)
def _choice_pattern(choices: tuple[str, ...]) -> tuple[list[str], re.Pattern[str]]:
    # The longest comes first, so that "dark blue" is not also "blue".
    ordered = sorted(filter(None, choices), key=len, reverse=True)
    words = (map(re.escape, re.split(r"(?<=\w)[ -](?=\w)", simplified(narrow(choice)))) for choice in ordered)
    options = "|".join(f"({'[ -]?'.join(each)})" for each in words)
    return ordered, re.compile(f"{_EDGE}(?:{options}){_EDGE}", re.IGNORECASE)


def _typed(slot: Slot, raw: str, locale: Locale) -> Value | None:
    """A choice or a pattern's match, as a value of the slot's type."""
    if not slot.value_type:
        return raw
    found = find_values(slot.value_type, raw, locale, when=slot.when)
    return (
        check_value(slot.value_type, raw, locale, when=slot.when)
        if len(found) != 1 or found[0].problem
        else found[0].value
    )
