"""Reads numbers, money, dates, times, email addresses and phone numbers, in English and Chinese.

No guess is stored: a span that can be read in two ways gives a `Problem` and no value. Whether the rest of the
message makes the span an answer is for the caller to decide. `spans` explains how the readers work.
"""

import math
from collections.abc import Iterable
from datetime import UTC, datetime
from decimal import Decimal

from segue.bot.values import contacts, finding, times
from segue.bot.values.currencies import is_currency_code
from segue.bot.values.mention import Locale, Mention, Money, Problem, Value, ValueType, When
from segue.bot.values.numerals import MAX_DIGITS, NUMERAL_WORD, as_json
from segue.bot.values.spans import fold, hide_links, hide_opaque, pattern

__all__ = [
    "ANYWHERE",
    "MAX_LENGTH",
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

# A longer message is a story and not an answer. It is not read at all, so that no message is slow.
MAX_LENGTH = 1000
# For a value that is already in its stored form, and so depends on no clock or country.
ANYWHERE = Locale(datetime(2000, 1, 1, tzinfo=UTC), None, "en")
# Between them, these reach every library and almost every pattern.
_WARM_UP = (
    "Just one, two days after Friday, the 5th at 7pm, at 8, or $5.50. 明天下午三点, 3号, 一个, 五十元, 二十. "
    "kim@example.com, +44 20 7946 0958"
)


def find_values(value_type: ValueType, text: str, locale: Locale, *, when: When = "future") -> list[Mention]:
    """Every span of `text` that expresses a value of this type, from left to right.

    `when` chooses between the next and the last such day, for a date such as "Friday" or "5 March".
    """
    if len(text) > MAX_LENGTH:
        return []
    if value_type == "email":
        return contacts.scan_emails(hide_links(fold(text)), text)
    folded = hide_opaque(fold(text))
    if value_type == "phone":
        return contacts.scan_phones(folded, locale)
    if value_type == "date":
        return finding.find_dates(folded, locale, when)
    if value_type == "time":
        return finding.find_times(folded, locale)
    if value_type == "money":
        return finding.find_money(folded, text, locale)
    numbers = finding.find_numbers(folded, locale)
    return [_only_whole(number) for number in numbers] if value_type == "integer" else numbers


def check_value(value_type: ValueType, value: object, locale: Locale, *, when: When = "future") -> Value | None:
    """The stored form of `value`, or None. `value` is already in stored form, or is a string that is all one value."""
    if isinstance(value, str):
        text = value.strip()
        # A customer's "10:30" may be in the evening, but a stored one is not.
        if value_type == "time" and pattern(r"(?:[01]\d|2[0-3]):[0-5]\d").fullmatch(text):
            return text
        found = find_values(value_type, text, locale, when=when)
        return found[0].value if found and (found[0].start, found[0].end) == (0, len(text)) else None
    if value_type == "money":
        return _check_money(
            value if isinstance(value, dict) else {"amount": value, "currency": locale.currency}, locale
        )
    number = _check_number(value)
    return number if value_type == "number" or (value_type == "integer" and isinstance(number, int)) else None


def has_value_words(text: str) -> bool:
    """True if `text` has a digit, a numeral or a word for a day or a time. Meant for what is left beside a span."""
    words = (
        rf"{NUMERAL_WORD}|{times.DAY_PART}|\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun|to|yester)day|tomorrow|tonight"
        r"|noon|midnight|pm|o'clock|(?:minute|hour|day|week|month|year)s?)\b|[今明昨后前][天晚年]|[上中下]午|[早晚]上|星期|礼拜|[周月半]"
    )
    return bool(pattern(words).search(fold(text)))


def prepare(value_types: Iterable[ValueType]) -> None:
    """Loads the libraries and compiles the patterns that these types need, so that the first message does not wait."""
    locale = Locale(datetime(2030, 1, 1, tzinfo=UTC), "USD", "zh")
    for value_type in set(value_types):
        find_values(value_type, _WARM_UP, locale)


def _only_whole(number: Mention) -> Mention:
    return number._replace(value=None, problem="not_whole") if isinstance(number.value, float) else number


def _check_number(value: object) -> int | float | None:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return as_json(Decimal(value)) if abs(value) < 10**MAX_DIGITS and math.isfinite(value) else None


def _check_money(value: dict[object, object], locale: Locale) -> Money | None:
    amount, code = _check_number(value.get("amount")), value.get("currency")
    if len(value) != 2 or amount is None or not isinstance(code, str) or not is_currency_code(code.upper(), locale):
        return None
    return Money(amount=amount, currency=code.upper())
