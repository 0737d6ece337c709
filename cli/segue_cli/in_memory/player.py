"""Plays one conversation test, on a virtual clock and with stubs for the bot's actions."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from segue.bot.agent import Actions
from segue.contracts.agent import ActionCall, ActionResult, Agent
from segue.contracts.api import MessageRequest, Mode, TriggerRequest
from segue.contracts.base import Json
from segue.contracts.errors import Conflict
from segue.in_memory import VirtualClock
from segue_cli.bot.folder import Bot
from segue_cli.bot.problems import count
from segue_cli.in_memory.chat import CUSTOMER, Speaker, bot_message, labelled
from segue_cli.in_memory.clocks import start_time
from segue_cli.in_memory.expectations import Mismatch, mismatches
from segue_cli.in_memory.script import Script, ScriptStep, Stub
from segue_cli.in_memory.stack import InMemoryStack, report_failures


@dataclass
class StubbedActions:
    real: Actions
    # Those that actions.py plainly marks: a stub must behave the same when that file's imports are not installed.
    marked_read_only: set[str]
    stubs: dict[str, Stub] = field(default_factory=dict)
    calls: list[str] = field(default_factory=list)

    def is_read_only(self, name: str) -> bool:
        return name in self.marked_read_only or self.real.is_read_only(name)

    def run(self, call: ActionCall, sender_id: str, idempotency_key: str, seconds: float) -> ActionResult:
        self.calls.append(call.name)
        if stub := self.stubs.get(call.name):
            own = stub.model_copy(deep=True)
            return ActionResult(status="failed") if own.fails else ActionResult(own.slots, own.say)
        if self.is_read_only(call.name):
            return self.real.run(call, sender_id, idempotency_key, seconds)
        return ActionResult(status="failed")

    def refused(self) -> Iterator[str]:
        return (name for name in self.calls if name not in self.stubs and not self.is_read_only(name))


class _Cut(BaseException):
    """Stops a worker between two segments, even with no pause between them. It must get past `except Exception`."""


class Player:
    def __init__(self, bot: Bot, agent: Agent, actions: StubbedActions, script: Script) -> None:
        self.transcript: list[str] = []
        self.faults: list[str] = []
        self._actions, self._trigger_names = actions, bot.config.trigger_names
        clock = VirtualClock(start_time(script.now, bot.settings.timezone))
        self._stack = InMemoryStack(bot.settings, agent, clock, CUSTOMER, self._show)
        self._segments: list[Json] = []
        self._notices: list[Json] = []
        self._cut_after: int | None = None
        report_failures(lambda text: self._note("fault", text))
        if script.customer:
            self._stack.sign_in(script.customer)

    def play(self, step: ScriptStep) -> Mismatch | None:
        """Takes the step, and returns the first thing that is not as it expects."""
        self._segments.clear()
        self._actions.calls.clear()
        self._notices.clear()
        try:
            self._act(step)
        except Conflict:
            return Mismatch(("trigger",), "a trigger that is accepted", "409, because a person has the conversation")
        state = self._stack.state()
        if name := next(self._actions.refused(), None):
            return Mismatch((), f"a stub for the writing action {name}, such as `actions: {{{name}: {{}}}}`", "none")
        if step.interrupted_after and state.mode is not Mode.BOT_SENDING:
            wanted = f"a reply of more than {count(step.interrupted_after, 'segment')}"
            return Mismatch(("interrupted_after",), wanted, count(len(self._segments), "segment"))
        return next(mismatches(step, self._segments, self._notices, self._actions.calls, state), None)

    def _act(self, step: ScriptStep) -> None:
        stack = self._stack
        if step.wait_minutes:
            stack.reply(stack.state().generation)
            self._note("note", f"{step.wait_minutes:g} minutes pass.")
            stack.wait(step.wait_minutes * 60_000)
        if step.customer is not None:
            stack.sign_in(step.customer)
            self._note("note", "The customer signs in." if step.customer else "The customer signs out.")
        if step.operator:
            stack.write_as_person(step.operator)
        if step.hand_back:
            stack.hand_back(close_tasks=step.close_tasks)
            # Triggers that the handover held up are due now.
            stack.wait(0)
        writes = step.user or step.card
        if step.trigger:
            self._note("note", f"Trigger: {step.trigger.name}.")
            request = TriggerRequest(sender_id=CUSTOMER, name=step.trigger.name, slots=step.trigger.slots)
            self._reply(stack.trigger(request, self._trigger_names), None if writes else step.interrupted_after)
        if writes:
            self._reply(self._write(step), step.interrupted_after)

    def _write(self, step: ScriptStep) -> int:
        for position, text in enumerate(step.user or [""]):
            card = None if position else step.card
            self._note("you", f"[{card.type} {card.id}] {text}".strip() if card else text)
            accepted = self._stack.accept(MessageRequest(sender_id=CUSTOMER, text=text, object=card))
        return accepted.generation

    def _reply(self, generation: int, interrupted_after: int | None) -> None:
        self._cut_after = interrupted_after and len(self._segments) + interrupted_after
        with suppress(_Cut):
            self._stack.reply(generation)
        self._cut_after = None

    def _show(self, frame: Json) -> None:
        if frame["type"] == "human_message":
            self._note("operator", frame["content"])
        elif frame["type"] == "bot_message":
            self._note("bot", bot_message(frame))
            if frame["segment_id"].startswith("notice_"):
                self._notices.append(frame)
                return
            self._segments.append(frame)
            if len(self._segments) == self._cut_after:
                raise _Cut

    def _note(self, speaker: Speaker, text: str) -> None:
        self.transcript.append("".join(labelled(speaker, text)))
        if speaker == "fault":
            self.faults.append(text)
