"""What a message means while a task is under way.

That depends on the question that is open. So each kind of question has a method of its own: a yes or no, free text,
or a value of some type. Each one first looks for a correction, a side question or a request for something else.
"""

import re
from dataclasses import replace

from segue.bot.commands import (
    GO_AHEAD,
    Cancel,
    CannotHandle,
    Command,
    Courtesy,
    Quote,
    Repeat,
    SetSlot,
    Situation,
    StartFlow,
    Value,
)
from segue.bot.grammar import Slot
from segue.bot.understanding import free_text, message_kinds
from segue.bot.understanding.flow_words import FlowWords
from segue.bot.understanding.message_kinds import clauses
from segue.bot.understanding.phrasebook import ORDINALS, Utterance, has_cue
from segue.bot.understanding.places import without_mentions
from segue.bot.understanding.requests import Flows, Requests
from segue.bot.understanding.set_phrases import STOPS, is_waiting
from segue.bot.understanding.slot_extractor import Filling, extract
from segue.bot.understanding.slot_values import coerce, takes_any_text, value_of
from segue.bot.understanding.yes_no import read_yes_no


class InTask:
    def __init__(self, requests: Requests) -> None:
        self.requests = requests

    def read(self, flow: FlowWords, message: Utterance, situation: Situation) -> list[Command]:
        asking, slot = situation.asking, flow.slots.get(situation.asking or "")
        if message_kinds.negates_cancel(message) and not (slot and slot.type == "boolean" and flow.puts_a_stop):
            rest = message_kinds.together([each for each in clauses(message.text) if not each.refused])
            return self.read(flow, rest, situation) if rest.rest else [Courtesy("acknowledgement")]
        asks_yes_or_no = asking == GO_AHEAD or bool(slot and slot.type == "boolean")
        message = message_kinds.with_no_apart(message) if asks_yes_or_no else message
        filling = extract(flow, message, situation)
        if commands := self._stop_and_go_on(message, filling, situation):
            return commands
        if not filling.values and is_waiting(message, flow.label_words):
            return [Courtesy("wait")]
        if asking and asks_yes_or_no:
            return self._answer_yes_no(flow, asking, message, filling, situation)
        if asking and slot and takes_any_text(slot):
            return self._answer_freely(flow, asking, message, filling, situation)
        return self._answer_typed(flow, message, filling, situation)

    def _stop_and_go_on(self, message: Utterance, filling: Filling, situation: Situation) -> list[Command]:
        """Ends the task after "cancel this and show my contacts", but not after "never mind, it's 654321"."""
        if not (rest := message_kinds.after_stop(message.text)):
            return [Cancel()] if message_kinds.ends_with_stop(message) and not filling.values else []
        read = self.requests.read(rest, Situation(locale=situation.locale, may_request=situation.may_request))
        wanted: list[Command] = [each for each in read if isinstance(each, StartFlow | SetSlot | Quote)]
        return [Cancel(), *wanted] if wanted or not filling.values else []

    def _answer_typed(
        self, flow: FlowWords, message: Utterance, filling: Filling, situation: Situation
    ) -> list[Command]:
        if situation.asking in flow.slots and situation.question_seen and not filling.values:
            if (value := _in_other_words(flow.slots[situation.asking], message)) is not None:
                return [SetSlot(situation.asking, value)]
            if message_kinds.declines_to_answer(message) and not message_kinds.is_question(message):
                return [CannotHandle(problem="declined")]
            filling = (situation.unclear and self._completed(flow, message, situation)) or filling
        return self._values_or_request(flow, message, filling, situation)

    def _completed(self, flow: FlowWords, message: Utterance, situation: Situation) -> Filling | None:
        """After "7" and "morning or evening?", reads "pm" together with the 7."""
        earlier = situation.unclear[-1]
        if extract(flow, Utterance(earlier), situation).problem not in ("am_or_pm", "which_currency"):
            return None
        both = (
            extract(flow, Utterance(text), situation) for text in (f"{earlier} {message.text}", message.text + earlier)
        )
        return next((filling for filling in both if situation.asking in filling.values), None)

    def _answer_yes_no(
        self, flow: FlowWords, asking: str, message: Utterance, filling: Filling, situation: Situation
    ) -> list[Command]:
        assert situation.task
        if any(situation.task.slots.get(name) != value for name, value in filling.values.items()):
            return self._values_or_request(flow, message, filling, situation)
        answer = read_yes_no(filling.rest, flow.subject(asking), okay_is_yes=situation.question_is_last)
        if not answer and (corrected := free_text.read_correction(flow, message, situation)):
            return Filling(corrected, message).commands
        names_a_stop = message.kinds & {"cancel", "dismiss"} and (message.is_bare or message.topic)
        stops = names_a_stop and not message_kinds.negates_cancel(message)
        if answer is None and situation.unclear and situation.question_seen and read_yes_no(message):
            return [CannotHandle(problem="invalid")]
        if answer is None or not situation.question_seen or (not answer and stops):
            return self._values_or_request(flow, message, filling, situation)
        if answer:
            return [SetSlot(asking, True)]
        if message_kinds.corrects(message) or _brings_a_value(filling.rest):
            # This "no" brings a new value that could not be read. It does not end the task.
            return [CannotHandle(problem="unclear_correction")]
        others = self._other_flows(self.requests.worded_as_request(message), situation)
        return [SetSlot(asking, False), *self.requests.start(others, message, situation)]

    def _answer_freely(
        self, flow: FlowWords, asking: str, message: Utterance, filling: Filling, situation: Situation
    ) -> list[Command]:
        assert situation.task
        active = situation.task.flow_id
        if message_kinds.declines_to_answer(message):
            return [CannotHandle(problem="declined")]
        if not free_text.could_be_answer(flow, asking, message, situation):
            return self._values_or_request(flow, message, Filling({}, message), situation) if message.is_bare else []
        if self.requests.calls_off(active, message):
            return [Cancel()]
        if asking in filling.values and flow.holds_amount(asking):
            return filling.commands
        if filling.values and _is_about_other_slots(flow, asking, message, filling, situation):
            return filling.commands
        if commands := self._instead_of_answer(flow, asking, message, situation):
            return commands
        if not situation.question_seen:
            return [CannotHandle()]
        # The answer to "To whom?" may be worded like the whole request: "send 50 to John".
        is_request = any(mark.before in message.words for mark in flow.marks[asking])
        given = filling.commands if flow.marks[asking] else []
        given = self.requests.values_for(active, message, situation) if is_request else given
        answer = without_mentions(flow, message, situation) if flow.marks[asking] and filling.values else message
        value, problem = free_text.read_answer(flow, asking, answer, situation)
        if value is not None and SetSlot(asking, value) not in given:
            return [*given, SetSlot(asking, value)]
        return given or [CannotHandle(problem=problem)]

    def _instead_of_answer(
        self, flow: FlowWords, asking: str, message: Utterance, situation: Situation
    ) -> list[Command]:
        """The request, question or correction that a customer sends while a free-text question is open."""
        if not free_text.asks_for_a_question(flow, asking, situation):
            flows = self.requests.worded_as_request(message)
            if not flows and free_text.asks_for_a_fact(flow, asking, situation):
                flows = self.requests.matcher.match(message.text, clear=True)
            if others := self._other_flows(flows, situation):
                return self._switch(others, message, situation)
            if message_kinds.says_nothing_but_questions(message):
                unanswered = replace(self.requests.not_understood(message), problem="questioned")
                return self._side_question((), message, situation) or [unanswered]
            if flows and set(message.topic) <= set(flow.name.words):
                return [Repeat()]
        corrected = free_text.read_correction(flow, message, situation) if has_cue("meant", message.words) else {}
        return Filling(corrected, message).commands

    def _values_or_request(
        self, flow: FlowWords, message: Utterance, filling: Filling, situation: Situation
    ) -> list[Command]:
        """The values for the task, unless the message asks for something else."""
        assert situation.task
        active, rest = situation.task.flow_id, filling.rest
        asks = any(clause.is_request and clause.topic for clause in clauses(rest.text))
        if filling.values and not rest.kinds & STOPS and not asks and set(rest.topic) <= flow.label_words:
            return filling.commands
        if message.is_bare and not filling.values:
            exact = self.requests.matcher.exact(message.text) if message.kinds <= {"help"} else ()
            return self.requests.start(exact, message, situation) or self._refused(filling)
        if filling.values or filling.problem or any(map(str.isdigit, rest.rest)):
            # An attempt to answer shares words such as "order" with other flows, and those ask for nothing.
            words = " ".join(word for word in rest.words if word not in flow.label_words)
            flows = self.requests.matcher.match(words, clear=True) or self.requests.worded_as_request(rest)
        else:
            flows = self.requests.find_flows(message)
        if others := self._other_flows(flows, situation):
            return self._switch(others, message, situation)
        if self.requests.calls_off(active, message):
            return [Cancel()]
        if answer := self._side_question(flows, rest, situation):
            return [*filling.commands, *answer]
        if not filling.values and (corrected := free_text.read_correction(flow, message, situation)):
            return Filling(corrected, message).commands
        return filling.commands or self._refused(filling) or ([StartFlow(active)] if flows else [])

    def _side_question(self, flows: Flows, message: Utterance, situation: Situation) -> list[Command]:
        """The article that answers a question in the middle of a task, if there is one."""
        questions = [clause for clause in clauses(message.text) if clause.is_question and clause.topic]
        if not questions or (flows and questions[-1].is_polite_request):
            return []
        return self.requests.flow_or_article((), message_kinds.together(questions), situation)

    def _switch(self, flows: Flows, message: Utterance, situation: Situation) -> list[Command]:
        """Starts another flow. "Never mind, where is my parcel" also ends the active one."""
        assert situation.task
        active = situation.task.flow_id
        ends = any(
            (clause.is_bare and clause.kinds & {"cancel", "dismiss"}) or self.requests.calls_off(active, clause)
            for clause in clauses(message.text)[:-1]
        )
        return [Cancel()] * ends + self.requests.flow_or_article(flows, message, replace(situation, question=""))

    def _other_flows(self, flows: Flows, situation: Situation) -> Flows:
        return () if situation.task and situation.task.flow_id in flows else flows

    def _refused(self, filling: Filling) -> list[Command]:
        return [CannotHandle(problem=filling.problem)] if filling.problem else []


def _in_other_words(slot: Slot, message: Utterance) -> Value | None:
    """The 0 of "none", or the choice "no" for "nope"."""
    if slot.type == "integer" and has_cue("nothing", message.words):
        return coerce(slot, 0)
    said = read_yes_no(message, okay_is_yes=False) if slot.choices and message.is_bare else None
    meant = [each for each in slot.choices if said is not None and read_yes_no(Utterance(each.shown)) is said]
    return value_of(slot, meant[0]) if len(meant) == 1 else None


def _brings_a_value(message: Utterance) -> bool:
    """True if a "no" comes with a number, a name or a position, or says that something is incorrect and then more."""
    if message.topic and has_cue("wrong", clauses(message.text)[0].words):
        return True
    names = [word for word in message.text.split()[1:] if word.istitle() and Utterance(word).topic]
    is_position = not ORDINALS.keys().isdisjoint(message.topic) or "第" in message.words
    return bool(names) or is_position or any(map(str.isdigit, message.rest))


def _states_value(message: Utterance, filling: Filling) -> bool:
    """True if the message says what a value is: "that was my other order, this one is 654321"."""
    values = "|".join(re.escape(str(value)) for value in filling.values.values())
    before = r"(?:\b(?:is|it['’]?s|use|try)|是)\W*"
    stated = re.search(rf"(?i){before}(?:{values})\W*$|^(?:{values}) (?:is|was) the\b", message.text)
    return bool(stated) or has_cue("wrong", filling.rest.words)


def _is_about_other_slots(
    flow: FlowWords, asking: str, message: Utterance, filling: Filling, situation: Situation
) -> bool:
    """True if values sent in place of free text are meant for their own slots: "sorry, it's 654321"."""
    assert situation.task
    filled, rest = situation.task.slots, filling.rest
    changes = any(name in filled and filled[name] != value for name, value in filling.values.items())
    if changes and (message_kinds.corrects(message) or _states_value(message, filling)):
        return True
    if not set(rest.topic) <= {word for name in filling.values for word in flow.labels[name]}:
        return False
    # A bare number may well be a postcode or a name on a form, but it is no reason for anything.
    restated = all(filled.get(name) == value for name, value in filling.values.items())
    signed = rest.kinds & {"correction", "apology", "no", "yes"} or rest.topic or restated
    return bool(signed) or not message.text.strip().isdigit() or free_text.asks_why(flow, asking, situation)
