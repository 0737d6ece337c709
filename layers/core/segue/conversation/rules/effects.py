"""Claim, do, settle: how a send or a writing action happens once, although workers crash and run twice.

Such an *effect* happens outside the log, so it cannot be part of a commit. It takes three steps:

1. Claim. A commit records the effect, with a key and a lease. Only one worker can win that commit.
2. Do. That worker does the work, and passes the key along so that the receiver can drop a repeat.
3. Settle. A second commit records the result, even if a newer message has come meanwhile.

While an effect is claimed, other workers wait. If its lease ends first, its worker is taken for dead, and
`progress.expire_stalled_work` decides what happens next.
"""

from segue.contracts.agent import ACTION_SECONDS, RESUME_SECONDS
from segue.contracts.channel import SEND_SECONDS
from segue.conversation.change import Change
from segue.conversation.stored_format import Effect, EffectKind

MAX_ATTEMPTS = 2
# Covers the two commits around the work, and the difference between workers' clocks.
LEASE_MARGIN_MS = 5000
# How often a worker looks whether another worker's effect has been settled.
POLL_MS = 100


def claim(change: Change, kind: EffectKind, key: str, subject: str | None = None) -> Effect:
    lease_until = change.now + _work_ms(kind) + LEASE_MARGIN_MS
    effect = Effect(kind=kind, key=key, subject=subject, claim_position=change.position, lease_until=lease_until)
    change.control.effect = effect
    return effect


def may_begin(effect: Effect, now: int) -> bool:
    """False if the claim took so long to commit that the work could last longer than its lease."""
    return now + _work_ms(effect.kind) < effect.lease_until


def release(change: Change, effect: Effect) -> bool:
    """Ends the effect. Returns False if it was already ended or erased: the worker must then record nothing."""
    if change.control.effect != effect:
        return False
    change.control.effect = None
    return True


def _work_ms(kind: EffectKind) -> int:
    return 1000 * (ACTION_SECONDS + RESUME_SECONDS if kind == "action" else SEND_SECONDS)
