"""Finds a slot's value in a message, and checks values that come from elsewhere."""

import math
import re
from typing import NamedTuple

from segue.bot.grammar import Slot
from segue.bot.understanding.patterns import find_spans
from segue.bot.understanding.phrasebook import NUMBERS, Utterance, ends_in_negation
from segue.bot.understanding.traditional import simplified
from segue.bot.understanding.words import narrow
from segue.bot.understanding.yes_no import read_yes_no
from segue.contracts.base import MAX_TEXT

Value = str | bool | int | float

# More values than this in one message are a list, not an answer.
MAX_MENTIONS = 20
# A float holds this many digits exactly.
MAX_DIGITS = 15

_NUMBER = re.compile(
    r"""(?<![A-Za-z0-9.]) -?
    (?> [0-9]{1,3} (?:,[0-9]{3})+ (?![0-9]) | [0-9]+ | (?=\.[0-9]) ) (?:\.[0-9]+)?+
    (?! [eE][-+0-9] | [kK]\b | [百千万] )  # Better no value than 5 for 5k.
    """,
    re.VERBOSE,
)
_CODE = re.compile(r"(?<![A-Za-z0-9-])(?=[A-Za-z-]*[0-9])[A-Za-z0-9-]+")
# The digits in a link or in 138****1234 are no value of their own.
_OPAQUE = re.compile(r"(?:https?://|www\.)[!-~]+|(?<![0-9])[0-9]++\*{2,}+[0-9]+")


class Mention(NamedTuple):
    value: Value
    start: int
    end: int


def is_free_text(slot: Slot) -> bool:
    return slot.type == "text" and not slot.pattern and not slot.choices


def read_slot(slot: Slot, text: str) -> Value | None:
    """The value that `text` gives in answer to the slot's question, or None."""
    if slot.type == "boolean":
        return read_yes_no(Utterance(text))
    if is_free_text(slot):
        return text.strip() or None
    if mentions := find_mentions(slot, text):
        return only_value(mentions, text)
    if slot.choices:
        position = read_position(Utterance(text), len(slot.choices))
        numbered = any(character.isdigit() for choice in slot.choices for character in choice)
        return None if position is None or numbered else _typed(slot, slot.choices[position])
    return None if slot.pattern else _number_in_words(text)


def coerce(slot: Slot, value: object) -> Value | None:
    """`value` in the slot's type if the whole of it fits the slot, else None."""
    if isinstance(value, bool):
        return value if slot.type == "boolean" else None
    if not isinstance(value, str | int | float):
        return None
    if isinstance(value, float) and slot.type == "number" and not (slot.pattern or slot.choices):
        return value if math.isfinite(value) else None
    text = str(value).strip()
    if len(text) > MAX_TEXT:
        return None
    if slot.type == "boolean" or is_free_text(slot):
        return read_slot(slot, text)
    if text in slot.choices:
        return _typed(slot, text)
    return next((found.value for found in find_mentions(slot, text) if found.end - found.start == len(text)), None)


def find_mentions(slot: Slot, text: str) -> list[Mention]:
    """Each place where `text` holds a value that can be told by its look: a choice, a pattern's match or a number."""
    text = narrow(text)
    if slot.choices:
        found = _find_choices(slot.choices, text)
    elif slot.pattern:
        found = _find_pattern(slot.pattern, text)
    elif slot.type in ("number", "integer"):
        found = [(number[0], *number.span()) for number in _NUMBER.finditer(text)]
    else:
        return []
    if len(found) > MAX_MENTIONS:
        return []
    for opaque in _OPAQUE.finditer(text) if found else ():
        found = [(raw, start, end) for raw, start, end in found if not _is_part(start, end, opaque)]
    return [Mention(value, start, end) for raw, start, end in found if (value := _typed(slot, raw)) is not None]


def only_value(mentions: list[Mention], text: str) -> Value | None:
    """The one value that `text` means. "Not 1, 2" means 2, and "1 or 2" means none."""
    values = {mention.value for mention in mentions if not ends_in_negation(text[: mention.start])}
    return values.pop() if len(values) == 1 else None


def read_position(answer: Utterance, count: int) -> int | None:
    """The index that "the second one" or "2" picks from a list of `count`."""
    positions = {"first": 0, "second": 1, "third": 2, "last": count - 1}
    picked = answer.kinds - {"yes", "okay", "thanks"}
    position = positions.get(picked.pop(), count) if answer.is_bare and len(picked) == 1 else count
    return position if position < count else None


def _is_part(start: int, end: int, whole: re.Match[str]) -> bool:
    """Whether a span lies inside a match. A link's own start is kept, for a slot that asks for a link."""
    return whole.start() + whole[0][0].isalpha() <= start and end <= whole.end() and (start, end) != whole.span()


def _find_pattern(pattern: str, text: str) -> list[tuple[str, int, int]]:
    spans = find_spans(pattern, text)
    if (not spans and "A-Z" in pattern) or (not spans and pattern != pattern.lower()):
        # People type codes such as AB1234 in lower case.
        capitals = _CODE.sub(lambda code: code[0].upper(), text)
        if capitals != text:
            text, spans = capitals, find_spans(pattern, capitals)
    return [(text[start:end].strip(), start, end) for start, end in spans]


def _find_choices(choices: list[str], text: str) -> list[tuple[str, int, int]]:
    # The longest comes first, so that "dark blue" is not also "blue".
    ordered = sorted(filter(None, choices), key=len, reverse=True)
    options = "|".join(f"({re.escape(simplified(narrow(choice)))})" for choice in ordered)
    edge = r"(?!(?<=[a-z'’])[a-z]|(?<=[a-z])['’][a-z]|(?<=[0-9])\.?[0-9]|(?<=[0-9]\.)[0-9])"
    found = re.finditer(f"{edge}(?:{options}){edge}", simplified(text), re.IGNORECASE)
    return [(ordered[choice.lastindex - 1], *choice.span()) for choice in found if choice.lastindex]


def _typed(slot: Slot, raw: str) -> Value | None:
    if slot.type not in ("number", "integer"):
        return raw
    found = _NUMBER.search(raw)
    if not found or sum(map(str.isdigit, found[0])) > MAX_DIGITS:
        return None
    number = float(found[0].replace(",", ""))
    if number.is_integer():
        return int(number)
    return number if slot.type == "number" else None


def _number_in_words(text: str) -> int | None:
    """Reads "twenty five" and "两件": number words that stand together, with at most a unit beside them."""
    answer = Utterance(text)
    places = [place for place, word in enumerate(answer.words) if word in NUMBERS]
    if not places or places[-1] - places[0] >= len(places) or sum(w not in NUMBERS for w in answer.topic) > 1:
        return None
    if answer.kinds - {"first", "second", "third", "yes", "okay", "thanks"}:
        return None
    if not answer.kinds and NUMBERS.keys().isdisjoint(answer.rest):  # The 一 of 看一下 is part of a phrase.
        return None
    total, unit, scale = 0, 0, 10_000
    for value in (NUMBERS[answer.words[place]] for place in places):
        if value in (10, 100, 1000) and value < scale:
            total, unit, scale = total + (unit or 1) * value, 0, value
        elif value >= scale or (unit and not (unit >= 20 and unit % 10 == 0 and value < 10)):
            return None
        else:
            unit += value
    # 一百五 is 150 and 一百零五 is 105: better asked again than guessed.
    return None if scale in (100, 1000) and 0 < unit < 10 else total + unit
