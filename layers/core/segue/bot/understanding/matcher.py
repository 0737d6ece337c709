"""Finds the flow that a message asks for, from the flows' examples, names and descriptions."""

import json
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from segue.bot.grammar import Flow, FlowConfig
from segue.bot.understanding.features import Features, describe, has_synonyms, slips, stem, topical
from segue.bot.understanding.phrasebook import Utterance
from segue.bot.understanding.training import fit

MAX_OFFERED = 3
# Flows that score within this of the best one are a tie: the best is then right about half of the time.
TIE = 0.3
# What a flow loses when it shares only words such as "I want a" with a message; half if the message has no others.
OFF_TOPIC = 3.0
# Weights are kept as whole hundredths, which load quickly and read the same on every machine.
UNIT = 0.01


def customer_flows(config: FlowConfig) -> dict[str, Flow]:
    return {
        flow_id: flow
        for flow_id, flow in config.flows.items()
        if not (flow_id.startswith("system_") or flow.is_internal)
    }


def _bar(flow_count: int, example_count: int) -> float:
    """The score that starts a flow. Stray messages score higher with more flows to hit and more examples in each."""
    return 0.5 * math.log(flow_count) + 0.85 * math.log(1 + min(example_count, 30)) - 0.45


def _unit_vector(features: Features, spread: dict[str, int], flow_count: int) -> Features:
    """Rare features count more. One that no flow has counts most, and so counts against every match."""
    weighted = {
        feature: value * (1 + math.log((flow_count + 1) / (spread.get(feature, 0) + 1))) ** 0.6
        for feature, value in features.items()
    }
    length = math.hypot(*weighted.values())
    return {feature: value / length for feature, value in weighted.items()}


def _packed(row: dict[int, float]) -> list[int]:
    return [part for flow, weight in row.items() if abs(weight) > 2 * UNIT for part in (flow, round(weight / UNIT))]


@dataclass(frozen=True)
class Matcher:
    flow_ids: list[str]
    bars: list[float]
    # The words of each example and name, with the numbers of the flows that have it.
    examples: dict[str, list[int]]
    # For each kind of set phrase, such as a greeting, the flows that have one as an example.
    small_talk: dict[str, list[str]]
    # The number of flows that each feature occurs in.
    spread: dict[str, int]
    # For each feature: a flow's number, its weight, the next flow's number, and so on.
    weights: dict[str, list[int]]

    @classmethod
    def train(cls, config: FlowConfig) -> Self:
        flows = customer_flows(config)
        examples: dict[str, list[int]] = defaultdict(list)
        described: list[tuple[Features, int]] = []
        small_talk = defaultdict(list)
        for number, (flow_id, flow) in enumerate(flows.items()):
            utterances = [Utterance(text) for text in (flow.name or flow_id, *flow.examples)]
            said = [utterance.words for utterance in utterances if utterance.words]
            for key in dict.fromkeys(map(" ".join, said)):
                examples[key].append(number)
            for kind in sorted({kind for each in utterances if each.is_bare for kind in each.kinds}):
                small_talk[kind].append(flow_id)
            # The name goes in twice: it says the most in the fewest words.
            texts = filter(None, [*said, utterances[0].words, Utterance(flow.description or "").words])
            described += [(describe(words), number) for words in texts]
        occurrences = dict.fromkeys((feature, number) for features, number in described for feature in features)
        spread = dict(Counter(feature for feature, _ in occurrences))
        fitted = fit([(_unit_vector(features, spread, len(flows)), number) for features, number in described])
        bars = [_bar(len(flows), len(flow.examples)) for flow in flows.values()]
        weights = {feature: _packed(row) for feature, row in fitted.items()}
        return cls(list(flows), bars, dict(examples), dict(small_talk), spread, weights)

    def dumps(self) -> bytes:
        parts = [self.flow_ids, self.bars, self.examples, self.small_talk, self.spread, self.weights]
        return json.dumps(parts, separators=(",", ":")).encode()

    @classmethod
    def loads(cls, data: bytes) -> Self:
        return cls(*json.loads(data))

    def exact(self, words: list[str]) -> tuple[str, ...]:
        """The flows that have these very words as an example or a name."""
        return tuple(self.flow_ids[number] for number in self.examples.get(" ".join(words), [])[:MAX_OFFERED])

    def match(self, words: list[str], margin: float = 0) -> tuple[str, ...]:
        """No flow, the one that the words ask for, or a few that fit about equally. `margin` raises every bar."""
        if exact := self.exact(words):
            return exact
        ranked = self.rank(words, MAX_OFFERED)
        return tuple(flow_id for flow_id, score in ranked if ranked[0][1] > margin and score > ranked[0][1] - TIE)

    def rank(self, words: list[str], count: int) -> list[tuple[str, float]]:
        """The best flows, each with how far it scores above its bar."""
        scores = [-bar for bar in self.bars]
        on_topic: set[int] = set()
        words = [self._respell(word) for word in words]
        features = describe(words)
        topic = topical(features, words)
        for feature, value in _unit_vector(features, self.spread, len(scores)).items():
            row, step = self.weights.get(feature, []), value * UNIT
            pairs = iter(row)
            for number in pairs:
                scores[number] += next(pairs) * step
            if feature in topic:
                on_topic.update(number for number, weight in zip(row[::2], row[1::2], strict=True) if weight > 0)
        loss = OFF_TOPIC if topic else OFF_TOPIC / 2
        scores = [score if number in on_topic else score - loss for number, score in enumerate(scores)]
        best = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)[:count]
        return [(self.flow_ids[number], scores[number]) for number in best]

    def _respell(self, word: str) -> str:
        """Reads an unknown word as the known one that is a typo away."""
        if stem(word) in self.spread or has_synonyms(word):
            return word
        return next((self._spellings[slip] for slip in slips(word) if slip in self._spellings), word)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        known = (feature[1:] for feature in self.spread if feature[0] == "=" and len(feature) > 5)
        return {slip: word for word in known for slip in slips(word)}
