"""Scores each flow by what a message means, with kernel ridge regression over the vectors of the flows' texts.

A flow's score is a weighted sum of how near the message is to every text of every flow. Training finds the weights
with which each text scores about 1 for its own flow and 0 for the others. So two flows that are much alike learn to
push each other away, which comparing a message with each flow alone cannot do.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from segue.bot.encoder.arrays import pack, unpack
from segue.bot.encoder.model import Encoder, Vectors

# How much more a near text counts than a far one.
SHARPNESS = 1.5
# How much the weights are held back, so that one odd example does little harm.
RIDGE = 0.1
# Training time grows with the cube of the number of texts. In a larger bot, the flows with the most texts give up some.
MAX_TEXTS = 6000


@dataclass(frozen=True)
class FlowMeanings:
    encoder: Encoder
    # A row for each text.
    vectors: Vectors
    # A row for each text, and a column for each flow.
    weights: Vectors
    # A row for each flow: the mean direction of its texts.
    centres: Vectors

    @classmethod
    def train(cls, flows: list[list[str]], encoder: Encoder) -> Self:
        by_turns = sorted((turn, number, text) for number, texts in enumerate(flows) for turn, text in enumerate(texts))
        _, numbers, texts = zip(*by_turns[: max(MAX_TEXTS, len(flows))], strict=True)
        vectors = encoder.encode_all(texts)
        wanted = np.eye(len(flows), dtype=np.float32)[list(numbers)]
        nearness = _nearness(vectors @ vectors.T)
        nearness[np.diag_indices(len(texts))] += RIDGE
        centres = wanted.T @ vectors
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
        # Through the saved form, so that a new matcher gives exactly the scores of a loaded one.
        return cls.loads(pack(vectors, np.linalg.solve(nearness, wanted), centres), encoder)

    def dumps(self) -> bytes:
        return pack(self.vectors, self.weights, self.centres)

    @classmethod
    def loads(cls, data: bytes, encoder: Encoder) -> Self:
        return cls(encoder, *unpack(data))

    def score(self, text: str) -> tuple[list[float], list[float]]:
        """Each flow's score, and the cosine between the text and each flow's centre."""
        [vector] = self.encoder.encode_messages([text])
        return (_nearness(self.vectors @ vector) @ self.weights).tolist(), (self.centres @ vector).tolist()

    def nearest(self, text: str) -> float:
        """The cosine between the text and the nearest text of any flow."""
        [vector] = self.encoder.encode_messages([text])
        return float((self.vectors @ vector).max())


def _nearness(cosines: Vectors) -> Vectors:
    """0 for unrelated texts and 1 for the same text. It overwrites `cosines`, which can be large."""
    cosines *= SHARPNESS
    np.expm1(cosines, out=cosines)
    cosines /= np.expm1(SHARPNESS)
    return cosines
