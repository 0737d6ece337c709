"""Gives each labelled message to the built-in understanding, as the first message of a new customer.

Every guard is taken to hold. Flows that share an example and have different guards are *twins*, such as one for guests
and one for members. No message can tell them apart, so to find one of them counts as finding the other.
"""

from collections import defaultdict
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING, Literal, NamedTuple

from segue.bot.commands import Clarify, Situation, StartFlow
from segue.bot.grammar import FlowConfig
from segue.bot.knowledge.help_centre import HelpCentre
from segue.bot.understanding.builtin import Understanding
from segue.bot.understanding.flow_texts import MARK
from segue.bot.understanding.matcher import Matcher, customer_flows

if TYPE_CHECKING:
    from segue.bot.encoder.model import Encoder

# Each round trains the matcher again. A flow with more examples than this leaves out several in a round.
MAX_ROUNDS = 10

Verdict = Literal["right", "wrong", "asked", "missed"]


class Case(NamedTuple):
    text: str
    # None if the message should start no flow.
    flow_id: str | None


class Result(NamedTuple):
    case: Case
    started: list[str]
    offered: list[str]

    @property
    def verdict(self) -> Verdict:
        if self.started:
            return "right" if set(self.started) == {self.case.flow_id} else "wrong"
        return "asked" if self.offered else "missed" if self.case.flow_id else "right"

    @property
    def confused_with(self) -> list[str]:
        return [flow_id for flow_id in self.started or self.offered if flow_id != self.case.flow_id]


def find_twins(config: FlowConfig) -> dict[str | None, set[str]]:
    """For each flow, its twins."""
    owners, twins = defaultdict(list), defaultdict[str | None, set[str]](set)
    for flow_id, flow in customer_flows(config).items():
        for example in flow.examples if flow.guard else ():
            owners[example.casefold()].append(flow_id)
    for flow_ids in owners.values():
        for flow_id in flow_ids:
            twins[flow_id].update(each for each in flow_ids if config.flows[each].guard != config.flows[flow_id].guard)
    return twins


def judge(understanding: Understanding, case: Case, twins: Container[str] = ()) -> Result:
    commands = understanding.understand(case.text, Situation())
    started = [command.flow_id for command in commands if isinstance(command, StartFlow)]
    offered = [flow_id for command in commands if isinstance(command, Clarify) for flow_id in command.flow_ids]
    if case.flow_id and any(each in twins for each in started + offered):
        started, offered = ([case.flow_id if each in twins else each for each in ids] for ids in (started, offered))
        if set(offered) == {case.flow_id} and len(offered) > 1:
            started, offered = [case.flow_id], []
    return Result(case, started, offered)


def judge_own_examples(config: FlowConfig, help_centre: HelpCentre, encoder: "Encoder | None") -> Iterator[Result]:
    """Each round leaves out one example of each flow, and tries those on a matcher that was trained without them."""
    flows, twins = customer_flows(config), find_twins(config)
    # No customer writes an example that marks a slot, so those are never tried.
    plain = {
        flow_id: [text for text in dict.fromkeys(flow.examples) if not MARK.search(text)]
        for flow_id, flow in flows.items()
    }
    for turn in range(min(MAX_ROUNDS, max(map(len, plain.values()), default=0))):
        left_out = {flow_id: texts[turn::MAX_ROUNDS] for flow_id, texts in plain.items()}
        unseen = {one: {text for each in (one, *twins[one]) for text in left_out[each]} for one in flows}
        fewer = {
            flow_id: flow.evolve(examples=[text for text in flow.examples if text not in unseen[flow_id]])
            for flow_id, flow in flows.items()
        }
        smaller = config.evolve(flows=config.flows | fewer)
        understanding = Understanding(smaller, Matcher.train(smaller, encoder), help_centre)
        for flow_id in flows:
            yield from (judge(understanding, Case(text, flow_id), twins[flow_id]) for text in left_out[flow_id])
