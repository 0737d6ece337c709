"""Takes one reply as far as it can go without a long pause. The Respond and Deliver states both run `advance`.

The worker repeats two things. It asks `rules.progress` what the reply needs next, which may commit a claim or deliver
a segment. Then it does that one thing outside any commit: it asks the agent, sends a segment, runs an action or sleeps.

All progress is in the log, and none in the worker. So a worker can die, or run twice, at any point.

The one thing that a worker may hold is an agent's open stream. It then stays, and takes the pauses itself.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from segue.contracts.agent import Actor, Agent, AgentRequest, Draft
from segue.contracts.api import Mode
from segue.contracts.errors import CallFailed
from segue.contracts.events import ActionStatus
from segue.contracts.segments import Segment
from segue.conversation.change import Change, Erased
from segue.conversation.ports import Ports
from segue.conversation.rules import (
    action_runs,
    delivered_history_store,
    effects,
    planning,
    segment_dispatcher,
    streams,
)
from segue.conversation.rules.planning import Act
from segue.conversation.rules.progress import Next, Pause, Step, next_step, settle_send
from segue.conversation.rules.sends import Send
from segue.conversation.stored_format import Control, Effect
from segue.conversation.streaming import StreamReader
from segue.conversation.writer import ConversationWriter

# A Wait state ends at least this long before the due time, which leaves time to invoke Deliver and load the log.
LEAD_MS = 300
# After this long a worker returns to the state machine, so that no step starts with too little time to finish.
WORK_MS = 15_000
# How long a worker stays to learn the result of an action that ran out of time.
LATE_RESULT_MS = 60_000


@dataclass(frozen=True)
class Progress:
    status: Literal["finished", "superseded", "waiting"]
    # When waiting: a whole second, in Unix milliseconds, at which to call `advance` again.
    wake_at: int = 0


@dataclass(frozen=True)
class _SlowAction:
    """An action that was settled as `unknown` and is still running."""

    effect: Effect
    wait: Callable[[float], ActionStatus]
    give_up_at: int


def advance(ports: Ports, agent: Agent, sender_id: str, generation: int, *, woken: bool = False) -> Progress:
    """`woken` means that a Wait state has just ended, so this worker sleeps through the rest of that pause."""
    worker = _Worker(ports, agent, sender_id, generation)
    try:
        progress = worker.run(woken)
        # Lambda freezes a running action when the worker returns. So the worker stays, and takes the pauses itself.
        while worker.slow_actions:
            worker.await_slow_action(progress.wake_at)
            progress = worker.run(woken=True)
        return progress
    finally:
        worker.close_stream()


def try_send(ports: Ports, send: Send) -> CallFailed | None:
    """Sends a claimed message, for the bot or for a person. Returns the failure, if there is one."""
    if not effects.may_begin(send.effect, ports.clock.now()):
        return CallFailed("the claim took too long", busy=True)
    try:
        send.channel.send(send.message)
    except CallFailed as failure:
        ports.monitor.failed("send", failure)
        return failure
    return None


class _Worker:
    def __init__(self, ports: Ports, agent: Agent, sender_id: str, generation: int) -> None:
        self.ports, self.agent, self.sender_id, self.generation = ports, agent, sender_id, generation
        self.writer = ConversationWriter(ports, sender_id)
        self.agent_failures = 0
        self.typing_shown = False
        self.slow_actions: list[_SlowAction] = []
        self.stream: StreamReader | None = None
        self.invoked_at = ports.clock.now()
        # As they were at the last decision.
        self.control = Control()
        self.just_delivered: list[Segment] = []

    def run(self, woken: bool) -> Progress:
        clock = self.ports.clock
        stop_at = clock.now() + WORK_MS
        step = self._decide_step()
        while True:
            self.close_stream(unless_open=True)
            match step:
                case Next.SUPERSEDED | Next.FINISHED:
                    return Progress("finished" if step is Next.FINISHED else "superseded")
                case Pause(until):
                    if not self.stream and until - clock.now() > LEAD_MS + 1000 * woken:
                        self._show_typing()
                        return Progress("waiting", (until - LEAD_MS) // 1000 * 1000)
                    self._sleep_until(until)
                case Next.AWAIT_EFFECT:
                    self._sleep(effects.POLL_MS)
                    self.writer.forget()
                case Send():
                    self._send(step)
                case Act():
                    self._act(step)
                case AgentRequest():
                    step = self._answer(step)
                    continue
            woken = False
            if clock.now() > stop_at and not (self.agent_failures or self.stream):
                return Progress("waiting", clock.now() // 1000 * 1000)
            step = self._decide_step()

    def await_slow_action(self, wake_at: int) -> None:
        """Waits for its result, but only until `wake_at` if the reply has more to do."""
        slow, clock = self.slow_actions[0], self.ports.clock
        until = min(wake_at or slow.give_up_at, slow.give_up_at)
        status = slow.wait(max(0, until - clock.now()) / 1000)
        self.writer.forget()
        if status != "unknown":
            self.writer.decide(lambda change: action_runs.record_late(change, slow.effect, status))
        if status != "unknown" or until == slow.give_up_at:
            del self.slow_actions[0]
        else:
            clock.sleep(until - clock.now())

    def _decide_step(self) -> Step | AgentRequest:
        if self.stream:
            # Before every step, or sends with no pause between them would let the stream's lease run out.
            self.stream.plan_what_has_come()
        return self.writer.decide(self._next_step)

    def _next_step(self, change: Change) -> Step | AgentRequest:
        step = next_step(change, self.generation)
        self.control = change.control
        if step is not Next.ASK_AGENT:
            return step
        self.just_delivered = planning.just_delivered(change)
        return delivered_history_store.agent_request(change)

    def close_stream(self, *, unless_open: bool = False) -> None:
        if self.stream and not (unless_open and self.stream.is_open_in(self.control)):
            self.stream.close()
            self.stream = None

    def _sleep_until(self, due_at: int) -> None:
        if self.stream and not self.typing_shown and due_at - self.ports.clock.now() > LEAD_MS:
            self._show_typing()
        self._sleep(due_at - self.ports.clock.now())
        # A segment starts with a conditional put, which notices any newer commit. An agent call does not.
        if self.control.mode is not Mode.BOT_SENDING:
            self.writer.forget()

    def _sleep(self, milliseconds: int) -> None:
        """With a stream open, it may end sooner."""
        if self.stream:
            self.stream.wait(self.ports.clock.now() + milliseconds)
        else:
            self.ports.clock.sleep(milliseconds)

    def _answer(self, request: AgentRequest) -> Step:
        ports = self.ports
        if not (self.typing_shown or request.after_action or request.trigger) and self._show_typing():
            return self._look_again()
        began, draft = ports.clock.now(), None
        try:
            if not (draft := self._ask_agent(request, began)):
                return Next.GO_ON
            if draft.failure:
                ports.monitor.failed("agent", draft.failure)
                ports.monitor.measure({"fallback_count": 1})
        except Erased:
            return Next.SUPERSEDED
        except Exception as error:
            ports.monitor.failed("agent", error)
            self.agent_failures += 1
            if isinstance(error, CallFailed) and error.retryable and self.agent_failures < effects.MAX_ATTEMPTS:
                return self._look_again()
        finally:
            ports.monitor.measure({"agent_latency_ms": ports.clock.now() - began})
        self.agent_failures = 0
        return self.writer.decide(partial(self._use_draft, draft, request, self.control))

    def _ask_agent(self, request: AgentRequest, began: int) -> Draft | None:
        """Returns None if a newer message or a handover has come before a stream's first segment."""
        draft = self.agent.reply(request)
        if not draft.stream:
            return draft
        self.stream = StreamReader(self.writer, draft.stream, began, self.invoked_at)
        return self.stream.read_start(draft, request, self.control, self.just_delivered)

    def _look_again(self) -> Step:
        """A person may have taken over during a slow call, so load the log before asking the agent."""
        self.writer.forget()
        return Next.GO_ON

    def _use_draft(self, draft: Draft | None, request: AgentRequest, asked: Control, change: Change) -> Step:
        """A draft answers the log as it was. After a newer message, or another worker's plan, it is thrown away."""
        self.control = change.control
        if not change.control.asks_the_same_as(asked):
            return Next.GO_ON
        try:
            if draft and draft.action and action_runs.is_blocked(change, draft.action):
                planning.refuse_action(change, draft)
            elif draft and draft.action:
                return planning.claim_action(change, draft, draft.action)
            elif draft and draft.stream and self.stream:
                self.stream.open_plan(change, draft)
            elif draft:
                planning.plan_reply(change, draft)
        except CallFailed as failure:
            self.ports.monitor.failed("agent", failure)
            draft = None
        if draft is None:
            wanted = any(self.ports.asks_for_person(message.content) for message in request.messages)
            planning.plan_fallback(change, person_wanted=wanted)
        sending = change.control.mode is Mode.BOT_SENDING and not streams.must_wait(change)
        return (segment_dispatcher.dispatch(change) if sending else None) or Next.GO_ON

    def _send(self, send: Send) -> None:
        """This cannot be interrupted: the reply to a newer message waits until the send is settled."""
        began = self.ports.clock.now()
        failure = try_send(self.ports, send)
        took = self.ports.clock.now() - began
        # A message ends the channel's typing notice.
        self.typing_shown = False

        def settle(change: Change) -> None:
            settle_send(change, send.effect, failure)
            if failure is None:
                change.measures["segment_send_latency_ms"] = took

        self.writer.decide(settle)

    def _act(self, act: Act) -> None:
        """Like a send, this cannot be interrupted."""
        ports, agent = self.ports, self.agent
        if not isinstance(agent, Actor) or not effects.may_begin(act.effect, ports.clock.now()):
            return  # The lease will end, and the action is then claimed again or given up.
        result = agent.perform(act.call, self.sender_id, act.effect.key)
        try:
            draft = agent.resume(act.dialogue, result, self.sender_id, ports.clock.now())
        except Exception as error:
            ports.monitor.failed("resume", error)
            draft = None

        def settle(change: Change) -> None:
            try:
                planning.settle_action(change, act.effect, result.status, draft)
            except CallFailed as failure:
                ports.monitor.failed("resume", failure)
                planning.settle_action(change, act.effect, result.status, None)

        self.writer.decide(settle)
        if result.wait:
            self.slow_actions.append(_SlowAction(act.effect, result.wait, ports.clock.now() + LATE_RESULT_MS))

    def _newest_message_id(self) -> str | None:
        return self.writer.decide(lambda change: delivered_history_store.newest_message_id(change.conversation))

    def _show_typing(self) -> bool:
        control = self.control
        # A channel that has just failed gets no extra calls.
        wanted = control.replying and not (control.tries and control.mode is Mode.BOT_SENDING)
        self.typing_shown = wanted and self.ports.channels(control.channel).show_typing(
            self.sender_id, self._newest_message_id
        )
        return self.typing_shown
