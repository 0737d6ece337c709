"""The flow interpreter: it runs the steps of one flow, for a customer's task and for a system flow alike.

`run` takes a task and returns a new one. It calls nothing outside. It takes steps for as long as it needs nothing,
and then returns a *stop* that says what it wants: an answer from the customer, an action's result, or another flow.
The caller does that, and calls `run` again.

What each type of step does is in `_take_step` and nowhere else. A new type needs a model in `grammar` and a case there.
"""

import logging
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import ValidationError

from segue.bot.flows import answers
from segue.bot.flows.catalog import HAND_OVER, LISTEN, RESPOND, Graph
from segue.bot.flows.templates import MAX_OUTPUT, FlowFault, evaluate, fill, render
from segue.bot.grammar import ActionStep, CollectStep, EndStep, LinkStep, Response, StartStep, Step
from segue.contracts.base import Json, explain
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
    """The answer failed its validation and was removed. The task waits for a new one."""

    # None if the flow has no words of its own for this.
    complaint: list[Segment] | None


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


Stop = Ask | Invalid | Listen | RunAction | HandOver | Link | End | FlowFault


class Run(NamedTuple):
    task: TaskContext
    said: list[Segment]
    stop: Stop


def run(task: TaskContext, flow: Graph, kind: Kind, context: Json, *, step_done: bool = False) -> Run:
    """Runs the task from its step, or from the next one if the caller has done what that step wanted.

    What the flow says gets the given `kind`. `context` is what a system flow's templates see under that name.
    """
    said: list[Segment] = []
    try:
        if task.step_id is None:
            task = task.evolve(step_id=flow.first)
        for _ in range(MAX_STEPS):
            if step_done:
                if (step_id := _next_step_id(flow.step(task.step_id), task.slots, context)) is None:
                    return Run(task, said, End())
                task = answers.enter(task, flow, step_id)
            task, segments, stop = _take_step(flow.step(task.step_id), task, kind, context)
            if segments:
                said += segments
                check_length(said)
            if stop:
                return Run(task, said, stop)
            step_done = True
        raise too_many_steps()
    except FlowFault as fault:
        return Run(task, said, fault)


def question(task: TaskContext, flow: Graph) -> Json | None:
    """The response with which the task asks for its slot, if it stands at a collect step. Raises FlowFault."""
    step = flow.steps.get(task.step_id or "")
    if not isinstance(step, CollectStep):
        return None
    response, slot = _rendered(step.response, task.slots), flow.slot(step.slot_name)
    if slot.type == "boolean":
        response.setdefault("options", flow.yes_and_no)
    elif 0 < len(slot.choices) <= MAX_QUICK_REPLIES:
        response.setdefault("options", slot.choices)
    return response


def restore_line_breaks(text: str) -> str:
    return text.replace(_KEPT_BREAK, "\n")


def check_length(said: list[Segment]) -> None:
    if sum(len(segment.text) for segment in said) > MAX_OUTPUT:
        raise FlowFault(f"it said more than {MAX_OUTPUT} characters at once")


def too_many_steps() -> FlowFault:
    return FlowFault(f"it took more than {MAX_STEPS} steps without asking anything")


def _take_step(
    step: Step, task: TaskContext, kind: Kind, context: Json
) -> tuple[TaskContext, list[Segment], Stop | None]:
    """Returns the task, what the step says, and a stop unless the next step can follow at once."""
    match step:
        case StartStep():
            return task, [], None
        case CollectStep():
            return _collect(step, task)
        case ActionStep() if step.action == RESPOND:
            return task, _segments(_response_arguments(step, task.slots, context), kind), None
        case ActionStep() if step.action == LISTEN:
            return task, [], Listen()
        case ActionStep() if step.action == HAND_OVER:
            return task, [], HandOver()
        case ActionStep():
            return task, [], RunAction(step.action, _arguments(step.args, task.slots, context))
        case LinkStep():
            return task, [], Link(step.flow)
        case EndStep():
            return task, [], End()


def _next_step_id(step: Step, slots: Json, context: Json) -> str | None:
    if isinstance(step.next, str):
        return step.next
    taken = (branch for branch in step.next if branch.condition is None or evaluate(branch.condition, slots, context))
    return next((branch.then for branch in taken), None)


def _collect(step: CollectStep, task: TaskContext) -> tuple[TaskContext, list[Segment], Stop | None]:
    if step.slot_name not in task.slots:
        return task, [], Ask()
    if step.validation and not _is_valid(step.validation.condition, task):
        response = step.validation.failure_response
        complaint = _segments(_rendered(response, task.slots), "statement") if response else None
        return answers.put(task, {step.slot_name: None}), [], Invalid(complaint)
    return task.evolve(trail=(*task.trail, step.id)), [], None


def _is_valid(condition: str, task: TaskContext) -> bool:
    try:
        return bool(evaluate(condition, task.slots, {}))
    except FlowFault as fault:
        # `slots.count | int > 0` fails on a word. Then the answer is wrong, and not the flow.
        logger.warning("Flow %s refused an answer at step %s: %s", task.flow_id, task.step_id, fault)
        return False


def _arguments(args: Json | str, slots: Json, context: Json) -> Json:
    filled: Any
    if args == "context.response":
        # Nearly every turn asks its question this way. The template engine would only copy it.
        filled = context.get("response")
    else:
        filled = evaluate(args, slots, context) if isinstance(args, str) else fill(args, slots, context)
    if not isinstance(filled, dict):
        raise FlowFault("`args` did not give a mapping")
    return filled


def _response_arguments(step: ActionStep, slots: Json, context: Json) -> Json:
    # A `prompt` is written for a language model. It uses names that these templates do not have.
    args = step.args | {"prompt": None} if isinstance(step.args, dict) and "prompt" in step.args else step.args
    return _arguments(args, _keep_line_breaks(slots), context)


def _rendered(response: Response, slots: Json) -> Json:
    """A response with its templates filled in, in the form that `action_response` takes."""
    slots = _keep_line_breaks(slots)
    fields: Json = {"text": render(response.text, slots, {})}
    if response.options is not None:
        fields["options"] = fill(response.options, slots, {})
    if response.delay_after is not None:
        fields["delay_after"] = response.delay_after
    return fields


def _segments(fields: Json, kind: Kind) -> list[Segment]:
    """A rendered response, as one segment for each paragraph."""
    try:
        response = Response.model_validate(fields)
    except ValidationError as error:
        raise FlowFault(f"a response is wrong: {explain(error)}") from None
    texts = [restore_line_breaks(text) for part in _BLANK_LINE.split(response.text) if (text := part.strip())]
    segments = [Segment(text=text, kind=kind, delay_after=response.delay_after) for text in texts]
    if segments and response.options:
        segments[-1].options = [restore_line_breaks(option) for option in response.options if option.strip()] or None
    return segments


def _keep_line_breaks(slots: Json) -> Json:
    return {
        name: value.replace("\n", _KEPT_BREAK) if isinstance(value, str) else value for name, value in slots.items()
    }
