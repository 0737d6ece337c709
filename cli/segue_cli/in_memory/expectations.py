"""Compares what a test's step expects with what happened."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from segue.contracts.api import StateAnswer
from segue.contracts.base import Json
from segue_cli.bot.yaml_file import typed
from segue_cli.in_memory.script import ExpectedCard, ExpectedState, ScriptStep


@dataclass
class Mismatch:
    # The keys that lead to the expectation, within its step.
    path: tuple[str | int, ...]
    expected: str
    got: str


def mismatches(
    step: ScriptStep, segments: list[Json], notices: list[Json], calls: list[str], state: StateAnswer
) -> Iterator[Mismatch]:
    yield from _check_texts("bot", "reply", step.bot, segments)
    said, got = _texts(segments, "reply")
    for index, unwanted in enumerate(map(_squeezed, step.not_bot)):
        if unwanted in said:
            yield Mismatch(("not_bot", index), f"a reply without {_shown(unwanted)}", got)
    yield from _check_texts("notice", "notice", step.notice, notices)
    options = segments[-1].get("options", []) if segments else []
    images = [segment["image"] for segment in segments if "image" in segment]
    for key, actual in {"options": options, "image": images, "calls": calls}.items():
        if (expected := getattr(step, key)) not in (None, actual):
            yield Mismatch((key,), f"{key} {_shown(expected)}", _shown(actual))
    cards = [segment["object"] for segment in segments if "object" in segment]
    if step.object and not any(_is_card(step.object, card) for card in cards):
        wanted = _shown(step.object.model_dump(exclude_unset=True))
        yield Mismatch(("object",), f"a card with {wanted}", " ".join(map(_shown, cards)) or "no card")
    yield from _check_state(step.state, state)


def _texts(segments: list[Json], noun: str) -> tuple[str, str]:
    """All that was said, as it is searched and as a failure shows it."""
    texts = [segment["content"] for segment in segments]
    return _squeezed(" ".join(texts)), " ".join(map(_shown, texts)) or f"no {noun}"


def _check_texts(key: str, noun: str, expected: list[str] | None, segments: list[Json]) -> Iterator[Mismatch]:
    said, got = _texts(segments, noun)
    if expected == [] and segments:
        yield Mismatch((key,), f"no {noun}", got)
    rest = said
    for index, wanted in enumerate(map(_squeezed, expected or [])):
        _, found, rest = rest.partition(wanted)
        if not found:
            order = " after the text listed before it" if wanted in said else ""
            yield Mismatch((key, index), f"a {noun} with {_shown(wanted)}{order}", got)
            break


def _is_card(expected: ExpectedCard, card: Json) -> bool:
    fields, attributes = expected.model_dump(exclude_none=True, exclude={"attributes"}), card.get("attributes") or {}
    return all(card.get(key) == wanted for key, wanted in fields.items()) and all(
        _is_value(wanted, attributes.get(key)) for key, wanted in expected.attributes.items()
    )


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
        if not _is_value(wanted, got):
            shown = _shown(got) if task else "no active task"
            yield Mismatch(("state", "slots", name), f"slot {name} {_shown(typed(wanted))}", shown)
    for name, wanted in expected.session_slots.items():
        if not _is_value(wanted, got := state.dialogue.get("session_slots", {}).get(name)):
            yield Mismatch(
                ("state", "session_slots", name), f"session slot {name} {_shown(typed(wanted))}", _shown(got)
            )


def _is_value(wanted: Any, got: Any) -> bool:
    """Without quotes, 123456 stands for the text as much as for the number."""
    return bool(wanted == got or (typed(wanted), isinstance(typed(wanted), bool)) == (got, isinstance(got, bool)))


def _squeezed(text: str) -> str:
    return " ".join(text.split()) or text


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
