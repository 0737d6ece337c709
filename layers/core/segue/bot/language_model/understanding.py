"""Understanding by a language model.

The model is an untrusted reader. It picks among commands that the bot allows anyway, and the customer's words must bear
out each value that it gives. It can never say yes for the customer, and a value that only it has read needs the
customer's yes before a writing action. So nothing that a customer writes to it gains them anything.

    reading_prompt, privacy   what the model is shown
    reading                   the commands in its answer
    proposals, grounding      which of those commands and values are used
"""

import logging

from segue.bot.commands import Cancel, CannotHandle, Command, HandOver, SetSlot, Situation, StartFlow
from segue.bot.grammar import FlowConfig
from segue.bot.knowledge.help_centre import HelpCentre
from segue.bot.language_model.privacy import Privacy
from segue.bot.language_model.proposals import KNOWN_COMMANDS, Proposals
from segue.bot.language_model.reading import Reading, find_readings
from segue.bot.language_model.reading_prompt import ReadingPrompt
from segue.bot.understanding.builtin import Understanding
from segue.bot.understanding.free_text import asks_why
from segue.bot.understanding.matcher import Matcher
from segue.bot.understanding.message_kinds import clauses, corrects
from segue.bot.understanding.offered import picked_option
from segue.bot.understanding.phrasebook import Utterance, has_cue
from segue.bot.understanding.slot_values import coerce, takes_any_text
from segue.bot.understanding.yes_no import is_aside
from segue.contracts.chat_model import ChatModel
from segue.contracts.errors import CallFailed

# No call begins later in a turn than this. So even with the longest `timeout_seconds`, the turn ends in time.
LAST_CALL_SECONDS = 5

logger = logging.getLogger("segue")


class LanguageModelUnderstanding:
    def __init__(self, config: FlowConfig, matcher: Matcher, help_centre: HelpCentre, model: ChatModel) -> None:
        self._builtin = Understanding(config, matcher, help_centre)
        self._privacy = Privacy(config)
        self._prompt = ReadingPrompt(config, matcher, self._builtin.words, self._privacy)
        self._matcher, self._model = matcher, model

    def understand(self, text: str, situation: Situation) -> list[Command]:
        message, builtin = Utterance(text), self._builtin.understand(text, situation)
        if not self._is_worth_a_call(message, situation, builtin):
            return builtin
        history = self._privacy.history(situation)
        try:
            answer = self._model.complete(*self._prompt.build(text, situation, history))
        except CallFailed as error:
            logger.warning("The built-in understanding answered for the language model: %s", error.reason)
            return builtin
        readings = [each for each in find_readings(answer) if self._is_allowed(each, situation)]
        if not readings:
            logger.error("The built-in understanding answered for the language model: its answer has no valid command")
            return builtin
        if situation.before_action:
            # The model can stop the action. Only the built-in reading can let it run.
            return [*builtin, CannotHandle()] if any(_objects(each, situation) for each in readings) else builtin
        return Proposals(self._builtin, message, situation, history, builtin).commands(readings)

    def _is_worth_a_call(self, message: Utterance, situation: Situation, builtin: list[Command]) -> bool:
        if situation.seconds_spent > LAST_CALL_SECONDS or self._privacy.holds_secret(message.text, situation):
            return False
        if not (situation.task or any(map(situation.may_request, self._matcher.flow_ids))):
            return False
        if situation.before_action and (not is_aside(message.text) or isinstance(builtin[0], CannotHandle)):
            # The message stops the action already, or it only thanks or repeats the answer.
            return False
        return not self._is_settled(message, situation, builtin)

    def _is_settled(self, message: Utterance, situation: Situation, builtin: list[Command]) -> bool:
        """True if the built-in reading is sure, or if the model must not be able to change it."""
        flow = self._builtin.active_flow(situation)
        slot = flow.slots.get(situation.asking or "") if flow else None
        is_picked = picked_option(message, situation.options, slot, seen=situation.question_seen) is not None
        # A pressed button counts as consent to the flow that it starts.
        if is_picked or message.text in situation.buttons():
            return True
        match builtin:
            case [HandOver()]:
                # "I could never reach a human" may be the reason that the bot has asked for.
                wants_reason = flow and slot and asks_why(flow, situation.asking or "", situation)
                return not wants_reason or message.is_bare or any(each.is_request for each in clauses(message.text))
            case [SetSlot(value=True)] | [StartFlow(chosen=True), *_]:
                return True
            case [SetSlot(name, value)] if slot and name == situation.asking and slot.type != "boolean":
                return not takes_any_text(slot) and coerce(slot, message.text, situation.locale) == value
            case [CannotHandle(reason=None)]:
                return False
        if situation.task and not situation.asking and (not situation.is_offering or Cancel() in builtin):
            # The task waits for any message. Another reading could move it on to a writing action.
            return True
        if message.is_bare and message.kinds:
            # "Wrong one" and, with no task, "cancel that" or "do it" are about something in the history.
            refers_back = not situation.task and not situation.is_offering and message.kinds & {"cancel", "yes"}
            return not (refers_back or corrects(message) or has_cue("wrong", message.words))
        # An example such as "I lost my card" may also answer "What happened?".
        return bool(self._matcher.exact(message.text)) and not (slot and takes_any_text(slot))

    def _is_allowed(self, reading: Reading, situation: Situation) -> bool:
        if reading.command not in ("start", "clarify"):
            return reading.command in KNOWN_COMMANDS
        return bool(reading.flows) and all(
            flow_id in self._matcher.flow_ids and situation.may_request(flow_id) for flow_id in reading.flows
        )


def _objects(reading: Reading, situation: Situation) -> bool:
    """True if the command is about the task whose action is to run, or asks for time or for a person."""
    is_about_task = situation.task is not None and situation.task.flow_id in reading.flows
    return is_about_task or reading.command in ("answer", "reopen", "cancel", "wait", "person")
