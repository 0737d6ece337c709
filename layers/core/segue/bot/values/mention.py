"""What a reader of values is given, and what it gives back."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, TypedDict

from segue.contracts.language import Language

ValueType = Literal["number", "integer", "money", "date", "time", "email", "phone"]
When = Literal["future", "past"]
Problem = Literal[
    "am_or_pm",  # "at 3"
    "invalid",  # 31 February, 25:00, a phone number that is too short
    "not_whole",  # 2.5 for an integer
    "range",  # "10-20k", "3 or 4", "at least 5", 几十
    "unclear",  # "1.000", "two fifty", or only a part of the expression could be read
    "which_currency",  # "$5" in a shop with no currency
    "which_date",  # 01/02/2030, "next week"
]


class Money(TypedDict):
    amount: int | float
    currency: str


Value = str | int | float | Money


@dataclass(frozen=True)
class Locale:
    """`now` is in the shop's timezone, which must be a `ZoneInfo` to imply a country. `currency` is an ISO code."""

    now: datetime
    currency: str | None
    language: Language


class Mention(NamedTuple):
    """The span `text[start:end]`, with either its value or the reason why it gives none."""

    value: Value | None
    start: int
    end: int
    problem: Problem | None = None


class Refused(Exception):
    """A span is of the wanted type, but no value can be taken from it."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
