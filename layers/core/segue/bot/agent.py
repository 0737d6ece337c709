"""The agent that answers from a bot's flows."""

import logging
import time
from functools import cache
from typing import Protocol

from segue.bot.flows import reply_builder, triggers
from segue.bot.flows.catalog import Catalog
from segue.bot.flows.fallback import Fallback
from segue.bot.flows.runner import Runner
from segue.bot.flows.situation import Reader, Understand
from segue.bot.grammar import FlowConfig
from segue.bot.values import Locale, prepare
from segue.contracts.agent import ACTION_SECONDS, RESUME_SECONDS, ActionCall, ActionResult, AgentRequest, Draft
from segue.contracts.dialogue import DialogueState
from segue.contracts.settings import Settings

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

    def __init__(
        self,
        config: FlowConfig,
        settings: Settings,
        understand: Understand,
        actions: Actions,
        fallback: Fallback | None = None,
    ) -> None:
        self._language = settings.language or "en"
        self._catalog = Catalog(config, self._language)
        self._settings = settings
        prepare(slot.value_type for slot in config.slots.values() if slot.value_type)
        self._understand = understand
        self._actions, self._fallback = actions, fallback

    def reply(self, request: AgentRequest) -> Draft:
        runner = self._runner(request.sender_id, request.dialogue, request.now, LOOK_UP_SECONDS)
        if request.trigger:
            return triggers.build_reply(runner, request, request.trigger)
        locale = Locale(runner.names["now"], self._settings.currency, self._language)
        reader = Reader(
            runner, self._understand, locale, cache(request.buttons), cache(request.history), request.messages
        )
        return reply_builder.build_reply(runner, reader, request, self._fallback)

    def perform(self, call: ActionCall, sender_id: str, idempotency_key: str) -> ActionResult:
        return self._actions.run(call, sender_id, idempotency_key, ACTION_SECONDS)

    def resume(self, dialogue: DialogueState, result: ActionResult, sender_id: str, now: int) -> Draft:
        return reply_builder.resume(self._runner(sender_id, dialogue, now, RESUME_SECONDS), dialogue, result)

    def _runner(self, sender_id: str, dialogue: DialogueState, now: int, seconds: float) -> Runner:
        """`seconds` is the time for all of its look-ups together."""
        deadline = time.monotonic() + seconds

        def look_up(call: ActionCall) -> ActionResult:
            if (left := deadline - time.monotonic()) > 0:
                return self._actions.run(call, sender_id, "", min(left, ACTION_SECONDS))
            logger.error("Action %s was not run: the turn is out of time", call.name)
            return ActionResult(status="failed")

        names, office = (
            {"customer": dialogue.customer, "now": self._settings.local_time(now)},
            self._settings.closed_office(now),
        )
        opening = office.opening_in_words(self._language) if office else None
        return Runner(self._catalog, self._actions.is_read_only, look_up, names, opening)
