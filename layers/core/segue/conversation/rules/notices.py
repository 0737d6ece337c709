"""A notice is one message that the conversation layer sends by itself, outside any reply.

It tells the customer that they are still waiting for a person, that a reply has stalled, or how a slow action ended.
It waits for the reply under way. A newer message does not stop it, but a handover or a hand-back does.
"""

from segue.contracts.errors import CallFailed
from segue.contracts.segments import Segment
from segue.conversation.change import Change
from segue.conversation.rules import effects, sends, unseen, windows
from segue.conversation.rules.phrases import Phrase, wording
from segue.conversation.rules.sends import Send
from segue.conversation.rules.shaping import shape
from segue.conversation.stored_format import Effect, Notice


def give(change: Change, phrase: Phrase, *options: Phrase, confirms: str | None = None) -> None:
    """Queues a notice, in place of any that is not sent yet."""
    control, position = change.control, change.position
    if not windows.has_one_to_spare(change):
        return
    segment = Segment(text=wording(change, phrase), options=[wording(change, option) for option in options] or None)
    segments = shape([segment], [], change.limits, f"notice_{position}")
    control.notice = Notice(
        segments=segments, notice_id=f"not_{change.writer}", position=position, due_at=change.now, confirms=confirms
    )
    # Do not wait for a worker where none is needed. The workers may be what is broken.
    if change.channel.clients_read_log and not (control.replying or control.effect):
        dispatch(change)


def dispatch(change: Change) -> Send | None:
    """Starts the notice's next segment. Returns None if the commit itself delivers it."""
    notice = change.control.notice
    assert notice
    if change.channel.clients_read_log:
        _confirm(change, notice)
        return None
    delivery_id = f"{notice.notice_id}_{len(notice.segments)}"
    return sends.claim(change, "notice", change.channel, delivery_id, notice.segments[0])


def settle(change: Change, effect: Effect, failure: CallFailed | None) -> None:
    """The notice may have been dropped or replaced during the send, so it is read from the commit that claimed it."""
    if not effects.release(change, effect):
        return
    control, notice = change.control, change.conversation.at(effect.claim_position).control.notice
    assert notice
    if failure is None:
        _confirm(change, notice)
        return
    tries = sends.count_failure(notice.tries, failure, change.now)
    if control.notice == notice and (due_at := sends.next_try_at(tries, failure, change.now, change.channel)):
        control.notice = notice.evolve(tries=tries, due_at=due_at)
    else:
        abandon(change, notice.evolve(tries=tries), failure.reason)


def abandon(change: Change, notice: Notice, reason: str) -> None:
    if change.control.notice and change.control.notice.notice_id == notice.notice_id:
        change.control.notice = None
    sends.record_failure(change, notice.segments[0].segment_id, reason, unknown=sends.may_have_arrived(notice.tries))


def _confirm(change: Change, notice: Notice) -> None:
    segment, *rest = notice.segments
    sends.record_delivery(change, segment, request_id=notice.notice_id)
    unseen.note_notice(change)
    # A customer who wrote during the send has not read it, and may be asking again.
    if notice.confirms and not rest and not change.control.turn:
        change.control.forget_run(notice.confirms)
    if change.control.notice == notice:
        change.control.notice = notice.evolve(segments=rest, tries=None, due_at=change.now) if rest else None
