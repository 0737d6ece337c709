"""Was the question seen, and what is still owed? The conversation layer answers both here and nowhere else.

The DialogueState is saved when a reply is planned, before its segments are delivered. An interruption, a handover or
a failed send can then leave the state ahead of what the customer has seen. Two things must not go wrong because of it.

A "yes" must not answer a question that the customer never saw. So `question_seen` turns false when a question is
planned, and true again only when all of that question is delivered before the customer writes.

The customer must learn what a writing action did. So an undelivered *outcome* is *owed*: it stays in the plan through
interruptions, handovers and new sessions, and it opens each later reply until it is delivered.

The agent gets the facts in its `AgentRequest`. What else it says again is its own choice.
"""

from segue.contracts.segments import Segment, of_kind
from segue.conversation.change import Change

# A channel may refuse an outcome because of its text. After this many refusals it goes last, so that the rest goes out.
REFUSALS_BEFORE_OWED_GOES_LAST = 2


def owed_outcomes(change: Change) -> list[Segment]:
    return of_kind("outcome", change.undelivered)


def owed_question(change: Change) -> list[Segment]:
    """An undelivered question that is all the flow said about a writing action, turned into an outcome.

    A flow asks its question again by itself. This is for when it cannot: the agent has failed, or the session ends.
    """
    questions = of_kind("question", change.undelivered)
    if not (questions and change.dialogue.question_owed):
        return []
    return [Segment(text=segment.text, kind="outcome") for segment in questions]


def with_owed(change: Change, segments: list[Segment]) -> list[Segment]:
    """A new reply's segments, with the outcomes that are still owed."""
    segments = [segment for segment in owed_outcomes(change) if segment not in segments] + segments
    if change.control.refusals >= REFUSALS_BEFORE_OWED_GOES_LAST:
        segments.sort(key=lambda segment: segment.kind == "outcome")
    return segments


def keep_only_owed(change: Change) -> None:
    """At the end of a session, drops the rest of the plan."""
    change.save_plan(owed_outcomes(change) + owed_question(change))


def note_planned(change: Change, segments: list[Segment]) -> None:
    if of_kind("question", segments):
        change.control.question_seen = False


def note_delivered(change: Change, segment: Segment, rest: list[Segment], *, interrupted: bool) -> None:
    """If the customer wrote while the segment was on its way, they wrote without seeing it."""
    if not rest:
        change.control.refusals = 0
    if not interrupted and of_kind("question", [segment]) and not of_kind("question", rest):
        change.control.question_seen = True


def note_refused(change: Change, segment: Segment) -> None:
    if of_kind("outcome", [segment]):
        change.control.refusals += 1


def note_handover(change: Change) -> None:
    """A "yes" that follows a person's messages is not meant for the bot's old question."""
    change.control.question_seen = False
