"""Passes a conversation between the bot and people, and sends what people write."""

from dataclasses import dataclass
from functools import partial

from segue.contracts.api import HumanMessageRequest, ModeAnswer, ModeRequest, Receipt
from segue.contracts.base import digest
from segue.contracts.channel import Channel
from segue.contracts.errors import Busy, CallFailed, Undelivered
from segue.contracts.events import HumanMessage
from segue.contracts.segments import Segment
from segue.conversation.change import Change
from segue.conversation.ports import Ports
from segue.conversation.reply import try_send
from segue.conversation.rules import effects, interrupt_manager, progress, segment_dispatcher
from segue.conversation.rules import session_mode_manager as modes
from segue.conversation.rules.segment_dispatcher import RETRY_PAUSE_MS, Send
from segue.conversation.rules.shaping import split_message
from segue.conversation.writer import ConversationWriter

# No send begins later than this into a request, so that it ends inside API Gateway's 30 s.
PATIENCE_MS = 21_000


def set_mode(ports: Ports, request: ModeRequest) -> ModeAnswer:
    def switch(change: Change) -> None:
        if request.mode == "HUMAN_ACTIVE":
            interrupt_manager.take_over(change, request.reason or "api")
        elif change.control.handover:
            modes.hand_back(change, request.reason or "api")

    ConversationWriter(ports, request.sender_id).decide(switch)
    return ModeAnswer(mode=request.mode)


def send_human_message(ports: Ports, request: HumanMessageRequest) -> Receipt:
    """A text too long for its channel goes in parts. A repeated request sends only the parts still missing."""
    writer, deadline = ConversationWriter(ports, request.sender_id), ports.clock.now() + PATIENCE_MS
    control = writer.decide(lambda change: change.control)
    channel = ports.channels(request.channel or control.channel)
    texts = [request.text]
    if not request.already_delivered:
        channel.require_ready()
        texts = split_message(request.text, channel.limits.max_bytes)
    send_on = None if request.already_delivered or channel.clients_read_log else channel
    message_id, receipts = request.message_id or f"msg_{ports.new_id()}", []
    # A repeat may be split differently, for another channel. So only the last part gets the whole message's key.
    whole = digest("human", message_id)
    for number, text in enumerate(texts, 1):
        message = HumanMessage(content=text, message_id=message_id, operator=request.operator)
        key = whole if number == len(texts) else digest(whole, number, text)
        receipts.append(_Part(writer, message, key, whole, send_on, control.floor).deliver(deadline))
    return receipts[-1]


@dataclass
class _Part:
    writer: ConversationWriter
    message: HumanMessage
    key: str
    last_key: str
    # None if committing the message is all there is to do.
    channel: Channel | None
    # The floor when the request began. If an erasure raises it, the rest of the message is not sent.
    floor: int

    def deliver(self, deadline: int) -> Receipt:
        ports, attempts = self.writer.ports, 0
        while ports.clock.now() < deadline:
            step = self.writer.decide(self._begin)
            if isinstance(step, Send):
                attempts += 1
                failure = try_send(ports, step)
                again = failure is not None and failure.retryable and attempts < effects.MAX_ATTEMPTS
                outcome = self.writer.decide(partial(self._settle, step, failure, again))
                if isinstance(outcome, Undelivered):
                    raise outcome
                step = outcome
            if step:
                return step
            ports.clock.sleep(RETRY_PAUSE_MS if attempts else effects.POLL_MS)
            self.writer.forget()
        raise Busy("the message is not fully sent yet; try again with the same message_id")

    def _begin(self, change: Change) -> Receipt | Send | None:
        if change.control.floor != self.floor:
            raise Undelivered("the conversation was erased before the message was sent")
        if receipt := self._earlier_receipt(change):
            return receipt
        interrupt_manager.take_over(change, "human_message")
        modes.renew_session(change)
        if not self.channel:
            return self._record(change)
        progress.expire_stalled_work(change)
        if change.control.effect:
            return None
        delivery_id = f"hum_{digest(self.writer.sender_id, self.floor, self.key)}"
        segment = Segment(text=self.message.content, segment_id=self.message.message_id)
        return segment_dispatcher.claim_send(change, "human", self.channel, delivery_id, segment)

    def _settle(
        self, send: Send, failure: CallFailed | None, again: bool, change: Change
    ) -> Receipt | Undelivered | None:
        if not effects.release(change, send.effect):
            return Undelivered("the send was not recorded: it took too long, or the conversation was erased")
        # A repeat with `already_delivered`, such as the channel's echo, may have been recorded during the send.
        if receipt := self._earlier_receipt(change):
            return receipt
        if failure is None:
            return self._record(change)
        if again:
            return None
        segment_dispatcher.record_failure(change, self.message.message_id, failure.reason)
        return Undelivered(f"the channel did not take the message: {failure.reason}")

    def _earlier_receipt(self, change: Change) -> Receipt | None:
        for key in dict.fromkeys((self.last_key, self.key)):
            if original := self.writer.find_message(change, key):
                return Receipt(message_id=self.message.message_id, seq=original.control.seq, duplicate=True)
        return None

    def _record(self, change: Change) -> Receipt:
        control = change.control
        change.message_key, control.active_at = self.key, change.now
        if control.handover:
            # A conversation with no operator is listed as waiting, and this one no longer is.
            operator = self.message.operator or control.handover.operator or "unnamed"
            control.handover = control.handover.evolve(operator=operator, active_at=change.now)
        return Receipt(message_id=self.message.message_id, seq=change.emit(self.message), duplicate=False)
