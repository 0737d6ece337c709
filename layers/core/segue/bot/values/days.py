"""Calendar rules: which day is meant by a day without its year, by a weekday, or by a distance."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from segue.bot.values.mention import Refused, When

_SUNDAY = 6


@dataclass(frozen=True)
class Calendar:
    """Weekdays count from Monday, which is 0. Each method raises `Refused` if there is not exactly one answer."""

    today: date
    when: When

    @property
    def step(self) -> int:
        return 1 if self.when == "future" else -1

    def day(self, year: int | None, month: int | None, day: int) -> date:
        """The date with these parts. If the larger ones are missing, it is the nearest, and may be today."""
        # Eight steps reach the next 29 February.
        for distance in range(0, 9 * self.step, self.step):
            near = self.today + (relativedelta(years=distance) if month else relativedelta(months=distance))
            with suppress(ValueError):
                found = date(near.year if year is None else year, near.month if month is None else month, day)
                if year or (found - self.today).days * self.step >= 0:
                    return _likely(found)
        raise Refused("invalid")

    def full_year(self, short: int) -> int:
        """A year of two digits is at most 20 years ahead, and not ahead at all for a date in the past."""
        latest = self.today.year + (20 if self.when == "future" else 0)
        return latest - (latest - short) % 100

    def in_week(self, weekday: int, weeks: int) -> date:
        return self.today + timedelta(days=weekday - self.today.weekday(), weeks=weeks)

    def nearest(self, weekday: int, step: int) -> date:
        """The first such weekday after today, or before it. On a Friday, "Friday" may be today or a week away."""
        if weekday == self.today.weekday():
            raise Refused("which_date")
        return self.today + timedelta(days=step * ((weekday - self.today.weekday()) * step % 7))

    def named(self, weekday: int, weeks: int) -> date:
        """Reads "last", "this" or "next" Friday, for which `weeks` is -1, 0 or 1.

        Some people mean the nearest Friday, and others the Friday of that week. Both readings must agree.
        """
        by_week = self.in_week(weekday, weeks)
        if weekday == self.today.weekday():
            return by_week
        is_week_unclear = weeks == 1 and self.today.weekday() == _SUNDAY
        if is_week_unclear or by_week != self.nearest(weekday, weeks or self.step):
            raise Refused("which_date")
        return by_week


def moved(start: date, *, days: int = 0, months: int = 0) -> date:
    try:
        return _likely(start + relativedelta(days=days, months=months))
    except (ValueError, OverflowError) as error:
        raise Refused("invalid") from error


def _likely(day: date) -> date:
    if not 1900 <= day.year < 2200:
        raise Refused("invalid")
    return day
