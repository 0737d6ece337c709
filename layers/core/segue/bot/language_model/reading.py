"""The commands in a language model's answer, as it wrote them. Nothing here is checked against the bot yet."""

import json
import re
from typing import Any

from pydantic import BaseModel, ConfigDict, field_validator

from segue.bot.language_model.reasoning import without_reasoning
from segue.contracts.base import Json

MAX_COMMANDS = 8
# A longer answer is not a list of commands, and searching it would be slow.
MAX_LENGTH = 20_000

_COMMAND_START = re.compile(r'\{\s*"(?:command|flows|slots)"')


class Reading(BaseModel):
    """One command."""

    model_config = ConfigDict(hide_input_in_errors=True, defer_build=True)

    command: str
    flows: list[str] = []
    slots: Json = {}

    @field_validator("flows", mode="before")
    @classmethod
    def _as_list(cls, written: Any) -> Any:
        return [written] if isinstance(written, str) else written or []

    @field_validator("slots", mode="before")
    @classmethod
    def _as_mapping(cls, written: Any) -> Any:
        """`reopen` needs only the names."""
        return dict.fromkeys(map(str, written)) if isinstance(written, list) else written or {}


def find_readings(answer: str) -> list[Reading]:
    """Every command in the answer, whatever stands around it: a list, a code fence or prose.

    If one of them is broken there are none, because the others may mean something else without it.
    """
    text, end = "".join(without_reasoning([answer])), 0
    if len(text) > MAX_LENGTH:
        return []
    readings = []
    while found := _COMMAND_START.search(text, end):
        try:
            written, end = json.JSONDecoder().raw_decode(text, found.start())
            readings.append(Reading.model_validate(written))
        except (ValueError, RecursionError):
            return []
    return readings if len(readings) <= MAX_COMMANDS else []
