"""Scores texts by the words that they share with a question, with BM25.

A score is divided by the most that the question could score. So it lies between 0 and 1 in a help centre of any size,
and a word that no article has lowers every score.
"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from segue.bot.understanding.features import is_topical, stem
from segue.contracts.language import count_chinese

# BM25's usual constants: how soon repeating a word stops helping, and how much a long text is held back.
K1, B = 1.2, 0.75


def terms(words: list[str]) -> list[str]:
    """The stems of the words that name a topic, and each pair of Chinese characters."""
    pairs = (a + b for a, b in pairwise(words) if count_chinese(a + b) == 2 and (is_topical(a) or is_topical(b)))
    return [*map(stem, filter(is_topical, words)), *pairs]


@dataclass(frozen=True)
class WordIndex:
    lengths: list[int]
    # For each term: a text's number, how often it has the term, the next text's number, and so on.
    # They stay strings until they are needed, because a string loads much faster than a list.
    postings: dict[str, str]

    @classmethod
    def of(cls, texts: list[list[str]]) -> Self:
        """`texts` holds the terms of each text."""
        postings = defaultdict(list)
        for number, text in enumerate(texts):
            for term, count in Counter(text).items():
                postings[term].append(f"{number} {count}")
        return cls(list(map(len, texts)), {term: " ".join(entries) for term, entries in postings.items()})

    def score(self, question: list[str]) -> list[float]:
        scores, most = [0.0] * len(self.lengths), 0.0
        usual_length = sum(self.lengths) / len(self.lengths)
        for term in dict.fromkeys(question):
            entries = list(map(int, self.postings.get(term, "").split()))
            if not entries and count_chinese(term) == 2:
                continue  # Most such pairs are the end of one word and the start of the next.
            rarity = math.log((len(scores) + 1) / (len(entries) / 2 + 0.5))
            most += rarity
            for number, count in zip(entries[::2], entries[1::2], strict=True):
                scores[number] += rarity * count / (count + K1 * (1 - B + B * self.lengths[number] / usual_length))
        return [score / most for score in scores] if most else scores
