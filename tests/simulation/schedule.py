"""One seed, from the first message to the verdict."""

import traceback
from dataclasses import dataclass

from tests.simulation import workload
from tests.simulation.agents import RefundAgent, ScriptedAgent
from tests.simulation.cloud import Cloud
from tests.simulation.evidence import Broken, Evidence
from tests.simulation.oracles import actions, consent, delivery, handover, honesty, reports, silence, turns
from tests.simulation.record import Record
from tests.simulation.scheduler import Restless
from tests.simulation.world import World

ORACLES = [
    oracle
    for group in (turns, delivery, handover, consent, actions, silence, honesty, reports)
    for oracle in group.ORACLES
]


@dataclass
class Verdict:
    seed: int
    record: Record
    # What was broken, starting with the promise's name.
    failure: str | None

    def __str__(self):
        replay = f"python -m tests.simulation --seed {self.seed}"
        return f"{self.record.transcript()}\n\nSeed {self.seed}: {self.failure or 'all kept'}\nReplay: {replay}"


def simulate(seed):
    world, failure = World(seed), None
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
    return Verdict(seed, world.record, failure)


def _play(world):
    settings = workload.settings(world)
    agent = world.pick(ScriptedAgent, ScriptedAgent, RefundAgent)(world)
    cloud = Cloud(world, settings, agent)
    people = workload.People(world, cloud, agent.wordings)
    world.note(f"{type(agent).__name__}, merge window {settings.merge_window_ms} ms, faults:", list(world.faults))
    world.spawn(people.act)
    world.scheduler.run()

    world.worker, world.faults, world.cued, cloud.outlets.busy_until = None, {}, [], 0
    world.note("Nothing is running. From here on there are no faults.")
    turns.at_rest(world.record)
    cloud.redrive()
    if world.record.of("action"):
        world.spawn(people.come_back)
    world.scheduler.run()
    return Evidence(world.record, cloud)
