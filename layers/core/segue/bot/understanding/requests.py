"""Stages 4 and 5: which flow a message asks for, or else which article answers it."""

import re
from collections.abc import Callable
from itertools import islice

from segue.bot.commands import (
    CannotHandle,
    Clarify,
    Command,
    Courtesy,
    OfferArticles,
    Quote,
    SetSlot,
    Situation,
    StartFlow,
)
from segue.bot.knowledge.articles import Found
from segue.bot.knowledge.help_centre import HelpCentre
from segue.bot.understanding.flow_words import FlowWords, stems
from segue.bot.understanding.matcher import MAX_OFFERED, Matcher
from segue.bot.understanding.message_kinds import Clause, clauses, is_question, together, two_parts
from segue.bot.understanding.names import find_names
from segue.bot.understanding.phrasebook import COMMON, Utterance, has_cue
from segue.bot.understanding.places import without_mentions
from segue.bot.understanding.set_phrases import STOPS
from segue.bot.understanding.slot_extractor import extract

Flows = tuple[str, ...]

# The "for dinner" of "send 40 to Sam for dinner" changes no value.
_PURPOSE = re.compile(r" for(?: [a-z]+){1,3}\W*$")

# To win, an article must be nearer to the message than any flow's example is, by this much.
ARTICLE_LEAD = 0.05
# A question is worded more like an example than like its answer, so there the article may be a little behind.
QUESTION_LEAD = -0.075
# But not if the question is this near to an example.
SAME_MEANING = 0.8


class Requests:
    def __init__(self, matcher: Matcher, help_centre: HelpCentre, words: Callable[[str], FlowWords]) -> None:
        self.matcher, self.help_centre, self._words = matcher, help_centre, words

    def read(self, message: Utterance, situation: Situation) -> list[Command]:
        """What a message asks for when no task is under way."""
        if exact := self.matcher.exact(message.text):
            return self.start(exact, message, situation)
        if message.is_bare and message.kinds:
            return self.start(self._for_set_phrase(message), message, situation)
        if both := self._two_requests(message, situation):
            return both
        flows = self.find_flows(message)
        wanted = [] if flows else [clause for clause in clauses(message.text) if not self.refuses(clause)]
        if not flows and wanted != clauses(message.text):
            if not any(clause.is_request for clause in wanted):
                return [Courtesy("acknowledgement")]
            message = together(wanted)
        if commands := self.flow_or_article(flows, message, situation) or self._uses_of_value(message, situation):
            return commands
        near = self.matcher.near_misses(message.text) if len(message.topic) > 1 else ()
        return [Clarify(near, is_far=True)] if near else []

    def not_understood(self, message: Utterance) -> CannotHandle:
        was_searched = self.help_centre.documents and is_question(message)
        return CannotHandle("no_relevant_answer" if was_searched else None)

    def flow_or_article(self, flows: Flows, message: Utterance, situation: Situation) -> list[Command]:
        """A flow wins a tie, and whenever the message gives it a value."""
        started = self.start(flows, message, situation)
        if len(started) > 1:
            return started
        found = self.help_centre.search(message.text)
        if not found.articles or not self._article_wins(found, started, message):
            return started
        return [Quote(found.articles[0], others=found.articles[1:]) if found.sure else OfferArticles(found.articles)]

    def start(self, flows: Flows, message: Utterance, situation: Situation) -> list[Command]:
        """Starts the flow with the message's values, or asks which flow is meant."""
        if flows and not (flows := tuple(filter(situation.may_request, flows))):
            return [CannotHandle("not_supported")]
        meant = [flow for flow in flows if not self._only_follows_up(flow, message)]
        if len(meant) == 1:
            return [StartFlow(meant[0]), *self.values_for(meant[0], message, situation)]
        return [Clarify(flows)] if flows else []

    def values_for(self, flow_id: str, message: Utterance, situation: Situation) -> list[Command]:
        flow = self._words(flow_id)
        if not flow.slots:
            return []
        has_marks = any(flow.marks.values())
        if has_marks and "for" not in flow.vocabulary and (purpose := _PURPOSE.search(message.text)):
            without = Utterance(message.text[: purpose.start()])
            message = message if extract(flow, Utterance(purpose[0]), situation, starts_flow=True).values else without
        names = find_names(flow, without_mentions(flow, message, situation)) if has_marks else {}
        for name in names.values():
            message = Utterance(message.text.replace(name, " ", 1))
        filling = extract(flow, message, situation, starts_flow=True)
        return [*filling.commands, *(SetSlot(slot, name) for slot, name in names.items())]

    def find_flows(self, message: Utterance) -> Flows:
        """Matches the message without what it refuses: as a whole, or else by the last clause that is clear."""
        every = clauses(message.text)
        parts = [clause for clause in every if not self.refuses(clause)]
        if len(parts) < len(every) and not self.matcher.exact(message.text):
            message = together(parts)
            if message.is_bare:
                return ()
        if len(parts) < 2:
            return self.matcher.match(message.text)
        self.matcher.read_ahead([message.text, *(clause.text for clause in parts)])
        # In "it never came, refund please", all but the last words only say why.
        demanded = tuple(flow for flow in self.matcher.match(parts[-1].text) if self._is_demanded(flow, parts[-1]))
        found = (self.matcher.match(clause.text, clear=True) for clause in reversed(parts) if clause.topic)
        return demanded or self.matcher.match(message.text) or next(filter(None, found), ())

    def worded_as_request(self, message: Utterance) -> Flows:
        """The flows of an example, or of a clause that asks for something. "物流太慢了" is neither."""
        asking = [clause for clause in clauses(message.text) if clause.is_request and not self.refuses(clause)]
        found = (self.matcher.match(clause.text) for clause in asking if clause.topic)
        return self.matcher.exact(message.text) or next(filter(None, found), ())

    def refuses(self, clause: Clause) -> Flows:
        """The flows that a clause turns down, as "don't cancel my order" does. The matcher cannot see that.

        "Don't send me emails" is different: it asks for a flow whose purpose is to stop something.
        """
        if not (refused := clause.refused) or self.matcher.exact(clause.text):
            return ()
        action = stems([word for word in refused.words if word not in COMMON][:1])
        flows = self.matcher.match(refused.text) if action else ()
        return tuple(flow for flow in flows if action <= self._words(flow).actions or not self._words(flow).puts_a_stop)

    def calls_off(self, flow_id: str, message: Utterance) -> bool:
        """True if the message refuses the flow, or says "cancel the refund"."""
        name = self._words(flow_id).name
        named = bool(message.topic) and set(message.topic) <= set(name.words)
        stops = named and bool(message.kinds & STOPS) and not name.kinds & STOPS
        parts = [clause for clause in clauses(message.text) if clause.topic]
        return stops or (len(parts) == 1 and named and flow_id in self.refuses(parts[0]))

    def _article_wins(self, found: Found, started: list[Command], message: Utterance) -> bool:
        match started:
            case [] | [Clarify([_])] | [CannotHandle()]:
                return True
            case [Clarify()] if found.sure:
                return True
        asks = any(clause.is_question and not clause.is_polite_request for clause in clauses(message.text))
        if asks and found.sure and not self.matcher.match(message.text, clear=True):
            return True
        example = self.matcher.nearness(message.text)
        return found.nearness - example > (QUESTION_LEAD if asks and example < SAME_MEANING else ARTICLE_LEAD)

    def _two_requests(self, message: Utterance, situation: Situation) -> list[Command]:
        """The flow that is started last goes first, and the other waits for it."""
        if not (parts := two_parts(message.text)):
            return []
        opening = min(parts, key=lambda part: message.text.find(part.text))
        asks = any(each.is_request or self.matcher.exact(each.text) for each in clauses(opening.text))
        if not (asks or "then" in message.words):
            return []
        waits, leads = map(self.find_flows, parts)
        if len(waits) != 1 or len(leads) != 1 or waits == leads:
            return []
        if opening is parts[1] and not all(self.matcher.match(part.text, clear=True) for part in parts):
            return []  # A mere "and" often joins the two halves of one request.
        return self.start(waits, parts[0], situation) + self.start(leads, parts[1], situation)

    def _for_set_phrase(self, message: Utterance) -> Flows:
        """A greeting or "cancel" is no request though an example holds it, unless a flow is there for just that."""
        kinds = message.kinds
        if kinds == {"cancel"}:
            return tuple(flow for flow in self.matcher.match(message.text) if "cancel" in self._words(flow).name.kinds)
        able = [flow for kind in sorted(kinds) for flow in self.matcher.small_talk.get(kind, [])]
        if not able or (len(able) == 1 and kinds in ({"greeting"}, {"thanks"}, {"goodbye"})):
            return tuple(able)
        return tuple(flow for flow in self.find_flows(message) if flow in able)

    def _uses_of_value(self, message: Utterance, situation: Situation) -> list[Command]:
        """Asks what a bare value, such as an order number, is for."""

        def takes_it(flow: FlowWords) -> bool:
            if not any(slot.pattern for slot in flow.slots.values()):
                return False
            values, rest, _ = extract(flow, message, situation, starts_flow=True)
            return any(flow.slots[name].pattern for name in values) and set(rest.topic) <= flow.label_words

        flows = self.matcher.flow_ids if any(map(str.isdigit, message.rest)) else []
        offered = tuple(islice((flow for flow in flows if takes_it(self._words(flow))), MAX_OFFERED))
        return [Clarify(offered)] if offered else []

    def _is_demanded(self, flow_id: str, clause: Clause) -> bool:
        """True if the clause asks by name for what the flow does, and says no more: "给我退款"."""
        flow = self._words(flow_id)
        beside = [word for word in clause.words if word not in flow.name.words]
        return flow.only_acts and not set(flow.name.topic).isdisjoint(clause.words) and has_cue("demand", beside)

    def _only_follows_up(self, flow_id: str, message: Utterance) -> bool:
        """True if the message only asks about what the flow would do again: "has my refund arrived?"."""
        if not self._words(flow_id).only_acts:
            return False
        parts = clauses(message.text)
        others = [clause for clause in parts if not has_cue("progress", clause.words)]
        return len(others) < len(parts) and flow_id not in self.find_flows(together(others))
