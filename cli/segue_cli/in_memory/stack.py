"""Stands in for the state machine and the WebSocket, around the use cases that the stack runs."""

import logging
import os
import sys
from collections.abc import Callable, Container, Mapping

from segue.bot.actions import PythonActions
from segue.bot.package import assemble_agent
from segue.contracts.agent import Agent
from segue.contracts.api import (
    Accepted,
    HumanMessageRequest,
    MessageRequest,
    Mode,
    ModeRequest,
    Sender,
    StateAnswer,
    TriggerRequest,
)
from segue.contracts.base import Json
from segue.contracts.channel import DEFAULT_CHANNEL
from segue.contracts.chat_model import ChatModel
from segue.contracts.clock import Clock
from segue.contracts.dialogue import DialogueState
from segue.contracts.errors import NotFound
from segue.contracts.settings import LanguageModelSettings, Settings
from segue.conversation import timers
from segue.conversation.change import Change
from segue.conversation.handover import send_human_message, set_mode
from segue.conversation.ingest import accept_message, accept_trigger, sign_in
from segue.conversation.listeners import watch
from segue.conversation.reads import read_state
from segue.conversation.reply import advance
from segue.conversation.stored_format import Control
from segue.conversation.writer import ConversationWriter
from segue.in_memory import Recorder, memory_ports
from segue_cli.bot.folder import Bot
from segue_cli.bot.training import train
from segue_cli.encoder.choice import encoder_or_words
from segue_cli.errors import CommandError
from segue_cli.in_memory.explanation import Explainer

LANGUAGE_MODEL_KEY = "LANGUAGE_MODEL_API_KEY"


class _Surroundings(Recorder):
    """Hands frames on and keeps nothing, since a chat may run for any length of time."""

    def __init__(self, show: Callable[[Json], None]) -> None:
        super().__init__()
        self._show = show

    def push(self, sender_id: str, frames: list[Json], customer_frames: list[Json]) -> None:
        for frame in frames:
            self._show(frame)

    def start(self, sender_id: str, generation: int) -> None:
        """The stack's owner decides when a reply runs."""

    def send(self, body: Json, seconds: float) -> None:
        """What a webhook channel is sent comes as a frame too."""

    def measure(self, values: Mapping[str, float]) -> None:
        pass

    def failed(self, what: str, error: Exception) -> None:
        logging.getLogger("segue").error("The %s step failed: %r", what, error)


class InMemoryStack:
    """One customer's conversation. `show` gets each frame as it is committed."""

    def __init__(
        self, settings: Settings, agent: Agent, clock: Clock, sender_id: str, show: Callable[[Json], None]
    ) -> None:
        # A script sends faster than any customer.
        unlimited = settings.model_copy(update={"messages_per_minute": sys.maxsize})
        self._surroundings = _Surroundings(show)
        self.ports = memory_ports(unlimited, clock, self._surroundings)
        self.sender_id = sender_id
        self._agent = agent
        watch(self.ports, sender_id, until=sys.maxsize)

    def accept(self, request: MessageRequest) -> Accepted:
        return accept_message(self.ports, self._surroundings, request)

    def trigger(self, request: TriggerRequest, names: Container[str]) -> int:
        """Returns the generation that now needs a reply. A new conversation starts on the default channel."""
        request.channel = request.channel or self._control().own_channel or DEFAULT_CHANNEL
        accept_trigger(self.ports, self._surroundings, request, names)
        return self._control().generation

    def sign_in(self, customer: Json) -> None:
        """As with a token that never runs out, the customer is also known in later sessions."""
        sign_in(self.ports, self.sender_id, customer, token_expires_at=sys.maxsize)

    def hand_back(self, *, close_tasks: bool) -> None:
        set_mode(self.ports, ModeRequest(sender_id=self.sender_id, mode="BOT_ACTIVE", close_tasks=close_tasks))

    def write_as_person(self, text: str) -> None:
        """Names the channel, because the customer may not have written yet."""
        request = HumanMessageRequest(sender_id=self.sender_id, text=text, channel=DEFAULT_CHANNEL)
        send_human_message(self.ports, request)

    def reply(self, generation: int) -> None:
        """Runs a reply until it is finished or superseded."""
        clock, woken = self.ports.clock, False
        while (progress := advance(self.ports, self._agent, self.sender_id, generation, woken=woken)).wake_at:
            clock.sleep(progress.wake_at - clock.now())
            woken = True

    def wait(self, milliseconds: float) -> None:
        """Lets time pass, and rings each timer at the moment when it falls due."""
        clock = self.ports.clock
        until = clock.now() + milliseconds
        while due := [timer.due_at for timer in self._control().timers.values() if timer.due_at <= until]:
            clock.sleep(min(due) - clock.now())
            if (control := ConversationWriter(self.ports, self.sender_id).decide(_ring_timers)).unfinished:
                self.reply(control.generation)
        clock.sleep(until - clock.now())

    def _control(self) -> Control:
        return ConversationWriter(self.ports, self.sender_id).decide(lambda change: change.control)

    def state(self) -> StateAnswer:
        try:
            return read_state(self.ports, Sender(sender_id=self.sender_id))
        except NotFound:
            return StateAnswer(mode=Mode.BOT_ACTIVE, generation=0, dialogue=DialogueState().published(), planned=[])


def _ring_timers(change: Change) -> Control:
    for name, timer in list(change.control.timers.items()):
        timers.ring(change, name, timer.position)
    return change.control


def real_actions(bot: Bot) -> PythonActions:
    """With no stack there is no secret store, so `call.secrets` is the environment."""
    return PythonActions(bot.folder, lambda: os.environ)


def real_agent(bot: Bot) -> tuple[Agent, Explainer]:
    matcher, help_centre = train(bot, encoder_or_words(bot))
    actions, explainer = real_actions(bot), Explainer(matcher)
    agent = assemble_agent(
        bot.settings, bot.config, matcher, help_centre, actions, chat_model(bot), explainer.watch, prompt=bot.prompt
    )
    return agent, explainer


def chat_model(bot: Bot) -> ChatModel | None:
    if not (model := bot.settings.language_model):
        return None
    if model.bedrock:
        return _bedrock_model(model, bot.settings.agent_timeout_seconds)
    from segue.http.chat_model import HttpChatModel

    headers = {"authorization": f"Bearer {key}"} if (key := os.environ.get(LANGUAGE_MODEL_KEY)) else {}
    return HttpChatModel(model, bot.settings.agent_timeout_seconds, lambda: headers)


def _bedrock_model(model: LanguageModelSettings, stream_seconds: float) -> ChatModel:
    """Calls the real Bedrock, with the author's own AWS profile."""
    from botocore.exceptions import BotoCoreError

    from segue.aws.bedrock import BedrockChatModel

    try:
        return BedrockChatModel(model, stream_seconds)
    except BotoCoreError as error:
        raise CommandError(f"`language_model.bedrock` needs an AWS profile with a Region: {error}") from None


class _AuthorsLog(logging.Handler):
    def __init__(self, write: Callable[[str], None]) -> None:
        super().__init__(logging.WARNING)
        self._write = write

    def emit(self, record: logging.LogRecord) -> None:
        """Logs leave out an exception's message, which may quote a customer. Here the customer is the author."""
        text, handled = record.getMessage(), sys.exception()
        reason = str(handled.__cause__ or handled) if handled else ""
        self._write(text if reason in text else f"{text}: {reason}")


def report_failures(write: Callable[[str], None]) -> None:
    """Sends what Segue would log, such as an action's failure, to the bot's author."""
    logging.getLogger("segue").handlers = [_AuthorsLog(write)]
    logging.getLogger("segue").propagate = False
