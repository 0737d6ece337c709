"""What a reply needs next. The answer comes from the log alone, so any worker can go on with any reply."""

from dataclasses import dataclass
from enum import Enum

from segue.contracts.api import Mode
from segue.contracts.errors import CallFailed
from segue.contracts.streams import Written
from segue.conversation.change import Change
from segue.conversation.rules import effects, notices, planning, segment_dispatcher, sends, streams, triggers
from segue.conversation.rules.planning import Act
from segue.conversation.rules.sends import Send
from segue.conversation.stored_format import Effect

# A reply that is this late is given up. An Express execution lives for only five minutes.
ABANDON_MS = 10 * 60_000


class Next(Enum):
    SUPERSEDED = "superseded"
    FINISHED = "finished"
    ASK_AGENT = "ask_agent"
    AWAIT_EFFECT = "await_effect"
    GO_ON = "go_on"


@dataclass
class Pause:
    until: int


Step = Next | Pause | Send | Act


def next_step(change: Change, generation: int) -> Step:
    control = change.control
    if control.generation != generation:
        return Next.SUPERSEDED
    if expire_stalled_work(change):
        return Next.GO_ON
    if control.effect:
        expired = change.now >= control.effect.lease_until
        return planning.claim_action_again(change, control.effect) if expired else Next.AWAIT_EFFECT
    if not control.unfinished:
        return Next.FINISHED
    if control.stream and streams.must_wait(change):
        return Pause(control.stream.lease_until)
    if change.now < control.next_step_at:
        return Pause(control.next_step_at)
    if control.notice and not control.replying:
        return notices.dispatch(change) or Next.GO_ON
    if not control.replying:
        triggers.open_next(change)
        return Next.GO_ON
    if control.mode is Mode.BOT_SENDING:
        return segment_dispatcher.dispatch(change) or Next.GO_ON
    return Next.ASK_AGENT


def settle_send(change: Change, effect: Effect, failure: CallFailed | None) -> None:
    settle = notices.settle if effect.kind == "notice" else segment_dispatcher.settle
    settle(change, effect, failure)


def expire_stalled_work(change: Change) -> bool:
    """Ends an effect or a stream whose lease is over, or else work that is far too late. True if it ended any."""
    control = change.control
    if control.effect:
        return change.now >= control.effect.lease_until and _end_expired_effect(change, control.effect)
    if control.stream and change.now >= control.stream.lease_until:
        streams.finish(change, Written())
        return True
    if not control.unfinished or change.now - control.next_step_at < ABANDON_MS:
        return False
    _give_up(change)
    return True


def _give_up(change: Change) -> None:
    """Passes a stalled reply to a person, and says so."""
    control = change.control
    if trigger := triggers.unanswered(change):
        triggers.give_up(change, trigger, "stalled")
    elif control.replying:
        phrase = planning.pass_on(change, control.handover_reason or "stalled")
        segment_dispatcher.abandon(change, "stalled")
        notices.give(change, phrase)
    elif control.notice:
        notices.abandon(change, control.notice, "stalled")
    else:
        # Nothing has tried this trigger yet, so it gets its turn.
        triggers.open_next(change)


def _end_expired_effect(change: Change, effect: Effect) -> bool:
    in_time = change.now - effect.lease_until < ABANDON_MS
    if effect.kind == "action":
        if in_time and change.control.attempts < effects.MAX_ATTEMPTS:
            return False  # The action is run again, with its key.
        planning.settle_action(change, effect, "unknown", None)
    elif effect.kind == "human":
        effects.release(change, effect)
        sends.record_failure(change, effect.subject, "no outcome was recorded", unknown=True)
    else:
        settle_send(change, effect, CallFailed("no outcome was recorded", retryable=True))
        if not in_time and change.control.mode is Mode.BOT_SENDING:
            # The worker died long ago, so it is too late for another try.
            _give_up(change)
    return True
