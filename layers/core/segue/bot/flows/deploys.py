"""Brings saved tasks in line with flows that a deploy has changed.

A task remembers the version of its flow. If that differs now, the flow is replayed in silence from its start, with the
task's answers. If the replay ends where the task stands, every earlier step is still satisfied, and the task goes on.
If not, the task starts again: it keeps the answers that still fit, asks for what is missing, and confirms again.

A task that has already run a writing action cannot start again, so it is cancelled.

The same check follows a change of the `customer`, or of a session slot that the task uses.
"""

from dataclasses import replace

from segue.bot.flows import answers, interpreter, session, tasks
from segue.bot.flows.catalog import Graph
from segue.bot.flows.interpreter import Ask, Listen, RunAction
from segue.bot.flows.reply import Reply
from segue.bot.flows.runner import Runner
from segue.bot.flows.templates import FlowFault
from segue.bot.flows.unseen import Seen
from segue.bot.understanding.slot_values import coerce
from segue.contracts.base import Json
from segue.contracts.dialogue import WROTE, CollectSystemContext, TaskContext


def catch_up(runner: Runner, reply: Reply) -> tuple[Reply, bool]:
    """Also returns whether the question that the customer last saw is still the open one."""
    catalog, dialogue = runner.catalog, session.catch_up(runner.catalog, reply.dialogue)
    if offered := dialogue.offered_flows:
        dialogue = dialogue.evolve(offered_flows=tuple(each for each in offered if runner.may_request(dialogue, each)))
    reply, saved, active = reply._replace(dialogue=dialogue), dialogue.tasks, dialogue.active_task
    if all(map(catalog.is_current, saved)):
        return reply, True
    updated = [_updated(runner, reply, task) for task in saved]
    lost = [task for task, new in zip(saved, updated, strict=True) if new is None]
    done_in_part = any(WROTE in task.trail for task in lost)
    if lost:
        reply = runner.phrase(reply, "task_gone", "statement", done_in_part=done_in_part)
    if done_in_part:
        reply = runner.phrase(reply, "not_undone", "statement")
    task = updated.pop() if active else None
    reply = reply.with_state(paused_tasks=list(filter(None, updated)))
    if not active:
        return reply, True
    if not task:
        return tasks.go_back(runner, reply, announce=True), False
    if task.step_id != active.step_id and active.flow_version is None:
        # The change was the customer's own, such as a sign-in, so it needs no apology.
        return reply.with_task(task), False
    if task.step_id != active.step_id:
        return runner.phrase(reply.with_task(task), "task_changed", "statement"), False
    return reply.with_task(task), _asks_the_same(reply, task, catalog[task.flow_id], runner.names)


def go_on(runner: Runner, reply: Reply) -> Reply:
    """Checks and runs the active task, if `tasks.run` has stopped at it because a session slot has changed."""
    for _ in reply.dialogue.tasks:
        if reply.must_stop or not reply.task or runner.catalog.is_current(reply.task):
            break
        reply = catch_up(runner, reply._replace(seen=Seen()))[0]
        reply = tasks.attempt(runner, reply, lambda reply: tasks.run(runner, reply))
    return reply


def _updated(runner: Runner, reply: Reply, task: TaskContext) -> TaskContext | None:
    """Returns None if the task must be cancelled."""
    if task.flow_id not in runner.catalog or (task.action == "claimed" and not runner.catalog.can_run(task)):
        return None
    flow = runner.catalog[task.flow_id]
    if runner.catalog.is_current(task) or task.action == "claimed":
        return task
    if task.is_void or (task.flow_version is None and not runner.guard_holds(task.flow_id, reply.dialogue)):
        return None
    fitting = {name: coerce(flow.slot(name), value) for name, value in task.slots.items() if name in flow.collects}
    unfit = {name: None for name, value in fitting.items() if value is None}
    anew = answers.put(answers.undo_sets(task, -1), unfit).evolve(
        step_id=None, trail=(), action=None, flow_version=flow.version
    )
    if task.step_id is None:
        return anew
    if replayed := _replay(runner, reply, task, anew.evolve(stale=()), flow):
        return replayed.evolve(action=task.action, stale=task.stale)
    if WROTE in task.trail:
        return None
    # A slot that was asked for twice holds only its last answer, which is not the answer to its first step.
    asked = [flow.slot_at.get(step_id) for step_id in task.trail]
    again = [
        name
        for name in flow.collects
        if flow.is_confirmation(name) or (asked.count(name) > 1 and not flow.is_shared(name))
    ]
    return answers.put(anew, dict.fromkeys(again)).evolve(agreed=False, agreed_in=None)


def _replay(runner: Runner, reply: Reply, saved: TaskContext, task: TaskContext, flow: Graph) -> TaskContext | None:
    """Runs `task` from the flow's start. Returns it if it gets to where `saved` stands, with the same values."""
    has_written = WROTE in saved.trail
    # After a write, a look-up would see what the write did. So the replay then passes over every action.
    replaying = replace(runner, is_read_only=lambda name: False) if has_written else runner
    for number in range(len(flow.steps)):
        _, task, stop = replaying.run_flow(reply, task, flow, "statement", {}, step_done=number > 0)
        if task.step_id == saved.step_id:
            waits_alike = isinstance(stop, RunAction) if saved.action else isinstance(stop, Ask | Listen)
            if not waits_alike or _own_slots(task, flow) != _own_slots(saved, flow):
                return None
            task = task.evolve(
                slots=saved.slots, unchecked=saved.unchecked, filled_for_session=saved.filled_for_session
            )
            return answers.mark_write(task) if has_written and WROTE not in task.trail else task
        if isinstance(stop, RunAction) and has_written:
            task = task if runner.is_read_only(stop.name) else answers.mark_write(task)
        elif not isinstance(stop, Listen):
            break
    return None


def _own_slots(task: TaskContext, flow: Graph) -> Json:
    """A replay may set a session slot that another task has changed since. The newer value stands."""
    return {name: value for name, value in task.slots.items() if not flow.is_shared(name)}


def _asks_the_same(reply: Reply, task: TaskContext, flow: Graph, names: Json) -> bool:
    """The step may now collect another slot. And a yes counts only for the very words that the customer read."""
    asked, slot_name = reply.dialogue.active_system_flow, answers.asking(task, flow)
    if not isinstance(asked, CollectSystemContext):
        return task.action is None
    try:
        text = (interpreter.question(task, flow, names) or {}).get("text", "")
    except FlowFault:
        return False
    same_words = interpreter.restore_line_breaks(text) == asked.response.get("text")
    return slot_name == asked.slot_name and (same_words or not flow.is_yes_or_no(asked.slot_name))
