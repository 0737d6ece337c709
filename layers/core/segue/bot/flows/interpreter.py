"""The flow interpreter: it runs the steps of one flow, for a customer's task and for a system flow alike.

`run` takes a task and returns a new one. It calls nothing outside. It takes steps for as long as it needs nothing,
and then returns a *stop* that says what it wants: an answer from the customer, an action's result, or another flow.
The caller does that, and calls `run` again.

What each type of step does is in `_take_step` and nowhere else. A new type needs a model in `grammar` and a case there.
The one exception is `call`: `steps` has already put the called flow's steps in its place.
"""

import logging
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import ValidationError

from segue.bot.flows import answers
from segue.bot.flows.catalog import HAND_OVER, LISTEN, RESPOND, Graph
from segue.bot.flows.choices import take_from_request, with_choices
from segue.bot.flows.templates import MAX_OUTPUT, FlowFault, evaluate, fill, slot_value, slots_read
from segue.bot.grammar import ActionStep, CallStep, CollectStep, EndStep, LinkStep, Response, SetStep, StartStep, Step
from segue.bot.understanding.slot_values import coerce
from segue.contracts.base import IMAGE_URL, Json, explain
from segue.contracts.dialogue import TaskContext
from segue.contracts.segments import Kind, Segment

MAX_STEPS = 500
MAX_QUICK_REPLIES = 10

logger = logging.getLogger("segue")

_BLANK_LINE = re.compile(r"\n\s*\n")
# A blank line starts a new segment, but not if the customer typed it.
# So while a template is rendered, the line breaks in slots are replaced by this unused character.
_KEPT_BREAK = "\ufdd0"


@dataclass(frozen=True)
class Ask:
    """The task waits for the answer to its question."""


@dataclass(frozen=True)
class Invalid:
    """A value failed its validation and was removed."""

    # None if the flow has no words of its own for this.
    complaint: list[Segment] | None
    # The slot's label, if the value was given before its step was reached.
    early_label: str | None = None


@dataclass(frozen=True)
class NothingToChoose:
    """The task would ask for a choice, but the list is empty."""

    label: str


@dataclass(frozen=True)
class Listen:
    """The task waits for any message."""


@dataclass(frozen=True)
class RunAction:
    name: str
    args: Json


@dataclass(frozen=True)
class HandOver:
    """The flow wants a person to take over when the reply ends. It can go on meanwhile."""


@dataclass(frozen=True)
class Link:
    flow_id: str


@dataclass(frozen=True)
class End:
    pass


Stop = Ask | Invalid | NothingToChoose | Listen | RunAction | HandOver | Link | End | FlowFault


class Run(NamedTuple):
    task: TaskContext
    said: list[Segment]
    stop: Stop


def run(task: TaskContext, flow: Graph, kind: Kind, names: Json, *, step_done: bool = False) -> Run:
    """Runs the task from its step, or from the next one if the caller has done what that step wanted.

    What the flow says gets the given `kind`. `names` are what its templates see beside `slots`.
    """
    said: list[Segment] = []
    try:
        if task.step_id is None:
            task = task.evolve(step_id=flow.first)
        for _ in range(MAX_STEPS):
            if step_done:
                if (step_id := _next_step_id(flow.step(task.step_id), task.slots, names)) is None:
                    return Run(task, said, End())
                task = answers.enter(task, flow, step_id)
            task, segments, stop = _take_step(task, flow, kind, names)
            if segments:
                said += segments
                check_length(said)
            if stop:
                return Run(task, said, stop)
            step_done = True
        raise too_many_steps()
    except FlowFault as fault:
        return Run(task, said, fault)


def question(task: TaskContext, flow: Graph, names: Json) -> Json | None:
    """The response with which the task asks for its slot, if it stands at a collect step. Raises FlowFault."""
    step = flow.steps.get(task.step_id or "")
    if not isinstance(step, CollectStep):
        return None
    response, slot = _rendered(step.response, task.slots, names), flow.slot(step.slot_name)
    if slot.type == "boolean":
        response.setdefault("options", flow.yes_and_no)
    elif slot.choices_from or 0 < len(slot.choices) <= MAX_QUICK_REPLIES:
        # The question's text cannot list choices that come from data, so the first of a long list are shown too.
        choices = with_choices(slot, task.slots, names).choices[:MAX_QUICK_REPLIES]
        response.setdefault("options", [choice.shown for choice in choices])
    return response


def restore_line_breaks(text: str) -> str:
    return text.replace(_KEPT_BREAK, "\n")


def check_length(said: list[Segment]) -> None:
    if sum(len(segment.text) for segment in said) > MAX_OUTPUT:
        raise FlowFault(f"it said more than {MAX_OUTPUT} characters at once")


def too_many_steps() -> FlowFault:
    return FlowFault(f"it took more than {MAX_STEPS} steps without asking anything")


def _take_step(
    task: TaskContext, flow: Graph, kind: Kind, names: Json
) -> tuple[TaskContext, list[Segment], Stop | None]:
    """Returns the task, what the step says, and a stop unless the next step can follow at once."""
    match step := flow.step(task.step_id):
        case StartStep() | CallStep():
            return _pass_sign_in(task, flow, step.id, names), [], None
        case CollectStep():
            task, stop = _collect(step, task, flow, names)
            return task, [], stop
        case SetStep():
            values = {name: slot_value(value, task.slots, names) for name, value in step.slots.items()}
            return answers.set_slots(task, flow, values), [], None
        case ActionStep() if step.action == RESPOND:
            return task, _segments(_response_arguments(step, task.slots, names), kind), None
        case ActionStep() if step.action == LISTEN:
            return task, [], Listen()
        case ActionStep() if step.action == HAND_OVER:
            return task, [], HandOver()
        case ActionStep():
            return task, [], RunAction(step.action, _arguments(step.args, task.slots, names))
        case LinkStep():
            return task, [], Link(step.flow)
        case EndStep():
            return task, [], End()


def _next_step_id(step: Step, slots: Json, names: Json) -> str | None:
    if isinstance(step.next, str):
        return step.next
    taken = (branch for branch in step.branches if branch.condition is None or evaluate(branch.condition, slots, names))
    return next((branch.then for branch in taken), None)


def _pass_sign_in(task: TaskContext, flow: Graph, step_id: str, names: Json) -> TaskContext:
    """A sign-in that has succeeded, or was not needed, is no part of the request. Its steps and its answers go.

    Nothing would check a new value for one of its slots, so the customer can give none.
    """
    if step_id not in flow.sign_ins or evaluate(flow.sign_ins[step_id], task.slots, names):
        return task
    others = {name for each, name in flow.slot_at.items() if not each.startswith(step_id)}
    closed = sorted(name for name in flow.collects - others if not flow.is_shared(name))
    first = next((at for at, each in enumerate(task.trail) if each.startswith(step_id)), len(task.trail))
    task = answers.put(answers.shorten_trail(task, first), dict.fromkeys(closed))
    return task.evolve(closed=tuple(dict.fromkeys([*task.closed, *closed])))


def _collect(step: CollectStep, task: TaskContext, flow: Graph, names: Json) -> tuple[TaskContext, Stop | None]:
    name, slot = step.slot_name, with_choices(flow.slot(step.slot_name), task.slots, names)
    if slot.choices_from and not slot.choices:
        return task, NothingToChoose(flow.label(name))
    if name in task.given_early:
        task = answers.take_early_value(task, name)
    if name in task.unread_request:
        task = take_from_request(task, flow, name, slot)
    if flow.slot(name).choices_from and name in task.slots:
        allowed = slot.evolve(pattern=None) if slot.choices else slot
        was_given, task = name in task.unchecked, answers.put(task, {name: coerce(allowed, task.slots[name])})
        if was_given and name not in task.slots:
            return task, Invalid(None)
    if name not in task.slots:
        return _refuse_early_value(task, flow, names) or (task, Ask())
    if _refuses(step, task, names):
        return answers.put(task, {name: None}), Invalid(_complaint(step, task, names))
    return answers.accept(task, step.id, name), None


def _refuse_early_value(task: TaskContext, flow: Graph, names: Json) -> tuple[TaskContext, Invalid] | None:
    """Before a question, checks each value whose step is still to come, if all that its validation reads is known."""
    for name in (*task.unchecked, *task.given_early):
        trial = answers.take_early_value(task, name) if name in task.given_early else task
        steps = [step for step in flow.steps.values() if isinstance(step, CollectStep) and step.slot_name == name]
        reads = slots_read(" ".join(step.validation.model_dump_json() for step in steps if step.validation))
        is_known = all(answers.is_filled(trial, each) for each in reads)
        if steps and is_known and name in trial.unchecked and all(_refuses(step, trial, names) for step in steps):
            return answers.put(trial, {name: None}), Invalid(_complaint(steps[0], trial, names), flow.label(name))
    return None


def _refuses(step: CollectStep, task: TaskContext, names: Json) -> bool:
    try:
        return step.validation is not None and not evaluate(step.validation.condition, task.slots, names)
    except FlowFault as fault:
        # `slots.count | int > 0` fails on a word. Then the answer is wrong, and not the flow.
        logger.warning("Flow %s refused an answer at step %s: %s", task.flow_id, step.id, fault)
        return True


def _complaint(step: CollectStep, task: TaskContext, names: Json) -> list[Segment] | None:
    response = step.validation and step.validation.failure_response
    return _segments(_rendered(response, task.slots, names), "statement") if response else None


def _arguments(args: Json | str, slots: Json, names: Json) -> Json:
    filled: Any
    if args == "context.response":
        # Nearly every turn asks its question this way. The template engine would only copy it.
        filled = names.get("context", {}).get("response")
    else:
        filled = evaluate(args, slots, names) if isinstance(args, str) else fill(args, slots, names)
    if not isinstance(filled, dict):
        raise FlowFault("`args` did not give a mapping")
    return filled


def _response_arguments(step: ActionStep, slots: Json, names: Json) -> Json:
    # A `prompt` is written for a language model. It uses names that these templates do not have.
    args = step.args | {"prompt": None} if isinstance(step.args, dict) and "prompt" in step.args else step.args
    return _arguments(args, _keep_line_breaks(slots), names)


def _rendered(response: Response, slots: Json, names: Json) -> Json:
    """A response with its templates filled in, in the form that `action_response` takes."""
    written = {name: value for name, value in vars(response).items() if value is not None and name != "prompt"}
    if response.object:
        written["object"] = response.object.model_dump(exclude_none=True)
    fields: Json = fill(written, _keep_line_breaks(slots), names)
    return fields


def _segments(fields: Json, kind: Kind) -> list[Segment]:
    """A rendered response, as one segment for each paragraph."""
    try:
        response = Response.model_validate(fields)
    except ValidationError as error:
        raise FlowFault(f"a response is wrong: {explain(error)}") from None
    texts = [restore_line_breaks(text) for part in _BLANK_LINE.split(response.text) if (text := part.strip())]
    image, card = _image(response.image), response.object
    texts = texts or [""] * bool(image or card)
    segments = [Segment(text=text, kind=kind, delay_after=response.delay_after) for text in texts]
    if image or card:
        segments[-1].image = image
        segments[-1].object = card and card.model_validate_json(card.model_dump_json().replace(_KEPT_BREAK, "\\n"))
    if segments and response.options:
        segments[-1].options = [restore_line_breaks(option) for option in response.options if option.strip()] or None
    return segments


def _image(rendered: str | None) -> str | None:
    """A product with no picture must not stop a flow, so a URL that is empty or wrong is left out."""
    url = (rendered or "").strip().replace(" ", "%20")
    if url and not IMAGE_URL.fullmatch(url):
        logger.warning("An image was left out: it needs an http or https URL of at most 2,048 characters")
        return None
    return url or None


def _keep_line_breaks(slots: Json) -> Json:
    return {
        name: value.replace("\n", _KEPT_BREAK) if isinstance(value, str) else value for name, value in slots.items()
    }
