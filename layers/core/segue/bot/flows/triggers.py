"""Builds the reply when the bot speaks first: for a server's trigger, the greeting or the nudge.

A trigger's flow runs as a new task, on top of the customer's own. If it only says something, the customer's question
stays open and is not asked again, so that an "ok" to the news is not taken for a yes. If it asks something, it is an
ordinary task from then on, and the customer's task is resumed after it.
"""

import logging

from segue.bot.flows import answers, consent, ending, session, tasks
from segue.bot.flows.reply import Reply
from segue.bot.flows.runner import LookUpFailed, Runner
from segue.bot.flows.situation import has_question
from segue.bot.grammar import SYSTEM_PREFIX
from segue.contracts.agent import IDLE, AgentRequest, Draft, Trigger
from segue.contracts.errors import CallFailed
from segue.contracts.segments import is_question

logger = logging.getLogger("segue")


def build_reply(runner: Runner, request: AgentRequest, trigger: Trigger) -> Draft:
    """Raises CallFailed, since an apology would mean nothing to a customer who has not asked."""
    dialogue = session.catch_up(runner.catalog, request.dialogue)
    before = Reply(dialogue.evolve(question_owed=False, handover_reason=None, writes=0), card=None)
    if trigger.owed:
        reply = _run_flow(runner, before, trigger)
    elif trigger.name == IDLE:
        reply = _nudge(runner, before) if request.question_seen else before
    else:
        reply = tasks.follow_link(runner, runner.run_system_flow(before, SYSTEM_PREFIX + trigger.name, {}, "statement"))
    if reply.said:
        reply = reply.with_state(fallback_spoke_last=False)
    if reply.must_stop or ending.question_digest(reply.dialogue) != ending.question_digest(dialogue):
        reply = _take_the_floor(runner, reply.without_offers(), trigger)
    else:
        asked = trigger.name == IDLE or any(map(is_question, reply.said))
        reply = reply.with_state(
            active_system_flow=dialogue.active_system_flow,
            asked_in_between=dialogue.asked_in_between or (asked and bool(reply.said)),
        )
        return Draft(list(reply.said), reply.dialogue, follow_up_reason=reply.follow_up_reason)
    return ending.as_draft(runner, reply, list(reply.said))


def _run_flow(runner: Runner, reply: Reply, trigger: Trigger) -> Reply:
    if trigger.name not in runner.catalog:
        raise CallFailed("a deploy has removed the trigger's flow")
    if not runner.guard_holds(trigger.name, reply.dialogue):
        logger.warning("Flow %s was triggered, but its `if` does not hold", trigger.name)
        return reply
    task = tasks.new_task(runner, reply, trigger.name)
    flow = runner.catalog[trigger.name]
    # Only the customer answers a question for a yes or no.
    given = {
        name: value for name, value in trigger.slots.items() if not (name in flow.collects and flow.is_yes_or_no(name))
    }
    task = answers.put(task, answers.fitted(flow, given))
    task = task.evolve(aside=True, agreed=True, triggered=True, from_trigger=tuple(given))
    # A writing action that a handover has held up must not run just because this task ends.
    waiting = [consent.withdraw(each) if each.action == "due" else each for each in reply.dialogue.tasks]
    try:
        return tasks.run(runner, reply._replace(dialogue=reply.dialogue.with_tasks([*waiting, task])))
    except tasks.TaskFailed as failure:
        retryable = isinstance(failure.cause, LookUpFailed)
        raise CallFailed(f"flow {trigger.name} failed: {failure.cause!r}", retryable=retryable) from None


def _nudge(runner: Runner, reply: Reply) -> Reply:
    is_current = reply.task is None or runner.catalog.can_run(reply.task)
    if not (is_current and has_question(runner.catalog, reply)):
        return reply
    return runner.phrase(reply.with_state(nudged_at_question=ending.question_digest(reply.dialogue)), IDLE)


def _take_the_floor(runner: Runner, reply: Reply, trigger: Trigger) -> Reply:
    """The trigger has led to a question, a handover or a writing action."""
    if reply.task and reply.task.triggered:
        reply = reply.with_task(reply.task.evolve(aside=not runner.catalog.asks(reply.task.flow_id)))
    reply = tasks.drop_oldest(runner, reply.with_state(failures=0))
    if reply.action:
        return reply
    return ending.close(runner, reply, ask=True).with_state(question_owed=trigger.owed and not reply.said)
