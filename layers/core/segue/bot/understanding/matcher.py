"""Finds the flow that a message asks for.

Each flow gets a score from two models, which are trained on the flows' texts when the bot is built. One compares
meanings, through the sentence encoder. The other compares words. A bot with no encoder has only the second.

The best score alone does not show that the message asks for any flow at all. So the best flow starts only if

    its lead over the next flow + how much the message resembles it >= the bar

If that fails, but two or three flows together lead the rest by enough, the customer is asked which one is meant.

The matcher does not see negation: "don't cancel" scores much like "cancel". Its caller must check for that.
docs/encoder.md says which public data sets the numbers below were chosen on.
"""

import heapq
import json
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from segue.bot.grammar import Flow, FlowConfig
from segue.bot.understanding.features import is_topical
from segue.bot.understanding.flow_texts import MARK, fits_frame, flow_frames, flow_texts
from segue.bot.understanding.phrasebook import Utterance
from segue.bot.understanding.word_matcher import WordMatcher
from segue.bot.understanding.words import for_encoder, split_words
from segue.contracts.language import count_chinese

if TYPE_CHECKING:
    from segue.bot.encoder.flow_meanings import FlowMeanings
    from segue.bot.encoder.model import Encoder

MAX_OFFERED = 3
# What the word score adds to a flow's score, and to its resemblance, beside the encoder's figures.
WORDS_IN_SCORE, WORDS_IN_RESEMBLANCE = 0.05, 0.07
# The same two shares for a bot with no encoder.
WORDS_ALONE_IN_SCORE, WORDS_ALONE_IN_RESEMBLANCE = 0.32, 0.15
BAR = 0.93
# To the encoder, unrelated Chinese texts resemble each other more than English ones do.
CHINESE_BAR = 1.05
# A lead is easy to get among few flows. This, divided by the number of flows, is added to the bar.
FEW_FLOWS = 0.15
# What a flow gains in resemblance if the message has the frame of one of its marked examples.
FRAME = 0.5
# What `clear=True` adds to the bar.
CLEAR = 0.3
# A smaller lead than this is a tie, however much the message resembles the flow.
TIE = 0.05
# "I lost my card" fits both "lost debit card" and "lost credit card". So a strong rival ties from further back.
STRONG_RIVAL, STRONG_TIE = 0.5, 0.15
# How far below the bar a flow is still worth asking about.
NEAR_MISS = 0.2

_ENGLISH_WORD = re.compile(r"(?<![a-z'’])[a-z]{4,20}(?![a-z'’])")


def customer_flows(config: FlowConfig) -> dict[str, Flow]:
    return {
        flow_id: flow
        for flow_id, flow in config.flows.items()
        if not (flow_id.startswith("system_") or flow.is_internal)
    }


@dataclass(frozen=True)
class Matcher:
    flow_ids: list[str]
    # The words of each example and name, with the flows that have it.
    examples: dict[str, list[str]]
    # For each kind of set phrase, such as a greeting, the flows that have one as an example.
    small_talk: dict[str, list[str]]
    # For each flow, the frames of its marked examples.
    frames: dict[str, list[str]]
    words: WordMatcher
    meanings: "FlowMeanings | None"

    @classmethod
    def train(cls, config: FlowConfig, encoder: "Encoder | None" = None) -> Self:
        flows = customer_flows(config)
        examples, small_talk = defaultdict(list), defaultdict(list)
        for flow_id, flow in flows.items():
            said = [Utterance(text) for text in (flow.name or flow_id, *flow.examples) if not MARK.search(text)]
            for key in dict.fromkeys(" ".join(each.words) for each in said if each.words):
                examples[key].append(flow_id)
            for kind in sorted({kind for each in said if each.is_bare for kind in each.kinds}):
                small_talk[kind].append(flow_id)
        texts = [list(map(for_encoder, flow_texts(flow_id, flow, config.slots))) for flow_id, flow in flows.items()]
        words, meanings = WordMatcher.train([list(map(split_words, each)) for each in texts]), None
        if encoder and flows:
            from segue.bot.encoder.flow_meanings import FlowMeanings

            meanings = FlowMeanings.train(texts, encoder)
        frames = {flow_id: flow_frames(flow, config.slots) for flow_id, flow in flows.items()}
        return cls(list(flows), dict(examples), dict(small_talk), frames, words, meanings)

    def dumps(self) -> bytes:
        """One line of JSON, and then the encoder's arrays."""
        parts = [self.flow_ids, self.examples, self.small_talk, self.frames, self.words.parts()]
        return (
            json.dumps(parts, separators=(",", ":")).encode()
            + b"\n"
            + (self.meanings.dumps() if self.meanings else b"")
        )

    @classmethod
    def loads(cls, data: bytes, encoder: "Encoder | None" = None) -> Self:
        """`encoder` must be the one that it was trained with."""
        line, _, arrays = data.partition(b"\n")
        flow_ids, examples, small_talk, frames, words = json.loads(line)
        meanings = None
        if encoder and arrays:
            from segue.bot.encoder.flow_meanings import FlowMeanings

            meanings = FlowMeanings.loads(arrays, encoder)
        return cls(flow_ids, examples, small_talk, frames, WordMatcher(*words), meanings)

    def read_ahead(self, texts: Sequence[str]) -> None:
        """Encodes a message and its clauses in one pass, which is much faster than one pass for each."""
        if self.meanings:
            self.meanings.encoder.encode_messages(list(map(self._plain, texts)))

    def exact(self, text: str) -> tuple[str, ...]:
        """The flows that have these very words as their name, or as an example that marks no slot."""
        return tuple(self.examples.get(" ".join(split_words(text)), [])[:MAX_OFFERED])

    def rank(self, text: str, count: int) -> list[tuple[str, float]]:
        """The best flows and their scores. An example scores about 1, and an unrelated text about 0."""
        return [(flow_id, round(score, 3)) for flow_id, score, _ in self._best(text, count)]

    def match(self, text: str, clear: bool = False) -> tuple[str, ...]:
        """No flow, the one that the text asks for, or a few that fit about equally."""
        return self.exact(text) or self._above_bar(text, CLEAR if clear else 0)

    def near_misses(self, text: str) -> tuple[str, ...]:
        """For a text that nothing else answers: the flows to ask "Did you mean" about. Never start one unasked."""
        return self._above_bar(text, -NEAR_MISS)

    def nearness(self, text: str) -> float:
        """The cosine between the text and the nearest example. It is 1 with no encoder."""
        plain = self._plain(text)
        return self.meanings.nearest(plain) if self.meanings and plain else 1

    def _above_bar(self, text: str, margin: float) -> tuple[str, ...]:
        if not (best := self._best(text, MAX_OFFERED + 1)):
            return ()
        bar = self._bar(text) + margin
        first, top, resemblance = best[0]
        resemblance += FRAME * fits_frame(text, self.frames[first])
        # After the last flow comes "no flow", which scores 0.
        rivals = [*(score for _, score, _ in best[1:]), 0.0][:MAX_OFFERED]
        for count, rival in enumerate(rivals, 1):
            lead = top - rival
            tied = lead < (STRONG_TIE if rival > STRONG_RIVAL else TIE) and count < len(rivals)
            if lead + resemblance >= bar and not tied:
                return tuple(flow_id for flow_id, _, _ in best[:count])
            if rival < top / 2:
                break  # That flow is too far behind to be offered.
        return ()

    def _bar(self, text: str) -> float:
        mostly_chinese = count_chinese(text) > sum(map(len, _ENGLISH_WORD.findall(text.lower())))
        bar = (CHINESE_BAR if self.meanings and mostly_chinese else BAR) + FEW_FLOWS / len(self.flow_ids)
        # Words such as "please" or "can you" are near the examples of any flow.
        return bar if any(map(is_topical, split_words(text))) else bar + CLEAR

    def _plain(self, text: str) -> str:
        """The text as both models read it, with its typos corrected."""

        def corrected(word: re.Match[str]) -> str:
            known = self.meanings and self.meanings.encoder.knows_word(word[0])
            return word[0] if known else self.words.respell(word[0])

        return _ENGLISH_WORD.sub(corrected, for_encoder(text))

    def _best(self, text: str, count: int) -> list[tuple[str, float, float]]:
        """The best flows, each with its score and with how much the text resembles it."""
        plain = self._plain(text)
        by_words, on_topic = self.words.score(Utterance(plain).words)
        if self.meanings and plain:
            by_meaning, cosines = self.meanings.score(plain)
            scores = [a + WORDS_IN_SCORE * b for a, b in zip(by_meaning, by_words, strict=True)]
            resemblances = [a + WORDS_IN_RESEMBLANCE * b for a, b in zip(cosines, by_words, strict=True)]
        else:
            by_words = [score if number in on_topic else score / 2 for number, score in enumerate(by_words)]
            scores = [WORDS_ALONE_IN_SCORE * score for score in by_words]
            resemblances = [WORDS_ALONE_IN_RESEMBLANCE * score for score in by_words]
        return heapq.nlargest(count, zip(self.flow_ids, scores, resemblances, strict=True), key=lambda flow: flow[1])
