"""The grammar of conversation tests, as docs/testing-a-bot.md describes it."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from segue.contracts import api
from segue.contracts.base import Bounded, Id, Json, Model, Text
from segue_cli.bot.yaml_file import typed
from segue_cli.in_memory.clocks import read_time

MAX_WAIT_MINUTES = 10 * 365 * 24 * 60


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


Message = Annotated[Text, Field(min_length=1)]
Texts = Annotated[list[Message], BeforeValidator(_listed)]
Values = Annotated[Json, AfterValidator(typed)]
BoundedValues = Annotated[Values, Bounded]
Time = Annotated[datetime, BeforeValidator(read_time)]


class Stub(Model):
    slots: BoundedValues = Field(default_factory=dict)
    say: Texts = Field(default_factory=list)
    fails: bool = False


Stubs = dict[str, Annotated[Stub, BeforeValidator(lambda value: {} if value is None else value)]]


class Card(api.Card):
    attributes: Values | None = None


class Trigger(Model):
    name: Id
    slots: BoundedValues | None = None


def _as_trigger(written: Any) -> Any:
    return {"name": written} if isinstance(written, str) else written


class ExpectedCard(Model):
    """Only the fields that are written are compared."""

    type: str | None = None
    id: str | None = None
    title: str | None = None
    attributes: Json = Field(default_factory=dict)


class ExpectedState(Model):
    """Only the fields that are written are compared, so null differs from absent."""

    flow: str | None = None
    step: str | None = None
    slots: Json = Field(default_factory=dict)
    session_slots: Json = Field(default_factory=dict)
    paused: Texts = Field(default_factory=list)
    focused_object: str | None = None
    mode: Literal["BOT_ACTIVE", "BOT_SENDING", "HUMAN_ACTIVE"] = "BOT_ACTIVE"


class ScriptStep(Model):
    wait_minutes: float = Field(default=0, ge=0, le=MAX_WAIT_MINUTES)
    customer: BoundedValues | None = None
    operator: Message | None = None
    hand_back: bool = False
    close_tasks: bool = False
    trigger: Annotated[Trigger, BeforeValidator(_as_trigger)] | None = None
    user: Texts = Field(default_factory=list)
    card: Annotated[Card, Bounded] | None = None
    interrupted_after: int | None = Field(default=None, ge=1)

    bot: Texts | None = None
    not_bot: Texts = Field(default_factory=list)
    options: Texts | None = None
    image: Texts | None = None
    object: ExpectedCard | None = None
    notice: Texts | None = None
    calls: Texts | None = None
    state: ExpectedState = Field(default_factory=ExpectedState)

    @model_validator(mode="after")
    def _does_something(self) -> Self:
        if self.close_tasks and not self.hand_back:
            raise ValueError("write `hand_back: true` beside `close_tasks`")
        # A lone `not_bot` or `calls: []` would be checked against nothing, and pass.
        acts = self.wait_minutes or self.operator or self.hand_back or self.trigger or self.user or self.card
        if not acts and not (self.model_fields_set and self.model_fields_set <= {"state", "customer"}):
            raise ValueError(
                "give it `user`, `card`, `trigger`, `wait_minutes`, `operator` or `hand_back`, "
                "or join it to the step above"
            )
        return self


class Script(Model):
    name: str
    now: Time | None = None
    customer: BoundedValues | None = None
    actions: Stubs = Field(default_factory=dict)
    steps: list[ScriptStep] = Field(min_length=1)


class ScriptFile(Model):
    now: Time | None = None
    customer: BoundedValues | None = None
    actions: Stubs = Field(default_factory=dict)
    tests: list[Script] = Field(default_factory=list)
