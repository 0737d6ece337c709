"""Turns an agent's draft into a commit: a planned reply, or the claim and the outcome of a writing action.

A turn with a writing action takes three commits. `claim_action` saves the state and what has been said so far.
`settle_action` adds what the flow says about the result. Then the agent is asked again, and `plan_reply` sends it all.
"""

from dataclasses import dataclass, replace

from segue.contracts.agent import ActionCall, Draft
from segue.contracts.api import Mode
from segue.contracts.base import Model
from segue.contracts.dialogue import DialogueState
from segue.contracts.errors import CallFailed
from segue.contracts.events import ActionStatus
from segue.contracts.segments import Segment, of_kind
from segue.conversation.change import Change
from segue.conversation.rules import action_runs, delivered_history_store, effects, phrases, triggers, unseen
from segue.conversation.rules import session_mode_manager as modes
from segue.conversation.rules.shaping import is_blank, shape
from segue.conversation.stored_format import Effect, Plan

# A commit holds at most three parts of this size, which keeps it under DynamoDB's 400 KB.
MAX_PART_BYTES = 128 * 1024

# The agent's third failure in a row passes the customer to a person.
MAX_FALLBACKS = 3


@dataclass
class Act:
    """A claimed writing action, which its worker must now run and then settle."""

    effect: Effect
    call: ActionCall
    dialogue: DialogueState


def plan_reply(change: Change, draft: Draft) -> None:
    """Saves the state and the plan together. If the draft is of no use, it changes nothing and raises CallFailed."""
    if draft.segments and all(map(is_blank, draft.segments)) and not draft.handover_reason:
        raise CallFailed("the reply has only blank segments")
    said = triggers.as_owed(change, draft.segments)
    if draft.handover_reason and (closed := phrases.office_closed(change)):
        said = [*said, Segment(text=phrases.wording(change, closed))]
        draft = replace(draft, handover_reason=None, follow_up_reason=draft.handover_reason)
        commit_plan(change, draft, _shaped(change, said))
        # The draft expected a handover, so it may have left its open question unasked.
        unseen.note_handover(change)
    else:
        commit_plan(change, draft, _shaped(change, said))


def commit_plan(change: Change, draft: Draft, segments: list[Segment]) -> None:
    """`segments` are the draft's, as they will be sent."""
    _check_size(draft, segments)
    _save_state(change, draft)
    _begin_sending(change, segments)
    if draft.may_nudge:
        triggers.await_answer(change)


def plan_fallback(change: Change, *, person_wanted: bool) -> None:
    """Apologises for a failed agent. The state stays as it was, and what is owed is still said."""
    control = change.control
    if trigger := triggers.unanswered(change):
        triggers.give_up(change, trigger, "the agent failed")
        return
    control.fallbacks += 1
    text = change.settings.fallback_text or phrases.wording(change, phrases.FALLBACK)
    if person_wanted or control.fallbacks >= MAX_FALLBACKS:
        text = phrases.wording(change, pass_on(change, "customer_request" if person_wanted else "agent_failed"))
    _begin_sending(change, _shaped(change, [*unseen.owed_question(change), Segment(text=text, kind="announcement")]))
    change.measures["fallback_count"] = 1


def pass_on(change: Change, reason: str) -> phrases.Phrase:
    """Asks for a person because the bot cannot answer. Returns what to tell the customer."""
    if closed := phrases.office_closed(change):
        change.control.handover_reason = None
        modes.leave_for_the_morning(change, reason)
        return closed
    change.control.handover_reason = reason
    return phrases.PASSING_ON


def refuse_action(change: Change, draft: Draft) -> None:
    """Ends the task and passes the customer to a person, because the action's last run may have succeeded."""
    if trigger := triggers.unanswered(change):
        triggers.give_up(change, trigger, "an earlier run of its action is in doubt")
        return
    refusal = Segment(text=phrases.wording(change, phrases.NOT_AGAIN), kind="announcement")
    # What the flow said on its way to the action may promise that action.
    segments = [*of_kind("outcome", draft.segments), refusal]
    dialogue = _without_task(draft.dialogue or change.dialogue)
    plan_reply(change, Draft(segments, dialogue, handover_reason=modes.ACTION_UNKNOWN))


def claim_action(change: Change, draft: Draft, call: ActionCall) -> Act:
    """Saves the turn so far, so that the messages which led to the action can never lead to it again."""
    control = change.control
    assert control.turn
    segments = unseen.with_owed(change, triggers.as_owed(change, draft.segments))
    _check_size(draft, segments, call)
    left = list(delivered_history_store.unanswered(change.conversation))[draft.consumed :]
    _save_state(change, draft)
    _save_plan(change, segments)
    control.turn = control.turn.evolve(unanswered_from=left[0] if left else change.position, after_action=True)
    # The plan now holds the late results that it needs, and one of their keys may be used again.
    control.attempts, control.late_results = 0, {}
    return _attempt(change, call, action_runs.idempotency_key(change, call))


def claim_action_again(change: Change, expired: Effect) -> Act:
    return _attempt(change, action_runs.emit(change, expired, "unknown"), expired.key)


def settle_action(change: Change, effect: Effect, status: ActionStatus, draft: Draft | None) -> None:
    """Keeps what the flow says about the action for the next reply, even if that answers a newer message.

    With no draft, the flow cannot go on. Its task then ends, so that nothing runs the action again.
    If the draft is too large, this changes nothing and raises CallFailed.
    """
    if draft:
        _check_size(draft, change.undelivered + draft.segments)
    if not effects.release(change, effect):
        action_runs.record_late(change, effect, status)
        return
    status = action_runs.record(change, effect, status)
    if draft:
        _save_state(change, draft)
        earlier, told = change.undelivered, draft.segments
    else:
        change.save_dialogue(_without_task(change.dialogue))
        text = phrases.wording(change, phrases.DONE if status == "succeeded" else phrases.UNKNOWN_OUTCOME)
        earlier, told = unseen.owed_outcomes(change), [Segment(text=text, kind="outcome")]
    _save_plan(change, earlier + (unseen.named_as_doubt(effect.key, told) if status == "unknown" else told))


def just_delivered(change: Change) -> list[Segment]:
    """The delivered part of the reply that was just interrupted. The next reply does not repeat it."""
    control, plan = change.control, change.plan
    return plan.segments[: control.cursor] if plan and control.mode is Mode.INTERRUPTED else []


def _without_task(dialogue: DialogueState) -> DialogueState:
    return dialogue.evolve(active_task=None, active_system_flow=None, action_message=None)


def _attempt(change: Change, call: ActionCall, key: str) -> Act:
    change.commit.action = call
    change.control.attempts += 1
    return Act(effects.claim(change, "action", key), call, change.dialogue)


def _shaped(change: Change, segments: list[Segment]) -> list[Segment]:
    prefix = f"seg_{change.control.reply_name}"
    return shape(unseen.with_owed(change, segments), just_delivered(change), change.limits, prefix)


def _check_size(draft: Draft, segments: list[Segment], call: ActionCall | None = None) -> None:
    parts: dict[str, Model | None] = {
        "reply": Plan(request_id="", asked_at=0, segments=segments),
        "state": draft.dialogue,
        "action": call,
    }
    for name, part in parts.items():
        if part and len(part.model_dump_json(exclude_none=True).encode()) > MAX_PART_BYTES:
            raise CallFailed(f"the {name} is larger than 128 KB")


def _save_state(change: Change, draft: Draft) -> None:
    if draft.dialogue:
        # A card or a new `customer` may have come while an action ran.
        change.save_dialogue(draft.dialogue.with_news_from(change.dialogue))
    change.control.fallbacks = 0
    triggers.note_answered(change)
    if draft.follow_up_reason:
        modes.leave_for_the_morning(change, draft.follow_up_reason)
    if draft.handover_reason and change.control.turn:
        change.control.handover_reason = draft.handover_reason


def _save_plan(change: Change, segments: list[Segment]) -> None:
    change.save_plan(segments)
    unseen.note_planned(change, segments)


def _begin_sending(change: Change, segments: list[Segment]) -> None:
    control = change.control
    _save_plan(change, segments)
    control.turn, control.attempts, control.tries, control.due_at = None, 0, None, change.now
    if segments:
        modes.move(change, "planned")
    else:
        modes.end_reply(change)
