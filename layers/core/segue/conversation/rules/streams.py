"""A plan that grows, because the agent is still writing it.

The plan is committed with the stream's first segment, and again with each later one. So a segment is in the log before
it is sent, and is sent by the same rules as any other. `control.stream` says that more may come. While it is set:

- The reply does not end when the plan runs out.
- The plan's *held* segments, such as a flow's open question, stay at its end and are not sent.
- The channel's last allowed message is not sent, because all that is still to come must be merged into it.

Only one worker has the connection. It holds a lease, which each new segment renews. If the stream fails, or the lease
ends because that worker has died, the stream is *cut off*. The agent is not asked again, since it would say the start
again in other words. The segments that are planned are still sent, and then the customer is told.

If the agent asks for a person, that is committed at once, so that no interruption or crash can lose it. The handover
itself follows the last segment, in place of those that were held.

A newer message or a handover removes `control.stream`. The worker sees that at its next look, and closes the request.
"""

from dataclasses import replace

from segue.contracts.agent import Draft
from segue.contracts.segments import Segment
from segue.contracts.streams import Written
from segue.conversation.change import Change
from segue.conversation.rules import phrases, planning, triggers
from segue.conversation.rules import session_mode_manager as modes
from segue.conversation.rules.shaping import paced, quota, shape
from segue.conversation.stored_format import OpenStream, Plan


def begin(change: Change, draft: Draft, lease_until: int) -> None:
    """Plans a draft whose segments end with the stream's first ones. Raises CallFailed, as `plan_reply` does."""
    ending = _unmerged(change, draft.ending, "end")
    planning.commit_plan(change, replace(draft, handover_reason=None), _unmerged(change, draft.segments, "0") + ending)
    change.control.stream = OpenStream(opened_by=change.writer, lease_until=lease_until, held=len(ending))
    grow(change, Written(handover_reason=draft.handover_reason), lease_until)


def must_wait(change: Change) -> bool:
    """True if the plan has nothing that may be sent before the stream goes on."""
    control = change.control
    if not control.stream:
        return False
    return len(change.undelivered) <= control.stream.held or control.cursor >= quota(change.limits) - 1


def is_full(change: Change) -> bool:
    """True if any further segment would only be merged into the last message."""
    plan, stream = _open_plan(change)
    return len(plan.segments) - stream.held >= quota(change.limits) - 1


def grow(change: Change, more: Written, lease_until: int) -> None:
    plan, stream = _open_plan(change)
    so_far, ending = _parts(plan, stream)
    if more.handover_reason:
        ending = _ask_for_person(change, more.handover_reason)
    change.control.stream = stream.evolve(lease_until=lease_until, held=len(ending))
    if more.segments or more.handover_reason:
        _replace_plan(change, plan, so_far + _unmerged(change, more.segments, str(len(so_far))), ending)


def finish(change: Change, last: Written) -> None:
    """`last` has what is not planned yet. If it has not `ended`, the stream is cut off."""
    said = list(last.segments)
    if not last.ended:
        said.append(Segment(text=phrases.wording(change, phrases.CUT_OFF), kind="announcement"))
        change.measures["fallback_count"] = 1
    grow(change, replace(last, segments=said), lease_until=0)
    control, (plan, _) = change.control, _open_plan(change)
    segments = plan.segments
    # A segment whose send has begun must stay as it is.
    fixed, limits = control.cursor + bool(control.effect or control.tries), change.limits
    if len(segments) > quota(limits):
        rest = limits.evolve(max_segments=max(1, quota(limits) - fixed))
        segments = segments[:fixed] + shape(segments[fixed:], [], rest, prefix="")
    control.stream = None
    if len(segments) > control.cursor:
        _replace_plan(change, plan, segments, [])
    else:
        change.save_plan([])
        # No pause follows a reply's last segment, so a trigger that waits must not wait for one.
        control.due_at = change.now
    if last.may_nudge:
        triggers.await_answer(change)
    if not change.undelivered:
        modes.end_reply(change)


def _ask_for_person(change: Change, reason: str) -> list[Segment]:
    """Returns the reply's new ending."""
    change.cancel_timer(modes.IDLE_TIMER)
    phrase = planning.pass_on(change, reason)
    said = [] if change.control.handover_reason else [Segment(text=phrases.wording(change, phrase))]
    return _unmerged(change, said, "closed")


def _open_plan(change: Change) -> tuple[Plan, OpenStream]:
    plan, stream = change.plan, change.control.stream
    assert plan
    assert stream
    return plan, stream


def _parts(plan: Plan, stream: OpenStream) -> tuple[list[Segment], list[Segment]]:
    """The plan's segments before those that are held, and those."""
    cut = len(plan.segments) - stream.held
    return plan.segments[:cut], plan.segments[cut:]


def _unmerged(change: Change, segments: list[Segment], part: str) -> list[Segment]:
    """Names and splits segments. They are merged to fit the channel only once all are known."""
    limits = change.limits.evolve(max_segments=None)
    return shape(segments, [], limits, f"seg_{change.control.reply_name}_{part}")


def _replace_plan(change: Change, plan: Plan, segments: list[Segment], ending: list[Segment]) -> None:
    control = change.control
    segments = paced([segment.model_copy() for segment in segments])
    if control.cursor and not (control.tries or control.effect):
        # The pause after the newest delivered segment may be known only now, because it depends on the next text.
        before, now = (each[control.cursor - 1].delay_after or 0 for each in (plan.segments, segments))
        control.due_at += now - before
    change.commit.plan, control.plan_position = plan.evolve(segments=segments + ending), change.position
