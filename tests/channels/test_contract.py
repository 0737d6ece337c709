"""What every channel promises. The adapters and the conversation layer are real; each provider is a stand-in."""

import logging
import sys
from types import SimpleNamespace

import pytest

from segue.channels.registry import MESSENGERS
from segue.contracts.agent import Draft
from segue.contracts.api import MediaQuery
from segue.contracts.errors import TooLarge, Unauthorized, Undelivered, WindowClosed
from segue.contracts.events import FocusedObject
from segue.contracts.segments import Segment
from segue.conversation.messengers import read_media
from tests.bot.flows.test_speaking_first import BOT, TO_CONFIRMATION
from tests.support.channel_scene import USER, ChannelScene
from tests.support.providers.telegram import Telegram
from tests.support.providers.webhook import Webhook
from tests.support.providers.wecom import WeCom
from tests.support.providers.whatsapp import WhatsApp
from tests.support.scene import Crash, crash, draft

STAND_INS = {provider.name: provider for provider in (Webhook, Telegram, WhatsApp, WeCom)}
# What the providers publish. It is written here again, so that an adapter cannot pass by declaring something else.
WINDOW_HOURS = {"whatsapp": 24, "wecom": 48}
QUOTAS = {"wecom": 5}
DROP_REPEATS = ("webhook", "wecom")
NAME_A_PAUSE = ("webhook", "telegram")
REPORT_FAILURES = ("whatsapp", "wecom")
EVERY = ("web", *STAND_INS)
HOUR = 3600


def on(names):
    return pytest.mark.parametrize("channel", list(names))


@pytest.fixture
def settings():
    return {}


@pytest.fixture
def chat(channel, settings, monkeypatch, caplog):
    """After each test, it checks that nothing stored, pushed or logged holds a secret."""
    caplog.set_level(logging.INFO)
    with STAND_INS.get(channel, Webhook)() as provider:
        monkeypatch.setattr("tests.support.scene.SENDER", provider.sender_id(USER))
        chat = ChannelScene(BOT, channel, provider, **settings)
        # The provider keeps the scene's time.
        clock = SimpleNamespace(time=lambda: chat.clock.now() / 1000)
        monkeypatch.setattr(sys.modules[type(provider).__module__], "time", clock, raising=False)
        yield chat
    logged = [record.getMessage() for record in caplog.get_records("call")]
    kept = str([chat.ports.log.items, chat.events(), vars(chat.recorder), logged])
    secrets = [value for name, value in provider.secrets.items() if name not in ("api_url", "corp_id")]
    secrets += [request.query["access_token"] for request in provider.requests if "access_token" in request.query]
    assert [secret for secret in secrets if secret in kept] == []


def texts(screen):
    return [shown.text for shown in screen]


def letters(*parts):
    return "".join("".join(parts).split())


def shown_for(chat, *segments):
    chat.replies["go"] = Draft(list(segments))
    screen = chat.writes_in("go")
    assert chat.events("delivery_failed") == []
    return screen


def failures(chat):
    return [event["delivery"] for event in chat.events("delivery_failed")]


def said(chat):
    return [event["content"] for event in chat.events("user_message")]


def test_every_messenger_has_a_stand_in():
    assert set(MESSENGERS) <= STAND_INS.keys()


# What goes out.


@on(EVERY)
def test_segments_arrive_in_order_and_as_they_were_written(chat):
    written = ["One: <b>2 * 3</b> & _x_", '二："好" \\u4e09', "Three 😀\nand a line"]
    assert texts(shown_for(chat, *draft(*written).segments)) == written
    assert [event["content"] for event in chat.events("bot_message")] == written


@on(EVERY)
def test_a_new_message_stops_the_rest_of_a_reply(chat):
    chat.replies |= {"go": draft("a", "b", "c"), "wait": draft("d")}
    chat.arrives("go")
    while not chat.screen:
        chat.respond()
    chat.writes_in("wait")
    assert texts(chat.screen) == ["a", "d"]


@on(EVERY)
@pytest.mark.parametrize("text", ["word " * 1200, "雪" * 2500, "😀" * 1100 + "x" * 3000], ids=["en", "zh", "emoji"])
def test_a_long_text_loses_nothing(chat, text):
    assert letters(*texts(shown_for(chat, Segment(text=text)))) == letters(text)


@on(EVERY)
def test_a_reply_of_many_segments_loses_nothing(chat):
    written = [f"Step {number}." for number in range(12)]
    assert "\n".join(texts(shown_for(chat, *draft(*written).segments))).splitlines() == written


@on(EVERY)
@pytest.mark.parametrize("settings", [{"channels": {name: {"max_bytes": 40, "max_segments": 3} for name in EVERY}}])
def test_lower_limits_in_the_bots_settings_are_kept(chat):
    written = ["雪" * 20, "a", "b", "c"]
    screen = texts(shown_for(chat, *draft(*written).segments))
    assert (len(screen), letters(*screen)) == (3, letters(*written))
    assert max(len(text.encode()) for text in screen) <= 40


@on(EVERY)
@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Which?", ["Boots", "Jacket"]),
        ("Which?", [f"Colour {letter}" for letter in "abcdefgh"]),
        ("Which?", [f"Colour {number}" for number in range(25)]),
        ("哪个？", ["换货", "退回到原来的支付方式，三个工作日到账"]),
        ("Which?", ["Boots", "A very long label " * 9 + "indeed"]),
        ("word " * 815 + "Which?", ["Boots", "Jacket"]),
        ("", ["Boots", "Jacket"]),
    ],
    ids=["two", "eight", "many", "chinese", "long label", "long text", "no text"],
)
def test_any_option_can_be_chosen_by_a_tap_or_by_its_number(chat, text, labels):
    screen = shown_for(chat, Segment(text=text, options=labels))
    assert letters(*texts(screen)).startswith(letters(text))
    if (last := screen[-1]).buttons:
        assert list(last.buttons) == labels
        chat.taps(last, labels[-1])
    else:
        assert last.text.splitlines()[-len(labels) :] == [f"{n}. {label}" for n, label in enumerate(labels, 1)]
        chat.writes_in(str(len(labels)))
    answer = chat.events("user_message")[-1]
    assert (answer["content"], answer.get("old_button")) == (labels[-1], None)


@on(EVERY)
def test_a_number_is_no_position_among_labels_that_are_numbers(chat):
    shown_for(chat, Segment(text="Size?", options=[str(size) for size in range(2, 30)]))
    chat.writes_in("2")
    assert said(chat)[-1] == "2"


@on(EVERY)
@pytest.mark.parametrize("text", ["", "These boots.", "word " * 815], ids=["alone", "caption", "long text"])
@pytest.mark.parametrize("options", [None, ["Buy", "Skip"]], ids=["no options", "options"])
def test_an_image_is_shown_or_linked_once(chat, text, options):
    image = f"{chat.provider.url}/picture.png"
    screen = shown_for(chat, Segment(text=text, image=image, options=options))
    assert sum((shown.image == image) + shown.text.count(image) for shown in screen) == 1
    assert letters(*texts(screen)).startswith(letters(text))
    assert all(label in screen[-1].buttons or label in screen[-1].text for label in options or [])


@on(EVERY)
def test_a_card_is_shown_with_its_facts(chat):
    card = FocusedObject(type="order", id="100245", title="Down jacket", attributes={"price": "$149"})
    assert texts(shown_for(chat, Segment(text="", object=card))) == ["Down jacket\nprice: $149"]


@on(EVERY)
def test_a_person_can_take_over_and_write_at_length(chat):
    chat.writes_in("hello")
    text = "word " * 900
    assert letters(*texts(chat.shown_after(lambda: chat.person(text)))) == letters(text)
    assert (chat.writes_in("a refund"), said(chat)[-1]) == ([], "a refund")


# A send that fails.


@on(STAND_INS)
def test_throttling_is_waited_out_and_keeps_the_order(chat, channel):
    chat.provider.troubles.extend([None, "throttled", "throttled"])
    began = chat.clock.now()
    assert texts(shown_for(chat, *draft("a", "b", "c", pause=0).segments)) == ["a", "b", "c"]
    # A provider that names no pause gets Segue's own, which grow.
    assert chat.clock.now() - began >= (1000 + 1000 if channel in NAME_A_PAUSE else 500 + 1000)


@on(STAND_INS)
def test_a_refused_message_is_not_in_the_history_and_is_not_tried_again(chat):
    chat.replies["go"] = draft("a", "b")
    chat.provider.troubles.append("refused")
    assert (chat.writes_in("go"), chat.events("bot_message"), failures(chat)) == ([], [], ["failed"])


@on(STAND_INS)
def test_a_send_that_may_have_arrived_is_shown_once(chat, channel):
    chat.replies["go"] = draft("a", "b")
    chat.provider.troubles.append("unknown")
    assert texts(chat.writes_in("go")) == ["a", "b"]
    assert failures(chat) == ([] if channel in DROP_REPEATS else ["unknown"])


@on(STAND_INS)
def test_a_worker_that_dies_after_sending_does_not_show_it_twice(chat):
    chat.replies["go"] = draft("a", "b")
    chat.arrives("go")
    append = chat.ports.log.append
    chat.ports.log.append = lambda item: crash() if chat.screen else append(item)
    with pytest.raises(Crash):
        chat.run()
    chat.ports.log.append = append
    chat.run()
    assert texts(chat.screen) == ["a", "b"]


@on(STAND_INS)
def test_a_persons_repeated_request_is_shown_once(chat, channel):
    chat.writes_in("hello")
    chat.provider.troubles.append("unknown")
    for _ in range(2):
        if channel in DROP_REPEATS:
            chat.person("It's Ann.", message_id="m")
        else:
            with pytest.raises(Undelivered, match=r"unknown|may have arrived"):
                chat.person("It's Ann.", message_id="m")
    assert texts(chat.screen).count("It's Ann.") == 1


@on(REPORT_FAILURES)
def test_a_question_that_fails_later_is_recorded_once_and_counts_as_unseen(chat):
    question = chat.writes_in(*TO_CONFIRMATION)[-1]
    for _ in range(2):
        chat.called(chat.provider.fails_late(USER, question))
    [event] = chat.events("delivery_failed")
    assert (event["late"], event["segment_id"]) == (True, chat.last["segment_id"])
    assert chat.listed().reason == "not_delivered"
    assert (texts(chat.writes_in("yes")), chat.writes) == ([question.text], [])


@on(REPORT_FAILURES)
def test_an_outcome_that_fails_later_is_told_again(chat):
    outcome = chat.writes_in(*TO_CONFIRMATION, "yes")[0]
    chat.called(chat.provider.fails_late(USER, outcome))
    assert (chat.writes_in("thanks")[0].text, chat.writes) == (outcome.text, ["pay"])


@on(REPORT_FAILURES)
def test_a_persons_message_that_fails_later_is_recorded(chat):
    chat.writes_in("hello")
    chat.person("It's Ann.", message_id="m")
    chat.called(chat.provider.fails_late(USER, chat.screen[-1]))
    assert [(event["segment_id"], event["late"]) for event in chat.events("delivery_failed")] == [("m", True)]


# What comes in.


@on(EVERY)
def test_a_repeated_message_counts_once(chat):
    chat.replies["go"] = draft("a", "b")
    for _ in range(2):
        chat.arrives("go", message_id="7")
        chat.respond()
    chat.run()
    chat.shown_after(lambda: chat.arrives("go", message_id="7"))
    assert (said(chat), texts(chat.screen)) == (["go"], ["a", "b"])


@on(MESSENGERS)
def test_a_forged_call_stores_nothing_and_calls_nobody(chat):
    with pytest.raises(Unauthorized):
        chat.called(chat.provider.forged(chat.provider.writes(USER, "a refund")))
    assert (chat.events(), chat.provider.requests) == ([], [])


@on(MESSENGERS)
def test_a_tap_that_is_delivered_twice_counts_once(chat):
    tap = chat.provider.taps(USER, chat.writes_in(*TO_CONFIRMATION)[-1], "Yes")
    for _ in range(2):
        chat.shown_after(lambda: chat.called(tap))
    assert (said(chat).count("Yes"), chat.writes) == (1, ["pay"])


@on(MESSENGERS)
def test_a_tap_on_an_old_question_never_answers_a_new_one(chat):
    old = chat.writes_in(*TO_CONFIRMATION)[-1]
    chat.writes_in("sorry, it's 100245")
    new = chat.taps(old, "Yes")[-1]
    assert (new.text, chat.writes) == ("Refund 100245?", [])
    chat.taps(new, "Yes")
    assert chat.writes == ["pay"]


@on(MESSENGERS)
def test_a_days_old_message_interrupts_nothing(chat):
    chat.replies |= {"go": draft("a", "b"), "again": draft("c", "d")}
    # A puller skips what is older than its first pull, so the account must have been served for that long.
    chat.writes_in("go")
    chat.wait(72 * HOUR)
    chat.arrives("again")
    chat.respond()
    chat.arrives("cancel", sent_at=chat.clock.now() // 1000 - 60 * HOUR)
    chat.run()
    assert (texts(chat.screen), said(chat)[-1]) == (["a", "b", "c", "d"], "cancel")
    assert (chat.events("interrupted"), chat.listed().reason) == ([], "late_message")


@on(MESSENGERS)
def test_a_yes_that_was_held_back_does_not_answer_a_later_question(chat):
    written_at = chat.clock.now() // 1000
    chat.wait(60)
    question = chat.writes_in(*TO_CONFIRMATION)[-1]
    assert texts(chat.shown_after(lambda: chat.arrives("yes", sent_at=written_at))) == [question.text]
    assert chat.writes == []


@on(MESSENGERS)
def test_a_photo_is_fetched_through_the_stack(chat):
    assert chat.shown_after(lambda: chat.called(chat.provider.sends_photo(USER, b"a torn sleeve" * 99, "Look")))
    message = chat.events("user_message")[0]
    [attachment] = message["attachments"]
    assert (attachment["type"], said(chat)[-1]) == ("image", "Look")
    assert attachment["url"].startswith("https://api.example/v1/media?")
    query = MediaQuery(sender_id=chat.provider.sender_id(USER), message_id=message["message_id"])
    assert read_media(chat.ports, query, 2000) == ("image/jpeg", b"a torn sleeve" * 99)
    with pytest.raises(TooLarge):
        read_media(chat.ports, query, 1000)


# Windows and quotas.


@on(name for name in EVERY if name not in WINDOW_HOURS)
def test_a_channel_with_no_window_takes_news_at_any_time(chat):
    chat.writes_in("hello")
    chat.wait(30 * 24 * HOUR)
    assert "Enjoy." in texts(chat.shown_after(lambda: chat.trigger("shipped")))


@on(WINDOW_HOURS)
def test_a_closed_window_is_an_error_before_anything_is_sent(chat, channel):
    chat.writes_in("hello")
    chat.wait(WINDOW_HOURS[channel] * HOUR - 60)
    assert "Enjoy." in texts(chat.shown_after(lambda: chat.trigger("shipped")))[-1]
    chat.wait(60)
    calls = len(chat.provider.requests)
    for act in (lambda: chat.trigger("shipped"), lambda: chat.person("It's Ann.")):
        with pytest.raises(WindowClosed, match=f"{WINDOW_HOURS[channel]} hours"):
            act()
    assert (len(chat.provider.requests), chat.state().mode) == (calls, "BOT_ACTIVE")
    chat.writes_in("hello")
    assert texts(chat.shown_after(lambda: chat.person("It's Ann."))) == ["It's Ann."]


@on(WINDOW_HOURS)
def test_a_window_runs_from_when_the_customer_wrote(chat, channel):
    chat.writes_in("hello")
    written_at = chat.clock.now() // 1000
    chat.wait(WINDOW_HOURS[channel] * HOUR + 60)
    chat.arrives("hello again", sent_at=written_at)
    with pytest.raises(WindowClosed):
        chat.person("It's Ann.")


@on(QUOTAS)
@pytest.mark.parametrize("trouble", [None, "throttled", "unknown"])
def test_the_bot_and_people_share_the_quota_that_the_provider_counts(chat, channel, trouble):
    chat.provider.troubles.append(trouble)
    left = QUOTAS[channel] - len(shown_for(chat, *draft("a", "b").segments))
    for number in range(left):
        chat.person(f"Note {number}")
    with pytest.raises(WindowClosed, match="0 left"):
        chat.person("One too many")
    assert (len(chat.screen), failures(chat)) == (QUOTAS[channel], [])
    chat.writes_in("I see")
    assert texts(chat.shown_after(lambda: chat.person("Good"))) == ["Good"]
