"""The base models, and the value types that requests, answers and stored data share."""

import hashlib
import json
import re
from operator import not_
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, ValidationError

MAX_TEXT = 10_000
MAX_PAYLOAD_BYTES = 16 * 1024
# Pydantic reads 200 levels of JSON, and a commit wraps a payload in a few more.
MAX_PAYLOAD_DEPTH = 100

T = TypeVar("T")


class Model(BaseModel):
    # Errors reach the logs, so they must not quote their input.
    # Validators are built on first use, so that a function starts without building those that it never needs.
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True, defer_build=True)

    def evolve(self, **changes: object) -> Self:
        """A copy with some fields changed."""
        assert changes.keys() <= self.__dict__.keys()
        return self.model_copy(update=changes)


class Stored(Model):
    """Data that a newer version may have written. Unknown fields are kept, so that a rollback loses nothing."""

    model_config = ConfigDict(extra="allow", validate_by_name=True, serialize_by_alias=True)


# Marks a field that is left out while it is empty, false or zero. DynamoDB charges for every kilobyte written.
SPARSE = Field(exclude_if=not_)


def build_validators(base: type[Model] = Model) -> None:
    """Call this before using models in several threads. Building a validator on first use is not thread-safe."""
    for model in base.__subclasses__():
        model.model_rebuild()
        build_validators(model)


def _digits(value: object) -> object:
    return str(value) if type(value) is int else value


def _depth(value: object) -> int:
    if isinstance(value, dict | list):
        return 1 + max(map(_depth, value.values() if isinstance(value, dict) else value), default=0)
    return 0


def bounded(value: T) -> T:
    """Refuses a free-form value that could not be stored and read back as it came."""
    plain = value.model_dump(exclude_none=True) if isinstance(value, BaseModel) else value
    if _depth(plain) > MAX_PAYLOAD_DEPTH:
        raise ValueError(f"must be nested at most {MAX_PAYLOAD_DEPTH} levels deep")
    if len(json.dumps(plain, ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode()) > MAX_PAYLOAD_BYTES:
        raise ValueError(f"must be at most 16 KB ({MAX_PAYLOAD_BYTES} bytes) of JSON")
    return value


Id = Annotated[str, StringConstraints(min_length=1, max_length=256), BeforeValidator(_digits)]
Text = Annotated[str, StringConstraints(max_length=MAX_TEXT)]
IMAGE_URL = re.compile(r"\A(?=.{,2048}\Z)https?://\S+\Z")
ImageUrl = Annotated[str, StringConstraints(pattern=IMAGE_URL)]
Json = dict[str, Any]
# The size is checked first, because validating a huge value takes much more memory than measuring it.
Bounded = BeforeValidator(bounded)


def digest(*parts: object) -> str:
    """A short ASCII name for `parts`, for keys and headers that cannot hold a user's ids as they are."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def explain(error: ValidationError, whole: str = "") -> str:
    """Names the first few wrong fields and their limits, without quoting any value. `whole` names the input itself."""
    problems = [
        (".".join(map(str, problem["loc"]))[:100] or whole, problem["msg"].removeprefix("Value error, "))
        for problem in error.errors(include_input=False)[:5]
    ]
    return "; ".join(f"{field}: {problem}" if field else problem for field, problem in problems)
