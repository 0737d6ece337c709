"""Validates YAML against a model, and words pydantic's errors for the file's author."""

import re
from collections.abc import Iterator
from typing import Any, TypeVar, get_args

from pydantic import AliasChoices, BaseModel, ValidationError
from pydantic_core import ErrorDetails

from segue_cli.bot.problems import Problem, Unreadable, suggest
from segue_cli.bot.yaml_file import Place

M = TypeVar("M", bound=BaseModel)

_SHAPES = {
    "string_type": ("text", "Put it in quotes if it holds `: ` or starts with { or [."),
    "list_type": ("a list", "Write it as [one, two], or start each item on a line of its own with `- `."),
    "dict_type": ("a mapping", "Write `key: value` pairs, indented under it."),
    "model_type": ("a mapping", "Write `key: value` pairs, indented under it."),
    "model_attributes_type": ("a mapping", "Write `key: value` pairs, with a space after each colon."),
}
_STEP_CONDITION = "A step has none. Branch in the `next` of the step before it, or give a called flow the `if`."
# In these the author chooses the keys, and null is a value like any other.
_FREE_FORM = {"args", "attributes", "metadata", "slots", "state", "actions", "customer"}


def validate(model: type[M], place: Place) -> M:
    """Raises Unreadable."""
    try:
        return model.model_validate(_filled(place.value) if place.value is not None else {})
    except ValidationError as error:
        details = error.errors(include_url=False)
        # Where a value may be text or something else, the complaint about the something else says more.
        problems = [_problem(model, place, detail) for detail in details if detail["loc"][-1:] != ("str",)]
        raise Unreadable(*problems or [_problem(model, place, details[0])]) from None


def _filled(value: Any) -> Any:
    """A key with nothing after it, as when all its entries are commented out, counts as absent."""
    if isinstance(value, dict):
        return {key: item if key in _FREE_FORM else _filled(item) for key, item in value.items() if item is not None}
    return [_filled(item) for item in value] if isinstance(value, list) else value


def _problem(model: type[BaseModel], root: Place, detail: ErrorDetails) -> Problem:
    kind, given, context = detail["type"], detail["input"], detail.get("ctx", {})
    place, name, siblings = _follow(model, root, detail["loc"])
    key = str(detail["loc"][-1]) if detail["loc"] else ""
    if kind == "extra_forbidden":
        if key in siblings:
            return place.error(f"`{key}` clashes with another key here", "Keep one, or give each its own list item.")
        remedy = _STEP_CONDITION if key == "if" and "next" in siblings else suggest(key, siblings)
        return place.error(f"unknown key `{key}`", remedy)
    if kind in ("missing", "union_tag_not_found"):
        remedy = "Add it, with a value." if kind == "missing" else "Begin each step with it, as in `type: call`."
        return place.error(f"`{key if kind == 'missing' else 'type'}` is missing", remedy)
    if kind in ("union_tag_invalid", "literal_error"):
        if kind == "union_tag_invalid":
            place, name, given = place.at("type"), "`type`", context["tag"]
        allowed = str(context.get("expected_tags") or context["expected"]).split("'")[1::2]
        return place.error(f"{name} cannot be `{str(given)[:60]}`", suggest(str(given), allowed))
    if kind in _SHAPES:
        shape, remedy = _SHAPES[kind]
        if kind == "model_type" and key in ("response", "failure_response"):
            remedy = f"Write it as `{key}: {{text: ...}}`."
        return place.error(f"{name} must be {shape}", remedy)
    shown = f"cannot be `{given[:60]}`" if isinstance(given, str) else "is wrong"
    return place.error(f"{name} {shown}", reason_of(detail))


def reason_of(detail: ErrorDetails) -> str:
    """pydantic's message, as a sentence."""
    if detail["type"] == "float_parsing" and str(detail["loc"][-1]).endswith("_minutes"):
        return "Write only the number of minutes, such as 5 or 0.5."
    if detail["type"] == "greater_than" and detail["loc"] == ("idle_minutes",):
        return "To have no nudge, leave it out."
    reason = re.sub(r"^Value error, |, unable to.*", "", detail["msg"])
    reason = re.sub(r"^\w+ should", "It should", reason)
    return f"{reason[0].upper()}{reason[1:]}."


def _follow(model: type[BaseModel], place: Place, path: tuple[str | int, ...]) -> tuple[Place, str, list[str]]:
    """Where an error's path leads, what to call the value there, and the keys allowed beside it.

    The path also names the members of unions, which the file does not have.
    """
    models, name, siblings = [model], "this entry", []
    for part in path:
        if len(models) > 1 and (tagged := [one for one in models if part in _tags(one)]):
            models = tagged
            continue
        fields = {key: annotation for one in models for key, annotation in _keys(one)}
        siblings = list(fields)
        if part in fields:
            models = list(_models_in(fields[str(part)]))
        if isinstance(part, int):
            place, name = place.at(part), f"item {part + 1} of {name}"
        elif isinstance(place.value, dict) and part in place.value:
            place, name = place.at(part), f"`{part}`"
    return place, name, siblings


def _tags(model: type[BaseModel]) -> tuple[Any, ...]:
    return get_args(model.model_fields["type"].annotation) if "type" in model.model_fields else ()


def _keys(model: type[BaseModel]) -> Iterator[tuple[str, Any]]:
    for name, field in model.model_fields.items():
        alias = field.validation_alias or name
        for key in alias.choices if isinstance(alias, AliasChoices) else [alias]:
            yield str(key), field.annotation


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if arguments := get_args(annotation):
        for argument in arguments:
            yield from _models_in(argument)
    elif isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
