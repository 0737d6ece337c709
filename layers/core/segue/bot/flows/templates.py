"""Sandboxed Jinja. Values go in as data and are never rendered themselves.

A template sees `slots`, and the other `names`: `customer`, `now` and, in a system flow, `context`.
"""

import json
import re
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

from minijinja import Environment, TemplateError

from segue.contracts.base import Json, bounded

# MiniJinja charges fuel for instructions and for the bytes they allocate, so this bounds both time and memory.
FUEL = 50_000
MAX_OUTPUT = 30_000

_jinja = Environment(
    fuel=FUEL,
    debug=False,
    undefined_behavior="chainable",
    finalizer=lambda value: "" if value is None or callable(value) else NotImplemented,
)
_jinja.remove_global("debug")
_NAMES = ("slots", "context", "customer", "now")
_NAMED_LIKE_A_METHOD = re.compile(r"slots\W{1,2}(items|keys|values|copy|update|pop|clear)\b(?!\()")
_ONE_EXPRESSION = re.compile(r"\s*\{\{-?((?:(?!\}\}).)*?)-?\}\}\s*", re.DOTALL)
# `slots.x`, `slots['x']` or `slots.get('x')`
_SLOT_READ = re.compile(r"slots\W+(?:get\W+)?(\w+)")
# A check runs a template with no slots, so it may fail for that reason. Only these errors blame the template.
_CERTAIN = {"SyntaxError", "UnknownFilter", "UnknownTest", "UnknownFunction", "TemplateNotFound", "OutOfFuel"}


class FlowFault(Exception):
    """A mistake in the bot. The message is logged, so it never holds a slot's value."""


def render(template: str, slots: Json, names: Json) -> str:
    text: str = _run(_jinja.render_str, template, slots, names) if "{" in template else template
    if len(text) > MAX_OUTPUT:
        raise FlowFault(f"a template gave more than {MAX_OUTPUT} characters")
    return text


def evaluate(expression: str, slots: Json, names: Json) -> Any:
    return _run(_jinja.eval_expr, expression, slots, names)


def fill(value: Any, slots: Json, names: Json) -> Any:
    """Renders every string in a step's arguments."""
    if isinstance(value, dict):
        return {key: fill(item, slots, names) for key, item in value.items()}
    if isinstance(value, list):
        return [fill(item, slots, names) for item in value]
    return render(value, slots, names) if isinstance(value, str) else value


def slot_value(value: Any, slots: Json, names: Json) -> Any:
    """Like `fill`, but a template that is one `{{ }}` gives its number or list as it is. Empty text gives None."""
    whole = _ONE_EXPRESSION.fullmatch(value) if isinstance(value, str) else None
    filled = evaluate(whole[1], slots, names) if whole else fill(value, slots, names)
    try:
        return None if filled == "" else bounded(json.loads(json.dumps(filled, default=str)))
    except (TypeError, ValueError):
        raise FlowFault("a value to set must be at most 16 KB of JSON") from None


def slots_read(code: str) -> set[str]:
    return set(_SLOT_READ.findall(code))


def _for_template(source: str, slots: Json) -> Json:
    """An empty slot that is called `items` must not be taken for the dict's method of that name."""
    return dict.fromkeys(_NAMED_LIKE_A_METHOD.findall(source)) | slots


def _run(run: Callable[..., Any], source: str, slots: Json, names: Json) -> Any:
    try:
        # A template can call a dict's methods, so it gets a copy.
        return run(
            source, **names | {"slots": _for_template(source, slots), "customer": dict(names.get("customer", {}))}
        )
    except Exception as error:
        # The error's own message may quote a value.
        kind = error.kind if isinstance(error, TemplateError) else type(error).__name__
        raise FlowFault(f"a template or condition failed ({kind})") from error


def check_template(text: str) -> str | None:
    """What is wrong with a response's text, if that can be told without a conversation."""
    return _check(render, text, text)


def check_expression(text: str) -> str | None:
    """What is wrong with a condition, if that can be told without a conversation."""
    if text.lstrip().startswith("{{"):
        return "a condition is written without {{ }}"
    return _check(evaluate, text, f"{{{{ {text} }}}}")


def _check(run: Callable[[str, Json, Json], object], source: str, as_template: str) -> str | None:
    try:
        run(source, {}, {})
    except FlowFault as fault:
        error = fault.__cause__
        if error is None:
            return str(fault)
        if isinstance(error, TemplateError) and error.kind in _CERTAIN:
            return "it does too much work" if error.kind == "OutOfFuel" else error.detail or error.kind
    if unknown := sorted(_jinja.undeclared_variables_in_str(as_template) - {*_NAMES, *_jinja.globals}):
        meant = get_close_matches(unknown[0].lower(), _NAMES, cutoff=0.8)
        remedy = f"write `{meant[0]}`" if meant else f"a slot is written `slots.{unknown[0]}`"
        return f"`{unknown[0]}` is not defined; {remedy}"
    return None
