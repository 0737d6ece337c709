"""Merges a bot's flow files into one FlowConfig, keeping the place of each slot and flow."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import Field

from segue.bot.flows.catalog import RESPOND
from segue.bot.grammar import ActionStep, CollectStep, Flow, FlowConfig, Response, SetStep, Slot
from segue.contracts.base import Json, Model
from segue.contracts.language import Language, count_chinese
from segue_cli.bot.problems import Problem, Unreadable
from segue_cli.bot.validation import M, validate
from segue_cli.bot.yaml_file import Place, read_yaml, typed, yaml_files

_ENGLISH_WORD = re.compile(r"[A-Za-z]{2,}")
_TEMPLATE_TAG = re.compile(r"\{[{%][^{}]*\}\}?")


class _FlowFile(Model):
    """Slots and flows are validated one by one, so that a mistake in one hides nothing in the others."""

    slots: Json = Field(default_factory=dict)
    flows: Json = Field(default_factory=dict)


@dataclass
class FlowFiles:
    config: FlowConfig = field(default_factory=FlowConfig)
    # These also name what was too broken to enter `config`, so that references to it raise no further errors.
    slots: dict[str, Place] = field(default_factory=dict)
    flows: dict[str, Place] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    # False if a whole file was unreadable: any name that seems unknown may be defined there.
    complete: bool = True

    def read(self, folder: Path) -> None:
        for file in yaml_files(folder):
            try:
                document = read_yaml(file)
                validate(_FlowFile, document)
            except Unreadable as error:
                self.problems += error.problems
                self.complete = False
                continue
            for name in document.at("slots").value or ():
                self._add_slot(name, document.at("slots", name))
            for name in document.at("flows").value or ():
                self._add_flow(name, document.at("flows", name))

    def language(self) -> Language | None:
        """The language that most of the flows' text is in."""
        return main_language([text for flow in self.config.flows.values() for text in _texts(flow)])

    def _add_slot(self, name: str, place: Place) -> None:
        slot = self._validate(Slot, place)
        # Each file may declare the slots that it uses, as long as they agree.
        if name in self.slots and slot != self.config.slots.get(name):
            message = f"slot `{name}` is already defined, differently, at {self.slots[name]}"
            self.problems.append(place.error(message, "Rename or remove one of them."))
            return
        self.slots.setdefault(name, place)
        if slot:
            self.config.slots[name] = slot

    def _add_flow(self, name: str, place: Place) -> None:
        if name in self.flows:
            message = f"flow `{name}` is already defined at {self.flows[name]}"
            self.problems.append(place.error(message, "Rename or remove one of them."))
            return
        self.flows[name] = place
        if flow := self._validate(Flow, place):
            for index, step in enumerate(flow.steps):
                if isinstance(step, ActionStep) and isinstance(step.args, dict):
                    step.args = self._arguments(step, place.at("steps", index, "args"))
                elif isinstance(step, CollectStep):
                    _type_card(step.response)
                    _type_card(step.validation.failure_response if step.validation else None)
                elif isinstance(step, SetStep):
                    step.slots = typed(step.slots)
            self.config.flows[name] = flow

    def _arguments(self, step: ActionStep, place: Place) -> Any:
        if step.action != RESPOND:
            return typed(step.args)
        if isinstance(step.args, dict) and "prompt" in step.args and "text" not in step.args:
            self.problems.append(place.warning("a `prompt` is never run, so this step says nothing", "Add a `text`."))
            return {"text": ""}
        response = self._validate(Response, place)
        _type_card(response)
        return response.model_dump(exclude_none=True) if response else {}

    def _validate(self, model: type[M], place: Place) -> M | None:
        try:
            return validate(model, place)
        except Unreadable as error:
            self.problems += error.problems
            return None


def _type_card(response: Response | None) -> None:
    if response and response.object:
        response.object.attributes = typed(response.object.attributes)


def main_language(texts: list[str]) -> Language | None:
    if not texts:
        return None
    text = _TEMPLATE_TAG.sub("", " ".join(texts))
    return "zh" if count_chinese(text) > len(_ENGLISH_WORD.findall(text)) else "en"


def _texts(flow: Flow) -> Iterator[str]:
    yield flow.name or ""
    yield from flow.examples
    for step in flow.steps:
        if isinstance(step, CollectStep):
            yield step.response.text
        elif isinstance(step, ActionStep) and step.action == RESPOND and isinstance(step.args, dict):
            yield step.args.get("text", "")
