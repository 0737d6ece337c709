"""Describes a message by its words, their stems, their pairs and their meanings.

A feature is a string: `cancel` for a stem, `=cancelled` for a spelling, `#ance` for a piece of a word, `~cancel` for a
group of synonyms, `my order` for neighbours, and `~cancel + ~buy` for topical words near each other in either order.
"""

import re
from functools import lru_cache
from itertools import pairwise

from segue.bot.understanding.phrasebook import COMMON, SYNONYMS
from segue.contracts.language import count_chinese

Features = dict[str, float]

NUMBER = "0"
# How much each kind of feature counts beside a stem.
COMMON_WORD = 0.85
COMMON_CHARACTER = 0.45
SPELLING = 0.3
MEANING = 0.85
CHINESE_MEANING = 1.5
NEIGHBOURS = 0.45
NEAR = 0.5
# A topical word is near this many of those that follow it.
REACH = 3

_ENDINGS = (
    re.compile(r"(?<=..[^su])s$"),
    re.compile(r"(?<=...)(ation|ate|ated|ating|ion|ment|ing|ied|ie|ed|ly|al|e|y)$"),
    re.compile(r"(?<=..(.))\1$"),
)


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """What "cancel", "cancelled" and "cancellation" share. All numbers are alike."""
    if word[0].isdigit():
        return NUMBER
    for ending in _ENDINGS:
        word = ending.sub("", word)
    return word


_MEANINGS: dict[str, list[str]] = {}
for _group in SYNONYMS:
    for _word in _group:
        _MEANINGS.setdefault(stem(_word), []).append(f"~{_group[0]}")


def is_topical(word: str) -> bool:
    return word not in COMMON and not word[0].isdigit()


def describe(words: list[str]) -> Features:
    features: Features = {}
    stems, topics = [], []
    for place, word in enumerate(words):
        root, weight = stem(word), 1.0
        if is_topical(word):
            topics.append(_MEANINGS.get(root, [root])[0])
        else:
            weight = COMMON_CHARACTER if count_chinese(word) else COMMON_WORD
        if count_chinese(word):
            for length in (1, 2, 3):
                for meaning in _MEANINGS.get("".join(words[place : place + length]), ()):
                    features[meaning] = CHINESE_MEANING
        elif is_topical(word):
            features |= _word_features(word)
        features[root] = weight
        stems.append((root, weight))
    for (left, left_weight), (right, right_weight) in pairwise(stems):
        features[f"{left} {right}"] = NEIGHBOURS * (left_weight * right_weight) ** 0.25
    for place, left in enumerate(topics, 1):
        for right in topics[place : place + REACH]:
            features[" + ".join(sorted((left, right)))] = NEAR
    return features


@lru_cache(maxsize=8192)
def _word_features(word: str) -> Features:
    """Pieces join what stems miss, such as "bright" and "brightness". Together they count as much as a stem."""
    marked = f"<{word}>"
    pieces = [f"#{marked[start : start + 4]}" for start in range(max(1, len(marked) - 3))]
    meanings = dict.fromkeys(_MEANINGS.get(stem(word), ()), MEANING)
    return {f"={word}": SPELLING, **dict.fromkeys(pieces, len(pieces) ** -0.5), **meanings}


def topical(features: Features, words: list[str]) -> set[str]:
    """Those of the words' features that come from topical words alone."""
    common = {stem(word) for word in words if not is_topical(word)}
    return {feature for feature in features if " " not in feature} - common


def slips(word: str) -> list[str]:
    """The word, and each way to leave out one letter but the first. Two words a typo apart have one in common."""
    if not 4 <= len(word) <= 20 or not is_topical(word):
        return []
    return [word, *(word[:place] + word[place + 1 :] for place in range(1, len(word)))]


def has_synonyms(word: str) -> bool:
    return stem(word) in _MEANINGS
