"""The settings in a bot's bot.yml."""

import json
import re
import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self
from zoneinfo import ZoneInfo

from pydantic import Field, StringConstraints, model_validator

from segue.contracts.base import MAX_TEXT, Json, Model
from segue.contracts.language import Language
from segue.contracts.office_hours import Office, OfficeHours

# The folder that the bot's Lambda layer puts on the Python path, and the file in it that holds the settings.
BOT_PACKAGE = "segue_bot"
SETTINGS_FILE = "settings.json"
# Lists the names that a trigger may have, so that a function can refuse a wrong one without loading the bot.
TRIGGERS_FILE = "triggers.json"
MAX_MERGE_MS = 10_000
# A timer waits in a queue that keeps messages for four days.
MAX_TIMER_MINUTES = 3 * 1440
BEDROCK_MODEL_ID = r"[a-z0-9-]+\.[a-z0-9.:-]+"
_RESERVED_OPTIONS = ("model", "messages", "stream", "n", "tools", "functions")
_CONVERSE_OPTIONS = (
    "inferenceConfig",
    "additionalModelRequestFields",
    "outputConfig",
    "performanceConfig",
    "serviceTier",
    "requestMetadata",
)


class ChannelSettings(Model):
    max_segments: int | None = Field(default=None, ge=1)
    max_bytes: int | None = Field(default=None, ge=4)
    typing: bool = False
    # The encoding in which `max_bytes` is counted.
    encoding: ClassVar[str] = "utf-8"
    # True if a segment's options, card and image may be written into its text, and so need room in it.
    writes_out_extras: ClassVar[bool] = False


class LanguageModelSettings(Model):
    """An OpenAI-compatible chat endpoint, or a model on Amazon Bedrock."""

    url: str | None = Field(default=None, pattern=r"^https?://")
    model: str | None = None
    bedrock: str | None = None
    timeout_seconds: float = Field(default=5, gt=0, le=20)
    # Further fields for each request.
    options: Json = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if [self.url, self.model].count(None) != (2 if self.bedrock else 0):
            raise ValueError("give either `url` and `model`, or `bedrock`")
        if self.bedrock and not re.fullmatch(BEDROCK_MODEL_ID, self.bedrock):
            raise ValueError("`bedrock` must be the id of a model or an inference profile, and not its ARN")
        for name in self.options:
            if self.bedrock and name not in _CONVERSE_OPTIONS:
                raise ValueError(f"Bedrock has no option `{name[:60]}`; use {', '.join(_CONVERSE_OPTIONS)}")
            if name in _RESERVED_OPTIONS:
                raise ValueError(f"remove `{name}` from `options`, because Segue decides it")
        return self

    @property
    def chat_url(self) -> str:
        """`url` may be the API's base, as its providers print it, or the endpoint itself."""
        assert self.url
        return self.url if "/chat/completions" in self.url else self.url.rstrip("/") + "/chat/completions"


class Settings(Model):
    language: Language | None = None
    # `auto`, `none`, a model's name on Hugging Face, or a folder.
    encoder: str = Field(default="auto", min_length=1)
    timezone: str = "UTC"
    currency: str | None = Field(default=None, pattern=r"^[A-Z]{3}$")
    session_timeout_minutes: float = Field(default=60, gt=0, allow_inf_nan=False)
    human_idle_minutes: float = Field(default=1440, gt=0, allow_inf_nan=False)
    handover_wait_minutes: float = Field(default=5, ge=0, le=MAX_TIMER_MINUTES)
    idle_minutes: float | None = Field(default=None, gt=0, le=MAX_TIMER_MINUTES)
    office_hours: OfficeHours | None = None
    merge_window_ms: int = Field(default=0, ge=0, le=MAX_MERGE_MS)
    history_messages: int = Field(default=20, ge=0, le=1000)
    # Two tries must fit in the reply function's time-out.
    agent_timeout_seconds: float = Field(default=30, gt=0, le=60)
    fallback_text: Annotated[str, StringConstraints(min_length=1, max_length=MAX_TEXT)] | None = None
    messages_per_minute: int = Field(default=120, ge=1)
    token_messages_per_minute: int = Field(default=30, ge=1)
    token_kilobytes_per_hour: int = Field(default=128, ge=1)
    # `agent`: flows and articles answer first, and the HTTP agent takes the rest.
    fallback: Literal["agent"] | None = None
    shared_sender_ids: bool = False
    channels: dict[str, ChannelSettings] = Field(default_factory=dict)
    language_model: LanguageModelSettings | None = None

    def channel(self, name: str) -> ChannelSettings:
        return self.channels.get(name) or ChannelSettings()

    def local_time(self, now: int) -> datetime:
        return datetime.fromtimestamp(now // 1000, ZoneInfo(self.timezone))

    def closed_office(self, now: int) -> Office | None:
        """None if people are there now."""
        office = Office.at(self.local_time(now), self.office_hours) if self.office_hours else None
        return office if office and office.is_closed else None

    def wait_in_office_hours(self, since: int, now: int) -> int:
        """The milliseconds of a wait that have passed since the office opened."""
        opened_at = Office.at(self.local_time(now), self.office_hours).opening.timestamp() if self.office_hours else 0
        return max(0, now - max(since, round(opened_at * 1000)))


def find_in_layers(path: str, layer: str) -> Path:
    for entry in sys.path:
        if Path(entry, path).exists():
            return Path(entry, path)
    raise FileNotFoundError(f"{path} is not on the Python path: give the function {layer}")


def find_bot_package() -> Path:
    return find_in_layers(f"{BOT_PACKAGE}/{SETTINGS_FILE}", "the bot's layer").parent


def load_settings() -> Settings:
    return Settings.model_validate_json((find_bot_package() / SETTINGS_FILE).read_bytes())


def load_trigger_names() -> frozenset[str]:
    return frozenset(json.loads((find_bot_package() / TRIGGERS_FILE).read_bytes()))
