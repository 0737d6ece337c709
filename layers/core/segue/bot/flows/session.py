"""Session slots: values that all tasks share, until the session ends or the `customer` changes.

The values are in `DialogueState.session_slots`. Each task has a copy among its own slots, so that templates and actions
read them like any other. After a flow has run, `share` takes what it changed to the session and to the other tasks.

A waiting task may have relied on the old value, for instance on a sign-in. So it loses its `flow_version`, and
`deploys` checks its earlier steps again before it goes on.
"""

from segue.bot.flows import answers
from segue.bot.flows.catalog import Catalog
from segue.contracts.base import Json, digest
from segue.contracts.dialogue import DialogueState, TaskContext


def share(catalog: Catalog, dialogue: DialogueState, task: TaskContext) -> DialogueState:
    """A customer's value is shared only once its collect step has accepted it."""
    changes = {
        name: task.slots.get(name)
        for name in catalog.session_slots
        if task.slots.get(name) != dialogue.session_slots.get(name)
        and name not in (*task.unchecked, *task.from_trigger)
    }
    return _change(catalog, dialogue, changes) if changes else dialogue


def catch_up(catalog: Catalog, dialogue: DialogueState) -> DialogueState:
    """Forgets the values that were for another customer, or that a deploy no longer shares."""
    customer = digest(dialogue.customer)[:12] if dialogue.customer else None
    if customer != dialogue.made_for:
        emptied = _change(catalog, dialogue, dict.fromkeys(dialogue.session_slots))
        return emptied.with_tasks([task.evolve(flow_version=None) for task in emptied.tasks]).evolve(made_for=customer)
    gone = dialogue.session_slots.keys() - catalog.session_slots
    return _change(catalog, dialogue, dict.fromkeys(gone)) if gone else dialogue


def _change(catalog: Catalog, dialogue: DialogueState, changes: Json) -> DialogueState:
    def updated(task: TaskContext) -> TaskContext:
        own = {name: value for name, value in changes.items() if name not in task.from_trigger}
        relied = task.flow_id in catalog and not own.keys().isdisjoint(catalog[task.flow_id].uses)
        unchecked = tuple(name for name in task.unchecked if name not in own)
        return answers.put(task, own).evolve(unchecked=unchecked, flow_version=None if relied else task.flow_version)

    values = {name: value for name, value in (dialogue.session_slots | changes).items() if value is not None}
    return dialogue.with_tasks(list(map(updated, dialogue.tasks))).evolve(session_slots=values)
