"""A writing action runs only on the customer's word.

The customer has agreed to a task once they have answered one of its questions. They have agreed from the start if they
asked for the flow in words that cannot be misread: one of its examples, or a button. A task that reaches a writing
action before they have agreed first asks whether to go ahead.

The customer can change their mind until the action is claimed. So before a reply asks for an action, it looks at
every later message of the burst. Only a message that is plainly harmless lets the action run.
"""

from collections.abc import Callable

from segue.bot.commands import Command, Courtesy, OfferArticles, Quote, SetSlot, StartFlow
from segue.bot.flows import lapses
from segue.bot.flows.catalog import Catalog, Graph
from segue.bot.understanding.slot_values import coerce, shown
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
    return {
        each.flow_id
        for each in starts
        if catalog[each.flow_id].is_example(text) or (picks_count and (each.chosen or text in buttons()))
    }


def shows_agreement(answer: object) -> bool:
    """False for an answer such as "I changed my mind", which may be about the request itself."""
    return not (isinstance(answer, str) and calls_something_off(answer))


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


def values_to_confirm(task: TaskContext, flow: Graph) -> list[Json]:
    """What the question whether to go ahead shows, since the customer may never have been asked for these."""
    return [
        {"label": flow.label(name), "value": shown(task.slots[name])}
        for name in dict.fromkeys([*flow.slot_at.values(), *task.from_card])
        if name in task.slots and not flow.is_yes_or_no(name)
    ]
