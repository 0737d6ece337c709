"""Does what the interpreter asks for in the middle of a flow, and says the bot's own words through system flows."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from segue.bot.flows import answers, interpreter
from segue.bot.flows.catalog import SYSTEM_PREFIX, Catalog, Graph
from segue.bot.flows.interpreter import End, HandOver, Link, Listen, RunAction, Stop
from segue.bot.flows.reply import Reply
from segue.bot.flows.templates import FlowFault
from segue.contracts.agent import ActionCall, ActionResult
from segue.contracts.base import Json
from segue.contracts.dialogue import SystemContext, TaskContext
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

    def run_flow(
        self, reply: Reply, task: TaskContext, flow: Graph, kind: Kind, context: Json, *, step_done: bool = False
    ) -> Stopped:
        """Runs one flow through its look-ups, up to a stop that only the caller can deal with."""
        said: list[Segment] = []
        stop: Stop | LookUpFailed
        try:
            for _ in range(interpreter.MAX_STEPS):
                task, segments, stop = interpreter.run(task, flow, kind, context, step_done=step_done)
                said += segments
                if isinstance(stop, HandOver):
                    reply = reply.with_state(handover_reason="flow")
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
        return Stopped(reply.say(said) if said else reply, task, stop)

    def announce(self, reply: Reply, context: SystemContext, kind: Kind = "announcement") -> Stopped:
        """Runs one of the seven system flows. It may stop at a link to a customer's flow."""
        return self._run_system_flow(reply, context.flow_id, dict(vars(context)), kind)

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
        after = self._run_system_flow(reply, SYSTEM_PREFIX + name, context, kind).reply
        if options and len(after.said) > len(reply.said) and not after.said[-1].options:
            return after._replace(said=(*after.said[:-1], after.said[-1].evolve(options=options)))
        return after

    def _run_system_flow(self, reply: Reply, flow_id: str, context: Json, kind: Kind) -> Stopped:
        """The bot's own version of the flow, or the built-in one if that fails."""
        try:
            return self._run_to_end(reply, self.catalog[flow_id], context, kind)
        except (FlowFault, LookUpFailed) as fault:
            logger.error("Flow %s failed, so the built-in one was used: %r", flow_id, fault)
            return self._run_to_end(reply, self.catalog.built_in(flow_id), context, kind)

    def _run_to_end(self, reply: Reply, flow: Graph, context: Json, kind: Kind) -> Stopped:
        """A system flow runs as a task of its own, with a copy of the active task's slots. It cannot wait."""
        slots = reply.task.slots if reply.task else {}
        for _ in range(interpreter.MAX_STEPS):
            task = TaskContext(flow_id=flow.id, step_id=flow.first, slots=slots)
            stopped = self.run_flow(reply, task, flow, kind, context)
            match stopped.stop:
                case Link(flow_id) if flow_id not in self.catalog:
                    reply, slots, flow = stopped.reply, stopped.task.slots, self.catalog[flow_id]
                case Link() | Listen() | End():
                    return stopped
                case FlowFault() | LookUpFailed():
                    raise stopped.stop
                case _:
                    raise FlowFault("a system flow cannot collect a slot or run a writing action")
        raise interpreter.too_many_steps()


def action_call(reply: Reply, task: TaskContext, wanted: RunAction) -> ActionCall:
    return ActionCall(
        name=wanted.name, args=wanted.args, slots=task.slots, focused_object=reply.dialogue.focused_object
    )


def said_by(result: ActionResult, kind: Kind) -> list[Segment]:
    """What an action passed to `call.say`."""
    return [Segment(text=text, kind=kind) for text in result.said if text.strip()]
