"""Sandboxed Jinja over `slots` and `context`. Values go in as data and are never rendered themselves."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import Any

from minijinja import Environment, TemplateError

from segue.contracts.base import Json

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
_NAMES = {"slots", "context", *_jinja.globals}
# A check runs a template with no slots, so it may fail for that reason. Only these errors blame the template.
_CERTAIN = {"SyntaxError", "UnknownFilter", "UnknownTest", "UnknownFunction", "TemplateNotFound", "OutOfFuel"}


class FlowFault(Exception):
    """A mistake in the bot. The message is logged, so it never holds a slot's value."""


def render(template: str, slots: Json, context: Json) -> str:
    text: str = _run(_jinja.render_str, template, slots, context) if "{" in template else template
    if len(text) > MAX_OUTPUT:
        raise FlowFault(f"a template gave more than {MAX_OUTPUT} characters")
    return text


def evaluate(expression: str, slots: Json, context: Json) -> Any:
    return _run(_jinja.eval_expr, expression, slots, context)


def fill(value: Any, slots: Json, context: Json) -> Any:
    """Renders every string in a step's arguments."""
    if isinstance(value, dict):
        return {key: fill(item, slots, context) for key, item in value.items()}
    if isinstance(value, list):
        return [fill(item, slots, context) for item in value]
    return render(value, slots, context) if isinstance(value, str) else value


def _run(run: Callable[..., Any], source: str, slots: Json, context: Json) -> Any:
    try:
        # A template can call a dict's methods, so it gets a copy.
        return run(source, slots=dict(slots), context=context)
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
    if unknown := sorted(_jinja.undeclared_variables_in_str(as_template) - _NAMES):
        meant = get_close_matches(unknown[0].lower(), ("slots", "context"), cutoff=0.8)
        remedy = f"write `{meant[0]}`" if meant else f"a slot is written `slots.{unknown[0]}`"
        return f"`{unknown[0]}` is not defined; {remedy}"
    return None
