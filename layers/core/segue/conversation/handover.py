"""Passes a conversation between the bot and people, and sends what people write."""

from dataclasses import dataclass
from functools import partial

from segue.contracts.api import HumanMessageRequest, ModeAnswer, ModeRequest, Receipt
from segue.contracts.base import digest
from segue.contracts.channel import reference_of
from segue.contracts.errors import Busy, CallFailed, NotFound, Undelivered
from segue.contracts.events import DeliveryFailed, HumanMessage
from segue.contracts.segments import Segment
from segue.conversation.change import Change
from segue.conversation.ports import Ports
from segue.conversation.reply import try_send
from segue.conversation.rules import admission, effects, interrupt_manager, progress, sends, windows
from segue.conversation.rules import session_mode_manager as modes
from segue.conversation.rules.sends import Send
from segue.conversation.rules.shaping import split_message
from segue.conversation.stored_format import Tries
from segue.conversation.writer import ConversationWriter

# No send begins later than this into a request, so that it ends inside API Gateway's 30 s.
PATIENCE_MS = 21_000


def set_mode(ports: Ports, request: ModeRequest) -> ModeAnswer:
    def switch(change: Change) -> None:
        if request.mode == "HUMAN_ACTIVE":
            interrupt_manager.take_over(change, request.reason or "api")
            if request.operator:
                modes.assign(change, request.operator)
        else:
            modes.hand_back(change, request.reason or "api")
        if request.close_tasks:
            modes.close_tasks(change)

    ConversationWriter(ports, request.sender_id).decide(switch)
    return ModeAnswer(mode=request.mode)


def send_human_message(ports: Ports, request: HumanMessageRequest) -> Receipt:
    """A text too long for its channel goes in parts. A repeated request sends only the parts still missing."""
    writer, deadline = ConversationWriter(ports, request.sender_id), ports.clock.now() + PATIENCE_MS
    control = writer.decide(lambda change: change.control)
    if not (channel_name := request.channel or control.own_channel):
        raise NotFound("sender_id: there is no such conversation; to start one, give its channel")
    channel, texts = ports.channels(channel_name), [request.text]
    if not request.already_delivered:
        channel.require_ready()
        texts = split_message(request.text, channel.limits.max_bytes, channel.limits.encoding)
    needs_send = not (request.already_delivered or channel.clients_read_log)
    message_id, receipts = request.message_id or f"msg_{ports.new_id()}", []
    # A repeat may be split differently, for another channel. So only the last part gets the whole message's key.
    whole = digest("human", message_id)
    for number, text in enumerate(texts, 1):
        message = HumanMessage(content=text, message_id=message_id, operator=request.operator)
        key = whole if number == len(texts) else digest(whole, number, text)
        receipts.append(
            _Part(
                writer, message, key, whole, channel_name, needs_send, control.floor, deadline, len(texts) - number + 1
            ).deliver()
        )
    return receipts[-1]


@dataclass
class _Part:
    """One message to the channel, sent by claim, do, settle."""

    writer: ConversationWriter
    message: HumanMessage
    key: str
    last_key: str
    channel_name: str
    # False if committing the message is all there is to do.
    needs_send: bool
    # The floor when the request began. If an erasure raises it, the rest of the message is not sent.
    floor: int
    deadline: int
    # This part and those after it. The channel's window must have room for them all.
    parts_left: int
    tries: Tries | None = None
    # The position at which this message chose the conversation's channel, if it did.
    chose_position: int | None = None

    def deliver(self) -> Receipt:
        ports = self.writer.ports
        while ports.clock.now() < self.deadline:
            step = self.writer.decide(self._begin)
            if isinstance(step, Send):
                step = self._send(step)
            elif step is None:
                ports.clock.sleep(effects.POLL_MS)
            if step:
                return step
            self.writer.forget()
        raise Busy("the message is not fully sent yet; try again with the same message_id")

    def _begin(self, change: Change) -> Receipt | Send | None:
        """Returns None while another send or an action is under way."""
        if change.control.floor != self.floor:
            raise Undelivered(
                "the conversation was erased before the message was sent", unknown=sends.may_have_arrived(self.tries)
            )
        admission.require_own_channel(change, self.channel_name)
        if receipt := self._earlier_receipt(change):
            return receipt
        channel = change.channels(self.channel_name)
        if self.needs_send:
            windows.require_open(change, channel, self.parts_left)
        interrupt_manager.take_over(change, "human_message")
        modes.renew_session(change)
        if not self.needs_send:
            return self._record(change)
        progress.expire_stalled_work(change)
        if change.control.effect:
            return None
        self._choose_channel(change)
        delivery_id = f"hum_{digest(self.writer.sender_id, self.floor, self.key)}"
        if not channel.drops_repeats and self._ended_in_doubt(change, delivery_id):
            raise Undelivered(
                "it may have arrived, so it is not sent again; a new message_id risks a repeat",
                unknown=True,
            )
        segment = Segment(text=self.message.content, segment_id=self.message.message_id)
        return sends.claim(change, "human", channel, delivery_id, segment)

    def _send(self, send: Send) -> Receipt | None:
        """Returns None when it is time for another try."""
        clock = self.writer.ports.clock
        failure, retry_at = try_send(self.writer.ports, send), None
        if failure:
            self.tries = sends.count_failure(self.tries, failure, clock.now())
            retry_at = sends.next_try_at(self.tries, failure, clock.now(), send.channel)
        again = retry_at is not None and retry_at < self.deadline - effects.POLL_MS
        result = self.writer.decide(partial(self._settle, send, failure, again))
        if isinstance(result, Undelivered):
            raise result
        if result is None and retry_at:
            clock.sleep(retry_at - clock.now())
        return result

    def _settle(
        self, send: Send, failure: CallFailed | None, again: bool, change: Change
    ) -> Receipt | Undelivered | None:
        unknown = sends.may_have_arrived(self.tries)
        if not effects.release(change, send.effect):
            reason = "the send was not recorded: it took too long, or the conversation was erased"
            return Undelivered(reason, unknown=unknown or failure is None)
        # A repeat with `already_delivered`, such as the channel's echo, may have been recorded during the send.
        if receipt := self._earlier_receipt(change):
            return receipt
        if failure is None:
            return self._record(change)
        if again:
            return None
        sends.record_failure(change, self.message.message_id, failure.reason, unknown=unknown)
        if not unknown and self._is_alone_on_channel(change):
            # Nothing reached anyone, and the channel's name may have been a mistake.
            change.control.opened_by_shop = False
        problem = "it is unknown whether the channel took" if unknown else "the channel did not take"
        return Undelivered(f"{problem} the message: {failure.reason}", unknown=unknown)

    def _ended_in_doubt(self, change: Change, delivery_id: str) -> bool:
        """True if an earlier request sent this part, and it is unknown whether it arrived."""
        claim = self.writer.find_message(change, reference_of(self.writer.sender_id, delivery_id))
        if not (claim and (effect := claim.control.effect)):
            return False
        later = (commit for _, commit in change.conversation.forwards(effect.claim_position, change.position))
        settled = next((commit for commit in later if commit.control.effect != effect), change.commit)
        return any(isinstance(event, DeliveryFailed) and event.delivery == "unknown" for event in settled.events)

    def _earlier_receipt(self, change: Change) -> Receipt | None:
        for key in dict.fromkeys((self.last_key, self.key)):
            if original := self.writer.find_message(change, key):
                return Receipt(message_id=self.message.message_id, seq=original.control.seq, duplicate=True)
        return None

    def _choose_channel(self, change: Change) -> None:
        """The first message decides which channel the conversation belongs to."""
        if change.control.own_channel is None:
            change.control.channel, change.control.opened_by_shop = self.channel_name, True
            self.chose_position = change.position

    def _is_alone_on_channel(self, change: Change) -> bool:
        """True if this message chose the channel, and no trigger or other person has used it since."""
        if self.chose_position is None:
            return False
        since = change.conversation.backwards(self.chose_position)
        return not any(commit.trigger or commit.has_event("human_message") for _, commit in since)

    def _record(self, change: Change) -> Receipt:
        control = change.control
        change.message_key, control.active_at = self.key, change.now
        self._choose_channel(change)
        if self.needs_send:
            windows.note_sent(change)
        modes.note_person_message(change, self.message.operator)
        return Receipt(message_id=self.message.message_id, seq=change.emit(self.message), duplicate=False)
