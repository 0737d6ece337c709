"""When people are there to take a conversation over: the `office_hours` setting."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Annotated

from pydantic import AfterValidator, Field

from segue.contracts.language import Language

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DASH = r"\s*[-–]\s*"
_CLOCK = r"([01]?[0-9]|2[0-3]|24(?=:00)):([0-5][0-9])"


def _day(name: str) -> int:
    for number, day in enumerate(_DAYS):
        if len(name) >= 3 and day.startswith(name):
            return number
    raise ValueError("write days as `mon`, `mon-fri` or `sat, sun`")


def _weekdays(text: str) -> set[int]:
    """Monday is 0. A range such as `sun-thu` goes over the end of the week."""
    days: set[int] = set()
    for part in text.lower().split(","):
        ends = [_day(name) for name in re.split(_DASH, part.strip(), maxsplit=1)]
        days.update((ends[0] + offset) % 7 for offset in range((ends[-1] - ends[0]) % 7 + 1))
    return days


def _shifts(text: str) -> Iterator[tuple[timedelta, timedelta]]:
    """Each start and end, counted from midnight. A shift such as `22:00-06:00` ends on the next day."""
    for part in text.split(","):
        if not (found := re.fullmatch(_CLOCK + _DASH + _CLOCK, part.strip())):
            raise ValueError('write hours as "09:00-18:00" or "09:00-12:00, 13:00-18:00"; leave out closed days')
        start, end = (timedelta(hours=int(found[at]), minutes=int(found[at + 1])) for at in (1, 3))
        yield start, end + timedelta(days=end <= start)


def _checked(hours: dict[str, str]) -> dict[str, str]:
    days = [day for text in hours for day in _weekdays(text)]
    if twice := [day for day in days if days.count(day) > 1]:
        raise ValueError(f"{_DAYS[twice[0]].title()} is given twice; name each day once")
    for text in hours.values():
        list(_shifts(text))
    return hours


OfficeHours = Annotated[dict[str, str], Field(min_length=1), AfterValidator(_checked)]


@dataclass(frozen=True)
class Office:
    """The office at one moment. All times are in the shop's timezone."""

    now: datetime
    # When it last opened, or else when it opens next.
    opening: datetime

    @classmethod
    def at(cls, now: datetime, hours: OfficeHours) -> "Office":
        days = (datetime.combine(now.date() + timedelta(offset), time(), now.tzinfo) for offset in range(-7, 8))
        shifts = sorted(
            (day + start, day + end)
            for day in days
            for names, text in hours.items()
            if day.weekday() in _weekdays(names)
            for start, end in _shifts(text)
        )
        opening, closing = shifts[0]
        for start, end in shifts:
            if start > closing:
                if closing > now:
                    break
                opening = start
            closing = max(closing, end)
        return cls(now, opening)

    @property
    def is_closed(self) -> bool:
        return self.now < self.opening

    def opening_in_words(self, language: Language) -> str:
        days, weekday = (self.opening.date() - self.now.date()).days, self.opening.weekday()
        if language == "zh":
            day = {0: "今天", 1: "明天", 7: "下周" + "一二三四五六日"[weekday]}.get(
                days, "周" + "一二三四五六日"[weekday]
            )
            return f"{day} {self.opening:%H:%M}"
        name, city = _DAYS[weekday].title(), str(self.now.tzinfo).rpartition("/")[2].replace("_", " ")
        day = {0: "today", 1: "tomorrow", 7: f"next {name}"}.get(days, f"on {name}")
        return f"{day} at {self.opening:%H:%M} ({city if city.isupper() else city + ' time'})"
