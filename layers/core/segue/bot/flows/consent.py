"""A writing action runs only on the customer's word.

The customer has agreed to a task once they have answered one of its questions. They have agreed from the start if they
asked for the flow in words that cannot be misread: one of its examples, or a button. A task that reaches a writing
action before they have agreed first asks whether to go ahead.

A question in a called flow, such as a sign-in, is not about the task, so its answer does not count. Only a yes counts
there, and only for the writing actions of that called flow.

The customer can change their mind until the action is claimed. So before a reply asks for an action, it looks at
every later message of the burst. Only a message that is plainly harmless lets the action run.
"""

from collections.abc import Callable

from segue.bot.commands import Command, Courtesy, OfferArticles, Quote, SetSlot, StartFlow
from segue.bot.flows import choices, lapses
from segue.bot.flows.catalog import Catalog, Graph
from segue.bot.understanding.slot_values import coerce
from segue.bot.understanding.yes_no import calls_something_off, is_aside, is_only_friendly
from segue.contracts.base import Json
from segue.contracts.dialogue import DialogueState, TaskContext
from segue.contracts.events import FocusedObject, UserMessage


def plainly_requested(
    catalog: Catalog, dialogue: DialogueState, commands: list[Command], text: str, buttons: Callable[[], list[str]]
) -> set[str]:
    """The flows that a message asks for in words that cannot be misread."""
    starts = [command for command in commands if isinstance(command, StartFlow) and command.flow_id in catalog]
    # To start a lapsed request again is not yet to agree to what it will do.
    picks_count = not lapses.is_offer_open(catalog, dialogue)
    # Nor is a button that an HTTP agent has offered, since no flow stands behind its label.
    buttons = list if dialogue.fallback_spoke_last else buttons
    return {
        each.flow_id
        for each in starts
        if catalog[each.flow_id].is_example(text) or (picks_count and (each.chosen or text in buttons()))
    }


def note_answer(task: TaskContext, flow: Graph, answer: object) -> TaskContext:
    """The customer has answered the task's open question."""
    if isinstance(answer, str) and calls_something_off(answer):
        # An answer such as "I changed my mind" may be about the request itself.
        return task.evolve(agreed=not flow.confirms, agreed_in=None)
    if call := flow.called.get(task.step_id or ""):
        return task.evolve(agreed_in=call.prefix if answer else None) if isinstance(answer, bool) else task
    return task.evolve(agreed=True)


def names_something_else(card: FocusedObject | None, task: TaskContext) -> bool:
    return card is not None and card.id not in map(str, task.slots.values())


def withdraw(task: TaskContext) -> TaskContext:
    """The task stays at its writing action, and asks whether to go ahead."""
    return task.evolve(agreed=False, action="asking")


def stops_action(
    catalog: Catalog, task: TaskContext, asked: str | None, message: UserMessage, commands: list[Command]
) -> bool:
    """True unless the message is plainly no reason to stop the action at which `task` stands."""
    if names_something_else(message.object, task):
        return True
    flow, text, about_task = catalog[task.flow_id], message.content, True
    for command in commands:
        match command:
            case StartFlow(flow_id) if flow_id in catalog and flow_id != task.flow_id:
                is_harmless = not catalog.hands_over(flow_id) and (catalog[flow_id].is_example(text) or is_aside(text))
                is_harmless &= not any(flow.is_shared(name) and name in task.slots for name in catalog[flow_id].empties)
                about_task = False
            case Quote() | OfferArticles():
                is_harmless = is_aside(text)
            case SetSlot(name, value):
                repeats = value is not None and coerce(flow.slot(name), value) == task.slots.get(name, name == asked)
                is_harmless = repeats or not about_task
            case Courtesy(kind):
                is_harmless = kind != "wait" and is_only_friendly(text)
            case _:
                is_harmless = False
        if not is_harmless:
            return True
    return False


def values_to_confirm(task: TaskContext, flow: Graph, names: Json) -> list[Json]:
    """What the question whether to go ahead shows, since the customer may never have been asked for these."""
    # What a sign-in has collected may be secret, and is not part of the request.
    asked = [
        name
        for step_id, name in flow.slot_at.items()
        if step_id not in flow.called or _is_part_of_request(task, flow, step_id)
    ]
    return [
        {"label": flow.label(name), "value": choices.said_back(task, flow, name, names)}
        for name in dict.fromkeys([*asked, *task.from_card])
        if name in task.slots and not flow.is_yes_or_no(name)
    ]


def _is_part_of_request(task: TaskContext, flow: Graph, step_id: str) -> bool:
    """True for a called flow's question if the writing action is in the same call, or if the answer is a choice."""
    slot = flow.slot(flow.slot_at[step_id])
    return (task.step_id or "").startswith(flow.called[step_id].prefix) or bool(slot.choices or slot.choices_from)
