"""What the outside world saw. The oracles judge this, and a failure prints it.

The log's length serves as a logical clock: "position 7" is the moment at which the seventh put landed.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from segue.conversation.stored_format import Commit, Control, Item
from tests.simulation.scheduler import START

SENDER = "customer"


@dataclass(slots=True)
class Worker:
    """One invocation of a function."""

    name: str
    skew: int
    deadline: int
    # The generation that its execution was started for.
    generation: int | None
    # The log's position when it last read the tail or wrote, and when it last came back from a sleep or a call.
    seen: int = 0
    woke: int = 0
    # It crashed, stalled or lost touch with AWS, so others may have had to finish its work.
    troubled: bool = False
    idle_sleeps: int = 0


@dataclass(slots=True, eq=False)
class Call:
    """A call to the agent, the channel, an action or a report service, or from a client to the API."""

    worker: Worker
    request: Any
    began: int
    seen: int
    # What it could and should have known: nothing can close the gap between a read and the call that follows it.
    known: int
    ended: int | None = None
    answer: Any = None
    error: Exception | None = None


class Put(NamedTuple):
    landed: int
    item: Item
    worker: Worker


@dataclass
class Record:
    puts: list[Put] = field(default_factory=list)
    workers: list[Worker] = field(default_factory=list)
    # When recovery took a worker for dead.
    stalls: list[int] = field(default_factory=list)
    calls: dict[str, list[Call]] = field(default_factory=dict)
    faults: set[str] = field(default_factory=set)
    pushed: set[int] = field(default_factory=set)
    customer_frames: list = field(default_factory=list)
    dead_letters: list = field(default_factory=list)
    lines: list[tuple] = field(default_factory=list)

    def of(self, kind):
        return self.calls.get(kind, [])

    def control(self):
        return Commit.model_validate_json(self.puts[-1].item.body).control if self.puts else Control()

    def events(self):
        """Every event ever published, erased or not, with the `position` and true time at which it `landed`."""
        return [
            event | {"position": position, "landed": landed}
            for position, (landed, item, _) in enumerate(self.puts, 1)
            for event in Commit.model_validate_json(item.body).published(SENDER, item.position)
        ]

    def transcript(self):
        return "\n".join(
            f"{(time - START) / 1000:9.3f}  {who:<14}{what} {_shown(detail)}".rstrip()
            for time, who, what, detail in self.lines
        )


def _shown(detail):
    match detail:
        case None:
            return ""
        case Item():
            return _commit(detail)
        case {"events": events}:
            return f"seq {[event['seq'] for event in events]}"
        case {"type": "message"}:
            return f"{detail['text']!r} as {detail['delivery_id']}"
        case Exception():
            return repr(detail)
    return detail.model_dump_json(exclude_defaults=True) if hasattr(detail, "model_dump_json") else str(detail)


def _commit(item):
    commit = Commit.model_validate_json(item.body)
    control, left_out = commit.control, {"type", "role", "source", "request_id"}
    parts = [f"#{item.position} {control.mode} generation {control.generation}"]
    parts += [f"{event.type} {event.model_dump(exclude=left_out, exclude_none=True)}" for event in commit.events]
    if commit.trigger:
        parts.append(f"for {commit.trigger.name}")
    if commit.plan:
        parts.append(f"plan {[segment.text for segment in commit.plan.segments]}")
    if control.effect:
        parts.append(f"{control.effect.kind} in flight since #{control.effect.claim_position}")
    return "; ".join(parts)
