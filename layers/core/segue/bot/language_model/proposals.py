"""Turns what a language model proposes for one message into the commands that the bot allows."""

from dataclasses import dataclass

from segue.bot.commands import (
    AGREEMENT_IN_DOUBT,
    Cancel,
    CannotHandle,
    Clarify,
    Command,
    Courtesy,
    HandOver,
    InferredValue,
    OfferArticles,
    Quote,
    Repeat,
    Resume,
    SetSlot,
    Situation,
    StartFlow,
    Value,
)
from segue.bot.language_model.grounding import Grounding, Refused
from segue.bot.language_model.reading import Reading
from segue.bot.understanding import free_text
from segue.bot.understanding.builtin import Understanding
from segue.bot.understanding.flow_words import FlowWords
from segue.bot.understanding.matcher import MAX_OFFERED
from segue.bot.understanding.message_kinds import clauses, is_question, negates_cancel, together
from segue.bot.understanding.phrasebook import Utterance
from segue.bot.understanding.slot_values import takes_any_text
from segue.contracts.chat_model import ChatMessage

_PLAIN: dict[str, Command] = {
    "cancel": Cancel(),
    "resume": Resume(),
    "repeat": Repeat(),
    "person": HandOver(),
    "greeting": Courtesy("greeting"),
    "thanks": Courtesy("thanks"),
    "acknowledgement": Courtesy("acknowledgement"),
    "wait": Courtesy("wait"),
    "goodbye": Courtesy("goodbye"),
}
KNOWN_COMMANDS = {*_PLAIN, "start", "clarify", "answer", "reopen", "other", "none"}

Values = dict[str, Value | None]


@dataclass(frozen=True)
class Proposals:
    understanding: Understanding
    message: Utterance
    situation: Situation
    history: list[ChatMessage]
    # What the built-in understanding makes of the message.
    builtin: list[Command]

    def commands(self, readings: list[Reading]) -> list[Command]:
        commands = self._usable(readings)
        return [*commands, AGREEMENT_IN_DOUBT] if self._passes_over_objection(commands) else commands

    def _passes_over_objection(self, commands: list[Command]) -> bool:
        """True if the built-in reading stops or corrects the active task, and these commands do not."""
        if not (task := self.situation.task) or Cancel() in commands:
            return False
        kept = _values_for(None, commands)
        if self.situation.is_followed and not kept and commands != self.builtin:
            # After the built-in reading, the burst's next message might not answer the same question.
            return True
        return Cancel() in self.builtin or any(
            name not in kept and (value is False or task.slots.get(name, value) != value)
            for name, value in _values_for(None, self.builtin).items()
        )

    def _usable(self, readings: list[Reading]) -> list[Command]:
        """The built-in reading stands if nothing that the model says can be used."""
        said = {each.command for each in readings}
        answers, problem = self._answers(readings)
        if HandOver() in self.builtin and not any(isinstance(each, SetSlot) and each.value for each in answers):
            return self.builtin
        ruled_out = {"cancel": negates_cancel(self.message), "resume": bool(answers)}
        plain = [command for name, command in _PLAIN.items() if name in said and not ruled_out.get(name)]
        commands = [*answers, *plain, *self._requests(readings)]
        if "other" in said:
            return [*commands, self._article_or_nothing()]
        if commands:
            return commands
        if problem:
            return [CannotHandle(problem=problem)]
        # A weak model gives up easily, so "none" overrules only a doubtful match.
        matcher, is_match = self.understanding.requests.matcher, isinstance(self.builtin[0], StartFlow | Clarify)
        is_doubtful = said == {"none"} and is_match and not matcher.match(self.message.text, clear=True)
        return [self._article_or_nothing()] if is_doubtful else self.builtin

    def _answers(self, readings: list[Reading]) -> tuple[list[Command], str | None]:
        """The values for the active task, and why the open question got none."""
        task, asking = self.situation.task, self.situation.asking
        if not (task and (flow := self.understanding.active_flow(self.situation))):
            return [], None
        answering = [each for each in readings if each.command == "answer" or self._restates(each, readings)]
        given = {name: value for each in answering for name, value in each.slots.items()}
        values, refused = self._check(Grounding(flow, self.message, self.situation, self.history), given)
        # Models often repeat the values that they were shown.
        values = {name: value for name, value in values.items() if name in task.stale or task.slots.get(name) != value}
        if refused:
            # This "no" brings a new value that could not be read. It does not end the task.
            values = {name: value for name, value in values.items() if value is not False}
        named = [name for each in readings if each.command == "reopen" for name in each.slots]
        reopened: Values = {name: None for name in named if name in flow.slots and name in task.slots}
        # A reason may hold "don't" or a question. Then the built-in reading keeps the whole of it.
        is_reason = asking in flow.slots and free_text.asks_why(flow, asking or "", self.situation)
        problem = None if is_reason else refused.get(asking or "")
        return self._marked(flow, reopened | values, _values_for(None, self.builtin)), problem

    def _restates(self, reading: Reading, readings: list[Reading]) -> bool:
        """True if it starts the flow that is under way. Its values are then answers like any other."""
        task, is_cancelled = self.situation.task, any(each.command == "cancel" for each in readings)
        return bool(task and reading.command == "start" and reading.flows == [task.flow_id] and not is_cancelled)

    def _requests(self, readings: list[Reading]) -> list[Command]:
        starts: dict[str, list[Command]] = {}
        offers: list[Command] = []
        for reading in (each for each in readings if each.command in ("start", "clarify")):
            flows = tuple(flow_id for flow_id in dict.fromkeys(reading.flows) if not self._is_refused(flow_id))
            if len(flows) > 1:
                offers.append(Clarify(flows[:MAX_OFFERED]))
            elif flows and flows[0] not in starts and not (reading.slots and self._restates(reading, readings)):
                starts[flows[0]] = [StartFlow(flows[0]), *self._first_values(flows[0], reading)]
        # The flow that is started last goes first.
        return [*(command for start in reversed(starts.values()) for command in start), *offers]

    def _is_refused(self, flow_id: str) -> bool:
        """True for the refund of "I don't want a refund", if nothing else in the message asks for it."""
        requests = self.understanding.requests
        refused = any(flow_id in requests.refuses(clause) for clause in clauses(self.message.text))
        return refused and flow_id not in requests.find_flows(self.message)

    def _first_values(self, flow_id: str, reading: Reading) -> list[Command]:
        flow, outside = self.understanding.words(flow_id), Situation(locale=self.situation.locale)
        values, _ = self._check(Grounding(flow, self.message, outside, self.history), reading.slots)
        return self._marked(flow, values, _values_for(flow_id, self.builtin))

    def _check(self, grounding: Grounding, given: dict[str, object]) -> tuple[Values, dict[str, str | None]]:
        """The values that are borne out, and the problem with each of the others. A model's null means no value."""
        checked = {
            name: grounding.value(name, value)
            for name, value in given.items()
            if name in grounding.flow.slots and value not in (None, "")
        }
        values: Values = {name: value for name, value in checked.items() if not isinstance(value, Refused)}
        return values, {name: value.problem for name, value in checked.items() if isinstance(value, Refused)}

    def _marked(self, flow: FlowWords, values: Values, builtin: Values) -> list[Command]:
        """The values count as the customer's own answers only if the built-in understanding reads them too."""
        filled = self.situation.task.slots if self.situation.task else {}

        def agrees(name: str) -> bool:
            if name not in values:
                return builtin[name] == filled.get(name)
            ours, theirs = values[name], builtin.get(name)
            is_part = isinstance(ours, str) and isinstance(theirs, str) and ours in theirs
            return name in builtin and (ours == theirs or (is_part and takes_any_text(flow.slots[name])))

        kind = SetSlot if all(map(agrees, values | builtin)) else InferredValue
        # Other tasks use a session slot with no further question, so the model alone cannot fill one.
        return [kind(name, value) for name, value in values.items() if flow.slots[name].scope == "task" or agrees(name)]

    def _article_or_nothing(self) -> Command:
        """The model is not shown the help centre, so the built-in understanding searches it."""
        for command in self.builtin:
            if isinstance(command, Quote | OfferArticles) or (
                isinstance(command, CannotHandle) and not command.problem
            ):
                return command
        requests = self.understanding.requests
        questions = together([each for each in clauses(self.message.text) if each.is_question])
        found = requests.flow_or_article((), questions, self.situation) if is_question(self.message) else []
        return found[0] if found else requests.not_understood(self.message)


def _values_for(flow_id: str | None, commands: list[Command]) -> Values:
    """The values that the commands give to a flow that they start, or with None to the active task."""
    values: Values = {}
    current = None
    for command in commands:
        current = command.flow_id if isinstance(command, StartFlow) else current
        if isinstance(command, SetSlot) and current == flow_id:
            values[command.name] = command.value
    return values
