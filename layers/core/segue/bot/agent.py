"""The agent that answers from a bot's flows."""

import logging
import time
from typing import Protocol

from segue.bot.flows import reply_builder
from segue.bot.flows.catalog import Catalog
from segue.bot.flows.messages import Understand
from segue.bot.flows.runner import Runner
from segue.bot.grammar import FlowConfig
from segue.contracts.agent import ACTION_SECONDS, RESUME_SECONDS, ActionCall, ActionResult, AgentRequest, Draft
from segue.contracts.dialogue import DialogueState
from segue.contracts.language import Language

LOOK_UP_SECONDS = 20

logger = logging.getLogger("segue")


class Actions(Protocol):
    """The bot's own actions."""

    def is_read_only(self, name: str) -> bool:
        """False unless the action is known to change nothing."""

    def run(self, call: ActionCall, sender_id: str, idempotency_key: str, seconds: float) -> ActionResult:
        """Takes at most `seconds`. A failure is a result, not an exception. A look-up's key is empty."""


class FlowAgent:
    """Both an Agent and an Actor. It keeps nothing about any conversation."""

    def __init__(self, config: FlowConfig, language: Language, understand: Understand, actions: Actions) -> None:
        self._catalog = Catalog(config, language)
        self._understand = understand
        self._actions = actions

    def reply(self, request: AgentRequest) -> Draft:
        return reply_builder.build_reply(self._runner(request.sender_id, LOOK_UP_SECONDS), self._understand, request)

    def perform(self, call: ActionCall, sender_id: str, idempotency_key: str) -> ActionResult:
        return self._actions.run(call, sender_id, idempotency_key, ACTION_SECONDS)

    def resume(self, dialogue: DialogueState, result: ActionResult, sender_id: str) -> Draft:
        return reply_builder.resume(self._runner(sender_id, RESUME_SECONDS), dialogue, result)

    def _runner(self, sender_id: str, seconds: float) -> Runner:
        """`seconds` is the time for all of its look-ups together."""
        deadline = time.monotonic() + seconds

        def look_up(call: ActionCall) -> ActionResult:
            if (left := deadline - time.monotonic()) > 0:
                return self._actions.run(call, sender_id, "", min(left, ACTION_SECONDS))
            logger.error("Action %s was not run: the turn is out of time", call.name)
            return ActionResult(status="failed")

        return Runner(self._catalog, self._actions.is_read_only, look_up)
