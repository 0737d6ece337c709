"""The work that every side does, and how it is timed."""

import json
import sys
import time
from collections.abc import Callable
from statistics import median

# What the customer says, and the one message that must come back.
REFUND = [
    ("refund", "What is your order number?"),
    ("A12345", "Why are you returning it?"),
    ("arrived damaged", "Refund order A12345 (arrived damaged)?"),
    ("yes", "Your refund is on its way."),
]
SHIPPING = "how long does shipping take"

Turn = Callable[[str], list[str]]


def refund_cpu_ms(turn: Turn, clock: Callable[[], float] = time.process_time) -> float:
    """The mean CPU of a turn in one refund, with every reply checked."""
    began = clock()
    for text, expected in REFUND:
        said = turn(text)
        assert said == [expected], said
    return (clock() - began) * 1000 / len(REFUND)


def typical(rows: list[dict[str, float]]) -> dict[str, float]:
    return {name: median(row[name] for row in rows) for name in rows[0]}


def first_answer() -> dict[str, float]:
    """For a cold start. The parent noted the same clock before it started this process."""
    now = time.time()
    if sys.platform == "darwin":
        import resource

        return {"at": now, "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20}
    # On Linux `ru_maxrss` would include the memory of the process that started this one.
    from pathlib import Path

    status = Path("/proc/self/status").read_text(encoding="ascii")
    return {"at": now, "peak_mb": int(status.partition("VmHWM:")[2].split()[0]) / 2**10}


def run_task(*tasks: Callable[..., object]) -> None:
    """Runs the task named on the command line. Its answer is the last line of output."""
    name, *arguments = sys.argv[1:]
    [task] = [task for task in tasks if task.__name__ == name]
    print(json.dumps(task(*arguments)), file=sys.__stdout__)
