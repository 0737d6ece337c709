"""The built-in understanding: it puts the stages in order, and needs no network."""

from functools import cache, partial

from segue.bot.commands import (
    CannotHandle,
    Command,
    Courtesy,
    HandOver,
    Quote,
    Repeat,
    SetSlot,
    Situation,
    StartFlow,
)
from segue.bot.grammar import FlowConfig
from segue.bot.knowledge.help_centre import HelpCentre
from segue.bot.understanding import message_kinds, offered
from segue.bot.understanding.flow_words import FlowWords, stems
from segue.bot.understanding.in_task import InTask
from segue.bot.understanding.matcher import Matcher
from segue.bot.understanding.message_kinds import clauses
from segue.bot.understanding.phrasebook import Utterance, has_cue
from segue.bot.understanding.requests import Requests
from segue.bot.understanding.set_phrases import REFUSALS, read_set_phrase
from segue.bot.understanding.slot_values import coerce, find_mentions, value_of
from segue.bot.understanding.yes_no import read_yes_no

_ACKNOWLEDGED: list[Command] = [Courtesy("acknowledgement")]


class Understanding:
    def __init__(self, config: FlowConfig, matcher: Matcher, help_centre: HelpCentre) -> None:
        self.words = cache(partial(FlowWords, config))
        self.requests = Requests(matcher, help_centre, self.words)
        self._in_task = InTask(self.requests)

    def understand(self, text: str, situation: Situation) -> list[Command]:
        message = Utterance(text)
        flow = self.active_flow(situation)
        slot = flow.slots.get(situation.asking or "") if flow else None
        index = offered.picked_option(message, situation.options, slot, seen=situation.question_seen)
        if index is not None:
            if commands := self._take_option(index, situation):
                return self._with_unclear_values(commands, situation)
            # The option is no answer but something to say, such as "Talk to a person".
            message = Utterance(situation.options[index])
        if self._asks_for_person(message):
            return [HandOver()]
        commands = self._answer_offer(message, situation)
        if not commands:
            commands = self._in_task.read(flow, message, situation) if flow else self.requests.read(message, situation)
        commands = commands or read_set_phrase(message, situation) or [self.requests.not_understood(message)]
        return self._with_unclear_values(commands, situation)

    def active_flow(self, situation: Situation) -> FlowWords | None:
        return self.words(situation.task.flow_id).with_slots(situation.current_slots) if situation.task else None

    def _take_option(self, index: int, situation: Situation) -> list[Command]:
        label, asking = situation.options[index], situation.asking
        if situation.offered_articles:
            return self._quote(situation.offered_articles[index], situation)
        if situation.offered_person or situation.offered_flows:
            if situation.offered_flows and len(situation.options) == len(situation.offered_flows):
                return [StartFlow(situation.offered_flows[index], chosen=True)]
            return self._agree_to_offer(offered.yes_or_no(situation.options, index), situation)
        if not (asking and (flow := self.active_flow(situation))):
            return []
        slot = flow.slots.get(asking)
        if slot is None or slot.type == "boolean":
            value = offered.yes_or_no(situation.options, index) if situation.question_seen else None
            return [] if value is None else [SetSlot(asking, value)]
        if choice := slot.wordings.get(label):
            return [SetSlot(asking, value_of(slot, choice, situation.locale))]
        mentioned = [each.value for each in find_mentions(slot, label, situation.locale)]
        values = [whole] if (whole := coerce(slot, label, situation.locale)) is not None else mentioned
        return [SetSlot(asking, values[0])] if len(values) == 1 and values[0] is not None else []

    def _asks_for_person(self, message: Utterance) -> bool:
        """In "I spoke to an agent yesterday, I want a refund", the person is only mentioned."""
        if not message.asks_for_person():
            return False
        now = [each for each in clauses(message.text) if not has_cue("past", each.words)]
        rest = message_kinds.together(now)
        return len(now) == len(clauses(message.text)) or rest.asks_for_person() or not self.requests.find_flows(rest)

    def _answer_offer(self, message: Utterance, situation: Situation) -> list[Command]:
        if not situation.is_offering:
            return []
        if (index := _named_option(message, situation.offered_names)) is not None:
            if situation.offered_articles:
                return self._quote(situation.offered_articles[index], situation)
            return self.requests.start((situation.offered_flows[index],), message, situation)
        if not situation.question_seen:
            return []
        declines = message.is_bare and bool(message.kinds & REFUSALS) and "cancel" not in message.kinds
        agrees = read_yes_no(message, okay_is_yes=situation.question_is_last)
        return self._agree_to_offer(False if declines else agrees or None, situation)

    def _agree_to_offer(self, agrees: bool | None, situation: Situation) -> list[Command]:
        if agrees is None or not situation.question_seen:
            return []
        if situation.offered_person:
            return [HandOver()] if agrees else _ACKNOWLEDGED
        if not agrees:
            return [CannotHandle("no_relevant_answer" if situation.offered_articles else "clarification_rejected")]
        if len(situation.offered_articles) == 1:
            return self._quote(situation.offered_articles[0], situation)
        return [StartFlow(situation.offered_flows[0], chosen=True) if len(situation.offered_flows) == 1 else Repeat()]

    def _quote(self, path: str, situation: Situation) -> list[Command]:
        article = self.requests.help_centre.article(path, question="".join(situation.unclear[-1:]))
        return [Quote(article) if article else CannotHandle("no_relevant_answer")]

    def _with_unclear_values(self, commands: list[Command], situation: Situation) -> list[Command]:
        """Gives the flow that the customer chose the values of the messages that led to the clarifying question."""
        chosen = commands[0]
        if not (isinstance(chosen, StartFlow) and chosen.flow_id in situation.offered_flows):
            return commands
        earlier = (self.requests.values_for(chosen.flow_id, Utterance(text), situation) for text in situation.unclear)
        # The last value for a slot wins, so those in the newest message come last.
        return [chosen, *(value for values in earlier for value in values), *commands[1:]]


def _named_option(message: Utterance, names: list[str]) -> int | None:
    """The one offered name that holds all that the message is about: "the refund one"."""
    if not message.topic or message.kinds & REFUSALS:
        return None
    named = [index for index, name in enumerate(names) if stems(message.topic) <= stems(Utterance(name).words)]
    return named[0] if len(named) == 1 else None
