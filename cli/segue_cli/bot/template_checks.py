"""Checks templates and expressions: that they are valid Jinja, and that something fills what they read."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache

from segue.bot.flows.catalog import SYSTEM_FLOWS
from segue.bot.flows.templates import check_expression, check_template
from segue_cli.bot.flow_files import FlowFiles
from segue_cli.bot.problems import Problem, suggest
from segue_cli.bot.slot_checks import misreads_money
from segue_cli.bot.slot_sources import SlotSources
from segue_cli.bot.yaml_file import Place

_TAG = re.compile(r"\{[{%]((?:(?!\{[{%]|[}%]\}).)*)", re.DOTALL)
# `slots.x`, `slots['x']` or `slots.get('x')`, and the same of `context`; not a method such as `slots.items()`.
READ = re.compile(r"""(?<![\w.])(slots|context)(?:\.get\(\s*['"]|\[\s*['"]|\.)(\w++)(?!\()""")
_FORMAT_FIELD = re.compile(r"(?<!\{)\{\s*((?:slots|context|customer|now)\.[\w.]+)\s*\}(?!\})")
_BARE_EXPRESSION = re.compile(r"(slots|customer|now)\.\w++(?!@)")
_COPIED_SLOT = re.compile(r"\{\{\s*slots\.(\w+)\s*\}\}")
_JINJA_REMEDY = "Write it in Jinja, over `slots`, `customer` and `now`."

# Large bots repeat their texts and conditions, and a faulty one is slow to try.
_template_fault, _expression_fault = cache(check_template), cache(check_expression)


def expression_error(place: Place) -> Problem | None:
    fault = _expression_fault(str(place.value))
    remedy = "To compare, write `==`." if re.search(r"\w = ", place.value) else _JINJA_REMEDY
    return place.error(f"bad expression: {fault}", remedy) if fault else None


def texts_in(place: Place) -> Iterator[Place]:
    value = place.value
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            # A `prompt` is accepted and never rendered.
            if key != "prompt":
                yield from texts_in(place.at(key))
    elif isinstance(value, str):
        yield place


class TemplateCheck:
    """For the templates and expressions of one flow."""

    def __init__(self, files: FlowFiles, sources: SlotSources, flow_id: str) -> None:
        self.files, self.sources, self.flow_id = files, sources, flow_id

    def templates(self, place: Place) -> Iterator[Problem]:
        for text in texts_in(place):
            if "{" not in text.value:
                continue
            if fault := _template_fault(str(text.value)):
                yield text.error(f"bad template: {fault}", _JINJA_REMEDY)
            else:
                yield from self._reads(text, " ".join(_TAG.findall(text.value)))
            for name in _FORMAT_FIELD.findall(text.value):
                yield text.warning(f"`{{{name}}}` is sent as it is written", f"Write `{{{{ {name} }}}}`.")

    def expression(self, place: Place) -> Iterator[Problem]:
        if isinstance(place.value, str):
            yield from [error] if (error := expression_error(place)) else self._reads(place, place.value)

    def value_to_set(self, place: Place) -> Iterator[Problem]:
        text = place.value if isinstance(place.value, str) else ""
        if _BARE_EXPRESSION.match(text) and "{" not in text:
            yield place.warning(f"`{text[:60]}` is stored as it is written", f'Write `"{{{{ {text[:60]} }}}}"`.')
        elif copied := _COPIED_SLOT.fullmatch(text):
            # Here a `money` slot may be read whole.
            yield from self._slot_read(copied[1], place)
        else:
            yield from self.templates(place)

    def guard(self, place: Place, *, is_called: bool) -> Iterator[Problem]:
        """A guard is tried before the flow has a task. Only that of a called flow sees the caller's slots."""
        if is_called or expression_error(place):
            yield from self.expression(place)
            return
        shared = [name for name, slot in self.files.config.slots.items() if slot.scope == "session"]
        for root, name in dict.fromkeys(READ.findall(place.value)):
            if root == "context" or name not in shared:
                remedy = "It sees only `customer`, `now` and the slots with `scope: session`."
                yield place.error(f"a flow's `if` cannot read `{root}.{name}`", suggest(name, shared, remedy))
            elif not self.sources.fills_anywhere(name):
                yield place.warning(f"nothing fills slot `{name}`", "Collect it or `set` it in a flow.")

    def choices_from(self, slot_name: str) -> Iterator[Problem]:
        place = self.files.slots[slot_name].at("choices_from")
        # With no list, such a slot takes what fits its pattern. So not every flow has to make the list.
        has_pattern = bool(self.files.config.slots[slot_name].pattern)
        for root, name in dict.fromkeys(READ.findall(place.value)):
            if root != "slots" or self.sources.fills(self.flow_id, name) or self.sources.may_be_triggered(self.flow_id):
                continue
            if not (has_pattern and self.sources.fills_anywhere(name)):
                message = f"nothing in flow `{self.flow_id}` fills slot `{name}`, so there is nothing to choose from"
                yield place.warning(message, "Before the question, run an action that returns it, or `set` it.")

    def _reads(self, place: Place, code: str) -> Iterator[Problem]:
        for root, name in dict.fromkeys(READ.findall(code)):
            yield from self._slot_read(name, place) if root == "slots" else self._context_read(name, place)
            slot = self.files.config.slots.get(name)
            if root == "slots" and slot and slot.type == "money" and misreads_money(name, str(place.value)):
                remedy = f"Write `slots.{name}.amount` or `slots.{name}.currency`."
                yield place.warning(f"slot `{name}` holds both an amount and a currency", remedy)

    def _slot_read(self, name: str, place: Place) -> Iterator[Problem]:
        if self.sources.fills(self.flow_id, name):
            return
        declared, is_triggered = self.files.slots, self.sources.may_be_triggered(self.flow_id)
        if name in declared:
            if not is_triggered:
                remedy = "Collect it here too: each flow has its own slots, except those with `scope: session`."
                yield place.warning(f"nothing in this flow fills slot `{name}`", remedy)
        # A trigger may give any slot, so there only a plain slip of the keyboard is reported.
        elif not is_triggered or get_close_matches(name, declared, n=1, cutoff=0.9):
            remedy = suggest(name, [*declared, *self.sources.set_in(self.flow_id)], "Declare it under `slots:`.")
            yield place.warning(f"unknown slot `{name}`", remedy)

    def _context_read(self, name: str, place: Place) -> Iterator[Problem]:
        if not self.sources.runs_in_system_flow(self.flow_id):
            yield place.warning("only system flows have a `context`", f"Did you mean `slots.{name}`?")
        elif name not in (fields := SYSTEM_FLOWS.get(self.flow_id, (name,))):
            yield place.warning(f"this flow's context has no `{name}`", suggest(name, fields))
