"""What a reply needs next. The answer comes from the log alone, so any worker can go on with any reply."""

from dataclasses import dataclass
from enum import Enum

from segue.contracts.api import Mode
from segue.contracts.errors import CallFailed
from segue.conversation.change import Change
from segue.conversation.rules import effects, planning, segment_dispatcher
from segue.conversation.rules.planning import Act
from segue.conversation.rules.segment_dispatcher import Send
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
        lapsed = change.now >= control.effect.lease_until
        return planning.claim_action_again(change, control.effect) if lapsed else Next.AWAIT_EFFECT
    if not control.replying:
        return Next.FINISHED
    if change.now < control.due_at:
        return Pause(control.due_at)
    if control.mode is Mode.BOT_SENDING:
        return segment_dispatcher.dispatch(change) or Next.GO_ON
    return Next.ASK_AGENT


def expire_stalled_work(change: Change) -> bool:
    """Ends an effect whose lease is over, or else a reply that is far too late. Returns True if it ended one."""
    control = change.control
    if control.effect:
        return change.now >= control.effect.lease_until and _end_lapsed(change, control.effect)
    if control.replying and change.now - control.due_at >= ABANDON_MS:
        segment_dispatcher.abandon(change, "stalled")
        return True
    return False


def _end_lapsed(change: Change, effect: Effect) -> bool:
    in_time = change.now - effect.lease_until < ABANDON_MS
    failure = CallFailed("no outcome was recorded", retryable=in_time)
    if effect.kind == "segment":
        segment_dispatcher.settle(change, effect, failure)
    elif effect.kind == "human":
        effects.release(change, effect)
        segment_dispatcher.record_failure(change, effect.subject, failure.reason)
    elif in_time and change.control.attempts < effects.MAX_ATTEMPTS:
        return False  # The action is run again, with its key.
    else:
        planning.settle_action(change, effect, None)
    return True
