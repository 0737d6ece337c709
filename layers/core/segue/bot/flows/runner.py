"""Does what the interpreter asks for in the middle of a flow, and says the bot's own words through system flows."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from segue.bot.flows import answers, interpreter, session
from segue.bot.flows.catalog import Catalog, Graph
from segue.bot.flows.interpreter import End, HandOver, Link, Listen, RunAction, Stop
from segue.bot.flows.reply import Reply
from segue.bot.flows.templates import FlowFault, evaluate
from segue.bot.grammar import SYSTEM_PREFIX
from segue.contracts.agent import ActionCall, ActionResult
from segue.contracts.base import Json
from segue.contracts.dialogue import DialogueState, SystemContext, TaskContext
from segue.contracts.segments import Kind, Segment

logger = logging.getLogger("segue")


class LookUpFailed(Exception):
    """A read-only action raised an error or ran out of time."""


class Stopped(NamedTuple):
    reply: Reply
    task: TaskContext
    stop: Stop | LookUpFailed


@dataclass(frozen=True)
class Runner:
    catalog: Catalog
    is_read_only: Callable[[str], bool]
    look_up: Callable[[ActionCall], ActionResult]
    # What every template sees: `customer` and `now`.
    names: Json
    # While the office is closed: when it opens, in words.
    opening: str | None

    def guard_holds(self, flow_id: str, dialogue: DialogueState) -> bool:
        guard = self.catalog[flow_id].guard if self.catalog.defines(flow_id) else None
        try:
            return guard is None or bool(evaluate(guard, dialogue.session_slots, self.names))
        except FlowFault as fault:
            logger.warning("Flow %s is closed, because its `if` failed: %s", flow_id, fault)
            return False

    def may_request(self, dialogue: DialogueState, flow_id: str) -> bool:
        """True if a message can start the flow now."""
        return self.catalog.is_for_customers(flow_id) and self.guard_holds(flow_id, dialogue)

    def ask_for_person(self, reply: Reply, reason: str) -> Reply:
        """Hands over when the reply ends. While the office is closed, it says so instead, and the bot goes on."""
        if not self.opening:
            return reply.with_state(handover_reason=reason)
        if reply.follow_up_reason:
            return reply
        reply = reply.with_state(failures=0)._replace(follow_up_reason=reason)
        return self.phrase(reply, "office_closed", "statement", opening=self.opening)

    def run_flow(
        self, reply: Reply, task: TaskContext, flow: Graph, kind: Kind, context: Json, *, step_done: bool = False
    ) -> Stopped:
        """Runs one flow through its look-ups, up to a stop that only the caller can deal with."""
        said: list[Segment] = []
        names = self.names | {"context": context}
        stop: Stop | LookUpFailed
        try:
            for _ in range(interpreter.MAX_STEPS):
                task, segments, stop = interpreter.run(task, flow, kind, names, step_done=step_done)
                said += segments
                if isinstance(stop, HandOver):
                    reply, said = self.ask_for_person(reply.say(said), "flow"), []
                elif isinstance(stop, RunAction) and self.is_read_only(stop.name):
                    result = self.look_up(action_call(reply, task, stop))
                    if result.status != "succeeded" or result.unusable:
                        raise LookUpFailed
                    task = answers.put(task, result.slots)
                    said += said_by(result, kind)
                    interpreter.check_length(said)
                else:
                    break
                step_done = True
            else:
                raise interpreter.too_many_steps()
        except (FlowFault, LookUpFailed) as fault:
            stop = fault
        if self.catalog.session_slots:
            dialogue, task = session.share(self.catalog, reply.dialogue, task)
            reply = reply._replace(dialogue=dialogue)
        return Stopped(reply.say(said) if said else reply, task, stop)

    def announce(self, reply: Reply, context: SystemContext, kind: Kind = "announcement") -> Stopped:
        """Runs a system flow. It may stop at a link to a customer's flow."""
        return self.run_system_flow(reply, context.flow_id, dict(vars(context)), kind)

    def phrase(
        self,
        reply: Reply,
        name: str,
        kind: Kind = "announcement",
        options: list[str] | None = None,
        /,
        **context: object,
    ) -> Reply:
        """Says a built-in phrase. It gets `options` as quick replies, unless the bot's own version has some."""
        after = self.run_system_flow(reply, SYSTEM_PREFIX + name, context, kind).reply
        if options and len(after.said) > len(reply.said) and not after.said[-1].options:
            return after._replace(said=(*after.said[:-1], after.said[-1].evolve(options=options)))
        return after

    def run_system_flow(self, reply: Reply, flow_id: str, context: Json, kind: Kind) -> Stopped:
        """The bot's own version of the flow, or the built-in one if that fails or its guard does not hold."""
        flow = self.catalog[flow_id] if self.guard_holds(flow_id, reply.dialogue) else self.catalog.built_in(flow_id)
        try:
            return self._run_to_end(reply, flow, context, kind)
        except (FlowFault, LookUpFailed) as fault:
            logger.error("Flow %s failed, so the built-in one was used: %r", flow_id, fault)
            return self._run_to_end(reply, self.catalog.built_in(flow_id), context, kind)

    def _run_to_end(self, reply: Reply, flow: Graph, context: Json, kind: Kind) -> Stopped:
        """A system flow runs as a task of its own, with a copy of the active task's slots. It cannot wait."""
        task = reply.task or TaskContext(flow_id=flow.id, slots=reply.dialogue.session_slots)
        for _ in range(interpreter.MAX_STEPS):
            stopped = self.run_flow(
                reply, task.evolve(flow_id=flow.id, step_id=flow.first, trail=()), flow, kind, context
            )
            match stopped.stop:
                case Link(flow_id) if flow_id not in self.catalog:
                    reply, task, flow = stopped.reply, stopped.task, self.catalog[flow_id]
                case Link() | Listen() | End():
                    return stopped
                case FlowFault() | LookUpFailed():
                    raise stopped.stop
                case _:
                    raise FlowFault("a system flow cannot collect a slot or run a writing action")
        raise interpreter.too_many_steps()


def action_call(reply: Reply, task: TaskContext, wanted: RunAction) -> ActionCall:
    return ActionCall(
        name=wanted.name,
        args=wanted.args,
        slots=task.slots,
        focused_object=reply.dialogue.focused_object,
        customer=reply.dialogue.customer,
        message=reply.message.text if reply.message else "",
        attachments=reply.message.attachments if reply.message else [],
    )


def said_by(result: ActionResult, kind: Kind) -> list[Segment]:
    """What an action passed to `call.say`."""
    return [Segment(text=text, kind=kind) for text in result.said if text.strip()]
