"""Draws flows as a Mermaid flowchart.

Nodes are numbered, and the author's ids and texts appear only as escaped labels: `end`, for one, is a Mermaid keyword.
"""

import re
from collections.abc import Iterable, Iterator

from segue.bot.flows.catalog import RESPOND
from segue.bot.grammar import ActionStep, CollectStep, Flow, FlowConfig, LinkStep, Step

LABEL_CHARACTERS = 60

_SHAPES = {"start": "([{}])", "end": "([{}])", "collect": "[/{}/]", "action": "[{}]", "link": "[[{}]]"}
# Mermaid reads directives, Markdown, HTML, icons and formulas even inside quotes, so only what is harmless stays.
_UNSAFE = re.compile(r"[^\w .,?!'()/=+\-\u3000-\U0010ffff]|(?<![^\W_])_|_(?![^\W_])|(?<=direction) |\ufeff")


def flowchart(config: FlowConfig, flow_ids: Iterable[str]) -> str:
    boxes = {flow_id: f"f{number}" for number, flow_id in enumerate(dict.fromkeys(flow_ids))}
    lines, links = ["flowchart TD"], []
    for flow_id, box in boxes.items():
        flow = config.flows[flow_id]
        nodes = {step.id: f"{box}s{number}" for number, step in enumerate(flow.steps)}
        lines.append(f"  subgraph {box}[{_label(f'{flow.name} ({flow_id})' if flow.name else flow_id)}]")
        lines += [f"    {line}" for line in _steps(flow, nodes)]
        lines.append("  end")
        # An edge between boxes comes after them all, or Mermaid would move its target into the first.
        links += [
            f"  {nodes[step.id]} -.-> {boxes[step.flow]}"
            for step in flow.steps
            if isinstance(step, LinkStep) and step.flow in boxes
        ]
    return "\n".join(lines + links)


def _steps(flow: Flow, nodes: dict[str, str]) -> Iterator[str]:
    for step in flow.steps:
        yield nodes[step.id] + _SHAPES[step.type].format(_label(step.id, _detail(step)))
    for step in flow.steps:
        if step.type in ("end", "link"):
            continue
        if isinstance(step.next, str):
            yield f"{nodes[step.id]} --> {nodes[step.next]}"
        else:
            for branch in step.branches:
                yield f"{nodes[step.id]} -->|{_label(branch.condition or 'else')}| {nodes[branch.then]}"


def _detail(step: Step) -> str:
    match step:
        case CollectStep():
            return step.response.text
        case ActionStep(action=action, args={"text": str(text)}) if action == RESPOND:
            return text
        case ActionStep():
            return f"{step.action}()"
        case LinkStep():
            return step.flow
    return ""


def _label(*lines: str) -> str:
    tidy = [" ".join(line.split()) for line in lines if line.strip()]
    short = [line if len(line) <= LABEL_CHARACTERS else line[: LABEL_CHARACTERS - 3] + "..." for line in tidy]
    escaped = [_UNSAFE.sub(lambda unsafe: f"#{ord(unsafe[0])};", line) for line in short]
    return f'"{"<br>".join(escaped) or "#32;"}"'
