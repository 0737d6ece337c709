"""One seed, from the first message to the verdict."""

import traceback
from dataclasses import dataclass

from tests.simulation import workload
from tests.simulation.agents import RefundAgent, ScriptedAgent
from tests.simulation.cloud import Cloud
from tests.simulation.evidence import Broken, Evidence
from tests.simulation.oracles import (
    actions,
    consent,
    customer,
    delivery,
    handover,
    honesty,
    nudges,
    office,
    reports,
    silence,
    streams,
    triggers,
    turns,
)
from tests.simulation.record import Record
from tests.simulation.scheduler import Restless
from tests.simulation.streams import FallingBackAgent, StreamingAgent
from tests.simulation.world import World

AGENTS = {"scripted": ScriptedAgent, "flows": RefundAgent, "streams": StreamingAgent, "fallback": FallingBackAgent}
ORACLES = [
    oracle
    for group in (
        streams,
        turns,
        delivery,
        handover,
        consent,
        actions,
        silence,
        honesty,
        reports,
        triggers,
        nudges,
        customer,
        office,
    )
    for oracle in group.ORACLES
]


@dataclass
class Verdict:
    seed: int
    record: Record
    # What was broken, starting with the promise's name.
    failure: str | None
    # None if the schedule did not get as far as the oracles.
    evidence: Evidence | None

    def __str__(self):
        replay = f"python -m tests.simulation --seed {self.seed}"
        return f"{self.record.transcript()}\n\nSeed {self.seed}: {self.failure or 'all kept'}\nReplay: {replay}"


def simulate(seed):
    world, evidence, failure = World(seed), None, None
    try:
        evidence = _play(world)
        for oracle in ORACLES:
            oracle(evidence)
    except Broken as broken:
        failure = str(broken)
    except Restless as restless:
        failure = f"rest: {restless}"
    except Exception:
        failure = f"error: {traceback.format_exc()}"
    return Verdict(seed, world.record, failure, evidence)


def _may_owe(control):
    return control.triggers or control.plan_position


def _play(world):
    settings = workload.settings(world)
    agent = (AGENTS.get(world.theme) or world.pick(ScriptedAgent, RefundAgent))(world, settings)
    cloud = Cloud(world, settings, agent)
    people = workload.People(world, cloud)
    chosen = settings.model_dump(include={"merge_window_ms", "idle_minutes", "office_hours", "shared_sender_ids"})
    world.note(f"{type(agent).__name__}, {chosen}, faults:", list(world.faults))
    world.spawn(people.act)
    world.scheduler.run()

    world.worker, world.faults, world.cued, cloud.outlets.busy_until = None, {}, [], 0
    world.note("Nothing is running. From here on there are no faults.")
    turns.at_rest(world.record)
    cloud.redrive()
    if world.record.of("action") or (world.record.of("trigger") and _may_owe(world.record.control())):
        world.spawn(people.come_back)
    world.scheduler.run()
    return Evidence(world.record, cloud)
