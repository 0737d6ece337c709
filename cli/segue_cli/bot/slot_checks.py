"""Checks that a slot's keys fit its type, and that templates and conditions read a `money` slot by its parts."""

import re
from collections.abc import Iterator

from segue.bot.grammar import Choice, Slot
from segue.bot.understanding.patterns import check_pattern
from segue.bot.values import ANYWHERE, find_values
from segue_cli.bot.problems import Problem
from segue_cli.bot.yaml_file import Place


def check_slot(slot: Slot, place: Place) -> Iterator[Problem]:
    if slot.pattern and "\b" in slot.pattern:
        yield place.at("pattern").error("in double quotes, \\b is a backspace", "Put the pattern in single quotes.")
    elif slot.pattern and (fault := check_pattern(slot.pattern)):
        yield place.at("pattern").error(f"bad pattern: {fault}", "Write it as a Python regular expression.")
    if slot.type == "choice" and not (slot.choices or slot.choices_from):
        yield place.error("a slot of type `choice` has no `choices`", "List them: `choices: [small, large]`.")
    if "when" in slot.model_fields_set and slot.type != "date":
        yield place.at("when").error("only a slot of type `date` has a `when`", "Remove it, or write `type: date`.")
    for key in ("pattern", "choices", "choices_from", "from_object") if slot.type == "boolean" else ():
        if getattr(slot, key):
            remedy = "Remove it. To word the two answers, give the question `options`."
            yield place.at(key).error(f"a slot of type `boolean` has no `{key}`", remedy)
    for index, choice in enumerate(slot.choices):
        if slot.value_type and not find_values(slot.value_type, str(choice.value), ANYWHERE):
            message = f"the choice `{choice.value}` is not of type `{slot.type}`"
            yield place.at("choices", index).error(message, "Change it, or write `type: choice`.")
    if slot.choices and slot.choices_from:
        yield place.at("choices").error("a slot has either `choices` or `choices_from`", "Remove one of them.")
    yield from _repeated_choices(slot, place.at("choices"))


def _repeated_choices(slot: Slot, place: Place) -> Iterator[Problem]:
    """Values and words are compared apart, because a value may be a code that is also another choice's label."""
    owners: dict[tuple[str, str], Choice] = {}
    for index, choice in enumerate(slot.choices):
        keys = {("word", word.casefold()): word for word in (choice.shown, *choice.synonyms)}
        keys["value", str(choice.value)] = str(choice.value)
        if taken := [key for key in keys if owners.setdefault(key, choice) is not choice]:
            message = f"`{keys[taken[0]]}` already means the choice `{owners[taken[0]].shown}`"
            yield place.at(index).warning(message, "Give each choice its own value, label and synonyms.")


def misreads_money(name: str, code: str) -> bool:
    """True if Jinja code prints the slot whole, uses it as a number, or reads a part that it does not have.

    Jinja raises no error for most of these: `slots.price > 100` is true of any price.
    """
    slot = rf"""(?<![\w.])slots(?:\.{re.escape(name)}\b|\[['"]{re.escape(name)}['"]\])"""
    mistakes = (
        rf"\{{\{{-?\s*{slot}\s*-?\}}\}}",
        rf"{slot}\s*(?:[<>*/+~]|-(?![%}}])|[=!]=\s*\d|\|\s*(?:int|float|round)\b)",
        rf"(?:[<>]=?|[*/+~])\s*{slot}(?![.\[])",
        rf"{slot}\.(?!amount\b|currency\b|\w+\()",
    )
    return any(re.search(mistake, code) for mistake in mistakes)
