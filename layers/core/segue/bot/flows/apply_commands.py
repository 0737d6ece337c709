"""What one message does to the tasks.

Understanding has turned the message into commands. They are applied in a fixed order: cancel or resume, then the
values for the active task, then the flows to start. Commands may come from a language model, so nothing in them is
trusted: each rule about which value may go where is enforced here.
"""

from segue.bot.commands import (
    AGREEMENT_IN_DOUBT,
    GO_AHEAD,
    Cancel,
    Clarify,
    Command,
    InferredValue,
    Resume,
    SetSlot,
    StartFlow,
    Value,
)
from segue.bot.flows import answers, choices, consent, tasks
from segue.bot.flows.catalog import Graph
from segue.bot.flows.reply import Reply
from segue.bot.flows.runner import Runner
from segue.bot.understanding.message_kinds import clauses, may_correct
from segue.bot.understanding.phrasebook import Utterance
from segue.bot.understanding.slot_values import coerce
from segue.bot.understanding.yes_no import read_yes_no
from segue.contracts.dialogue import CannotHandleSystemContext, DialogueState, TaskContext
from segue.contracts.events import FocusedObject

MAX_CHOICES = 4

# The values that a message gives to one task, by slot.
Values = dict[str, SetSlot]


def apply_commands(
    runner: Runner, reply: Reply, commands: list[Command], card: FocusedObject | None, plainly_requested: set[str]
) -> tuple[Reply, bool]:
    """Applies one message and runs the flows on. Also returns whether the message was of any use. Raises TaskFailed."""
    catalog, paused = runner.catalog, reply.dialogue.paused_tasks
    for_active, starts = share_values(runner, reply.dialogue, commands)
    used = True
    declined = (
        SetSlot(GO_AHEAD, False) in for_active.values() and reply.task and reply.task.flow_id == reply.seen.flow_id
    )
    if reply.task and (Cancel() in commands or (declined and len(for_active) == 1)):
        for_active = {}
        reply = tasks.cancel(runner, _forget_question(reply), reply.task)
    elif Resume() in commands and paused and not starts:
        reply = tasks.start(runner, reply, paused[-1].flow_id)
    else:
        used = False
    # A card belongs to the flow that its message starts, if it starts one.
    reply, answered = _answer_active(runner, reply, for_active, None if starts else card)
    if reply.task and AGREEMENT_IN_DOUBT in commands:
        reply = _forget_question(reply).with_task(_needs_a_yes(reply.task, catalog[reply.task.flow_id]))
    if starts:
        return _start_flows(runner, reply.without_offers(), starts, card, plainly_requested), True
    if used := used or answered:
        reply = tasks.run(runner, reply.without_offers())
    elif used := bool(reply.task and reply.task.step_id in catalog[reply.task.flow_id].listens):
        reply = tasks.run(runner, reply.without_offers(), step_done=True)
    if not reply.action and (flow_ids := _flows_to_offer(runner, reply.dialogue, commands)):
        return reply.without_offers().with_state(offered_flows=flow_ids), True
    return reply, used


def share_values(runner: Runner, dialogue: DialogueState, commands: list[Command]) -> tuple[Values, dict[str, Values]]:
    """Sorts a message's values into those for the active task, and those for each flow that it starts."""
    catalog, active = runner.catalog, dialogue.active_task
    ids = (command.flow_id for command in commands if isinstance(command, StartFlow))
    starts: dict[str, Values] = {flow_id: {} for flow_id in ids if runner.may_request(dialogue, flow_id)}
    for_active: Values = {}
    # A value that comes before any start is for the active task, if there is one.
    current = None if active and Cancel() not in commands else next(iter(starts), None)
    for command in commands:
        if isinstance(command, StartFlow) and command.flow_id in starts:
            current = command.flow_id
        elif isinstance(command, SetSlot):
            if (
                current
                and command.name in catalog[current].collects
                and not catalog[current].is_yes_or_no(command.name)
            ):
                starts[current][command.name] = command
            else:
                for_active[command.name] = command
    if Cancel() not in commands and active and active.flow_id in starts:
        # Asking for the flow that is already under way only adds values to it.
        for_active |= starts[active.flow_id]
        starts[active.flow_id] = {}
    return for_active, dict(list(starts.items())[: tasks.MAX_PAUSED])


def _start_flows(
    runner: Runner, reply: Reply, starts: dict[str, Values], card: FocusedObject | None, plainly_requested: set[str]
) -> Reply:
    if (task := reply.task) and (
        task.action == "due" or answers.asking(task, runner.catalog[task.flow_id]) in task.slots
    ):
        # The same message has answered the active task's question, so that task goes first.
        reply = tasks.run(runner, reply)
    for flow_id, values in starts.items():
        if not runner.guard_holds(flow_id, reply.dialogue):
            # An earlier flow of the same message has closed it, as a sign-out does.
            reply = runner.announce(reply, CannotHandleSystemContext(reason="not_supported")).reply
        elif not reply.must_stop:
            reply, _ = _answer_active(runner, tasks.start(runner, reply, flow_id), values, card)
            if reply.task and reply.task.step_id is None and reply.message and len(starts) == 1:
                reply = reply.with_task(choices.keep_request(reply.task, runner.catalog[flow_id], reply.message.text))
            if reply.task and flow_id in plainly_requested and not reply.task.inferred:
                reply = reply.with_task(reply.task.evolve(agreed=True))
            reply = tasks.run(runner, reply)
        elif not (reply.task and reply.task.flow_id == flow_id):
            # The request waits on the stack until the action or the handover is over.
            reply, task = tasks.take(runner, reply, flow_id)
            reply, task, _ = _answer(runner, reply, task, values, card)
            reply = reply.with_state(
                paused_tasks=[
                    *reply.dialogue.paused_tasks,
                    task.evolve(agreed=task.agreed or (flow_id in plainly_requested and not task.inferred)),
                ]
            )
    return tasks.drop_oldest(runner, reply)


def _answer_active(runner: Runner, reply: Reply, values: Values, card: FocusedObject | None) -> tuple[Reply, bool]:
    if not (reply.task and (values or card)):
        return reply, False
    reply, task, used = _answer(runner, reply, reply.task, values, card)
    return reply.with_task(task), used


def _answer(
    runner: Runner, reply: Reply, task: TaskContext, given: Values, card: FocusedObject | None
) -> tuple[Reply, TaskContext, bool]:
    """Gives a message's card and values to a task. Also returns whether any of them was for it."""
    flow, before = runner.catalog[task.flow_id], task
    asked = answers.asking(task, flow)
    question_seen = task.flow_id == reply.seen.flow_id
    given = _allowed(task, flow, given, card, question_seen=question_seen)
    values = {name: each.value for name, each in given.items()}
    values = _without_next_round(reply, task, flow, values)
    yes_or_no = values.pop(asked, None) if asked and flow.is_yes_or_no(asked) else None
    if card:
        task = answers.take_card(task, flow, card)
    refused = False
    for name, value in values.items():
        changed = _set(task, flow, name, value)
        if answers.is_locked(task, flow, name):
            if changed and changed.slots != task.slots:
                reply, refused = runner.phrase(reply, "kept_for_session", "statement", label=flow.label(name)), True
        elif (
            changed
            and changed.slots != task.slots
            and answers.is_filled(task, name)
            and answers.is_final(task, flow, name)
        ):
            reply, refused = runner.phrase(reply, "too_late", "statement"), True
        else:
            task = changed or task
    # A new value outranks a yes or no in the same message, even if the new value is refused.
    corrected = any(answers.is_filled(before, name) and value != before.slots[name] for name, value in values.items())
    corrected |= any(task.slots.get(name) != value for name, value in before.slots.items())
    corrected |= yes_or_no is True and consent.names_something_else(card, task)
    if asked and not corrected and (verdict := coerce(flow.slot(asked), yes_or_no)) is not None:
        task = _take_yes_or_no(task, asked, verdict)
    if asked and not flow.is_yes_or_no(asked):
        # A question for a yes or no usually shows the new value by itself.
        reply = _tell_corrections(runner, reply, before, task, list(values))
    if question_seen and asked in task.slots:
        task = consent.note_answer(task, flow, task.slots[asked])
    task = _note_inferred(before, task, flow, given)
    if question_seen and (corrected or (task.slots, task.action) != (before.slots, before.action)):
        reply = _forget_question(reply)
    return reply, task, refused or task is not before


def _note_inferred(before: TaskContext, task: TaskContext, flow: Graph, given: Values) -> TaskContext:
    """After a value that only a language model has read, nothing but a yes counts as the customer's agreement."""
    changed = [each for name, each in given.items() if task.slots.get(name) not in (None, before.slots.get(name))]
    if any(isinstance(each, InferredValue) for each in changed):
        return _needs_a_yes(task, flow)
    if not task.inferred:
        return task
    said_yes = task.action == "due" or (task.step_id not in flow.called and any(each.value is True for each in changed))
    return task.evolve(inferred=False) if said_yes else task.evolve(agreed=False) if task.agreed else task


def _needs_a_yes(task: TaskContext, flow: Graph) -> TaskContext:
    return task.evolve(inferred=True, agreed=False, agreed_in=None) if flow.confirms else task


def _without_next_round(
    reply: Reply, task: TaskContext, flow: Graph, values: dict[str, Value | None]
) -> dict[str, Value | None]:
    """At "Add another?", the item in "yes, a large one" corrects nothing. Its own question comes next."""
    asked = answers.asking(task, flow)
    if not (asked and flow.is_yes_or_no(asked) and reply.message and flow.leads_back(task)):
        return values
    text, question_seen = reply.message.text, task.flow_id == reply.seen.flow_id
    if not values.keys() - {asked} or may_correct(Utterance(text)):
        return values
    says_yes = question_seen and any(read_yes_no(each, okay_is_yes=False) for each in clauses(text)[:1])
    return {asked: True} if says_yes else {}


def _tell_corrections(runner: Runner, reply: Reply, before: TaskContext, task: TaskContext, names: list[str]) -> Reply:
    for name in names:
        if name in before.slots and name in task.slots and task.slots[name] != before.slots[name]:
            flow = runner.catalog[task.flow_id]
            value = choices.said_back(task, flow, name, runner.names)
            reply = runner.phrase(reply, "corrected", label=flow.label(name), value=value)
    return reply


def _take_yes_or_no(task: TaskContext, asked: str, verdict: Value) -> TaskContext:
    if asked != GO_AHEAD:
        return answers.put(task, {asked: verdict})
    return task.evolve(agreed=True, action="due") if verdict else task


def _allowed(
    task: TaskContext, flow: Graph, values: Values, card: FocusedObject | None, *, question_seen: bool
) -> Values:
    """The values that this message may give to the task."""
    asked = answers.asking(task, flow)
    # A language model can tell that "to Tom" is for the recipient, though it was written before the question.
    is_meant = asked and isinstance(values.get(asked), InferredValue) and not flow.is_yes_or_no(asked)
    refused = set() if question_seen or is_meant else {asked}
    if card:
        # Words that come with a card, such as "this one", are not its id.
        refused.update(answers.card_values(task, flow, card))
    return {
        name: value
        for name, value in values.items()
        if (name in flow.collects or name == asked) and not (name in refused and flow.needs_its_question(name))
    }


def _set(task: TaskContext, flow: Graph, name: str, given: Value | None) -> TaskContext | None:
    """Stores a value other than the open question's yes or no. Returns None if the value is refused."""
    value, filled = None if given is None else coerce(flow.slot(name), given), answers.is_filled(task, name)
    if value is None and (given is not None or not filled):
        return None
    if filled and task.slots[name] == value:
        return answers.put(task, {name: value})
    if flow.is_yes_or_no(name):
        # Only its own question fills a yes or no. A change of mind brings that question back.
        return answers.change(task, flow, name, None) if filled else None
    return answers.change(task, flow, name, value)


def _flows_to_offer(runner: Runner, dialogue: DialogueState, commands: list[Command]) -> tuple[str, ...]:
    offers = (
        [flow_id for flow_id in command.flow_ids if runner.may_request(dialogue, flow_id)]
        for command in commands
        if isinstance(command, Clarify)
    )
    return next(filter(None, (tuple(dict.fromkeys(ids))[:MAX_CHOICES] for ids in offers)), ())


def _forget_question(reply: Reply) -> Reply:
    """The active task has changed, so the question that the customer saw is no longer the open one."""
    return reply._replace(seen=reply.seen._replace(flow_id=None))
