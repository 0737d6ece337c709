"""The flow grammar: a bot's slots and flows, as written in flow_config/."""

from typing import Annotated, Literal

from pydantic import AliasChoices, Field

from segue.bot.values.mention import ValueType, When
from segue.contracts.base import Json, Model


class Slot(Model):
    type: Literal["text", "boolean", "choice", ValueType] = "text"
    label: str | None = None
    description: str | None = None
    pattern: str | None = None
    choices: list[str] = Field(default_factory=list)
    from_object: str | None = None
    # For a date such as "Friday": the next one or the last one.
    when: When = "future"

    @property
    def value_type(self) -> ValueType | None:
        return None if self.type == "text" or self.type == "boolean" or self.type == "choice" else self.type


class Response(Model):
    text: str
    delay_after: int | None = Field(default=None, ge=0)
    options: list[str] | None = None
    mode: Literal["static", "rephrase", "generate"] | None = None
    prompt: str | None = None


class Validation(Model):
    condition: str
    failure_response: Response | None = None


class Branch(Model):
    """`{if: ..., then: ...}` or `{else: ...}`."""

    condition: str | None = Field(default=None, validation_alias=AliasChoices("if", "condition"))
    then: str = Field(validation_alias=AliasChoices("then", "else"))


class BaseStep(Model):
    id: str
    description: str | None = None
    next: str | list[Branch] = Field(default_factory=list)


class StartStep(BaseStep):
    type: Literal["start"]


class CollectStep(BaseStep):
    type: Literal["collect"]
    slot_name: str
    response: Response
    validation: Validation | None = Field(default=None, validation_alias=AliasChoices("validation", "validate"))


class ActionStep(BaseStep):
    type: Literal["action"]
    action: str
    # A string is an expression that gives the arguments, as in `args: context.response`.
    args: Json | str = Field(default_factory=dict)


class LinkStep(BaseStep):
    type: Literal["link"]
    flow: str


class EndStep(BaseStep):
    type: Literal["end"]


Step = Annotated[StartStep | CollectStep | ActionStep | LinkStep | EndStep, Field(discriminator="type")]


class Flow(Model):
    name: str | None = None
    description: str | None = None
    examples: list[str] = Field(default_factory=list)
    internal: bool = False
    # False lets a writing action run although the flow has asked the customer nothing.
    confirm: bool = True
    steps: list[Step]

    @property
    def is_internal(self) -> bool:
        """True if no message can start it. A flow with nothing to match a message against is internal too."""
        return self.internal or not (self.name or self.description or self.examples)


class FlowConfig(Model):
    """All of a bot's flow files, merged."""

    slots: dict[str, Slot] = Field(default_factory=dict)
    flows: dict[str, Flow] = Field(default_factory=dict)
