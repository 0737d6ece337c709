"""Builds the one reply to a burst of messages. A reply has four parts, in this order:

1. What the customer never got of the last reply, and must still hear (`unseen`).
2. What the messages cause: the flows that they start or move on (`messages`).
3. One remark, if the last message moved nothing: "You're welcome", "I didn't understand". Or the answer of a
   language model or an HTTP agent in its place (`fallback`).
4. The open question, once and at the end; or the handover.

If a flow reaches a writing action, the reply stops after part 2 and asks for that action. The conversation layer runs
it, calls `resume` with the result, and then calls `build_reply` again for the rest.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from operator import itemgetter

from segue.bot.commands import CannotHandle, Courtesy, Repeat
from segue.bot.flows import choices, consent, deploys, ending, interpreter, lapses, session, tasks, unseen
from segue.bot.flows.apply_commands import MAX_CHOICES
from segue.bot.flows.fallback import Fallback
from segue.bot.flows.messages import Attachment, Burst, Remark, count_failure, read_burst
from segue.bot.flows.reply import Reply
from segue.bot.flows.runner import Runner
from segue.bot.flows.situation import Reader, has_question, open_slot, question_seen
from segue.bot.flows.templates import FlowFault
from segue.bot.flows.unseen import Seen
from segue.bot.understanding.phrasebook import Utterance
from segue.contracts.agent import ActionResult, AgentRequest, Draft
from segue.contracts.dialogue import (
    CannotHandleSystemContext,
    CompletedSystemContext,
    DialogueState,
)
from segue.contracts.events import FocusedObject
from segue.contracts.segments import Segment

# After one of these, the bot does not repeat a question that the customer has already seen.
_STEPPING_AWAY = (Courtesy("wait"), Courtesy("goodbye"))
_REACTIONS = {"yes", "okay", "acknowledgement", "apology", "wait"}
_UNDERSTOOD_IN_PART = ("am_or_pm", "which_currency", "which_date", "range", "not_whole", "several", "declined")

History = Callable[[], list[dict[str, str]]]


def build_reply(runner: Runner, reader: Reader, request: AgentRequest, fallback: Fallback | None) -> Draft:
    begun = _begin(runner, request)
    burst = read_burst(runner, reader, begun, request.messages)
    draft = _from_flows(runner, request, begun, burst)
    if not (fallback and (reply := fallback.takes_over_from(runner.catalog, burst))):
        return draft
    reply = lapses.tell(runner, reply.with_state(failures=0, unclear=()), offer_seen=begun.seen.offer)
    closed = ending.close(runner, reply, ask=True)
    opened = _as_draft(
        runner, request, closed.with_state(fallback_spoke_last=True), unseen.said_again(request, moved_on=True)
    )
    cut = len(opened.segments) - (len(closed.said) - len(reply.said))
    opened = replace(opened, segments=opened.segments[:cut], ending=opened.segments[cut:])
    return fallback.answer(replace(request, dialogue=closed.dialogue), opened, otherwise=draft)


def _from_flows(runner: Runner, request: AgentRequest, begun: Reply, burst: Burst) -> Draft:
    reply, remark = burst.reply, burst.remark
    again = unseen.said_again(request, moved_on=burst.moved_on)
    if not reply.must_stop:
        reply = _remark(runner, reply, remark, request.history, alone=not (again or reply.said))
    if not reply.action:
        reply = ending.close(runner, reply, ask=not (remark in _STEPPING_AWAY and question_seen(runner.catalog, reply)))
    reply = lapses.tell(runner, reply, offer_seen=begun.seen.offer)
    if burst.consumed and not (again or reply.said or reply.action or request.dialogue.question_owed):
        reply = runner.phrase(reply, "go_on")
    unclear = reply.dialogue.unclear if reply.dialogue.is_offering or isinstance(remark, CannotHandle) else ()
    return _as_draft(
        runner, request, reply.with_state(unclear=unclear, fallback_spoke_last=False), again, burst.consumed
    )


def _as_draft(runner: Runner, request: AgentRequest, reply: Reply, again: list[Segment], consumed: int = 0) -> Draft:
    dialogue, owed = unseen.keep_owed_question(request, reply.dialogue, reply.said)
    return ending.as_draft(runner, reply._replace(dialogue=dialogue), [*again, *owed, *reply.said], consumed)


def resume(runner: Runner, dialogue: DialogueState, result: ActionResult) -> Draft:
    """What follows a writing action. A handover waits for the `build_reply` that comes next."""
    paused = [task for task in dialogue.paused_tasks if task.flow_id in runner.catalog]
    reply = Reply(dialogue.evolve(paused_tasks=paused), dialogue.focused_object, message=dialogue.action_message)
    reply = deploys.go_on(runner, tasks.go_on_after_action(runner, reply, result))
    if (reply.task or reply.dialogue.offered_person) and not reply.must_stop:
        reply = ending.close(runner, reply, ask=True)
    return Draft(list(reply.said), reply.dialogue, follow_up_reason=reply.follow_up_reason)


def _begin(runner: Runner, request: AgentRequest) -> Reply:
    """Deals with what a deploy has changed, and with what the last turn left unfinished."""
    dialogue = request.dialogue.evolve(question_owed=False)
    if not request.after_action and (dialogue.handover_reason or dialogue.writes):
        # These belong to an earlier turn that was cut off between its actions.
        dialogue = dialogue.evolve(handover_reason=None, writes=0)
    message = dialogue.action_message if request.after_action else None
    reply = Reply(dialogue, dialogue.focused_object, message=message, new_person=session.is_new_person(dialogue))
    reply, same_question = deploys.catch_up(runner, reply)
    task = reply.task
    if task and task.action == "claimed":
        # The action's result never came back. Running it again now would use a new key.
        return tasks.abandon(runner, reply, "action_failed")
    if task and task.action == "due" and not request.after_action:
        # A handover or a failure came between two actions. Much may have happened since the customer's yes.
        return reply.with_task(consent.withdraw(task))
    if task and not dialogue.offered_person and (not same_question or task.action == "due" or task.step_id is None):
        return deploys.go_on(runner, tasks.attempt(runner, reply, lambda reply: tasks.run(runner, reply)))
    return lapses.open_offer(runner, reply._replace(seen=_seen(runner, reply, request)) if same_question else reply)


def _seen(runner: Runner, reply: Reply, request: AgentRequest) -> Seen:
    """Which question the customer's messages may answer."""
    task, slot_name = reply.task, open_slot(runner.catalog, reply)
    if reply.dialogue.asked_in_between:
        # A "yes", a "2" or a "sorry, I was away" may be meant for the nudge or the trigger. Other answers are plain.
        is_reaction = any(Utterance(message.content).kinds & _REACTIONS for message in request.messages)
        wants_yes = not (task and slot_name) or runner.catalog[task.flow_id].is_yes_or_no(slot_name)
        if wants_yes or is_reaction or request.buttons():
            return Seen()
    if task and slot_name and not (request.question_seen or request.unseen or request.after_action):
        with suppress(FlowFault):
            question = interpreter.question(task, runner.catalog[task.flow_id], runner.names) or {}
            if unseen.was_asked_by_person(question.get("text", ""), request.person_said()):
                return Seen(flow_id=task.flow_id, is_last=True)
    return unseen.seen_question(request)


def _remark(runner: Runner, reply: Reply, remark: Remark | None, history: History, *, alone: bool) -> Reply:
    """`alone` is true if the reply has said nothing so far."""
    completed = reply.dialogue.active_system_flow
    question_open = has_question(runner.catalog, reply)
    match remark:
        case Courtesy():
            return runner.phrase(reply, remark.kind, busy=question_open or not alone)
        case Attachment():
            return runner.phrase(reply, "attachment", busy=question_open or not alone)
        case Repeat() if alone and not question_open:
            return reply.say(Segment(text=text) for text in _last_reply(history()))
        case FocusedObject() if not (question_open or reply.said):
            flow_ids = runner.catalog.flows_by_card.get(remark.type, [])
            uses = [runner.catalog[each].name for each in flow_ids if runner.guard_holds(each, reply.dialogue)]
            title = " ".join((remark.title or remark.id).split())
            return runner.phrase(reply, "card", "announcement", uses[:MAX_CHOICES], title=title)
        case CannotHandle():
            return _not_understood(runner, reply, remark)
        case None | Repeat() if isinstance(completed, CompletedSystemContext) and not (reply.task or question_open):
            return tasks.follow_link(runner, runner.announce(reply, completed))
    return reply


def _not_understood(runner: Runner, reply: Reply, remark: CannotHandle) -> Reply:
    """Says so, and what kind of answer is wanted. A problem such as "morning or evening?" needs only the hint."""
    slot_name, counted = open_slot(runner.catalog, reply), count_failure(reply)
    if remark.problem not in _UNDERSTOOD_IN_PART:
        stopped = runner.announce(counted, CannotHandleSystemContext(reason=remark.reason))
        if isinstance(stopped.stop, interpreter.Link):
            return tasks.follow_link(runner, stopped._replace(reply=stopped.reply.with_state(offered_person=False)))
        counted = stopped.reply
    if not (reply.task and slot_name) or remark.reason or counted.dialogue.offered_person:
        return counted
    flow = runner.catalog[reply.task.flow_id]
    slot_type = (
        "choice" if slot_name in choices.current_slots(reply.task, flow, runner.names) else flow.slot(slot_name).type
    )
    return runner.phrase(counted, "hint", type=slot_type, problem=remark.problem)


def _last_reply(history: list[dict[str, str]]) -> list[str]:
    runs = [(role, [message["content"] for message in run]) for role, run in groupby(history, itemgetter("role"))]
    if runs and runs[-1][0] == "user":
        runs.pop()
    return runs[-1][1] if runs and runs[-1][0] == "assistant" else []
