"""Reads numbers, money, dates, times, email addresses and phone numbers, in English and Chinese."""

from collections.abc import Iterable

from segue.bot.values.mention import Locale, Mention, Money, Problem, Value, ValueType, When

__all__ = [
    "Locale",
    "Mention",
    "Money",
    "Problem",
    "Value",
    "ValueType",
    "When",
    "check_value",
    "find_values",
    "has_value_words",
    "prepare",
]


def find_values(value_type: ValueType, text: str, locale: Locale, *, when: When = "future") -> list[Mention]:
    return []


def check_value(value_type: ValueType, value: object, locale: Locale) -> Value | None:
    return None


def has_value_words(text: str) -> bool:
    return False


def prepare(value_types: Iterable[ValueType]) -> None:
    return None
