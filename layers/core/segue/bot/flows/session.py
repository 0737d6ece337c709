"""Session slots: values that all tasks share, until the session ends or the `customer` changes.

The values are in `DialogueState.session_slots`. Each task has a copy among its own slots, so that templates and actions
read them like any other. After a flow has run, `share` takes what it changed to the session and to the other tasks.

A waiting task may have relied on the old value, for instance on a sign-in. So it loses its `flow_version`, and
`deploys` checks its earlier steps again before it goes on. It is cancelled if the emptied slot is one that it filled
itself, or if another person has signed in: its answers are then no longer this customer's.
"""

from segue.bot.flows import answers
from segue.bot.flows.catalog import Catalog
from segue.contracts.base import Json
from segue.contracts.dialogue import DialogueState, TaskContext


def share(catalog: Catalog, dialogue: DialogueState, task: TaskContext) -> tuple[DialogueState, TaskContext]:
    """A customer's value is shared only once its collect step has accepted it."""
    own = (*task.unchecked, *task.from_trigger)
    changes = {
        name: task.slots.get(name)
        for name in catalog.session_slots
        if task.slots.get(name) != dialogue.session_slots.get(name) and name not in own
    }
    if not changes:
        return dialogue, task
    filled = tuple(name for name in dict.fromkeys([*task.filled_for_session, *changes]) if name in task.slots)
    return _change(catalog, dialogue, changes), task.evolve(filled_for_session=filled)


def is_new_person(dialogue: DialogueState) -> bool:
    return dialogue.person_version > dialogue.made_for


def catch_up(catalog: Catalog, dialogue: DialogueState) -> DialogueState:
    """Forgets the values that were for another `customer`, or that a deploy no longer shares."""
    if dialogue.made_for != dialogue.customer_version:
        is_new = is_new_person(dialogue)
        emptied = _change(catalog, dialogue, dict.fromkeys(dialogue.session_slots))
        tasks = [task.evolve(flow_version=None, is_void=task.is_void or is_new) for task in emptied.tasks]
        return emptied.with_tasks(tasks).evolve(made_for=dialogue.customer_version)
    gone = dialogue.session_slots.keys() - catalog.session_slots
    return _change(catalog, dialogue, dict.fromkeys(gone)) if gone else dialogue


def _change(catalog: Catalog, dialogue: DialogueState, changes: Json) -> DialogueState:
    def updated(task: TaskContext) -> TaskContext:
        own = {name: value for name, value in changes.items() if name not in task.from_trigger}
        # Checking this task again would only fill the slot again, from the answers that it still holds.
        is_void = task.is_void or any(own.get(name, True) is None for name in task.filled_for_session)
        relied = is_void or (task.flow_id in catalog and not own.keys().isdisjoint(catalog[task.flow_id].uses))
        return answers.put(task, own).evolve(
            unchecked=tuple(name for name in task.unchecked if name not in own),
            is_void=is_void,
            flow_version=None if relied else task.flow_version,
        )

    values = {name: value for name, value in (dialogue.session_slots | changes).items() if value is not None}
    return dialogue.with_tasks(list(map(updated, dialogue.tasks))).evolve(session_slots=values)
