"""How a task's slots are filled, corrected and asked again. Each function returns a new task.

A task's *trail* lists the collect steps that it has passed. Later steps have relied on those answers. So to change
one, the task goes back to its step and runs the later steps again. It never goes back past a writing action.
"""

from collections.abc import Mapping

from segue.bot.commands import GO_AHEAD
from segue.bot.flows.catalog import Graph
from segue.bot.understanding.slot_values import coerce, is_free_text
from segue.contracts.dialogue import WROTE, TaskContext
from segue.contracts.events import FocusedObject


def asking(task: TaskContext, flow: Graph) -> str | None:
    """The slot that the task's open question is for."""
    return GO_AHEAD if task.action == "asking" else flow.slot_at.get(task.step_id or "")


def is_filled(task: TaskContext, name: str) -> bool:
    return name in task.slots and name not in task.stale


def is_final(task: TaskContext, flow: Graph, name: str) -> bool:
    """True if a writing action has run since the slot was answered."""
    position = _answered_at(task, flow, name)
    return position is not None and WROTE in task.trail[position:]


def is_locked(task: TaskContext, flow: Graph, name: str) -> bool:
    """True if the slot holds the session's value. Other flows rely on its checks, so only its question changes it."""
    is_sessions = flow.is_shared(name) and name in task.slots and name not in (*task.unchecked, *task.from_trigger)
    return is_sessions or (name in task.closed and name != asking(task, flow))


def put(task: TaskContext, values: Mapping[str, object]) -> TaskContext:
    """Stores values. None empties a slot; `0` and `false` fill it."""
    return task.evolve(
        slots={name: value for name, value in {**task.slots, **values}.items() if value is not None},
        stale=tuple(name for name in task.stale if name not in values),
        from_card=tuple(name for name in task.from_card if name not in values),
        unchecked=tuple(name for name in task.unchecked if values.get(name, task.slots[name]) == task.slots[name]),
    )


def fitted(flow: Graph, values: Mapping[str, object]) -> dict[str, object]:
    """Values from a `set` step or a trigger, each in its slot's type. One that does not fit is asked for."""

    def fit(name: str, value: object) -> object:
        typed = value if is_free_text(flow.slot(name)) else coerce(flow.slot(name), value)
        return value if typed is None and name not in flow.collects else typed

    return {name: fit(name, value) for name, value in values.items()}


def change(task: TaskContext, flow: Graph, name: str, value: object) -> TaskContext:
    """Stores a customer's value. If that corrects an answer, the task goes back and forgets each later yes or no."""
    is_asked = name == asking(task, flow)
    position, confirmations = None if is_asked else _answered_at(task, flow, name), {}
    if flow.is_shared(name) and not is_asked and name not in (*task.slots, *task.from_trigger):
        return task.evolve(given_early={**task.given_early, name: value})
    if position is not None:
        task = undo_sets(task, position)
        confirmations = dict.fromkeys(filter(flow.is_confirmation, _answered_from(task, flow, position)))
        task = task.evolve(step_id=task.trail[position], trail=task.trail[:position], action=None, agreed_in=None)
    task = put(task, {**confirmations, name: value})
    return task if value is None or name in task.unchecked else task.evolve(unchecked=(*task.unchecked, name))


def take_early_value(task: TaskContext, name: str) -> TaskContext:
    """A session slot's step has been reached, so the value that was kept for it can be checked."""
    early = dict(task.given_early)
    value, task = early.pop(name), task.evolve(given_early=early)
    return task if name in task.slots else put(task, {name: value}).evolve(unchecked=(*task.unchecked, name))


def set_slots(task: TaskContext, flow: Graph, values: Mapping[str, object]) -> TaskContext:
    """Runs a `set` step. A total or a fee must be worked out afresh after a correction, so the old one is kept."""
    old = {name: task.slots.get(name) for name in values if name not in flow.collects and not flow.is_shared(name)}
    if old:
        task = task.evolve(
            before_set={**task.before_set, len(task.trail): old | task.before_set.get(len(task.trail), {})}
        )
    return put(task, fitted(flow, values))


def undo_sets(task: TaskContext, position: int) -> TaskContext:
    """Undoes the `set` steps that came after this place on the trail."""
    for length in sorted(task.before_set, reverse=True):
        task = put(task, task.before_set[length]) if length > position else task
    return _keep_sets(task, position)


def shorten_trail(task: TaskContext, position: int) -> TaskContext:
    """No correction can go back to the steps from this place on. What they have set stays."""
    return _keep_sets(task, position).evolve(trail=task.trail[:position])


def _keep_sets(task: TaskContext, position: int) -> TaskContext:
    return task.evolve(before_set={length: old for length, old in task.before_set.items() if length <= position})


def accept(task: TaskContext, step_id: str, name: str) -> TaskContext:
    """Passes a collect step."""
    return task.evolve(trail=(*task.trail, step_id), unchecked=tuple(each for each in task.unchecked if each != name))


def card_values(task: TaskContext, flow: Graph, card: FocusedObject) -> dict[str, object]:
    """The card's id, for each slot that can take it and is empty or holds an older card."""
    return {
        name: value
        for name in flow.uses
        if flow.card_type(name) == card.type
        and not is_locked(task, flow, name)
        and (not is_filled(task, name) or (name in task.from_card and not is_final(task, flow, name)))
        and (value := coerce(flow.slot(name), card.id)) is not None
    }


def take_card(task: TaskContext, flow: Graph, card: FocusedObject) -> TaskContext:
    for name, value in card_values(task, flow, card).items():
        if not is_filled(task, name) or task.slots[name] != value:
            task = change(task, flow, name, value)
            task = task.evolve(from_card=(*task.from_card, name))
    return task


def enter(task: TaskContext, flow: Graph, step_id: str) -> TaskContext:
    """Moves to a step. When a loop comes back to a collect step, that step and those after it ask again."""
    task = task.evolve(step_id=step_id)
    if (name := asking(task, flow)) is None:
        return task
    if step_id in task.trail:
        position = task.trail.index(step_id)
        stale = tuple(dict.fromkeys((*task.stale, *_asked_again(task, flow, position))))
        shortened = shorten_trail(task, position).evolve(stale=stale)
        task = mark_write(shortened) if WROTE in task.trail[position:] else shortened
    # A yes given to one question never answers another.
    if name in task.stale or (flow.is_confirmation(name) and _answered_at(task, flow, name) is not None):
        return put(task, {name: None})
    return task


def mark_write(task: TaskContext) -> TaskContext:
    return task if task.trail[-1:] == (WROTE,) else task.evolve(trail=(*task.trail, WROTE))


def _asked_again(task: TaskContext, flow: Graph, position: int) -> list[str]:
    """The slots of a loop that goes back to this place on the trail. A sign-in that the loop calls is not repeated."""
    call = flow.called.get(task.trail[position])
    steps = [step_id for step_id in task.trail[position:] if step_id in flow.slot_at]
    return [
        flow.slot_at[each] for each in steps if not flow.is_shared(flow.slot_at[each]) or flow.called.get(each) is call
    ]


def _answered_at(task: TaskContext, flow: Graph, name: str) -> int | None:
    """Where on the trail the slot was last answered."""
    return max((at for at, step_id in enumerate(task.trail) if flow.slot_at.get(step_id) == name), default=None)


def _answered_from(task: TaskContext, flow: Graph, position: int) -> list[str]:
    return [flow.slot_at[step_id] for step_id in task.trail[position:] if step_id in flow.slot_at]
