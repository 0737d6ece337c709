"""The set phrases of every language, from the files in phrases/.

In a file, `phrases` lists by kind what may make up a whole message. `cues` are regular expressions, searched for in a
message's words. `<openers>` in a cue stands for any of the `openers`, such as "um" or "by the way".
`numbers` and `ordinals` are words for a position in a list. `common` words say little about a topic,
and the words in `beside_value` do not change the meaning of a value that they stand beside.
"""

import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from segue.bot.understanding.words import split_clauses, split_words

_LANGUAGES = [json.loads(path.read_bytes()) for path in sorted(Path(__file__).with_name("phrases").glob("*.json"))]
_KINDS = {
    tuple(split_words(phrase)): kind
    for language in _LANGUAGES
    for kind, phrases in language["phrases"].items()
    for phrase in phrases
}
_BEGINNINGS = {phrase[:end] for phrase in _KINDS for end in range(1, len(phrase) + 1)}
_SPACE_IN_CHINESE = re.compile(r" (?:(?=[^\0-\x7f])|(?<=[^\0-\x7f] ))")

NUMBERS: dict[str, int] = {word: value for language in _LANGUAGES for word, value in language["numbers"].items()}
COMMON: frozenset[str] = frozenset(word for language in _LANGUAGES for word in language["common"])
ORDINALS: dict[str, int] = {word: at for language in _LANGUAGES for word, at in language["ordinals"].items()}
BESIDE_VALUE: frozenset[str] = frozenset(word for language in _LANGUAGES for word in language["beside_value"])

# A longer message is read by its beginning and its end, so its cost stays flat.
MAX_WORDS = 200
# Beside these, a word for a person asks for none: "no agent", "thanks, agent", "2 person".
_NO_REQUEST = {"no", "give_up", "thanks", "unsure"}


class Utterance:
    """A text as words: the kinds of its set phrases, fillers aside, and the rest."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.all_words = words = split_words(text)
        self.is_long = len(words) > MAX_WORDS
        self.words = words[: MAX_WORDS // 2] + words[-MAX_WORDS // 2 :] if self.is_long else words
        self.kinds, self.rest = _read_phrases(self.words)

    @property
    def is_bare(self) -> bool:
        """True if it is nothing but set phrases."""
        return not self.rest and not self.is_long

    @property
    def topic(self) -> list[str]:
        return [word for word in self.rest if word not in COMMON]

    def asks_for_person(self) -> bool:
        if "person" in self.kinds and self.is_bare and self.kinds.isdisjoint(_NO_REQUEST):
            return True
        whole = joined(self.all_words)
        if not _cue("person").search(whole):
            return False
        # "No, talk to a person" and "no talk to a person" differ only by the comma.
        clauses = (joined(split_words(clause)) for clause in split_clauses(self.text))
        return not all(map(ends_in_negation, _before_person(clauses) or _before_person([whole])))


def _before_person(clauses: Iterable[str]) -> set[str]:
    return {c[max(0, found.start() - 40) : found.start()] for c in clauses for found in _cue("person").finditer(c)}


def _read_phrases(words: list[str]) -> tuple[set[str], list[str]]:
    """Leaves the fewest words over. Of equal readings the longest phrase wins, so "not sure" is never "sure"."""
    # The best reading from each place to the end.
    best: dict[int, tuple[set[str], list[str]]] = {len(words): (set(), [])}
    for start in reversed(range(len(words))):
        kinds, rest = best[start + 1]
        best[start] = kinds, [words[start], *rest]
        for end in range(start + 1, len(words) + 1):
            phrase = tuple(words[start:end])
            if phrase not in _BEGINNINGS:
                break
            kinds, rest = best[end]
            if phrase in _KINDS and len(rest) <= len(best[start][1]):
                best[start] = kinds | {_KINDS[phrase]}, rest
    kinds, rest = best[0]
    return kinds - {"filler"}, rest


@cache
def _cue(name: str) -> re.Pattern[str]:
    return re.compile(
        "|".join(
            cue.replace("<openers>", f"(?:(?:{'|'.join(language['openers'])})(?: |(?<![a-z])))*")
            for language in _LANGUAGES
            for cue in language["cues"][name]
        )
    )


def joined(words: list[str]) -> str:
    return _SPACE_IN_CHINESE.sub("", " ".join(words))


def has_cue(name: str, words: list[str]) -> bool:
    return _cue(name).search(joined(words)) is not None


def split_at_cue(name: str, words: list[str]) -> tuple[str, str] | None:
    """The text before the cue and the text after it, or None if it is not there."""
    found = _cue(name).search(joined(words))
    return (found.string[: found.start()], found.string[found.end() :]) if found else None


def ends_in_negation(text: str) -> bool:
    """True if `text` denies what comes after it, as "not" and "不是" do. A comma ends a denial."""
    return bool(text) and has_cue("negation", split_words(split_clauses(text[-40:])[-1]))
