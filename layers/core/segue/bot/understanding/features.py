"""Describes a message by its words, for matching without a sentence encoder or beside one.

A feature is a string: `cancel` for a stem, `#ance` for a piece of a word, and `my order` for two neighbours.
"""

from functools import lru_cache
from itertools import pairwise

from Stemmer import Stemmer

from segue.bot.understanding.phrasebook import COMMON

Features = dict[str, float]

NUMBER = "0"
# What a word such as "the", or a pair of words, counts beside a word that names a topic.
MINOR = 0.5
PIECE_LETTERS = 4


@lru_cache(maxsize=32768)
def stem(word: str) -> str:
    """What "cancel", "cancelled" and "cancellation" share. All numbers are alike."""
    # A stemmer must not be shared between threads, and making one costs little.
    return NUMBER if word[0].isdigit() else str(Stemmer("english", 0).stemWord(word))


def is_topical(word: str) -> bool:
    return word not in COMMON and not word[0].isdigit()


def describe(words: list[str]) -> Features:
    features = {f"{left} {right}": MINOR for left, right in pairwise(map(stem, words))}
    for word in words:
        features |= word_features(word)
    return features


@lru_cache(maxsize=8192)
def word_features(word: str) -> Features:
    """Pieces join what stems miss, such as "brighter" and "brightness", or a typo. Together they count as a stem."""
    if not is_topical(word):
        return {stem(word): MINOR}
    marked = f"<{word}>"
    pieces = [f"#{marked[start : start + PIECE_LETTERS]}" for start in range(len(marked) - PIECE_LETTERS + 1)]
    return {stem(word): 1.0} | {piece: len(pieces) ** -0.5 for piece in pieces}
