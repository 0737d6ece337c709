"""The stack of tasks. One task is active, and the others are paused, oldest first.

Starting a flow pauses the active task. When a task ends, the newest paused one becomes active again. `run` moves the
active task on, and the tasks that follow it, until one needs the customer or a writing action.
"""

import logging
from collections.abc import Callable

from segue.bot.flows import answers, interpreter
from segue.bot.flows.catalog import Graph
from segue.bot.flows.interpreter import End, Invalid, Link, NothingToChoose, RunAction
from segue.bot.flows.reply import Reply
from segue.bot.flows.runner import LookUpFailed, Runner, Stopped, action_call, said_by
from segue.bot.flows.templates import FlowFault
from segue.contracts.agent import ActionResult
from segue.contracts.dialogue import (
    WROTE,
    CanceledSystemContext,
    CompletedSystemContext,
    InterruptedSystemContext,
    ResumedSystemContext,
    StartedSystemContext,
    SystemContext,
    TaskContext,
)
from segue.contracts.segments import Kind

MAX_PAUSED = 5
MAX_WRITES = 10

logger = logging.getLogger("segue")


class TaskFailed(Exception):
    """The active task cannot go on. `reply` is how things stood at that moment."""

    def __init__(self, reply: Reply, cause: FlowFault | LookUpFailed) -> None:
        super().__init__(str(cause))
        self.reply, self.cause = reply, cause


def take(runner: Runner, reply: Reply, flow_id: str) -> tuple[Reply, TaskContext]:
    """Takes the flow's paused task off the stack, or makes a new one."""
    paused = reply.dialogue.paused_tasks
    for task in paused:
        if task.flow_id == flow_id:
            return reply.with_state(paused_tasks=[other for other in paused if other is not task]), task
    task = new_task(runner, reply, flow_id)
    return reply, answers.take_card(task, runner.catalog[flow_id], reply.card) if reply.card else task


def new_task(runner: Runner, reply: Reply, flow_id: str) -> TaskContext:
    flow, slots, aside = runner.catalog[flow_id], reply.dialogue.session_slots, not runner.catalog.asks(flow_id)
    return TaskContext(flow_id=flow_id, slots=slots, flow_version=flow.version, aside=aside, agreed=not flow.confirms)


def start(runner: Runner, reply: Reply, flow_id: str) -> Reply:
    """Makes the flow's task the active one, and pauses the one that was."""
    previous = reply.task
    if previous and previous.flow_id == flow_id:
        return reply
    reply, task = take(runner, reply, flow_id)
    paused = reply.dialogue.paused_tasks + ([previous] if previous else [])
    reply = reply.with_state(active_task=task, paused_tasks=paused, active_system_flow=None)
    return introduce(runner, reply, task, previous)


def cancel(runner: Runner, reply: Reply, task: TaskContext) -> Reply:
    context = CanceledSystemContext(canceled_flow_id=task.flow_id, canceled_flow_name=runner.catalog.name(task))
    reply = runner.announce(reply, context).reply
    if WROTE in task.trail:
        reply = runner.phrase(reply, "not_undone", "statement")
    return go_back(runner, reply, announce=True)


def introduce(runner: Runner, reply: Reply, task: TaskContext, interrupted: TaskContext | None = None) -> Reply:
    """Announces that a task has become the active one."""
    if task.aside or (task.triggered and not runner.catalog[task.flow_id].is_named):
        return reply
    name = runner.catalog.name(task)
    context: SystemContext
    if task.step_id is not None:
        context = ResumedSystemContext(resumed_flow_id=task.flow_id, resumed_flow_name=name)
    elif interrupted and (runner.catalog[interrupted.flow_id].is_named or not interrupted.triggered):
        context = InterruptedSystemContext(
            interrupted_flow_id=interrupted.flow_id,
            interrupted_flow_name=runner.catalog.name(interrupted),
            started_flow_id=task.flow_id,
            started_flow_name=name,
        )
    else:
        context = StartedSystemContext(started_flow_id=task.flow_id, started_flow_name=name)
    return runner.announce(reply, context).reply


def drop_oldest(runner: Runner, reply: Reply) -> Reply:
    while len(reply.dialogue.paused_tasks) > MAX_PAUSED:
        oldest, *rest = reply.dialogue.paused_tasks
        reply = runner.phrase(reply.with_state(paused_tasks=rest), "task_dropped", name=runner.catalog.name(oldest))
    return reply


def run(runner: Runner, reply: Reply, *, step_done: bool = False) -> Reply:
    """Runs tasks until one needs the customer or a writing action. Raises TaskFailed.

    It also stops at a task that must be checked again. `deploys.go_on` does that, and runs the task.
    """
    for _ in range(interpreter.MAX_STEPS):
        if not reply.task or not (step_done or runner.catalog.is_current(reply.task)):
            return reply
        kind: Kind = "outcome" if reply.telling_outcome else "statement"
        flow = runner.catalog[reply.task.flow_id]
        reply, task, stop = runner.run_flow(reply, reply.task, flow, kind, {}, step_done=step_done)
        reply, step_done = reply.with_task(task), False
        match stop:
            case End() | NothingToChoose():
                if isinstance(stop, NothingToChoose):
                    reply = runner.phrase(_tell_success(runner, reply), "nothing_to_choose", kind, label=stop.label)
                reply = _complete(runner, reply, task)
                if reply.dialogue.handover_reason:
                    return reply
            case Link(flow_id):
                reply = _link(runner, reply, task, flow_id)
            case RunAction():
                return _stop_for_action(reply, task, flow, stop)
            case Invalid(complaint, label):
                reply = reply._replace(invalid_answer=reply.invalid_answer or not label).say(complaint or [])
                reply = runner.phrase(reply, "invalid", "statement", label=label) if complaint is None else reply
            case FlowFault() | LookUpFailed():
                raise TaskFailed(reply, stop)
            case _:
                return reply
    raise TaskFailed(reply, interpreter.too_many_steps())


def attempt(runner: Runner, reply: Reply, work: Callable[[Reply], Reply]) -> Reply:
    try:
        return work(reply)
    except TaskFailed as failure:
        return recover(runner, reply, failure)


def follow_link(runner: Runner, stopped: Stopped) -> Reply:
    """Starts the flow that a system flow has linked to, if it has."""
    link = stopped.stop
    if not (isinstance(link, Link) and runner.guard_holds(link.flow_id, stopped.reply.dialogue)):
        return stopped.reply
    return attempt(
        runner, stopped.reply, lambda reply: drop_oldest(runner, run(runner, start(runner, reply, link.flow_id)))
    )


def recover(runner: Runner, reply: Reply, failure: TaskFailed) -> Reply:
    """After a failed look-up, goes back to `reply`, from which the work began. After a flow's fault, ends its task."""
    if isinstance(failure.cause, FlowFault):
        return fail(runner, failure.reply, failure.cause, said_before=len(reply.said))
    # If the undone work corrected an answer, a later yes must not confirm the old one. So `seen` is not undone.
    reply = runner.phrase(reply._replace(seen=failure.reply.seen), "look_up_failed", "statement")
    return abandon(runner, reply, "flow_failed") if reply.task and reply.task.action == "due" else reply


def go_on_after_action(runner: Runner, reply: Reply, result: ActionResult) -> Reply:
    """Goes on from the writing action at which the active task stands."""
    task = reply.task
    if task and result.status != "succeeded":
        return abandon(runner, reply, "action_failed")
    reply = reply._replace(telling_outcome=True).say(said_by(result, "outcome"))
    if task is None or not runner.catalog.can_run(task):
        # The action ran again after a crash, and a deploy has removed its step meanwhile.
        reply = _tell_success(runner, reply)
        return (
            go_back(runner, runner.phrase(reply, "task_gone", "statement", done_in_part=True), announce=True)
            if task
            else reply
        )
    if result.unusable:
        return fail(runner, reply, FlowFault("the action's result cannot be used"), said_before=0)
    task = answers.put(task.evolve(action=None), result.slots)
    # Sending or checking a code submits nothing, so earlier answers can still be corrected.
    task = task if runner.catalog[task.flow_id].is_in_sign_in(task.step_id) else answers.mark_write(task)
    try:
        reply = run(runner, reply.with_task(task), step_done=True)
    except TaskFailed as failure:
        # The action cannot be undone, so a failed look-up ends the task too.
        return fail(runner, failure.reply, failure.cause, said_before=0)
    if not (_outcome_is_untold(reply) and reply.task) or reply.action:
        return reply
    if answers.asking(reply.task, runner.catalog[reply.task.flow_id]) and not reply.dialogue.handover_reason:
        return reply.with_state(question_owed=True)
    return _tell_success(runner, reply)


def fail(runner: Runner, reply: Reply, cause: FlowFault | LookUpFailed, *, said_before: int) -> Reply:
    """Ends the active task because of a fault. Of the segments after `said_before`, only outcomes are kept."""
    if reply.task:
        logger.error("Flow %s stopped at step %s: %r", reply.task.flow_id, reply.task.step_id, cause)
    # A flow that was stuck in a loop has said the same thing many times.
    outcomes = {segment.text: segment for segment in reply.said[said_before:] if segment.kind == "outcome"}
    reply = _tell_success(runner, reply._replace(said=(*reply.said[:said_before], *outcomes.values())))
    return abandon(runner, reply, "flow_failed", "outcome" if reply.telling_outcome else "statement")


def abandon(runner: Runner, reply: Reply, phrase: str, kind: Kind = "outcome") -> Reply:
    """Ends the active task, so that the next message cannot run it again, and offers a person."""
    if reply.task:
        reply = runner.phrase(reply, phrase, kind, name=runner.catalog.name(reply.task))
    return _end_active(reply).without_offers().with_state(offered_person=True)._replace(action=None)


def _link(runner: Runner, reply: Reply, task: TaskContext, flow_id: str) -> Reply:
    if flow_id not in runner.catalog:
        raise TaskFailed(reply, FlowFault(f"it cannot link to {flow_id!r}"))
    if not runner.guard_holds(flow_id, reply.dialogue):
        return _complete(runner, reply, task)
    if task.triggered and not task.trail:
        # The customer has not taken part, so this must not move a task of theirs on.
        linked = new_task(runner, reply, flow_id).evolve(triggered=True)
    else:
        reply, linked = take(runner, reply, flow_id)
    linked = linked.evolve(
        aside=linked.aside and task.aside, agreed=linked.agreed or (task.agreed and not linked.inferred)
    )
    if runner.catalog[flow_id].is_internal and WROTE not in task.trail:
        linked = linked.evolve(requested_flow_id=task.requested_flow_id or task.flow_id)
    return reply.with_task(linked)


def _stop_for_action(reply: Reply, task: TaskContext, flow: Graph, wanted: RunAction) -> Reply:
    if not (task.agreed or _is_agreed_in_call(task, flow)):
        return reply.with_task(task.evolve(action="asking"))
    if reply.dialogue.writes >= MAX_WRITES:
        raise TaskFailed(reply, FlowFault(f"it ran more than {MAX_WRITES} writing actions without asking anything"))
    return reply.with_task(task.evolve(action="due"))._replace(action=action_call(reply, task, wanted))


def _is_agreed_in_call(task: TaskContext, flow: Graph) -> bool:
    """True at a called flow's writing action, if that flow has had a yes of its own or needs none."""
    call = flow.called.get(task.step_id or "")
    if not call or task.action == "asking":
        return False
    return not call.flow.confirm or (task.agreed_in is not None and call.prefix.startswith(task.agreed_in))


def _complete(runner: Runner, reply: Reply, task: TaskContext) -> Reply:
    reply = go_back(runner, _tell_success(runner, reply), announce=not task.aside)
    if task.aside:
        return reply
    # This is said at the end of the reply, unless the customer has started something else by then.
    return reply.with_state(active_system_flow=CompletedSystemContext(previous_flow_name=runner.catalog.name(task)))


def go_back(runner: Runner, reply: Reply, *, announce: bool) -> Reply:
    """Ends the active task, and goes back to the newest paused one."""
    reply = _end_active(reply)
    if reply.task and not reply.dialogue.handover_reason and (announce or reply.task.step_id is None):
        return introduce(runner, reply, reply.task)
    return reply


def _end_active(reply: Reply) -> Reply:
    paused = reply.dialogue.paused_tasks
    reply = reply.with_state(active_task=paused[-1] if paused else None, paused_tasks=paused[:-1])
    return reply._replace(telling_outcome=False)


def _outcome_is_untold(reply: Reply) -> bool:
    return reply.telling_outcome and not any(segment.kind == "outcome" for segment in reply.said)


def _tell_success(runner: Runner, reply: Reply) -> Reply:
    """Says "That's done" if the flow has said nothing about its writing action."""
    return runner.phrase(reply, "done", "outcome") if _outcome_is_untold(reply) else reply
