import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.simulation.cases import CASES, cases_in
from tests.simulation.schedule import simulate
from tests.simulation.world import FAULTS

SCHEDULES = 3000
EVENTS = {
    "user_message",
    "bot_message",
    "human_message",
    "interrupted",
    "delivery_failed",
    "mode_changed",
    "action",
    "follow_up",
    "trigger",
}


def test_every_promise_holds_under_every_fault():
    faults, calls, events, cases = set(), set(), set(), Counter()
    for verdict in map(simulate, range(SCHEDULES)):
        if verdict.failure:
            pytest.fail(str(verdict), pytrace=False)
        faults |= verdict.record.faults
        calls |= verdict.record.calls.keys()
        cases.update(cases_in(verdict.evidence))
        if not events >= EVENTS:
            events |= {event["type"] for event in verdict.record.events()}
    # A workload that had stopped reaching something would keep every promise too.
    assert faults == FAULTS.keys()
    assert calls >= {"agent", "send", "typing", "action", "history", "status", "mode", "person", "erase"}
    assert events >= EVENTS
    assert {name: cases[name] for name in CASES if cases[name] < 3} == {}


def test_a_seed_replays_alike_in_another_process():
    seed = max(range(50), key=lambda seed: len(simulate(seed).record.lines))
    command = [sys.executable, "-m", "tests.simulation", "--seed", str(seed)]
    replay = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, encoding="utf-8", check=True)
    assert replay.stdout == f"{simulate(seed)}\n"
