"""Finds the articles that answer a question.

An article's score blends two figures between 0 and 1. One is how many of the question's rarer words the article has.
The other is the cosine between the question and the nearest of the article's title, headings and passages. A bot with
no encoder has only the first. The same blend then picks the best passage within each article that was found.

Encoding is the slow part of a build, and a title and an opening say most of what an article is about. So in a large
help centre only the first passages of each article are encoded. The words of all passages always count.

A score shows well whether a question is on topic, and poorly whether its answer is there. So a search is `sure` only
when the best article scores high and is well ahead. docs/help-centre.md says which data the numbers were chosen on.
"""

import heapq
import json
import math
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Self

from segue.bot.knowledge.articles import Article, Document, Found, Passage
from segue.bot.knowledge.word_index import WordIndex, terms
from segue.bot.understanding.phrasebook import Utterance
from segue.bot.understanding.words import for_encoder, split_words
from segue.contracts.language import count_chinese

if TYPE_CHECKING:
    from segue.bot.encoder.model import Encoder
    from segue.bot.encoder.text_meanings import TextMeanings

MAX_FOUND = 3
# How many passages are encoded, shared equally among the articles. Each article gets at least one.
ENCODED_PASSAGES = 400
HEADINGS_PER_ENCODED_PASSAGE = 3
# A word of the title counts as this many words of the text.
TITLE_REPEATS = 3
WORDS_SHARE = 0.4
# The score that an article needs. It rises with the number of articles, since one of many is more often near by chance.
BAR, BAR_PER_DOUBLING = 0.23, 0.012
# Unrelated Chinese texts resemble each other more than English ones do.
CHINESE_BAR = 0.3
# With no encoder, the score is this much lower for the same question in a small help centre.
WORDS_ALONE_BAR, WORDS_ALONE_BAR_PER_DOUBLING = 0.1, 0.028
# To be sure, the best article must be this far above the bar, and this far ahead of the next.
SURE_MARGIN, SURE_LEAD = 0.17, 0.08

_TITLE = -1
# A heading may hold several questions, and each is encoded by itself.
_QUESTION = re.compile(r"[^?？\s][^?？]*[?？]?")


@dataclass(frozen=True)
class HelpCentre:
    documents: list[Document]
    words: WordIndex
    # For each encoded text: the number of its article, and of its passage or _TITLE.
    places: list[tuple[int, int]]
    meanings: "TextMeanings | None"

    @classmethod
    def index(cls, documents: list[Document], encoder: "Encoder | None" = None) -> Self:
        words = WordIndex.of(list(map(_terms_of, documents)))
        if not (encoder and documents):
            return cls(documents, words, [], None)
        from segue.bot.encoder.text_meanings import TextMeanings

        depth = max(1, ENCODED_PASSAGES // len(documents))
        encoded = [(number, *part) for number, each in enumerate(documents) for part in _to_encode(each, depth)]
        meanings = TextMeanings.train([for_encoder(text) for _, _, text in encoded], encoder)
        return cls(documents, words, [(number, passage) for number, passage, _ in encoded], meanings)

    def dumps(self) -> bytes:
        """One line of JSON, and then the encoder's arrays."""
        line = json.dumps([self.documents, vars(self.words), self.places], ensure_ascii=False, separators=(",", ":"))
        return line.encode() + b"\n" + (self.meanings.dumps() if self.meanings else b"")

    @classmethod
    def loads(cls, data: bytes, encoder: "Encoder | None" = None) -> Self:
        """`encoder` must be the one that it was indexed with."""
        line, _, arrays = data.partition(b"\n")
        stored, words, places = json.loads(line)
        documents = [Document(path, title, url, list(map(Passage._make, parts))) for path, title, url, parts in stored]
        meanings = None
        if encoder and arrays:
            from segue.bot.encoder.text_meanings import TextMeanings

            meanings = TextMeanings.loads(arrays, encoder)
        return cls(documents, WordIndex(**words), places, meanings)

    def search(self, text: str) -> Found:
        if not self.documents or not (question := terms(Utterance(text).words)):
            return Found()
        cosines = self._cosines(text)
        scores = self.words.score(question)
        if cosines:
            scores = [_blend(score, max(each.values())) for score, each in zip(scores, cosines, strict=True)]
        best, bar = heapq.nlargest(MAX_FOUND, range(len(scores)), key=scores.__getitem__), self._bar(text)
        top, second = [*(scores[number] for number in best), 0.0][:2]
        articles = (self._article(number, question, cosines) for number in best if scores[number] >= bar)
        sure = top >= bar + SURE_MARGIN and top >= second + SURE_LEAD
        return Found(tuple(articles), sure, nearness=max(cosines[best[0]].values()) if cosines else 0)

    def article(self, path: str, question: str = "") -> Article | None:
        """The article with its best passage for the question, or else its opening. None if there is no such path."""
        number = next((number for number, each in enumerate(self.documents) if each.path == path), None)
        if number is None:
            return None
        asked = terms(Utterance(question).words)
        return self._article(number, asked, self._cosines(question) if asked else [])

    def _bar(self, text: str) -> float:
        doublings = math.log2(len(self.documents))
        if not self.meanings:
            return WORDS_ALONE_BAR + WORDS_ALONE_BAR_PER_DOUBLING * doublings
        return (CHINESE_BAR if count_chinese(text) else BAR) + BAR_PER_DOUBLING * doublings

    def _cosines(self, text: str) -> list[dict[int, float]]:
        """For each article, how near the text is to its title and to each encoded passage. Empty with no encoder."""
        if not self.meanings:
            return []
        cosines: list[dict[int, float]] = [{} for _ in self.documents]
        for (number, passage), cosine in zip(self.places, self.meanings.cosines(for_encoder(text)), strict=True):
            cosines[number][passage] = max(cosine, cosines[number].get(passage, -1))
        return cosines

    def _article(self, number: int, question: list[str], cosines: list[dict[int, float]]) -> Article:
        path, title, url, passages = self.documents[number]
        # The title's words are true of every passage, so they do not tell one from another.
        in_title = set(terms(split_words(title)))
        scores = _passage_index(tuple(passages)).score([term for term in question if term not in in_title])
        if cosines:
            near = cosines[number]
            scores = [_blend(score, near.get(at, min(near.values()))) for at, score in enumerate(scores)]
        return Article(path, title, url, passages[scores.index(max(scores))].text)


def _blend(by_words: float, cosine: float) -> float:
    return WORDS_SHARE * by_words + (1 - WORDS_SHARE) * cosine


@lru_cache(maxsize=256)
def _passage_index(passages: tuple[Passage, ...]) -> WordIndex:
    return WordIndex.of([terms(split_words(f"{heading} {text}")) for heading, text in passages])


def _terms_of(document: Document) -> list[str]:
    headings = dict.fromkeys(passage.heading for passage in document.passages)
    texts = [*[document.title] * TITLE_REPEATS, *headings, *(passage.text for passage in document.passages)]
    return [term for text in texts for term in terms(split_words(text))]


def _to_encode(document: Document, depth: int) -> list[tuple[int, str]]:
    """The texts that stand for an article, each with the number of its passage."""
    openings: dict[str, int] = {}
    for number, passage in enumerate(document.passages):
        openings.setdefault(passage.heading, number)
    headings = [(number, part) for heading, number in openings.items() for part in _QUESTION.findall(heading)]
    passages = [f"{heading or document.title}. {text}" for heading, text in document.passages[:depth]]
    return [(_TITLE, document.title), *headings[: depth * HEADINGS_PER_ENCODED_PASSAGE], *enumerate(passages)]
