"""What is kept from a language model that reads messages.

A slot is *private* if it belongs to the session, or if only a called flow such as a sign-in asks for it. Its value is
not shown. If it also has a pattern, as a sign-in code has, any text that fits the pattern is hidden too.
"""

from functools import cached_property

from segue.bot.commands import Situation
from segue.bot.grammar import CallStep, CollectStep, FlowConfig
from segue.bot.understanding.slot_values import find_mentions
from segue.bot.values import ANYWHERE
from segue.contracts.chat_model import ChatMessage

HIDDEN = "(hidden)"
MAX_HISTORY, MAX_HISTORY_LENGTH = 10, 500


class Privacy:
    def __init__(self, config: FlowConfig) -> None:
        self._config = config

    def value(self, name: str, shown: str) -> str:
        return HIDDEN if name in self._private else shown

    def text(self, text: str, length: int) -> str:
        """The start of the text. It is cut after the hiding, so that no half of a code is left."""
        text = text[: 2 * length]
        for name in self._secret:
            for found in reversed(find_mentions(self._config.slots[name], text, ANYWHERE)):
                text = text[: found.start] + HIDDEN + text[found.end :]
        return text[:length]

    def history(self, situation: Situation) -> list[ChatMessage]:
        return [
            ChatMessage("user" if each["role"] == "user" else "assistant", self.text(text, MAX_HISTORY_LENGTH))
            for each in situation.history()[-MAX_HISTORY:]
            if (text := each["content"].strip())
        ]

    def holds_secret(self, text: str, situation: Situation) -> bool:
        """True if the message may give the code that the open question asks for."""
        name = situation.asking or ""
        return name in self._secret and bool(find_mentions(self._config.slots[name], text, ANYWHERE))

    @cached_property
    def _private(self) -> set[str]:
        flows, slots = self._config.flows, self._config.slots
        called = {step.flow for flow in flows.values() for step in flow.steps if isinstance(step, CallStep)}
        asked = [
            (step.slot_name, flow_id in called and flow.is_internal)
            for flow_id, flow in flows.items()
            for step in flow.steps
            if isinstance(step, CollectStep)
        ]
        in_calls = {name for name, is_called in asked if is_called} - {
            name for name, is_called in asked if not is_called
        }
        # A choice was shown to the customer on a button, so it is no secret.
        choices = {name for name, slot in slots.items() if slot.choices or slot.choices_from}
        return (in_calls - choices) | {name for name, slot in slots.items() if slot.scope == "session"}

    @cached_property
    def _secret(self) -> list[str]:
        return [
            name
            for name, slot in self._config.slots.items()
            if name in self._private and slot.pattern and not (slot.choices or slot.choices_from)
        ]
