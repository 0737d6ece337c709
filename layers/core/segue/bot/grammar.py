"""The flow grammar: a bot's slots and flows, as written in flow_config/."""

from collections import Counter
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from segue.bot.values.mention import ValueType, When
from segue.contracts.agent import CHAT_OPENED
from segue.contracts.api import Card
from segue.contracts.base import Bounded, Json, Model

SYSTEM_PREFIX = "system_"
# Behind a label, a shorter value such as "s" or "2" is a code that no customer means.
MIN_TYPED_VALUE = 3


class Choice(Model):
    value: str | int | float
    label: str | None = None
    synonyms: list[str] = Field(default_factory=list)

    @property
    def shown(self) -> str:
        return self.label or str(self.value)


def _as_choice(written: Any) -> Any:
    return {"value": written} if isinstance(written, str | int | float) else written


class Slot(Model):
    type: Literal["text", "boolean", "choice", ValueType] = "text"
    label: str | None = None
    description: str | None = None
    pattern: str | None = None
    choices: list[Annotated[Choice, BeforeValidator(_as_choice)]] = Field(default_factory=list)
    # An expression that gives the choices, from the task's slots or the customer.
    choices_from: str | None = None
    scope: Literal["task", "session"] = "task"
    from_object: str | None = None
    # For a date such as "Friday": the next one or the last one.
    when: When = "future"

    @property
    def value_type(self) -> ValueType | None:
        return None if self.type == "text" or self.type == "boolean" or self.type == "choice" else self.type

    @property
    def wordings(self) -> dict[str, Choice]:
        """Each text that means just one of the choices. A label outranks another choice's value or synonym."""
        values = {str(each.value): each for each in self.choices if len(str(each.value)) >= MIN_TYPED_VALUE}
        counts = Counter(synonym.casefold() for each in self.choices for synonym in set(each.synonyms))
        synonyms = {text: each for each in self.choices for text in each.synonyms if counts[text.casefold()] == 1}
        return values | synonyms | {each.shown: each for each in self.choices}


class Response(Model):
    text: str
    delay_after: int | None = Field(default=None, ge=0)
    options: list[str] | None = None
    image: str | None = None
    object: Annotated[Card, Bounded] | None = None
    mode: Literal["static", "rephrase", "generate"] | None = None
    prompt: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _needs_no_text_beside_media(cls, written: Any) -> Any:
        return {"text": ""} | written if isinstance(written, dict) and written.keys() & {"image", "object"} else written


class Validation(Model):
    condition: str
    failure_response: Response | None = None


class Branch(Model):
    """`{if: ..., then: ...}` or `{else: ...}`."""

    condition: str | None = Field(default=None, validation_alias=AliasChoices("if", "condition"))
    then: str = Field(validation_alias=AliasChoices("then", "else"))


class BaseStep(Model):
    """`steps.in_order` fills in an `id` or a `next` that is left out."""

    id: str = ""
    description: str | None = None
    next: str | list[Branch] | None = None

    @property
    def branches(self) -> list[Branch]:
        """`next` as a list. The flow ends at this step if none of them holds."""
        return [Branch.model_construct(then=self.next)] if isinstance(self.next, str) else self.next or []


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


class CallStep(BaseStep):
    type: Literal["call"]
    flow: str


class SetStep(BaseStep):
    type: Literal["set"]
    slots: Json


class EndStep(BaseStep):
    type: Literal["end"]


Step = Annotated[
    StartStep | CollectStep | ActionStep | LinkStep | CallStep | SetStep | EndStep, Field(discriminator="type")
]


class Flow(Model):
    name: str | None = None
    description: str | None = None
    examples: list[str] = Field(default_factory=list)
    guard: str | None = Field(default=None, validation_alias=AliasChoices("if", "guard"))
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

    @property
    def trigger_names(self) -> list[str]:
        names = [flow_id for flow_id in self.flows if not flow_id.startswith(SYSTEM_PREFIX) and flow_id != CHAT_OPENED]
        return names + [CHAT_OPENED] * (SYSTEM_PREFIX + CHAT_OPENED in self.flows)
