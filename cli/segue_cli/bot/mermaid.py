"""Draws flows as a Mermaid flowchart.

Nodes are numbered, and the author's ids and texts appear only as escaped labels: `end`, for one, is a Mermaid keyword.
"""

import json
import re
from collections.abc import Iterable, Iterator

from segue.bot.flows.catalog import RESPOND
from segue.bot.grammar import ActionStep, CallStep, CollectStep, FlowConfig, LinkStep, Response, SetStep, Step
from segue.bot.steps import first_step_id, in_order

LABEL_CHARACTERS = 60

_SHAPES = {
    "start": "([{}])",
    "end": "([{}])",
    "collect": "[/{}/]",
    "action": "[{}]",
    "link": "[[{}]]",
    "call": "[[{}]]",
    "set": "({})",
}
# A call comes back, and a link does not.
_ARROWS = {"link": "-.->", "call": "<-.->"}
# Mermaid reads directives, Markdown, HTML, icons and formulas even inside quotes, so only what is harmless stays.
_UNSAFE = re.compile(r"[^\w .,?!'()/=+\-\u3000-\U0010ffff]|(?<![^\W_])_|_(?![^\W_])|(?<=direction) |\ufeff")


def flowchart(config: FlowConfig, flow_ids: Iterable[str]) -> str:
    boxes = {flow_id: f"f{number}" for number, flow_id in enumerate(dict.fromkeys(flow_ids))}
    lines, links = ["flowchart TD"], []
    for flow_id, box in boxes.items():
        flow = config.flows[flow_id]
        steps = in_order(flow)
        nodes = {step.id: f"{box}s{number}" for number, step in enumerate(steps)}
        title = f"{flow.name} ({flow_id})" if flow.name else flow_id
        lines.append(f"  subgraph {box}[{_label(title)}]")
        if flow.guard:
            # A second line in the box's title would be drawn over the first step.
            lines.append(f"    {box}if{{{{{_label(f'if {flow.guard}')}}}}} --> {nodes[first_step_id(steps)]}")
        lines += [f"    {line}" for line in _steps(steps, nodes, {step.id for step in flow.steps})]
        lines.append("  end")
        # An edge between boxes comes after them all, or Mermaid would move its target into the first.
        links += [
            f"  {nodes[step.id]} {_ARROWS[step.type]} {boxes[step.flow]}"
            for step in steps
            if isinstance(step, LinkStep | CallStep) and step.flow in boxes
        ]
    return "\n".join(lines + links)


def _steps(steps: list[Step], nodes: dict[str, str], written_ids: set[str]) -> Iterator[str]:
    for step in steps:
        details = _details(step)
        # The id that Segue makes up for a step would only repeat what the step does.
        name = step.id if step.id in written_ids or not any(details) else ""
        yield nodes[step.id] + _SHAPES[step.type].format(_label(name, *details))
    for step in steps:
        if isinstance(step.next, str):
            yield f"{nodes[step.id]} --> {nodes[step.next]}"
            continue
        for branch in step.branches:
            yield f"{nodes[step.id]} -->|{_label(branch.condition or 'else')}| {nodes[branch.then]}"
        if step.branches and step.branches[-1].condition:
            yield f"{nodes[step.id]} -->|{_label('else')}| {nodes[step.id]}end([{_label('end')}])"


def _details(step: Step) -> list[str]:
    match step:
        case CollectStep():
            return _said(step.response)
        case ActionStep(action=action, args=dict(args)) if action == RESPOND:
            return _said(Response.model_validate(args))
        case ActionStep():
            return [f"{step.action}()"]
        case LinkStep():
            return [step.flow]
        case CallStep():
            return [f"call {step.flow}"]
        case SetStep():
            return [f"{name} = {_written(value)}" for name, value in step.slots.items()]
    return []


def _said(response: Response) -> list[str]:
    return [response.text, "(image)" if response.image else "", "(card)" if response.object else ""]


def _written(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _label(*lines: str) -> str:
    tidy = [" ".join(line.split()) for line in lines if line.strip()]
    short = [line if len(line) <= LABEL_CHARACTERS else line[: LABEL_CHARACTERS - 3] + "..." for line in tidy]
    escaped = [_UNSAFE.sub(lambda unsafe: f"#{ord(unsafe[0])};", line) for line in short]
    return f'"{"<br>".join(escaped) or "#32;"}"'
