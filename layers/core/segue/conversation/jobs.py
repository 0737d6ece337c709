"""What waits in the queues. A job holds positions and no text, so an erasure need not search the queues."""

from collections.abc import Container
from typing import Literal, get_args

from segue.contracts.base import Stored
from segue.conversation.stored_format import Control

Service = Literal["history", "status"]
SERVICES: tuple[Service, ...] = get_args(Service)


class Report(Stored):
    """Tell a service about the commits at positions `first` to `last`."""

    service: Service
    sender_id: str
    first: int
    last: int


class Check(Stored):
    """Keep looking at a conversation until this generation's work is done. A sweep instead blanks what was erased."""

    sender_id: str
    generation: int
    sweep: bool = False
    # For a timer's check: its name, and the position at which it was started.
    timer: tuple[str, int] | None = None


class PullJob(Stored):
    """Fetch an account's news from its messenger."""

    channel: str
    account: str
    token: str
    api_url: str
    called_at: int


def timer_checks(sender_id: str, control: Control, started_at: Container[int]) -> list[Check]:
    """A check for each running timer that was started at one of these positions."""
    return [
        Check(sender_id=sender_id, generation=control.generation, timer=(name, timer.position))
        for name, timer in control.timers.items()
        if timer.position in started_at
    ]
