"""What the conversation layer does for any messenger. tests/channels runs the real adapters."""

from dataclasses import dataclass, field
from itertools import count

import pytest

from segue.channels import limits
from segue.contracts.api import MediaQuery
from segue.contracts.channel import ReplyWindow
from segue.contracts.errors import Busy, CallFailed, NotFound, Undelivered, WindowClosed
from segue.contracts.messenger import Download, IncomingMessage, LateFailure, MediaFile
from segue.contracts.plain_text import can_be_numbered, plain_text
from segue.contracts.segments import Segment
from segue.contracts.settings import ChannelSettings
from segue.conversation import messengers
from segue.conversation.rules.shaping import shape
from tests.bot.flows.test_speaking_first import BOT, TO_CONFIRMATION
from tests.support.bot_scene import BotScene
from tests.support.scene import SENDER, Crash, crash, failing

UNKNOWN = CallFailed("timed out", retryable=True)


@dataclass
class Messenger:
    """Its name is the scene's one `sender_id`, which so begins with it."""

    scene: BotScene
    window: ReplyWindow | None = None
    has_buttons: bool = True
    limits: ChannelSettings = field(default_factory=lambda: limits.in_bytes(ChannelSettings(), 200, 4))
    sent: list = field(default_factory=list)
    clients_read_log = drops_repeats = False
    receive = connect = NotImplemented

    def require_ready(self):
        pass

    def send(self, message):
        self.sent.append(message)
        self.scene._step("send")

    def numbers_options(self, segment):
        return not self.has_buttons and can_be_numbered(segment)

    def show_typing(self, sender_id, newest_message_id):
        return False

    def download(self, media_id, max_bytes):
        return Download("image/png", media_id.encode())


class Chat(BotScene):
    def __init__(self, **traits):
        super().__init__(BOT, SENDER)
        self.messenger, self._ids = Messenger(self, **traits), count()
        self.ports.channels = lambda name: self.messenger

    def brings(self, item):
        messengers.store(self.ports, self.recorder, "https://api.example", SENDER, item)

    def writes_at(self, text, seconds_ago=0, **fields):
        message = IncomingMessage(SENDER, str(next(self._ids)), self.clock.now() - seconds_ago * 1000, text, **fields)
        return self.heard_after(lambda: (self.brings(message), self.run()))

    def reference(self, text):
        return next(each.reference for each in reversed(self.messenger.sent) if text in each.segment.text)

    def times_sent(self, text):
        return sum(text in each.segment.text for each in self.messenger.sent)


@pytest.fixture
def chat():
    chat = Chat()
    chat.talk(*TO_CONFIRMATION)
    return chat


def test_a_tap_answers_only_the_question_that_it_was_on(chat):
    old = chat.reference("Refund 100231?")
    chat.talk("sorry, it's 100245")
    assert chat.writes_at("Yes", tapped=old) == "That button belongs to an earlier question. | Refund 100245?"
    assert not chat.writes
    chat.news("shipped")
    chat.writes_at("Yes", tapped=chat.reference("Refund 100245?"))
    assert chat.writes == ["pay"]


def test_an_old_menus_button_still_starts_its_flow():
    assert Chat().writes_at("Refund", tapped="gone").endswith("Order?")


def test_a_number_stands_for_its_label_only_straight_after_a_numbered_list():
    chat = Chat(has_buttons=False)
    chat.talk(*TO_CONFIRMATION, "2.", "2")
    assert [event["content"] for event in chat.events("user_message")[-2:]] == ["No", "2"]


@pytest.mark.parametrize("seconds_ago", [1, 60])
@pytest.mark.parametrize("just_before", ["nothing", "a message", "a trigger"])
def test_a_yes_that_was_written_before_the_question_does_not_answer_it(chat, seconds_ago, just_before):
    {"a message": lambda: chat.say("hello"), "a trigger": lambda: chat.trigger("shipped")}.get(just_before, list)()
    assert "Refund 100231?" in chat.writes_at("yes", seconds_ago)
    assert not chat.writes


def test_a_yes_that_arrives_after_its_own_wait_runs_nothing():
    chat = Chat(window=ReplyWindow(24))
    chat.talk(*TO_CONFIRMATION)
    chat.wait(60)
    chat.say("wait")
    chat.writes_at("yes", seconds_ago=3)
    assert not chat.writes


def test_what_was_sent_while_a_message_was_on_its_way_counts_against_it():
    chat = Chat(window=ReplyWindow(48, 5))
    chat.talk("thanks")
    chat.wait(60)
    for text in "abc":
        chat.person(text)
    chat.writes_at("hello", seconds_ago=10)
    with pytest.raises(WindowClosed, match="2 left"):
        chat.person("word " * 100)


def test_a_days_old_message_interrupts_nothing_and_is_left_to_people():
    chat = Chat()
    chat.say("a refund")
    chat.brings(IncomingMessage(SENDER, "old", chat.clock.now() - 3 * 86_400_000, "cancel"))
    chat.run()
    assert (chat.last["content"], len(chat.recorder.started)) == ("Order?", 1)
    assert (chat.listed().reason, chat.listed().unanswered) == ("late_message", 1)


@pytest.mark.parametrize("fault", [failing(UNKNOWN), crash], ids=["time-out", "crash"])
def test_an_outcome_that_may_have_arrived_is_never_sent_again(chat, fault):
    chat.before("send", fault)
    try:
        chat.turn("yes")
    except Crash:
        chat.run()
    chat.talk("thanks")
    assert chat.times_sent("That's done.") == 1
    assert [event["delivery"] for event in chat.events("delivery_failed")] == ["unknown"]
    assert (chat.times_sent("anything else"), chat.listed().reason) == (1, "outcome_not_delivered")


@pytest.mark.parametrize(("failure", "sends"), [(UNKNOWN, 1), (CallFailed("refused"), 2)])
def test_a_persons_repeated_request_sends_again_only_what_certainly_failed(chat, failure, sends):
    chat.before("send", failing(failure), failing(failure))
    for _ in range(2):
        with pytest.raises(Undelivered):
            chat.person("Hello", message_id="m")
    assert chat.times_sent("Hello") == sends


def test_a_question_that_failed_later_was_not_seen(chat):
    for _ in range(2):
        chat.brings(LateFailure(SENDER, chat.reference("Refund 100231?"), "undeliverable"))
    [event] = chat.events("delivery_failed")
    assert (event["late"], event["segment_id"]) == (True, chat.last["segment_id"])
    assert (chat.talk("yes"), chat.writes) == ("Refund 100231?", [])


def test_an_outcome_that_failed_later_opens_the_next_reply_once(chat):
    chat.talk("yes")
    chat.brings(LateFailure(SENDER, chat.reference("That's done."), "undeliverable"))
    assert [chat.talk("thanks"), chat.talk("thanks")] == ["That's done. | You're welcome!", "You're welcome!"]


def test_a_failure_that_overtakes_its_send_must_be_reported_again(chat):
    def report():
        with pytest.raises(Busy):
            chat.brings(LateFailure(SENDER, chat.messenger.sent[-1].reference, "undeliverable"))

    chat.before("send", report)
    chat.talk("thanks")
    chat.brings(LateFailure(SENDER, "not ours", "undeliverable"))
    assert chat.events("delivery_failed") == []


def test_the_bot_people_and_triggers_share_one_quota_for_each_customer_message():
    chat = Chat(window=ReplyWindow(48, 5))
    with pytest.raises(WindowClosed, match="48 hours"):
        chat.trigger("shipped")
    chat.talk("a refund")
    chat.news("shipped")
    with pytest.raises(WindowClosed, match="1 left, 2 needed"):
        chat.person("word " * 50)
    assert chat.news("shipped") == "Shipped .\nEnjoy."
    with pytest.raises(WindowClosed):
        chat.person("Hello")
    assert (len(chat.messenger.sent), chat.state().mode) == (5, "BOT_ACTIVE")
    chat.talk("thanks")
    chat.person("Hello")
    chat.wait(48 * 3600)
    with pytest.raises(WindowClosed):
        chat.person("Hello")


def test_a_file_can_be_fetched_until_its_conversation_is_erased(chat):
    chat.brings(IncomingMessage(SENDER, "p", None, attachments=[MediaFile("image", "file-1")]))
    [attachment] = chat.events("user_message")[-1]["attachments"]
    assert attachment["url"] == "https://api.example/v1/media?sender_id=customer&message_id=p&index=0"
    query = MediaQuery(sender_id=SENDER, message_id="p")
    assert messengers.read_media(chat.ports, query, 100).content == b"file-1"
    with pytest.raises(NotFound):
        messengers.download(chat.ports.channels, "a web customer", attachment, 100)
    chat.erase()
    with pytest.raises(NotFound):
        messengers.read_media(chat.ports, query, 100)


def test_text_is_counted_as_the_messenger_counts_and_leaves_room_for_its_options():
    channel = limits.in_characters(ChannelSettings(), 100)
    assert [
        len(each.text) for each in shape([Segment(text="雪" * 100), Segment(text="😀" * 60)], [], channel, "s")
    ] == [100, 50, 10]
    pieces = shape([Segment(text="word " * 19, options=["Snow boots", "Down jacket"])], [], channel, "s")
    assert [len(plain_text(each)) <= 100 for each in pieces] == [True, True]


def test_options_that_no_message_has_room_for_are_split_with_the_text():
    options = [f"The winter coat in size {number}" for number in range(30)]
    pieces = shape([Segment(text="Which?", options=options)], [], limits.in_bytes(ChannelSettings(), 400, 4), "s")
    assert all(any(option in plain_text(each) for each in pieces) for option in options)
    assert max(len(plain_text(each)) for each in pieces) <= 400


def test_a_reply_that_is_too_long_for_the_window_stops_there_and_is_left_to_people():
    chat = Chat(window=ReplyWindow(48, 5))
    chat.talk("thanks")
    chat.news("shipped", slots={"order": "word " * 300})
    assert (len(chat.messenger.sent), chat.listed().reason) == (5, "outcome_not_delivered")
