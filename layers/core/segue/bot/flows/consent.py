"""A writing action runs only on the customer's word.

A task *has the customer's word* once they have answered one of its questions. It has it from the start if they asked
for the flow in words that cannot be misread: one of its examples, or a button. A task that reaches a writing action
without their word first asks whether to go ahead.

The customer can take their word back until the action is claimed. So before a reply asks for an action, it looks at
every later message of the burst. Only a message that is plainly harmless lets the action run.
"""

from collections.abc import Callable

from segue.bot.commands import Command, Courtesy, OfferArticles, Quote, SetSlot, StartFlow
from segue.bot.flows.catalog import Catalog, Graph
from segue.bot.understanding.slot_values import coerce, shown
from segue.bot.understanding.yes_no import hesitates
from segue.contracts.base import Json
from segue.contracts.dialogue import TaskContext
from segue.contracts.events import UserMessage


def plainly_requested(
    catalog: Catalog, commands: list[Command], text: str, buttons: Callable[[], list[str]]
) -> set[str]:
    """The flows that a message asks for in words that cannot be misread."""
    starts = (command for command in commands if isinstance(command, StartFlow) and command.flow_id in catalog)
    return {
        each.flow_id for each in starts if each.chosen or catalog[each.flow_id].is_example(text) or text in buttons()
    }


def withdraw(task: TaskContext) -> TaskContext:
    """The task stays at its writing action, and asks whether to go ahead."""
    return task.evolve(has_word=False, action="asking")


def objects(
    catalog: Catalog, task: TaskContext, asked: str | None, message: UserMessage, commands: list[Command]
) -> bool:
    """True unless the message is plainly no reason to stop the action at which `task` stands."""
    if message.object and message.object.id not in map(str, task.slots.values()):
        return True
    flow, about_task = catalog[task.flow_id], True
    for command in commands:
        match command:
            case StartFlow(flow_id) if flow_id in catalog:
                if hesitates(message.content) or catalog.hands_over(flow_id):
                    return True
                about_task = flow_id == task.flow_id
            case SetSlot(name, value):
                repeats = value is not None and coerce(flow.slot(name), value) == task.slots.get(name, name == asked)
                if about_task and not repeats:
                    return True
            case Quote() | OfferArticles() if not hesitates(message.content):
                pass
            case Courtesy(kind) if kind != "wait":
                pass
            case _:
                return True
    return False


def values_to_confirm(task: TaskContext, flow: Graph) -> list[Json]:
    """What the question whether to go ahead shows, since the customer may never have been asked for these."""
    return [
        {"label": flow.label(name), "value": shown(task.slots[name])}
        for name in dict.fromkeys([*flow.slot_at.values(), *task.from_card])
        if name in task.slots and not flow.is_yes_or_no(name)
    ]
