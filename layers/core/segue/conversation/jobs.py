"""What waits in the queues. A job holds positions and no text, so an erasure need not search the queues."""

from typing import Literal, get_args

from segue.contracts.base import Stored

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
