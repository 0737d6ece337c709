"""Segments: the messages that make up one reply."""

import re
from typing import Literal

from segue.contracts.base import Stored
from segue.contracts.events import FocusedObject

# The kind decides what happens to a segment that is never delivered.
#   announcement   words around a task, such as "Sure, I can help with that"
#   statement      anything else that a flow or an agent says
#   question       the open question
#   outcome        what a writing action did, or a trigger says; every later reply carries it until it is delivered
Kind = Literal["announcement", "statement", "question", "outcome"]


class Segment(Stored):
    """One message of a reply. Planning fills in a missing `segment_id` or `delay_after`."""

    text: str
    segment_id: str = ""
    delay_after: int | None = None
    kind: Kind = "statement"
    options: list[str] | None = None
    object: FocusedObject | None = None
    # The URL of an image.
    image: str | None = None
    # The segments that were merged into this one to fit a channel. They keep their kinds.
    sources: list["Segment"] | None = None


def unmerged(segments: list[Segment]) -> list[Segment]:
    return [source for segment in segments for source in ([segment] if segment.sources is None else segment.sources)]


def of_kind(kind: Kind, segments: list[Segment]) -> list[Segment]:
    return [segment for segment in unmerged(segments) if segment.kind == kind]


def is_question(segment: Segment) -> bool:
    """True if it looks like a question to the customer, whatever its kind."""
    return bool(segment.options) or bool(re.search(r"\?(?!\w)|？", segment.text))
