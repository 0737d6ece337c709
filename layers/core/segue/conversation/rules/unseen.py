"""Was the question seen, and what is still owed? The conversation layer answers both here and nowhere else.

The DialogueState is saved when a reply is planned, before its segments are delivered. An interruption, a handover or
a failed send can then leave the state ahead of what the customer has seen. Three things must still go right.

A "yes" must not answer a question that the customer never saw. So `question_seen` turns false when a question is
planned, and true again only when all of that question is delivered before the customer writes.

The customer must learn what a writing action did. So an undelivered *outcome* is *owed*: it stays in the plan through
interruptions, handovers and new sessions, and it opens each later reply until it is delivered. If the channel fails
two replies that carry it, it is left to a person. If an owed outcome says that an action's result is unknown, and
that result comes in late, the customer is told the result instead.

A send that timed out may have arrived. If a later reply says the same text again, it uses the same delivery id.

The agent gets the facts in its `AgentRequest`. What else it says again is its own choice.
"""

from segue.contracts.base import digest
from segue.contracts.events import ActionStatus
from segue.contracts.segments import Segment, of_kind, unmerged
from segue.conversation.change import Change
from segue.conversation.rules import buttons, phrases
from segue.conversation.stored_format import MaybeDelivered

MAX_REFUSALS = 2
# Any older ones are left to the people who have been told of them.
MAX_LOST_OUTCOMES = 5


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
    """A new reply's segments, after the outcomes that are still owed."""
    segments = [
        segment for segment in change.control.lost_outcomes + owed_outcomes(change) if segment not in segments
    ] + segments
    for key, status in change.control.late_results.items():
        text = phrases.wording(change, phrases.LATE_RESULTS[status])
        # Shaping drops repeats, so the result is said once even if it replaces several segments.
        result = Segment(text=text, segment_id=f"late_{digest(key)}", kind="outcome")
        segments = [result if segment.segment_id.startswith(_doubt_id(key)) else segment for segment in segments]
    return segments


def named_as_doubt(key: str, segments: list[Segment]) -> list[Segment]:
    """Names the outcomes that say that this run's result is unknown, so that a late result can replace them."""
    return [
        segment.evolve(segment_id=f"{_doubt_id(key)}_{number}") if segment.kind == "outcome" else segment
        for number, segment in enumerate(segments, 1)
    ]


def note_late_result(change: Change, key: str, status: ActionStatus) -> None:
    control = change.control
    is_doubted = any(segment.segment_id.startswith(_doubt_id(key)) for segment in owed_outcomes(change))
    # A slow worker may report its success while the action runs again, and that second run may end in doubt.
    runs_again = control.effect is not None and control.effect.key == key and status == "succeeded"
    if (is_doubted or runs_again) and control.late_results.get(key) != "succeeded":
        control.late_results = {**control.late_results, key: status}


def without_outcomes(change: Change) -> list[Segment]:
    return [segment for segment in unmerged(change.undelivered) if segment.kind != "outcome"]


def keep_only_owed(change: Change) -> None:
    """At the end of a session, drops the rest of the plan."""
    owed = owed_outcomes(change) + owed_question(change)
    change.save_plan(owed)
    buttons.forget(change)
    if not owed:
        change.control.maybe_delivered = None


def count_refusal(change: Change) -> bool:
    """Counts a failed send against the owed outcomes, if it carried one. Returns True if they are to be given up."""
    # A message may hold only the start of a segment. That segment is then a source of the next message.
    if not of_kind("outcome", change.undelivered[:1] + unmerged(change.undelivered)[:1]):
        return False
    change.control.refusals += 1
    return change.control.refusals >= MAX_REFUSALS


def earlier_delivery_id(change: Change, segment: Segment) -> str | None:
    """The id under which this text may already have arrived, if the channel should drop it as a repeat."""
    earlier, plan = change.control.maybe_delivered, change.plan
    if not (earlier and plan) or earlier.text_digest != digest(segment.text):
        return None
    # A question that is asked again, or the whole answer to a new message, must be shown even if it was shown before.
    is_repeat = not of_kind("question", [segment]) and (segment.kind == "outcome" or len(plan.segments) > 1)
    return earlier.delivery_id if is_repeat else None


def note_maybe_delivered(change: Change, segment: Segment, delivery_id: str) -> None:
    change.control.maybe_delivered = MaybeDelivered(delivery_id=delivery_id, text_digest=digest(segment.text))


def note_planned(change: Change, segments: list[Segment]) -> None:
    control = change.control
    if of_kind("question", segments):
        control.question_seen = False
        buttons.forget(change)
    if control.lost_outcomes:
        # A segment that is split keeps its id, before a full stop.
        planned = {segment.segment_id.partition(".")[0] for segment in unmerged(segments)}
        control.lost_outcomes = [segment for segment in control.lost_outcomes if segment.segment_id not in planned]


def owe_again(change: Change, outcomes: list[Segment]) -> None:
    """They get new ids, so that they are not dropped as repeats."""
    again = [each.evolve(segment_id=f"again_{change.position}_{number}") for number, each in enumerate(outcomes, 1)]
    change.control.lost_outcomes = (change.control.lost_outcomes + again)[-MAX_LOST_OUTCOMES:]


def note_question_unseen(change: Change) -> None:
    change.control.question_seen = change.control.question_is_last = False


def note_delivered(change: Change, segment: Segment, rest: list[Segment], *, interrupted: bool) -> None:
    """If the customer wrote while the segment was on its way, they wrote without seeing it."""
    control = change.control
    if not rest:
        control.refusals, control.late_results = 0, {}
    if control.maybe_delivered and (not rest or control.maybe_delivered.text_digest == digest(segment.text)):
        control.maybe_delivered = None
    ends_question = not interrupted and bool(of_kind("question", [segment])) and not of_kind("question", rest)
    control.question_seen |= ends_question
    control.question_is_last = ends_question


def note_notice(change: Change) -> None:
    change.control.question_is_last = False


def note_handover(change: Change) -> None:
    """A "yes" that follows a person's messages is not meant for the bot's old question."""
    note_question_unseen(change)
    buttons.forget(change)


def _doubt_id(key: str) -> str:
    return f"unknown_{digest(key)}"
