"""Failures that the simulation found, each cut down to a script."""

import pytest

from segue.contracts.agent import ActionCall, ActionResult, Draft
from segue.contracts.api import EventsQuery, HumanMessageRequest, MessageRequest, ModeRequest
from segue.contracts.dialogue import DialogueState
from segue.contracts.errors import CallFailed, Undelivered
from segue.contracts.segments import Segment
from segue.contracts.settings import ChannelSettings, Settings
from segue.conversation.erasure import erase
from segue.conversation.handover import send_human_message, set_mode
from segue.conversation.ingest import accept_message
from segue.conversation.jobs import Report
from segue.conversation.reads import read_events
from segue.conversation.reply import advance
from segue.in_memory import MemoryHandoverList, Recorder, VirtualClock, memory_ports
from segue.reporting.message_reporter import Queued, forward

SENDER = "customer"
CHANNELS = {"chat": ChannelSettings(typing=True), "sms": ChannelSettings(max_bytes=8)}


class Desk(Recorder):
    """A conversation in memory. `during_send` runs inside the next call to the channel."""

    def __init__(self):
        super().__init__()
        self.ports = memory_ports(Settings(channels=CHANNELS, shared_sender_ids=True), VirtualClock(0), self)
        self.during_send, self.requests = [], []

    def send(self, body, seconds):
        super().send(body, seconds)
        if self.during_send:
            self.during_send.pop(0)()

    def reply(self, request):
        self.requests.append(request)
        return Draft([])

    def write(self, text, channel="web"):
        return accept_message(self.ports, self, MessageRequest(sender_id=SENDER, text=text, channel=channel)).generation

    def set_mode(self, mode):
        set_mode(self.ports, ModeRequest(sender_id=SENDER, mode=mode))

    def write_as_person(self, text, **fields):
        return send_human_message(
            self.ports, HumanMessageRequest(sender_id=SENDER, text=text, message_id="h", **fields)
        )

    def said(self, type):
        events = read_events(self.ports, EventsQuery(sender_id=SENDER)).events
        return [event["content"] for event in events if event["type"] == type]


def test_a_handover_during_the_typing_notice_stops_the_agent_call():
    desk = Desk()
    desk.during_send = [lambda: desk.set_mode("HUMAN_ACTIVE")]
    assert advance(desk.ports, desk, SENDER, desk.write("hello", "chat")).status == "superseded"
    assert desk.requests == []


def refuse():
    raise CallFailed("HTTP 400", status=400)


def test_a_persons_message_repeated_on_a_narrower_channel_sends_nothing():
    desk = Desk()
    first = desk.write_as_person("one two three", channel="web")
    desk.write("hello", "sms")
    again = desk.write_as_person("one two three")
    assert (again.seq, again.duplicate, desk.sent) == (first.seq, True, [])


def test_a_persons_half_sent_message_is_no_duplicate_on_a_wider_channel():
    desk = Desk()
    desk.during_send = [lambda: None, refuse]
    with pytest.raises(Undelivered):
        desk.write_as_person("one two three", channel="sms")
    assert not desk.write_as_person("one two three", channel="web").duplicate
    assert desk.said("human_message") == ["one two ", "one two three"]


def test_a_persons_message_echoed_during_its_send_is_recorded_once():
    desk = Desk()
    desk.during_send = [lambda: desk.write_as_person("hello", already_delivered=True)]
    assert desk.write_as_person("hello", channel="chat").duplicate
    assert desk.said("human_message") == ["hello"]


def test_the_status_service_learns_of_a_hand_back_that_was_erased_in_the_queue():
    desk, posted = Desk(), []
    desk.set_mode("HUMAN_ACTIVE")
    desk.set_mode("BOT_ACTIVE")
    erase(desk.ports, MemoryHandoverList(), SENDER)
    hand_back = Report(service="status", sender_id=SENDER, first=2, last=2)
    forward(desk.ports, lambda body, webhook_id: posted.append(body), [Queued(hand_back, tries=1)])
    assert posted == [{"session_id": None, "sender_id": SENDER, "mode": "BOT_ACTIVE", "seq": 30}]


class AsksAfterPaying:
    """Its next question is all that it says about its action, and it fails from then on."""

    def __init__(self, during_action):
        self.during_action, self.paid = during_action, False

    def reply(self, request):
        if self.paid:
            raise CallFailed("down")
        return Draft([], request.dialogue, action=ActionCall(name="pay"), consumed=1)

    def perform(self, call, sender_id, idempotency_key):
        self.paid = True
        self.during_action()
        return ActionResult()

    def resume(self, dialogue, result, sender_id, now):
        return Draft([Segment(text="Paid. More?", kind="question")], DialogueState(question_owed=True))


def test_an_outcome_told_by_a_question_outlives_a_fallback():
    desk = Desk()
    advance(desk.ports, AsksAfterPaying(lambda: None), SENDER, desk.write("pay"))
    assert desk.said("bot_message") == ["Paid. More?"]


def test_an_outcome_told_by_a_question_outlives_its_session():
    desk = Desk()
    advance(desk.ports, AsksAfterPaying(lambda: desk.set_mode("HUMAN_ACTIVE")), SENDER, desk.write("pay"))
    desk.set_mode("BOT_ACTIVE")
    desk.ports.clock.sleep(2 * 3_600_000)
    advance(desk.ports, desk, SENDER, desk.write("hello"))
    assert desk.said("bot_message") == ["Paid. More?"]
