"""Checks that the customer's words bear out a value that a language model gives (P11).

The model says which words are meant for which slot. Segue's own readers must then find that value in the message, where
it is not negated, questioned or one of two. If the message names no value for the slot, it may refer to one: a value
from the history, or a choice that the bot has asked about.
"""

import re
from dataclasses import dataclass, replace

from segue.bot.commands import Situation, Value
from segue.bot.grammar import Slot
from segue.bot.understanding import free_text
from segue.bot.understanding.flow_words import FlowWords
from segue.bot.understanding.message_kinds import Clause, clauses, declines_to_answer
from segue.bot.understanding.phrasebook import Utterance, has_cue
from segue.bot.understanding.places import find_places
from segue.bot.understanding.slot_values import MAX_MENTIONS, coerce, find_mentions, takes_any_text
from segue.bot.understanding.words import clause_spans, split_words
from segue.bot.values import Mention
from segue.contracts.chat_model import ChatMessage

_OR = r"(?:\bor\b|或者?|还是)"
_OR_BEFORE, _OR_AFTER = re.compile(rf"(?i)\w\s*{_OR}(?: the| my| to)?\s*$"), re.compile(rf"(?i)\s*{_OR}")
_AND = re.compile(r"(?i) (?:and|but|also|btw) ")
# What stands on either side of an item of a list.
_ITEM_START = re.compile(r"(?:[:：,，、\n•*-]|\d[.)]|\band|\bor|[和或])\s*$")
_ITEM_END = re.compile(r"[ ]*(?:[,，、.。;?？\n(（]|and\b|or\b|[和或]|$)")


@dataclass(frozen=True)
class Refused:
    """`problem` is set if the words are there, but do not give the value."""

    problem: str | None = None


@dataclass(frozen=True)
class Grounding:
    """The values that one message can give to one flow."""

    flow: FlowWords
    message: Utterance
    # For a flow that the message starts, it has no task and no question.
    situation: Situation
    history: list[ChatMessage]

    def value(self, name: str, given: object) -> Value | Refused:
        slot, text = self.flow.slots[name], self.message.text
        if (value := self._read(slot, given)) is None:
            return Refused()
        if slot.type == "boolean":
            is_asked = name == self.situation.asking and self.situation.question_seen
            return False if value is False and is_asked and self._may_answer(name, refusal_counts=True) else Refused()
        mentions = self._mentions(name, value, text)
        if same := [each for each in mentions if _is_same(each.value, value)]:
            # The last word on it counts: "Tom? Yes, Tom".
            problem = self._doubt(text, same[-1], may_ask=self._may_ask(name))
            return Refused(problem) if problem else same[-1].value or value
        names_another = any(not self._doubt(text, each, may_ask=True) for each in mentions if self._is_new(name, each))
        return Refused() if names_another or not self._may_answer(name) else self._referred_to(name, value)

    def _read(self, slot: Slot, given: object) -> Value | None:
        """A value in its stored form, or words that hold exactly one."""
        if slot.choices_from and not slot.choices:
            # The list is not known yet. The engine looks for a choice in the request once it is.
            if not slot.pattern:
                return None
            slot = slot.evolve(choices_from=None)
        if (value := coerce(slot, given, self.situation.locale)) is not None or not isinstance(given, str):
            return value
        found = find_mentions(slot, given, self.situation.locale)
        return found[0].value if len(found) == 1 else None

    def _mentions(self, name: str, value: Value, text: str) -> list[Mention]:
        """Where the text names a value for the slot. For free text, only where it names this one."""
        if takes_any_text(self.flow.slots[name]):
            words = r"\s+".join(map(re.escape, str(value).split()))
            found = re.finditer(rf"(?i)(?<![a-zà-ÿ0-9])(?<!\d[.,]){words}(?![a-zà-ÿ0-9]|[.,]\d)", text)
            return [Mention(each[0], *each.span()) for each in found][-MAX_MENTIONS:]
        places, _ = find_places(self.flow, Utterance(text), replace(self.situation, asking=name))
        return [place.mentions[name] for place in places if name in place.mentions]

    def _is_new(self, name: str, mention: Mention) -> bool:
        task = self.situation.task
        return not (task and name in task.slots and task.slots[name] == mention.value)

    def _doubt(self, text: str, mention: Mention, *, may_ask: bool) -> str | None:
        """Why these words do not give their value."""
        # A comma or a full stop inside the value does not end a clause.
        spans = clause_spans(text[: mention.start] + "0" * (mention.end - mention.start) + text[mention.end :])
        start, end = next(span for span in spans if span[0] <= mention.start < span[1])
        # In "50 and what is the fee?" the question is about something else.
        if (joint := _AND.search(text, mention.end, end)) and has_cue("question", split_words(text[joint.end() : end])):
            end = joint.start()
        clause, before, after = Clause(text, start, end), text[start : mention.start], text[mention.end : end]
        words_before = split_words(before)
        is_forbidden = clause.refused and has_cue("prohibition", words_before) and not self.flow.puts_a_stop
        if is_forbidden or has_cue("negation", words_before) or has_cue("rejection", split_words(after)):
            return "negated"
        if _OR_BEFORE.search(before) or _OR_AFTER.match(after):
            return "several"
        if clause.is_question and not (may_ask or clause.is_polite_request):
            return "questioned"
        return "unexplained" if "unsure" in Utterance(f"{before} {after}").kinds else None

    def _may_ask(self, name: str) -> bool:
        """A request may be worded as a question, and so may the answer to "What would you like to ask?"."""
        return not self.situation.task or free_text.asks_for_a_question(self.flow, name, self.situation)

    def _may_answer(self, name: str, *, refusal_counts: bool = False) -> bool:
        """False if the message only asks, refuses or says "I don't know"."""
        parts = [each for each in clauses(self.message.text) if each.rest] or clauses(self.message.text)
        return not declines_to_answer(self.message) and any(
            (refusal_counts or not each.refused)
            and (not each.is_question or each.is_polite_request or self._may_ask(name))
            for each in parts
        )

    def _referred_to(self, name: str, value: Value) -> Value | Refused:
        slot, situation = self.flow.slots[name], self.situation
        was_asked = name in situation.answered or (name == situation.asking and situation.question_seen)
        if slot.choices and was_asked:
            return value
        for role, text in reversed(self.history):
            for mention in reversed(self._mentions(name, value, text)):
                if not _is_same(mention.value, value):
                    continue
                if role == "user":
                    return Refused() if self._doubt(text, mention, may_ask=True) else mention.value or value
                # Any word of the bot's would fit a free-text slot, so it must be an item of a list.
                is_item = _ITEM_START.search(text, 0, mention.start) and _ITEM_END.match(text, mention.end)
                if is_item or not takes_any_text(slot):
                    return mention.value or value
        return Refused()


def _is_same(found: Value | None, given: Value) -> bool:
    if isinstance(found, str) and isinstance(given, str):
        return found.lower().split() == given.lower().split()
    return found == given
