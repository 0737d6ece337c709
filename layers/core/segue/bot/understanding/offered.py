"""Stage 1: a label that the bot has offered, or its position among those shown, always means that option."""

import re

from segue.bot.grammar import Slot
from segue.bot.understanding.phrasebook import NUMBERS, ORDINALS, Utterance, joined
from segue.bot.understanding.words import split_words
from segue.bot.understanding.yes_no import read_yes_no

_POLITE = (
    r"(?:ok|okay|yes|please|pls|plz|thanks|thank you|just|the|i want|i will take|ill take|id like|i choose|go with"
    r"|[好的吧啊呀谢就我要选请])"
)
_ORDINAL = re.compile(
    rf"(?:{_POLITE} ?)*?(?:(?P<word>{'|'.join(ORDINALS)})|(?P<digits>\d\d?) (?:st|nd|rd|th)"
    r"|第(?P<chinese>\d\d?|[一二三四五六七八九十]))"
)
_NUMBER = re.compile(
    rf"(?:{_POLITE} ?)*?(?P<noun>(?:option|number|choice|选项) ?)?(?P<number>\d\d?|{'|'.join(NUMBERS)})"
)
_END = re.compile(rf"(?P<noun> ?(?:one|option|choice|[个项种条款]))?(?: ?{_POLITE})*")
_PLEASE = {"please", "pls", "plz", "thanks", "请", "吧"}
_MAX_WORDS = 12


def picked_option(message: Utterance, options: list[str], slot: Slot | None, *, seen: bool) -> int | None:
    """The index of the option that the message picks. A position counts only if the options were `seen`."""
    if not options or message.is_long:
        return None
    # Labels such as "A+" and "A" have the same words, so the exact text comes first.
    for same in (
        lambda label: label.strip() == message.text.strip(),
        lambda label: split_words(label) == message.words,
        lambda label: split_words(label) == [word for word in message.words if word not in _PLEASE],
    ):
        matches = [index for index, label in enumerate(options) if same(label)]
        if len(matches) == 1 and (message.text.strip() == options[matches[0]].strip() or not _is_doubted(message)):
            return matches[0]
    if not seen or _is_doubted(message) or len(message.words) > _MAX_WORDS:
        return None
    position = _position(joined(message.words), numbers_are_values=_is_about_numbers(options, slot))
    return range(len(options))[position - (position > 0)] if position and position <= len(options) else None


def yes_or_no(options: list[str], index: int) -> bool | None:
    """Of two options, the first is yes and the second is no, unless their words plainly say otherwise."""
    said = [read_yes_no(Utterance(label)) for label in options]
    if len(options) != 2:
        return said[index]
    swapped = (said[0] is False or said[1] is True) and not (said[0] is True or said[1] is False)
    return (index == 0) != swapped


def _is_doubted(message: Utterance) -> bool:
    return not message.words or message.text.rstrip().endswith(("?", "？"))


def _is_about_numbers(options: list[str], slot: Slot | None) -> bool:
    typed = slot is not None and (
        bool(slot.pattern and not slot.choices) or slot.type not in ("text", "choice", "boolean")
    )
    return (
        typed
        or any(word.isdigit() or word in NUMBERS for label in options for word in split_words(label)[:1])
        or all(any(map(str.isdigit, label)) for label in options)
    )


def _position(text: str, *, numbers_are_values: bool) -> int | None:
    """Counts from 1, and -1 is the last. Where a number could be a value, it needs a word such as "option"."""
    if (found := _ORDINAL.match(text)) and (end := _END.fullmatch(text, found.end())):
        if found["word"]:
            return ORDINALS[found["word"]]
        if found["chinese"]:
            return _number(found["chinese"])
        return int(found["digits"]) if end["noun"] or not numbers_are_values else None
    if (found := _NUMBER.match(text)) and _END.fullmatch(text, found.end()):
        is_option = (found["noun"] or "").startswith(("option", "choice", "选项"))
        return _number(found["number"]) if is_option or not numbers_are_values else None
    return None


def _number(word: str) -> int | None:
    return int(word) if word.isdecimal() else NUMBERS.get(word)
