"""The user's own HTTP agent: the request that it gets, and the answer that it may give."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Self, TypeVar

from pydantic import BeforeValidator, ConfigDict, Field, FiniteFloat, ValidationError, model_validator

from segue.contracts.agent import IDLE, AgentRequest, Draft
from segue.contracts.base import Bounded, Id, ImageUrl, Json, Model, explain
from segue.contracts.errors import CallFailed
from segue.contracts.events import FocusedObject
from segue.contracts.segments import Segment, is_question
from segue.contracts.streams import BackgroundStream, Written
from segue.http.endpoint import MAX_ANSWER_BYTES, Endpoint, Lines

M = TypeVar("M", bound=Model)

STREAM_TYPE = "application/x-ndjson"

# Some languages write a field that was never set as an empty value.
EmptyIsAbsent = BeforeValidator(lambda value: None if value in ("", {}) else value)


class _Lenient(Model):
    model_config = ConfigDict(extra="ignore", coerce_numbers_to_str=True)


class AgentCard(FocusedObject, _Lenient):
    model_config = _Lenient.model_config


class AgentSegment(_Lenient):
    segment_id: Annotated[Id | None, EmptyIsAbsent] = None
    text: str | None = None
    delay_after: Annotated[FiniteFloat | None, EmptyIsAbsent] = None
    options: Annotated[list[str], Field(fail_fast=True)] | None = None
    image: Annotated[ImageUrl | None, EmptyIsAbsent] = None
    object: Annotated[Annotated[AgentCard, Bounded] | None, EmptyIsAbsent] = None

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        """A segment with its text under another name is an error. It must not be taken as an empty one."""
        if not (self.model_fields_set & {"text", "handoff"} or self.object or self.image or self.options):
            raise ValueError("needs text, options, an image or an object")
        return self

    def segment(self) -> Segment:
        return Segment(
            segment_id=self.segment_id or "",
            text=self.text or "",
            delay_after=None if self.delay_after is None else round(self.delay_after),
            options=[label for label in self.options or () if label.strip()] or None,
            object=self.object,
            image=self.image,
        )


class AgentAnswer(_Lenient):
    segments: Annotated[list[AgentSegment], Field(fail_fast=True)] | None = None
    handoff: bool | None = None

    @model_validator(mode="after")
    def _says_what_to_do(self) -> Self:
        if self.segments is None and not self.handoff:
            raise ValueError("segments: is required")
        return self


class AgentLine(AgentSegment):
    """One line of a streamed answer."""

    handoff: bool | None = None


@dataclass
class HttpAgent:
    endpoint: Endpoint

    def reply(self, request: AgentRequest) -> Draft:
        if not (request.messages or request.trigger):
            return Draft([])
        raw = self.endpoint.ask_for_lines(_request(request), STREAM_TYPE, request.request_id)
        was_nudge = request.trigger is not None and request.trigger.name == IDLE
        if isinstance(raw, Lines):
            return Draft([], stream=BackgroundStream(_streamed(raw, was_nudge), raw.abort))
        if len(raw) > MAX_ANSWER_BYTES:
            raise CallFailed("the agent's answer is larger than 1 MB")
        answer = _parse(AgentAnswer, raw)
        segments = [each.segment() for each in answer.segments or []]
        return Draft([]).completed(Written(segments, True, _reason(answer.handoff), _may_nudge(segments, was_nudge)))


def _streamed(lines: Lines, was_nudge: bool) -> Iterator[Written]:
    last: list[Segment] = []
    for line in (_parse(AgentLine, raw) for raw in lines):
        segments = [line.segment()] if line.model_fields_set - {"handoff"} else []
        last = segments or last
        yield Written(segments, handover_reason=_reason(line.handoff))
    yield Written(ended=True, may_nudge=_may_nudge(last, was_nudge))


def _parse(model: type[M], raw: bytes) -> M:
    try:
        return model.model_validate_json(raw.removeprefix(BOM_UTF8))
    except ValidationError as error:
        raise CallFailed(f"the agent's answer is unreadable: {explain(error)}") from None


def _reason(handoff: bool | None) -> str | None:
    return "agent" if handoff else None


def _may_nudge(segments: list[Segment], was_nudge: bool) -> bool:
    return not was_nudge and any(map(is_question, segments[-1:]))


def _request(request: AgentRequest) -> Json:
    focused, trigger = request.dialogue.focused_object, request.trigger
    # Segue says an owed segment again by itself, so the agent must not.
    dropped = [segment for segment in request.unseen if segment.kind != "outcome"]
    metadata = [message.metadata for message in request.messages if message.metadata is not None]
    return {
        "session_id": request.dialogue.current_session_id,
        "user_message": request.messages[-1].wording if request.messages else "",
        "history": request.history(),
        "interrupted_segments": [{"segment_id": each.segment_id, "content": each.text} for each in dropped],
        "sender_id": request.sender_id,
        "request_id": request.request_id,
        "generation": request.generation,
        "channel": request.channel,
        "focused_object": focused and focused.model_dump(exclude_none=True),
        # A photo and the words about it come as two messages of one burst.
        "attachments": [attachment for message in request.messages for attachment in message.attachments or []],
        "metadata": metadata[-1] if metadata else {},
        "customer": request.dialogue.customer,
        **({"old_button": True} if any(message.old_button for message in request.messages) else {}),
        **({"said_first": [each.text for each in request.said_first]} if request.said_first else {}),
        **({"question_follows": True} if request.question_follows else {}),
        **({"trigger": trigger.model_dump(include={"name", "slots"})} if trigger else {}),
    }
