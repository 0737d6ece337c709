"""The WhatsApp adapter, against its stand-in and against pywa, a library that others wrote for the same API."""

import json
import time
from dataclasses import replace
from threading import Event

import pytest
from pydantic import ValidationError

from segue.channels.whatsapp import Secrets, open_messenger
from segue.contracts.channel import OutgoingMessage
from segue.contracts.errors import CallFailed, TooLarge, Unauthorized
from segue.contracts.messenger import IncomingMessage, LateFailure, Location, MediaFile, WebhookCall
from segue.contracts.segments import Segment
from segue.contracts.settings import ChannelSettings
from tests.support.providers.whatsapp import ACCOUNT, APP, WhatsApp

USER = "15550001"
SENDER = f"whatsapp:{ACCOUNT}:US.{USER}"
IMAGE = "https://shop.example/lamp.png"


@pytest.fixture
def meta():
    with WhatsApp() as provider:
        provider.writes(USER, "hello", message_id="first")
        yield provider


@pytest.fixture
def whatsapp(meta):
    return opened(meta)


def opened(meta, own=None, **secrets):
    return open_messenger(Secrets(**meta.secrets | secrets), own or ChannelSettings())


def outgoing(text="Hello", sender_id=SENDER, **more):
    return OutgoingMessage("d1", sender_id, "s1", "assistant", Segment(text=text, **more))


def labels(number, size=5):
    return [letter * size for letter in "abcdefghijkl"[:number]]


def failure_of(action, *arguments):
    with pytest.raises(CallFailed) as caught:
        action(*arguments)
    return caught.value


def test_the_handshake_returns_the_challenge_only_for_the_verify_token(whatsapp):
    def handshake(token):
        query = {"hub.mode": "subscribe", "hub.verify_token": token, "hub.challenge": "42"}
        return whatsapp.receive(WebhookCall("GET", query, {}, b""))

    assert handshake("verify-token").answer == "42"
    for wrong in ("", "verify", "验证"):
        with pytest.raises(Unauthorized):
            handshake(wrong)


def test_a_call_that_the_app_secret_did_not_sign_is_refused(meta, whatsapp):
    call = meta.writes(USER, "hi")
    for wrong in (meta.forged(call), replace(call, headers={}), replace(call, body=call.body + b" ")):
        with pytest.raises(Unauthorized):
            whatsapp.receive(wrong)


def test_a_text_becomes_a_message(meta, whatsapp):
    assert whatsapp.receive(meta.writes(USER, "退款 *now*", message_id="a", sent_at=1700)).items == [
        IncomingMessage(SENDER, "wamid.a", 1_700_000, "退款 *now*", metadata={"name": "Kim", "phone": USER})
    ]


@pytest.mark.parametrize(
    ("missing", "customer"),
    [
        ((), f"US.{USER}"),
        (("from", "wa_id"), f"US.{USER}"),
        (("from_user_id",), f"US.{USER}"),
        (("user_id", "wa_id"), f"US.{USER}"),
        (("from_user_id", "user_id"), USER),
    ],
)
def test_the_user_id_names_the_customer_wherever_it_is_given(meta, whatsapp, missing, customer):
    def without(fields):
        return {name: value for name, value in fields.items() if name not in missing}

    contacts = [meta.contact("15550002"), without(meta.contact(USER))]
    call = meta.webhook(contacts=contacts, messages=[without(meta.message(USER, "text", {"body": "hi"}))])
    assert [item.sender_id for item in whatsapp.receive(call).items] == [f"whatsapp:{ACCOUNT}:{customer}"]


@pytest.mark.parametrize(
    ("kind", "content", "text", "attachment"),
    [
        ("image", {"id": "5", "caption": "torn", "url": "https://a.example"}, "torn", MediaFile("image", "5")),
        ("sticker", {"id": "5"}, "", MediaFile("image", "5")),
        ("audio", {"id": "5", "voice": True}, "", MediaFile("audio", "5")),
        ("video", {"id": "5"}, "", MediaFile("video", "5")),
        ("document", {"id": "5", "filename": "bill.pdf"}, "", MediaFile("file", "5", "bill.pdf")),
        ("location", {"latitude": 0, "longitude": 1.5}, "", Location(0, 1.5)),
        (
            "location",
            {"latitude": 1, "longitude": 2, "name": "Shop", "address": "A 1"},
            "",
            Location(1, 2, "Shop, A 1"),
        ),
    ],
)
def test_media_and_locations_become_attachments(meta, whatsapp, kind, content, text, attachment):
    (item,) = whatsapp.receive(meta.sends(USER, kind, content)).items
    assert (item.text, item.attachments) == (text, [attachment])


def test_a_templates_button_is_a_tap_on_none_of_our_questions(meta, whatsapp):
    (item,) = whatsapp.receive(meta.sends(USER, "button", {"text": "Yes", "payload": outgoing().reference})).items
    assert (item.text, item.tapped) == ("Yes", "template")


def test_groups_echoes_reactions_edits_and_receipts_give_nothing(meta, whatsapp):
    text = meta.message(USER, "text", {"body": "hi"})
    calls = [
        meta.writes(USER, "hi", group_id="Y2FwaV9ncm91cA"),
        meta.webhook("smb_message_echoes", message_echoes=[text]),
        meta.webhook("history", messages=[text]),
        meta.sends(USER, "reaction", {"message_id": "wamid.a", "emoji": "👍"}),
        meta.sends(USER, "edit", {"original_message_id": "wamid.a", "message": text}),
        meta.sends(USER, "system", {"body": "changed number"}),
        meta.sends(USER, "interactive", {"type": "nfm_reply", "nfm_reply": {}}),
        meta.webhook(statuses=[{"status": "read", "biz_opaque_callback_data": f"{outgoing().reference}:{USER}"}]),
        meta.webhook(statuses=[{"status": "failed", "biz_opaque_callback_data": "campaign:7", "recipient_id": USER}]),
        *map(meta.signed, [b"", b"\xff", b"[]", b'{"entry": [1, {"changes": 2}]}', b"[" * 100_000]),
    ]
    assert [list(whatsapp.receive(call).items) for call in calls] == [[]] * len(calls)


def test_a_batch_is_walked_whole_and_oldest_first(meta, whatsapp):
    bodies = [json.loads(meta.writes(USER, str(second), sent_at=second).body) for second in (3, 1, 2)]
    first, second, third = (body["entry"][0] for body in bodies)
    first["changes"] += second["changes"]
    call = meta.signed(json.dumps({"entry": [first, third]}).encode())
    assert [item.text for item in whatsapp.receive(call).items] == ["1", "2", "3"]


@pytest.mark.parametrize("odd", [None, 7, [], {}, "", "\ud83d", "²", float("nan"), {"id": [], "body": 1}])
def test_an_odd_value_in_one_message_loses_no_other(meta, whatsapp, odd):
    good = meta.message(USER, "text", {"body": "hi"}, message_id="good")
    place = meta.message(USER, "location", {"latitude": odd, "longitude": 200})
    broken = [good | {"id": "wamid.odd"} | {name: odd} for name in good]
    items = whatsapp.receive(meta.webhook(contacts=[odd], statuses=[odd], messages=[odd, *broken, place, good])).items
    assert [item.text for item in items if item.message_id == "wamid.good"] == ["hi"]
    assert not any(item.attachments for item in items)


@pytest.mark.parametrize(("number", "size", "form"), [(3, 20, "button"), (3, 21, "list"), (10, 24, "list")])
def test_a_tap_on_a_native_option_gives_its_label_and_its_question(meta, whatsapp, number, size, form):
    message = outgoing("x" * 1024, options=labels(number, size))
    whatsapp.send(message)
    (shown,) = meta.screens[USER]
    assert json.loads(meta.requests[0].body)["interactive"]["type"] == form
    assert list(shown.buttons) == labels(number, size)
    assert not whatsapp.numbers_options(message.segment)
    (tap,) = whatsapp.receive(meta.taps(USER, shown, "b" * size)).items
    assert (tap.text, tap.tapped) == ("b" * size, message.reference)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Which?", labels(11)),
        ("Which?", labels(2, 25)),
        ("Which?", ["😀" * 13]),
        ("Which?", ["Lamp", "Lamp"]),
        ("Which?", ["**Lamp**", "Desk"]),
        ("x" * 1025, labels(2)),
        ("", labels(2)),
    ],
)
def test_options_beyond_the_limits_are_numbered(meta, whatsapp, text, options):
    message = outgoing(text, options=options)
    whatsapp.send(message)
    (shown,) = meta.screens[USER]
    assert shown.text.endswith(f"{len(options)}. {options[-1]}")
    assert not shown.buttons
    assert whatsapp.numbers_options(message.segment)


def test_a_list_opens_in_the_language_of_its_question(meta, whatsapp):
    whatsapp.send(outgoing("哪个订单？", options=labels(4)))
    assert json.loads(meta.requests[0].body)["interactive"]["action"]["button"] == "请选择"


@pytest.mark.parametrize(
    ("text", "options", "image", "native"),
    [
        ("", None, IMAGE, True),
        ("x" * 1024, None, "https://shop.example/a.JPG?w=2", True),
        ("This?", labels(2), IMAGE, True),
        ("This?", labels(11), IMAGE, True),
        ("This?", labels(4), IMAGE, False),
        ("", labels(2), IMAGE, False),
        ("x" * 1025, None, IMAGE, False),
        ("This", None, "https://shop.example/a.webp?from=a.png", False),
    ],
)
def test_an_image_that_cannot_be_shown_goes_as_a_link(meta, whatsapp, text, options, image, native):
    whatsapp.send(outgoing(text, options=options, image=image))
    (shown,) = meta.screens[USER]
    assert (shown.image, image in shown.text, len(meta.requests)) == (image if native else None, not native, 1)


def test_a_refused_image_goes_as_a_link_and_keeps_its_buttons(meta, whatsapp):
    meta.broken_images.add(IMAGE)
    whatsapp.send(outgoing("This?", options=["Yes", "No"], image=IMAGE))
    assert [(shown.text, list(shown.buttons)) for shown in meta.screens[USER]] == [(f"This?\n{IMAGE}", ["Yes", "No"])]


def test_a_text_that_is_too_long_is_cut_between_characters(meta, whatsapp):
    whatsapp.send(outgoing("x" + "😀" * 3000))
    assert meta.screens[USER][0].text == "x" + "😀" * 2047


@pytest.mark.parametrize("sender_id", ["kim", "whatsapp:77", "whatsapp:../me?:1", "whatsapp:77:"])
def test_a_sender_id_of_another_form_is_refused_without_a_call(meta, whatsapp, sender_id):
    assert not failure_of(whatsapp.send, outgoing(sender_id=sender_id)).retryable
    assert not whatsapp.show_typing(sender_id, lambda: "wamid.first")
    assert meta.requests == []


@pytest.mark.parametrize(
    ("status", "code", "outcome", "pause"),
    [
        (400, 4, "busy", 1000),
        (400, 80007, "busy", 1000),
        (400, 130429, "busy", 1000),
        (400, 131056, "busy", 6000),
        (429, None, "busy", 0),
        (400, 131000, "unknown", 0),
        (500, 100, "unknown", 0),
        (503, None, "unknown", 0),
        (400, 131048, "refused", 0),
        (401, 190, "refused", 0),
        (302, None, "refused", 0),
    ],
)
def test_a_failure_says_whether_the_message_may_have_arrived(meta, whatsapp, status, code, outcome, pause):
    meta.answer = lambda _: (status, {"error": {"code": code, "message": f"EAAtoken {USER}"}} if code else b"<html>")
    failure = failure_of(whatsapp.send, outgoing(image=IMAGE))
    assert ("busy" if failure.busy else "unknown" if failure.may_have_arrived else "refused") == outcome
    assert (failure.retry_after_ms, len(meta.requests)) == (pause, 1)
    assert str(code or status) in failure.reason
    assert "EAAtoken" not in failure.reason
    assert USER not in failure.reason


def test_a_lost_answer_is_unknown_and_is_not_sent_again(meta, whatsapp):
    meta.troubles.append("unknown")
    assert failure_of(whatsapp.send, outgoing(image=IMAGE)).may_have_arrived
    assert len(meta.screens[USER]) == 1


def test_a_burst_to_one_customer_is_throttled(whatsapp):
    for _ in range(45):
        whatsapp.send(outgoing())
    assert failure_of(whatsapp.send, outgoing()).retry_after_ms == 6000


@pytest.mark.parametrize("customer", ["15550002", "US.15550002"])
def test_a_closed_window_is_reported_late_to_the_conversation_that_sent(meta, whatsapp, customer):
    meta.writes("15550002", "hi", sent_at=time.time() - 25 * 3600)
    whatsapp.send(message := outgoing(sender_id=f"whatsapp:{ACCOUNT}:{customer}"))
    reason = "WhatsApp error 131047: more than 24 hours have passed since the customer's last message"
    assert whatsapp.receive(*meta.reports).items == [LateFailure(message.sender_id, message.reference, reason)]
    assert meta.screens["15550002"] == []


def test_typing_needs_a_customers_message_and_can_be_turned_off(meta, whatsapp):
    assert not whatsapp.show_typing(SENDER, lambda: None)
    assert not opened(meta, ChannelSettings(typing=False)).show_typing(SENDER, pytest.fail)
    assert whatsapp.show_typing(SENDER, lambda: "wamid.first")
    assert (meta.typing, len(meta.requests)) == (["wamid.first"], 1)


def test_typing_does_not_wait_for_a_slow_answer(meta, whatsapp):
    released, began = Event(), time.monotonic()
    meta.answer = lambda _: (200, {"success": released.wait(10)})
    assert whatsapp.show_typing(SENDER, lambda: "wamid.first")
    assert time.monotonic() - began < 2
    released.set()


def test_a_photo_is_downloaded_up_to_a_size(meta, whatsapp):
    (item,) = whatsapp.receive(meta.sends_photo(USER, b"12345", "torn")).items
    assert whatsapp.download(item.attachments[0].media_id, 5) == ("image/jpeg", b"12345")
    with pytest.raises(TooLarge):
        whatsapp.download(item.attachments[0].media_id, 4)


@pytest.mark.parametrize("media_id", ["", "app", "1/../app", "1?fields=url", "1\n"])
def test_a_media_id_cannot_change_the_address(meta, whatsapp, media_id):
    assert failure_of(whatsapp.download, media_id, 5).status == 404
    assert meta.requests == []


def test_the_token_follows_a_file_to_no_other_host(meta, whatsapp):
    with WhatsApp() as other:
        for url in (f"{other.url}/file", f"{meta.url}@{other.url.removeprefix('http://')}/file"):
            meta.answer = lambda _, url=url: (200, {"url": url})
            assert "not its own" in failure_of(whatsapp.download, "1", 5).reason
        assert other.requests == []


def test_connecting_registers_the_address(meta, whatsapp):
    assert "Shop to https://shop.example/hook" in whatsapp.connect("https://shop.example/hook")
    assert meta.webhook_url == "https://shop.example/hook"


@pytest.mark.parametrize("name", ["token", "app_secret", "verify_token"])
def test_connecting_names_the_secret_that_is_wrong(meta, name):
    reason = failure_of(opened(meta, **{name: "mistyped"}).connect, "https://shop.example/hook").reason
    assert name in reason
    assert "mistyped" not in reason


def test_a_token_that_cannot_go_in_a_header_is_refused_unquoted(meta):
    with pytest.raises(ValidationError) as caught:
        opened(meta, token="EAAtoken\n")
    assert "EAAtoken" not in str(caught.value)


@pytest.fixture
def pywa():
    """A pywa client that calls nothing. It keeps its requests in `sent`, and the updates that it parsed in `heard`."""
    import httpx
    from pywa import WhatsApp as Client

    def keep(request):
        client.sent.append(request)
        contact = {"input": USER, "wa_id": USER, "user_id": f"US.{USER}"}
        return httpx.Response(200, json={"success": True, "contacts": [contact], "messages": [{"id": "wamid.a"}]})

    session = httpx.Client(transport=httpx.MockTransport(keep))
    client = Client(ACCOUNT, "EAAtoken", session=session, server=None, app_secret="app-secret", verify_token="v")
    client.sent, client.heard = [], []
    for on in (client.on_message, client.on_callback_button, client.on_callback_selection, client.on_message_status):
        on()(lambda _, update: client.heard.append(update))
    return client


def test_pywa_reads_the_stand_ins_webhooks_as_we_do(meta, whatsapp, pywa):
    from pywa.utils import webhook_updates_validator

    whatsapp.send(outgoing(options=labels(2)))
    whatsapp.send(outgoing(options=labels(4)))
    buttons, rows = meta.screens[USER]
    calls = [
        meta.writes(USER, "你好"),
        meta.taps(USER, buttons, "aaaaa"),
        meta.taps(USER, rows, "ddddd"),
        meta.sends_photo(USER, b"", "torn"),
        meta.sends(USER, "location", {"latitude": 1.5, "longitude": 2.5}),
        meta.fails_late(USER, rows),
    ]
    for call in calls:
        assert webhook_updates_validator("app-secret", call.body, call.headers["x-hub-signature-256"])
        pywa.webhook_update_handler(call.body)
    *ours, failure = (whatsapp.receive(call).items[0] for call in calls)
    text, button, row, photo, place, status = pywa.heard
    assert [(item.sender_id, item.message_id, item.sent_at) for item in ours] == [
        (f"whatsapp:{each.metadata.phone_number_id}:{each.from_user.bsuid}", each.id, each.timestamp.timestamp() * 1000)
        for each in pywa.heard[:-1]
    ]
    assert [item.text for item in ours[:4]] == [text.text, button.title, row.title, photo.caption]
    assert (button.data, row.data) == (f"{ours[1].tapped}:0", f"{ours[2].tapped}:3")
    assert ours[3].attachments == [MediaFile("image", photo.image.id)]
    assert ours[4].attachments == [Location(place.location.latitude, place.location.longitude)]
    assert (status.status, status.error.code) == ("failed", 131026)
    assert status.tracker.startswith(failure.reference)


def as_sent(requests):
    return [(request.path, request.headers["authorization"], json.loads(request.body)) for request in requests]


def as_built(requests):
    return [(request.url.path, request.headers["authorization"], json.loads(request.content)) for request in requests]


@pytest.mark.parametrize("customer", [USER, f"US.{USER}"])
def test_our_requests_are_those_that_pywa_builds(meta, whatsapp, pywa, customer):
    from pywa.types import Button, Section, SectionList, SectionRow

    sender_id = f"whatsapp:{ACCOUNT}:{customer}"
    reference = outgoing(sender_id=sender_id).reference
    tracked = {"to": customer, "tracker": f"{reference}:{customer}"}
    buttons = [Button(label, f"{reference}:{n}") for n, label in enumerate(labels(3))]
    rows = [SectionRow(label, f"{reference}:{n}") for n, label in enumerate(labels(4))]
    pywa.send_message(text="Hello", **tracked)
    pywa.send_message(text="Hello", buttons=buttons, **tracked)
    pywa.send_message(text="Hello", buttons=SectionList("Choose", [Section("Choose", rows)]), **tracked)
    pywa.send_image(image=IMAGE, caption="Hello", **tracked)
    pywa.send_image(image=IMAGE, caption="Hello", buttons=buttons, **tracked)
    pywa.indicate_typing("wamid.first")
    for options, image in [(0, None), (3, None), (4, None), (0, IMAGE), (3, IMAGE)]:
        whatsapp.send(outgoing(sender_id=sender_id, options=labels(options), image=image))
    whatsapp.show_typing(sender_id, lambda: "wamid.first")
    assert as_sent(meta.requests) == as_built(pywa.sent)


def test_the_address_is_registered_as_pywa_does_it(meta, whatsapp, pywa):
    whatsapp.connect("https://shop.example/hook")
    pywa.api.set_app_callback_url(APP, "app-token", "https://shop.example/hook", "verify-token", ("messages",))
    ours, theirs = meta.requests[-1], pywa.sent[0].url
    assert (ours.path, ours.query | {"access_token": "app-token"}) == (theirs.path, dict(theirs.params))
