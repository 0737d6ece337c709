"""How a reply ends: with the open question, with the handover, or at a writing action."""

from segue.bot.commands import GO_AHEAD
from segue.bot.flows import answers, consent, interpreter, lapses, tasks
from segue.bot.flows.reply import Reply
from segue.bot.flows.runner import Runner
from segue.bot.flows.situation import has_question
from segue.bot.flows.templates import FlowFault
from segue.bot.grammar import SYSTEM_PREFIX
from segue.contracts.agent import IDLE, Draft
from segue.contracts.base import digest
from segue.contracts.dialogue import CollectSystemContext, DialogueState, TaskContext
from segue.contracts.segments import Segment


def as_draft(runner: Runner, reply: Reply, segments: list[Segment], consumed: int = 0) -> Draft:
    dialogue, follow_up = reply.dialogue, reply.follow_up_reason
    if reply.action and reply.task:
        dialogue = dialogue.evolve(
            active_task=reply.task.evolve(action="claimed"),
            active_system_flow=None,
            writes=dialogue.writes + 1,
            action_message=reply.message,
        )
        return Draft(segments, dialogue, action=reply.action, consumed=consumed, follow_up_reason=follow_up)
    was_nudged = dialogue.nudged_at_question is not None and dialogue.nudged_at_question == question_digest(dialogue)
    may_nudge = runner.catalog.defines(SYSTEM_PREFIX + IDLE) and has_question(runner.catalog, reply) and not was_nudged
    return Draft(
        segments,
        dialogue.evolve(handover_reason=None, nudged_at_question=dialogue.nudged_at_question if was_nudged else None),
        dialogue.handover_reason,
        follow_up_reason=follow_up,
        may_nudge=may_nudge and not dialogue.handover_reason,
    )


def question_digest(dialogue: DialogueState) -> str:
    """Stays the same for as long as the same question is open."""
    places = [(task.flow_id, task.step_id, task.trail) for task in dialogue.tasks]
    return digest(places, dialogue.offered_flows, dialogue.offered_articles, dialogue.offered_person)[:8]


def close(runner: Runner, reply: Reply, *, ask: bool) -> Reply:
    """Ends the reply with the open question, or with the handover."""
    dialogue = reply.dialogue
    stays_open = not (ask or dialogue.handover_reason) and isinstance(dialogue.active_system_flow, CollectSystemContext)
    reply = reply.with_state(
        active_system_flow=dialogue.active_system_flow if stays_open else None,
        writes=0,
        action_message=None,
        asked_in_between=dialogue.asked_in_between and not ask,
    )
    if dialogue.handover_reason:
        reply = reply.without_offers().with_state(failures=0)
        # A flow that hands over has usually said so in its own words.
        has_said_so = dialogue.handover_reason == "flow" and any(segment.kind == "statement" for segment in reply.said)
        return reply if has_said_so else runner.phrase(reply, "handover")
    if not ask:
        return reply
    if dialogue.offered_person:
        return runner.phrase(reply, "offer_person", "question")
    if lapses.is_offer_open(runner.catalog, dialogue):
        return lapses.ask(runner, reply)
    if dialogue.offered_articles:
        titles = [title for _, title in dialogue.offered_articles]
        return runner.phrase(reply, "offer_articles", "question", titles, names=titles)
    if dialogue.offered_flows:
        names = [runner.catalog[flow_id].name for flow_id in dialogue.offered_flows]
        return runner.phrase(reply, "clarify", "question", names, names=names)
    try:
        return _ask(runner, reply, reply.task) if reply.task else reply
    except FlowFault as fault:
        return runner.phrase(tasks.fail(runner, reply, fault, said_before=len(reply.said)), "offer_person", "question")


def _ask(runner: Runner, reply: Reply, task: TaskContext) -> Reply:
    flow = runner.catalog[task.flow_id]
    slot_name, response = answers.asking(task, flow), interpreter.question(task, flow, runner.names)
    if slot_name == GO_AHEAD:
        name, values = runner.catalog.name(task), consent.values_to_confirm(task, flow, runner.names)
        return runner.phrase(reply, "go_ahead", "question", flow.yes_and_no, name=name, answers=values)
    if not (slot_name and response):
        return reply
    context = CollectSystemContext(slot_name=slot_name, response=response)
    reply, system_task, _ = runner.announce(reply, context, "question")
    text = interpreter.restore_line_breaks(response["text"])
    return reply.with_state(active_system_flow=context.evolve(step_id=system_task.step_id, response={"text": text}))
