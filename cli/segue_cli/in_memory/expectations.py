"""Compares what a test's step expects with what happened."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from segue.contracts.api import StateAnswer
from segue.contracts.base import Json
from segue_cli.bot.yaml_file import typed
from segue_cli.in_memory.script import ExpectedState, ScriptStep


@dataclass
class Mismatch:
    # The keys that lead to the expectation, within its step.
    path: tuple[str | int, ...]
    expected: str
    got: str


def mismatches(step: ScriptStep, segments: list[Json], calls: list[str], state: StateAnswer) -> Iterator[Mismatch]:
    yield from _check_reply(step, [segment["content"] for segment in segments])
    options = segments[-1].get("options", []) if segments else []
    for key, expected, got in [("options", step.options, options), ("calls", step.calls, calls)]:
        if expected is not None and expected != got:
            yield Mismatch((key,), f"{key} {_shown(expected)}", _shown(got))
    yield from _check_state(step.state, state)


def _check_reply(step: ScriptStep, texts: list[str]) -> Iterator[Mismatch]:
    said = rest = _squeezed(" ".join(texts))
    got = " ".join(map(_shown, texts)) or "no reply"
    if step.bot == [] and texts:
        yield Mismatch(("bot",), "no reply", got)
    for index, wanted in enumerate(map(_squeezed, step.bot or [])):
        _, found, rest = rest.partition(wanted)
        if not found:
            order = " after the text listed before it" if wanted in said else ""
            yield Mismatch(("bot", index), f"a reply with {_shown(wanted)}{order}", got)
            break
    for index, unwanted in enumerate(map(_squeezed, step.not_bot)):
        if unwanted in said:
            yield Mismatch(("not_bot", index), f"a reply without {_shown(unwanted)}", got)


def _check_state(expected: ExpectedState, state: StateAnswer) -> Iterator[Mismatch]:
    task = state.dialogue["active_task"] or {}
    actual = {
        "flow": task.get("flow_id"),
        "step": task.get("step_id"),
        "paused": [paused["flow_id"] for paused in state.dialogue["paused_tasks"]],
        "focused_object": (state.dialogue["focused_object"] or {}).get("id"),
        "mode": state.mode,
    }
    for key, got in actual.items():
        if key in expected.model_fields_set and (wanted := getattr(expected, key)) != got:
            yield Mismatch(("state", key), f"{key} {_shown(wanted)}", _shown(got))
    for name, wanted in expected.slots.items():
        got = task.get("slots", {}).get(name)
        # Without quotes, 123456 stands for the text as much as for the number.
        if wanted != got and (typed(wanted), isinstance(typed(wanted), bool)) != (got, isinstance(got, bool)):
            shown = _shown(got) if task else "no active task"
            yield Mismatch(("state", "slots", name), f"slot {name} {_shown(typed(wanted))}", shown)


def _squeezed(text: str) -> str:
    return " ".join(text.split()) or text


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
