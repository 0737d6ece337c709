"""Scores each flow by the words that a message shares with its examples. It needs no encoder and no numpy."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Self

from segue.bot.understanding.features import Features, describe, is_topical, stem, word_features
from segue.bot.understanding.training import fit

# Weights are kept as whole hundredths, which load quickly and read the same on every machine.
UNIT = 0.01
# A shorter word is too often one letter away from another real word.
MIN_RESPELT_LETTERS = 5


@dataclass(frozen=True)
class WordMatcher:
    flow_count: int
    # The number of flows that each feature occurs in.
    spread: dict[str, int]
    # For each feature: a flow's number, its weight, the next flow's number, and so on.
    weights: dict[str, list[int]]
    # The words that a typo may stand for.
    vocabulary: list[str]

    @classmethod
    def train(cls, flows: list[list[list[str]]]) -> Self:
        """`flows` holds the words of each text of each flow."""
        described = [(describe(words), number) for number, texts in enumerate(flows) for words in texts if words]
        occurrences = dict.fromkeys((feature, number) for features, number in described for feature in features)
        spread = dict(Counter(feature for feature, _ in occurrences))
        fitted = fit([(_unit_vector(features, spread, len(flows)), number) for features, number in described])
        known = {word for texts in flows for words in texts for word in words if len(word) >= MIN_RESPELT_LETTERS}
        return cls(len(flows), spread, {feature: _packed(row) for feature, row in fitted.items()}, sorted(known))

    def parts(self) -> list[object]:
        """The constructor's arguments, for saving as JSON."""
        return [self.flow_count, self.spread, self.weights, self.vocabulary]

    def score(self, words: list[str]) -> tuple[list[float], set[int]]:
        """Each flow's score, and the numbers of the flows that share more with the message than "I want a"."""
        scores = [0.0] * self.flow_count
        on_topic: set[int] = set()
        topic = {feature for word in words if is_topical(word) for feature in word_features(word)}
        for feature, value in _unit_vector(describe(words), self.spread, self.flow_count).items():
            row = self.weights.get(feature, [])
            for number, weight in zip(row[::2], row[1::2], strict=True):
                scores[number] += weight * value * UNIT
                if weight > 0 and feature in topic:
                    on_topic.add(number)
        return scores, on_topic

    def respell(self, word: str) -> str:
        """Reads an unknown word as the known one that is a typo away."""
        if stem(word) in self.spread:
            return word
        return next((self._spellings[slip] for slip in _slips(word) if slip in self._spellings), word)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        return {slip: word for word in self.vocabulary for slip in _slips(word)}


def _slips(word: str) -> list[str]:
    """The word, and each way to leave out one letter but the first. Two words a typo apart have one in common."""
    if len(word) < MIN_RESPELT_LETTERS - 1 or not is_topical(word):
        return []
    return [word, *(word[:place] + word[place + 1 :] for place in range(1, len(word)))]


def _unit_vector(features: Features, spread: dict[str, int], flow_count: int) -> Features:
    """Rare features count more. One that no flow has counts most, and so counts against every match."""
    weighted = {
        feature: value * math.sqrt(1 + math.log((flow_count + 1) / (spread.get(feature, 0) + 1)))
        for feature, value in features.items()
    }
    length = math.hypot(*weighted.values())
    return {feature: value / length for feature, value in weighted.items()}


def _packed(row: dict[int, float]) -> list[int]:
    return [part for flow, weight in row.items() if abs(weight) > 2 * UNIT for part in (flow, round(weight / UNIT))]
