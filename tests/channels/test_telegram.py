"""The Telegram adapter. aiogram's models build the updates, and check every request that it makes."""

import json
from dataclasses import replace
from threading import Event

import pytest

from segue.channels.telegram import Secrets, open_messenger
from segue.contracts.channel import OutgoingMessage
from segue.contracts.errors import CallFailed, TooLarge, Unauthorized
from segue.contracts.messenger import IncomingMessage, Location, MediaFile
from segue.contracts.segments import Segment
from segue.contracts.settings import ChannelSettings
from tests.support.providers.telegram import SECRET_HEADER, SECRET_TOKEN, TOKEN, Telegram, error, ok

USER = "4503599627370495"
SENDER = f"telegram:4200:{USER}"
IMAGE = "https://shop.example/boots.png"
FILE = {"file_id": "F", "file_unique_id": "u"}
FRAME = {**FILE, "width": 9, "height": 9}
CLIP = {**FRAME, "duration": 1}
STICKER = {**FRAME, "type": "regular", "emoji": "👍", "is_animated": False, "is_video": False}
PLACE = {"latitude": 52.5, "longitude": 13.4}
LONG_LABEL = "退回到原来的支付方式，三个工作日到账"


@pytest.fixture(scope="module")
def aiogram():
    import aiogram  # It takes seconds, so collecting the tests must not import it.

    return aiogram


@pytest.fixture
def provider(aiogram):
    with Telegram() as running:
        yield running
    for request in running.requests:
        if request.method == "POST":
            name = request.path.rpartition("/")[2]
            method = getattr(aiogram.methods, name[0].upper() + name[1:]).model_validate_json(request.body)
            rows = method.reply_markup.inline_keyboard if getattr(method, "reply_markup", None) else []
            assert not any(part.model_extra for part in [method, *(button for row in rows for button in row)])


@pytest.fixture
def telegram(provider):
    return opened(provider)


@pytest.fixture
def receive(aiogram, provider, telegram):
    """Gives the adapter an update as aiogram writes it."""

    def receive(call=None, **content):
        update = aiogram.types.Update.model_validate_json((call or provider.update(**content)).body)
        assert not update.model_extra
        assert not update.event.model_extra
        return telegram.receive(provider.posts(update.model_dump_json(by_alias=True, exclude_unset=True).encode()))

    return receive


def opened(provider, own=None, **secrets):
    return open_messenger(Secrets(**provider.secrets | secrets), own or ChannelSettings())


def outgoing(text="", sender_id=SENDER, **fields):
    return OutgoingMessage("d1", sender_id, None, "assistant", Segment(text=text, **fields))


def failure_of(call, *arguments):
    with pytest.raises(CallFailed) as caught:
        call(*arguments)
    return caught.value


def methods(provider):
    return [request.path.rpartition("/")[2] for request in provider.requests]


def test_text_becomes_a_message(provider, receive):
    person = {
        "id": 1,
        "is_bot": False,
        "first_name": "Kim",
        "last_name": "Li",
        "username": "kim",
        "language_code": "de",
    }
    message = provider.message(USER, message_id=7, sent_at=1_800_000_000, text="<b>*hi*</b>", **{"from": person})
    profile = {"name": "Kim Li", "username": "kim", "language": "de"}
    assert receive(message=message).items == [
        IncomingMessage(SENDER, "7", 1_800_000_000_000, "<b>*hi*</b>", [], metadata=profile)
    ]


@pytest.mark.parametrize("secret", [None, "", "wrong", SECRET_TOKEN[:-1], SECRET_TOKEN + "x", "密钥", "\ud800"])
def test_a_call_without_the_secret_is_refused(provider, telegram, secret):
    with pytest.raises(Unauthorized):
        telegram.receive(
            replace(provider.writes(USER, "hi"), headers={} if secret is None else {SECRET_HEADER: secret})
        )


@pytest.mark.parametrize("wrong", [{"secret_token": ""}, {"secret_token": "a b"}, {"token": "t"}, {"token": "1:a/b"}])
def test_secrets_that_telegram_would_not_take_are_refused(provider, wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        opened(provider, **wrong)


@pytest.mark.parametrize(
    ("text", "read", "payload"),
    [
        ("/start", "👋", None),
        ("/start@shop_bot", "👋", None),
        ("/start order-100245", "👋", "order-100245"),
        ("/start my refund please", "/start my refund please", None),
        ("/started", "/started", None),
    ],
)
def test_start_is_a_greeting(provider, receive, text, read, payload):
    (item,) = receive(provider.writes(USER, text)).items
    assert (item.text, item.metadata.get("start")) == (read, payload)


@pytest.mark.parametrize(
    ("content", "attachment"),
    [
        ({"photo": [{**FRAME, "file_id": "small", "width": 1}, FRAME]}, MediaFile("image", "F")),
        ({"voice": {**FILE, "duration": 1}}, MediaFile("audio", "F")),
        ({"audio": {**FILE, "duration": 1, "file_name": "a.mp3"}}, MediaFile("audio", "F", "a.mp3")),
        ({"video": CLIP}, MediaFile("video", "F")),
        ({"video_note": {**FILE, "length": 9, "duration": 1}}, MediaFile("video", "F")),
        ({"animation": CLIP, "document": FILE}, MediaFile("video", "F")),
        ({"document": {**FILE, "file_name": "bill.pdf"}}, MediaFile("file", "F", "bill.pdf")),
        # A sticker's emoji is its maker's choice. As text, it could count as the customer's yes.
        ({"sticker": STICKER}, MediaFile("image", "F")),
        ({"sticker": STICKER | {"is_video": True}}, MediaFile("video", "F")),
        ({"sticker": STICKER | {"is_animated": True}}, MediaFile("file", "F")),
        ({"location": PLACE}, Location(52.5, 13.4)),
        (
            {"location": PLACE, "venue": {"location": PLACE, "title": "Depot", "address": "1 Main St"}},
            Location(52.5, 13.4, "Depot, 1 Main St"),
        ),
    ],
)
def test_media_and_places_become_attachments(provider, receive, content, attachment):
    (item,) = receive(message=provider.message(USER, **content)).items
    assert (item.text, item.attachments) == ("", [attachment])


def test_each_part_of_an_album_is_a_message(provider, receive):
    parts = [provider.sends_photo(USER, b"photo", caption, media_group_id="9") for caption in ["torn", None]]
    first, second = (receive(part).items[0] for part in parts)
    assert (first.text, second.text) == ("torn", "")
    assert first.message_id != second.message_id
    assert first.attachments != second.attachments


def test_a_contact_becomes_text(provider, receive):
    message = provider.message(USER, contact={"first_name": "Kim", "phone_number": "+15550100"})
    assert receive(message=message).items[0].text == "Kim\n+15550100"


def test_groups_edits_reactions_and_other_updates_are_ignored(provider, receive):
    message = provider.message(USER, text="hi")
    about = {"chat": message["chat"], "date": 1}
    member = {"user": message["from"], "status": "member"}
    blocked = {"old_chat_member": member, "new_chat_member": member | {"status": "kicked", "until_date": 0}}
    updates = [
        {"message": message | {"chat": {"id": -5, "type": "supergroup"}}},
        {"message": provider.message(USER, dice={"emoji": "🎲", "value": 3})},
        {"message": provider.message(USER, pinned_message=message)},
        {"edited_message": message},
        {"channel_post": message},
        {"message_reaction": {**about, "message_id": 1, "old_reaction": [], "new_reaction": []}},
        {"my_chat_member": {**about, "from": message["from"], **blocked}},
    ]
    assert [list(receive(**update).items) for update in updates] == [[]] * len(updates)


@pytest.mark.parametrize(
    "body", [b"", b"\xff", b"[]", b"null", b"[" * 9999, b'{"message": 1}', b'{"message": {}}', b'{"callback_query": 1}']
)
def test_a_body_that_cannot_be_read_is_acknowledged(provider, telegram, body):
    assert not telegram.receive(provider.posts(body)).items


@pytest.mark.parametrize("odd", [{"text": 5}, {"date": None}, {"date": 1e999}, {"photo": [1]}, {"location": "here"}])
def test_a_message_that_cannot_be_read_is_acknowledged(provider, telegram, odd):
    assert not telegram.receive(provider.update(message=provider.message(USER, text="hi") | odd)).items


@pytest.mark.parametrize("label", ["Yes", "a:b#1", "x" * 39, "x" * 40, LONG_LABEL])
def test_a_tap_gives_the_label_and_is_answered_with_no_call(aiogram, provider, telegram, receive, label):
    telegram.send(message := outgoing("Which?", options=["No", label]))
    received = receive(provider.taps(USER, provider.screens[USER][0], label, message_id=77))
    (item,) = received.items
    assert (item.sender_id, item.text, item.tapped, item.sent_at) == (SENDER, label, message.reference, None)
    answer = aiogram.methods.AnswerCallbackQuery.model_validate_json(received.answer)
    assert (answer.callback_query_id, answer.model_extra) == ("77", {"method": answer.__api_method__})
    assert (received.answer_type, methods(provider)) == ("application/json", ["sendMessage"])


@pytest.mark.parametrize(("label", "is_known"), [("Yes", True), (LONG_LABEL, False)])
def test_a_tap_on_a_deleted_message_never_guesses_the_label(provider, telegram, receive, label, is_known):
    telegram.send(message := outgoing("Which?", options=[label]))
    tap = json.loads(provider.taps(USER, provider.screens[USER][0], label).body)["callback_query"]
    tap["message"] = {"chat": tap["message"]["chat"], "message_id": 1, "date": 0}
    (item,) = receive(callback_query=tap).items
    assert (item.text, item.tapped) == ((label, message.reference) if is_known else ("…", "unknown"))


def test_a_tap_outside_a_private_chat_is_only_answered(provider, receive):
    tap = {"id": "1", "from": provider.message(USER)["from"], "chat_instance": "1", "data": "x"}
    in_group = {"message": provider.message(USER, chat={"id": -5, "type": "group"})}
    for where in [in_group, {"inline_message_id": "1"}]:
        received = receive(callback_query=tap | where)
        assert not received.items
        assert "answerCallbackQuery" in received.answer


def test_text_is_sent_as_it_is(provider, telegram):
    telegram.send(outgoing("<b>2 * 3</b> _x_"))
    assert json.loads(provider.requests[0].body) == {"chat_id": int(USER), "text": "<b>2 * 3</b> _x_"}


@pytest.mark.parametrize(
    ("text", "options"),
    [("Which?", [f"Option {n}" for n in range(21)]), ("Which?", ["x" * 65]), ("Which?", ["A", "A"]), ("", ["A", "B"])],
)
def test_options_that_cannot_be_buttons_are_numbered(provider, telegram, text, options):
    telegram.send(message := outgoing(text, options=options))
    (shown,) = provider.screens[USER]
    assert not shown.buttons
    assert shown.text.endswith(f"{len(options)}. {options[-1]}")
    assert telegram.numbers_options(message.segment)


@pytest.mark.parametrize("text", ["", "x" * 1024])
def test_an_image_carries_the_text_and_the_buttons(provider, telegram, text):
    telegram.send(message := outgoing(text, image=IMAGE, options=["A", "B"]))
    (shown,) = provider.screens[USER]
    assert (shown.text, shown.image, list(shown.buttons)) == (text, IMAGE, ["A", "B"])
    assert not telegram.numbers_options(message.segment)


def test_an_image_is_a_link_if_the_text_is_too_long_for_a_caption(provider, telegram):
    telegram.send(outgoing("😀" * 513, image=IMAGE))
    assert methods(provider) == ["sendMessage"]
    assert provider.screens[USER][0].text.endswith(IMAGE)


def test_an_image_that_telegram_cannot_fetch_is_a_link(provider, telegram):
    provider.broken_images.add(IMAGE)
    telegram.send(outgoing("These?", image=IMAGE, options=["Yes"]))
    (shown,) = provider.screens[USER]
    assert (shown.text, list(shown.buttons)) == (f"These?\n{IMAGE}", ["Yes"])


@pytest.mark.parametrize("trouble", ["unknown", "throttled", "refused"])
def test_no_other_failure_of_an_image_leads_to_a_second_call(provider, telegram, trouble):
    provider.troubles.append(trouble)
    failure_of(telegram.send, outgoing("These?", image=IMAGE))
    assert methods(provider) == ["sendPhoto"]


def test_text_over_the_limit_is_cut_between_characters(provider, telegram):
    telegram.send(outgoing("😀" * 2048))
    telegram.send(outgoing("😀" * 2049))
    assert [shown.text for shown in provider.screens[USER]] == ["😀" * 2048, "😀" * 2047 + "…"]


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        (error(429, "Too Many Requests: retry after 7", parameters={"retry_after": 7}), "busy", "too many"),
        (error(403, "Forbidden: bot was blocked by the user"), "refused", "has blocked"),
        (error(403, "Forbidden: user is deactivated"), "refused", "deleted"),
        (error(400, "Bad Request: chat not found"), "refused", "never opened"),
        (error(400, f"Bad Request: {TOKEN} private words"), "refused", "HTTP 400"),
        (error(401, "Unauthorized"), "refused", "token"),
        ((302, b"", {"location": "/elsewhere"}), "refused", "HTTP 302"),
        (error(500, "Internal Server Error"), "unknown", "HTTP 500"),
        ((503, b"<html>"), "unknown", "HTTP 503"),
        ((200, b"<html>"), "unknown", "HTTP 200"),
        ((200, b" " * 2_000_000), "unknown", "too large"),
        (None, "unknown", "ProtocolError"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failure_says_whether_the_message_may_have_arrived(provider, telegram, answer, kind, words):
    provider.answer = lambda _: answer
    failure = failure_of(telegram.send, outgoing("private words"))
    assert (failure.busy, failure.may_have_arrived) == (kind == "busy", kind == "unknown")
    assert failure.retry_after_ms == (7000 if kind == "busy" else 0)
    assert words in failure.reason
    assert TOKEN not in failure.reason
    assert "private" not in failure.reason
    assert len(provider.requests) == 1


@pytest.mark.parametrize("sender_id", ["kim", "telegram:1:5", "telegram:4200:@channel", "telegram:4200:-5"])
def test_only_a_private_chat_of_this_bot_is_written_to(provider, telegram, sender_id):
    assert not failure_of(telegram.send, outgoing("hi", sender_id)).retryable
    assert not provider.requests


def test_typing_is_shown_unless_it_is_turned_off(provider, telegram):
    assert telegram.show_typing(SENDER, lambda: None)
    assert not opened(provider, ChannelSettings(typing=False)).show_typing(SENDER, lambda: None)
    assert provider.typing == [USER]


def test_typing_does_not_wait_for_a_slow_answer(provider, telegram):
    released, answered = Event(), []
    provider.answer = lambda _: answered.append(released.wait(3))
    telegram.show_typing(SENDER, lambda: None)
    assert not answered
    released.set()


def test_a_photo_is_fetched_by_its_id(provider, telegram, receive):
    (photo,) = receive(provider.sends_photo(USER, b"12345")).items[0].attachments
    assert telegram.download(photo.media_id, 5) == ("image/jpeg", b"12345")
    with pytest.raises(TooLarge):
        telegram.download(photo.media_id, 4)


def test_a_file_of_unknown_size_is_still_limited(provider, telegram):
    provider.answer = lambda request: ok(FILE | {"file_path": "a"}) if request.body else (200, b"12345")
    with pytest.raises(TooLarge):
        telegram.download("F", 4)


def test_a_file_id_is_never_part_of_an_address(provider, telegram):
    assert "not available" in failure_of(telegram.download, "../getMe?x=", 100).reason
    assert [(request.path, request.query) for request in provider.requests] == [(f"/bot{TOKEN}/getFile", {})]


def test_connect_registers_the_address(provider, telegram):
    url = "https://shop.example/v1/channels/telegram"
    said = telegram.connect(url)
    assert "https://t.me/shop_bot" in said
    assert TOKEN not in said
    assert SECRET_TOKEN not in said
    updates = ["message", "callback_query"]
    assert provider.webhook == {"url": url, "secret_token": SECRET_TOKEN, "allowed_updates": updates}


def test_connect_says_what_is_wrong(provider, telegram):
    assert "token is wrong" in failure_of(opened(provider, token="4200:old").connect, "https://shop.example").reason
    assert "public HTTPS" in failure_of(telegram.connect, "http://shop.example").reason
    assert provider.webhook is None
