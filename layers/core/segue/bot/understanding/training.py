"""Learns how much each feature speaks for each flow: softmax regression with sparse weights.

Weights start at each flow's centroid, which is already a fair matcher, and a few passes over the examples then push
apart the flows that are confused. "No flow" takes part with a fixed score, so scores mean the same in any size of bot.
"""

import heapq
import math
import random
from collections import defaultdict

from segue.bot.understanding.features import Features

Weights = dict[str, dict[int, float]]

PASSES = 4
RATE = 2.0
CENTROID_LENGTH = 5.0
NO_FLOW_SCORE = 3.0
# Errors below this change no weight, which keeps the model sparse.
SMALLEST_ERROR = 0.02
# A feature that more flows share tells them apart poorly, and would make training quadratic.
MAX_FLOWS_PER_FEATURE = 48


def fit(examples: list[tuple[Features, int]]) -> Weights:
    """`examples` pairs unit vectors with the numbers of their flows."""
    weights = _centroids(examples)
    rows = [([(weights[feature], value) for feature, value in vector.items()], flow) for vector, flow in examples]
    draw = random.Random(0)
    for _ in range(PASSES):
        draw.shuffle(rows)
        for row, flow in rows:
            _learn(row, flow)
    return weights


def _centroids(examples: list[tuple[Features, int]]) -> Weights:
    totals: dict[int, Features] = defaultdict(lambda: defaultdict(float))
    for vector, flow in examples:
        for feature, value in vector.items():
            totals[flow][feature] += value
    weights: Weights = defaultdict(dict)
    for flow, total in totals.items():
        # Damped, so that a flow's rarer words still count beside the one in every example.
        damped = {feature: value**0.7 for feature, value in total.items()}
        scale = CENTROID_LENGTH / math.hypot(*damped.values())
        for feature, value in damped.items():
            weights[feature][flow] = value * scale
    return {
        feature: dict(heapq.nlargest(MAX_FLOWS_PER_FEATURE, flows.items(), key=lambda pair: pair[1]))
        for feature, flows in weights.items()
    }


def _learn(row: list[tuple[dict[int, float], float]], right: int) -> None:
    scores = {right: 0.0}
    for weights, value in row:
        for flow, weight in weights.items():
            scores[flow] = scores.get(flow, 0.0) + weight * value
    odds = list(map(math.exp, scores.values()))
    total = sum(odds) + math.exp(NO_FLOW_SCORE)
    odds[0] -= total
    for flow, excess in zip(scores, odds, strict=True):
        if abs(excess) > SMALLEST_ERROR * total:
            step = RATE * excess / total
            for weights, value in row:
                if flow in weights or len(weights) < MAX_FLOWS_PER_FEATURE:
                    weights[flow] = weights.get(flow, 0.0) - step * value
