"""The clocks of a chat, and the time that a chat or a test starts from."""

from datetime import datetime
from zoneinfo import ZoneInfo

from segue.contracts.clock import SystemClock

FIRST_YEAR, LAST_YEAR = 1971, 2199


class RunningClock(SystemClock):
    """Runs at the real speed from `start`, in Unix milliseconds, or else from the real time."""

    def __init__(self, start: int | None) -> None:
        self._ahead = 0 if start is None else start - super().now()

    def now(self) -> int:
        return super().now() + self._ahead


class SkippingClock(RunningClock):
    """Jumps over every pause."""

    def sleep(self, milliseconds: float) -> None:
        self._ahead += max(0, round(milliseconds))


def read_time(text: object) -> datetime:
    """Raises ValueError, which says what to write."""
    try:
        moment = datetime.fromisoformat(str(text))
    except ValueError:
        raise ValueError("write an ISO time, such as 2030-01-02T09:30 or 2030-01-02T09:30+08:00") from None
    if not FIRST_YEAR <= moment.year <= LAST_YEAR:
        raise ValueError(f"give a year from {FIRST_YEAR} to {LAST_YEAR}")
    return moment


def start_time(moment: datetime | None, timezone: str) -> int | None:
    """In Unix milliseconds. A time with no offset is in `timezone`."""
    if moment is None:
        return None
    return round(moment.replace(tzinfo=moment.tzinfo or ZoneInfo(timezone)).timestamp() * 1000)
