"""WeChat Customer Service, against its stand-in and wechatpy's cipher."""

import base64
import hashlib
import json
import time
from dataclasses import replace
from threading import Event

import pytest
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from pydantic import ValidationError
from wechatpy.enterprise.crypto import PrpCrypto

from segue.channels import wecom, wecom_cipher
from segue.contracts.channel import OutgoingMessage
from segue.contracts.errors import CallFailed, TooLarge, Unauthorized
from segue.contracts.events import FocusedObject
from segue.contracts.messenger import IncomingMessage, LateFailure, Location, MediaFile, Puller, WebhookCall
from segue.contracts.segments import Segment
from segue.contracts.settings import ChannelSettings, Settings
from segue.conversation.pulling import pull_news
from segue.in_memory import MemoryCursors, Recorder, VirtualClock, memory_ports
from tests.support.providers.wecom import ACCOUNT, CORP_ID, HOUR, PNG, WeCom, error

USER = "7"
SENDER = f"wecom:{ACCOUNT}:wm7"


@pytest.fixture
def provider():
    with WeCom() as running:
        yield running


@pytest.fixture
def messenger(provider):
    return opened(provider)


@pytest.fixture
def screen(provider):
    """The screen of a customer who has just written."""
    provider.writes(USER, "你好")
    return provider.screens[USER]


def opened(provider, **changes):
    return wecom.open_messenger(wecom.Secrets(**provider.secrets | changes), ChannelSettings())


def outgoing(text="好的", delivery_id="d1", **fields):
    return OutgoingMessage(delivery_id, SENDER, None, "assistant", Segment(text=text, **fields))


def pulled(messenger, call):
    (news,) = messenger.receive(call).items
    return messenger.pull(news, None).items


def failure_of(work, *arguments):
    with pytest.raises(CallFailed) as caught:
        work(*arguments)
    return caught.value


def kind_of(failure):
    return "busy" if failure.busy else "unknown" if failure.may_have_arrived else "refused"


def calls(provider):
    return [request.path.removeprefix("/cgi-bin/") for request in provider.requests]


def intercept(provider, path, answer):
    usual = provider.answer
    provider.answer = lambda request: answer() if request.path.endswith(path) else usual(request)


# Callbacks


def test_what_wechatpy_encrypts_is_read_alike_at_every_padding(provider):
    aes_key = provider.secrets["aes_key"]
    oracle, sizes = PrpCrypto(base64.b64decode(aes_key + "=")), set()
    for text in ("退款" + "x" * length for length in range(64)):
        encrypted = oracle.encrypt(text, CORP_ID).decode()
        assert wecom_cipher.decrypt(aes_key, CORP_ID, encrypted) == oracle.decrypt(encrypted, CORP_ID) == text
        sizes.add(oracle.cipher.decrypt(base64.b64decode(encrypted))[-1])
    assert sizes == set(range(1, 33))


@pytest.mark.parametrize("padding", range(1, 33))
def test_wechatpy_reads_the_layout_that_the_cipher_describes(provider, padding):
    aes_key, text = provider.secrets["aes_key"], "x" * (96 - 20 - len(CORP_ID) - padding)
    key = base64.b64decode(aes_key + "=")
    plain = bytes(16) + len(text).to_bytes(4, "big") + (text + CORP_ID).encode() + bytes([padding]) * padding
    encrypted = base64.b64encode(Cipher(algorithms.AES(key), modes.CBC(key[:16])).encryptor().update(plain)).decode()
    assert PrpCrypto(key).decrypt(encrypted, CORP_ID) == wecom_cipher.decrypt(aes_key, CORP_ID, encrypted) == text


def test_the_handshake_is_answered_with_its_decrypted_text(provider, messenger):
    calls = (provider.handshake("1616140317555161061") for _ in range(1000))
    call = next(call for call in calls if "+" in call.query["echostr"])
    unescaped = replace(call, query={name: value.replace("+", " ") for name, value in call.query.items()})
    assert messenger.receive(call).answer == messenger.receive(unescaped).answer == "1616140317555161061"


def test_a_callback_names_the_account_to_pull_and_calls_nothing(provider, messenger):
    (news,) = messenger.receive(provider.writes(USER, "hi")).items
    assert (news.account, {news.token}, provider.requests) == (ACCOUNT, provider.callback_tokens, [])
    assert isinstance(messenger, Puller)


def test_a_call_without_the_right_secrets_is_refused(provider, messenger):
    good = provider.writes(USER, "hi")
    for call in [
        provider.forged(good),
        provider.forged(provider.handshake("1")),
        replace(good, body=provider.writes(USER, "other").body),
        replace(good, query={**good.query, "timestamp": "1"}),
        replace(good, query={**good.query, "msg_signature": "签名\ud800"}),
        replace(good, body=b"\xff<Encrypt>"),
        WebhookCall("POST", {}, {}, b""),
        provider.callback("<xml/>", token="other"),
        provider.callback("<xml/>", aes_key="B" * 43),
        provider.callback("<xml/>", corp_id="wwOther"),
    ]:
        with pytest.raises(Unauthorized):
            messenger.receive(call)


@pytest.mark.parametrize("encrypted", ["", "A", "AAAA", "A" * 43 + "=", "密文"])
def test_a_signed_text_that_is_no_cipher_text_is_refused(provider, messenger, encrypted):
    signature = hashlib.sha1("".join(sorted([provider.secrets["token"], encrypted])).encode()).hexdigest()
    with pytest.raises(Unauthorized, match="aes_key"):
        messenger.receive(WebhookCall("GET", {"msg_signature": signature, "echostr": encrypted}, {}, b""))


@pytest.mark.parametrize(
    "plain",
    [
        "",
        "<xml><Event>change_contact</Event></xml>",
        '<!DOCTYPE xml [<!ENTITY e "kf_msg_or_event">]><xml><Event>&e;</Event></xml>',
    ],
)
def test_other_callbacks_are_acknowledged_and_no_entity_is_expanded(provider, messenger, plain):
    assert not messenger.receive(provider.callback(plain)).items


def test_a_key_of_the_wrong_length_is_refused_and_no_secret_is_printed(provider, messenger):
    with pytest.raises(ValidationError, match="aes_key"):
        opened(provider, aes_key="short")
    messenger.connect("https://shop.example")
    hidden = [provider.access_token, *(provider.secrets[name] for name in ("secret", "token", "aes_key"))]
    assert not [secret for secret in hidden if secret in repr(messenger)]


# Pulling


@pytest.mark.parametrize(
    ("kind", "content", "text", "attachments"),
    [
        ("text", {"content": "<b>退款</b> &amp; 123"}, "<b>退款</b> &amp; 123", ()),
        ("link", {"title": "外套", "url": "https://shop.example/1"}, "外套\nhttps://shop.example/1", ()),
        ("image", {"media_id": "m"}, "", [MediaFile("image", "m")]),
        ("voice", {"media_id": "m"}, "", [MediaFile("audio", "m")]),
        ("video", {"media_id": "m"}, "", [MediaFile("video", "m")]),
        ("file", {"media_id": "m"}, "", [MediaFile("file", "m")]),
        ("location", {"latitude": 23.1, "longitude": 113, "name": "塔"}, "", [Location(23.1, 113, "塔")]),
    ],
)
def test_what_a_customer_sends_becomes_a_message(provider, messenger, kind, content, text, attachments):
    call = provider.sends(USER, kind, content, message_id="m1", sent_at=1_800_000_000)
    assert pulled(messenger, call) == [IncomingMessage(SENDER, "m1", 1_800_000_000_000, text, attachments)]


def test_staff_events_and_odd_entries_are_left_out_and_lose_no_neighbour(provider, messenger):
    provider.writes(USER, "first")
    first = provider.entries[0]
    odd = [
        first | {"origin": 5, "servicer_userid": "staff"},
        first | {"origin": 4, "msgtype": "event", "event": {"event_type": "enter_session"}},
        first | {"origin": 4, "msgtype": "event", "event": {"event_type": "msg_send_fail"}},
        first | {"msgtype": "miniprogram", "miniprogram": {}},
        first | {"msgtype": "image"},
        first | {"msgtype": ["text"]},
        first | {"text": {"content": 5}},
        first | {"external_userid": ""},
        first | {"send_time": "soon"},
        None,
        [],
    ]
    call = provider.announces(*odd, first | {"text": {"content": "last"}})
    assert [item.text for item in pulled(messenger, call)] == ["first", "last"]


def test_a_late_job_pulls_without_its_token(provider, messenger):
    call = provider.writes(USER, "hi")
    provider.callback_tokens.clear()
    assert [item.text for item in pulled(messenger, call)] == ["hi"]
    assert ["token" in json.loads(request.body) for request in provider.requests[1:]] == [True, False]


def test_an_unreadable_page_is_not_taken_for_the_end_of_the_list(provider, messenger):
    intercept(provider, "sync_msg", lambda: (200, b"<html>"))
    assert failure_of(pulled, messenger, provider.writes(USER, "hi")).retryable


def test_the_puller_passes_a_long_backlog_and_then_takes_each_message_once(provider, messenger):
    ports, cursors, stored = memory_ports(Settings(), VirtualClock(), Recorder()), MemoryCursors(), []
    for _ in range(2 * wecom.PAGE_ITEMS):
        provider.writes(USER, "old", sent_at=time.time() - 30 * HOUR)
    for text in ("one", "two"):
        (news,) = messenger.receive(provider.writes(USER, text)).items
        assert all(
            pull_news(ports, cursors, messenger, "wecom", news, stored.append, ports.clock.now()) for _ in range(2)
        )
    assert [item.text for item in stored] == ["one", "two"]


@pytest.mark.parametrize(("fail_type", "words"), [(4, "48 hours"), (6, "five"), (10, "refuses"), (99, "fail_type 99")])
def test_a_late_failure_names_its_message(provider, messenger, screen, fail_type, words):
    messenger.send(outgoing())
    failure = pulled(messenger, provider.fails_late(USER, screen[0], fail_type))[-1]
    assert failure == LateFailure(SENDER, outgoing().reference, failure.reason)
    assert words in failure.reason


# Sending


def test_a_reply_leaves_one_of_the_five_messages_for_a_person(messenger):
    assert (messenger.window, messenger.limits.max_segments, messenger.limits.max_bytes) == ((48, 5), 4, 2048)


def test_text_goes_as_raw_utf8_and_is_cut_between_characters(provider, messenger, screen):
    messenger.send(outgoing("退" * 700))
    assert screen[0].text == "退" * 682
    assert "退".encode() in provider.requests[-1].body


def test_a_tap_on_a_menu_gives_the_label_and_the_message(provider, messenger, screen):
    labels = [f"{number}" + "好" * 42 + "!" for number in range(10)]
    message = outgoing("x" * 1024, options=labels)
    messenger.send(message)
    assert (screen[0].text, list(screen[0].buttons)) == ("x" * 1024, labels)
    tap = pulled(messenger, provider.taps(USER, screen[0], labels[3]))[-1]
    assert (tap.text, tap.tapped) == (labels[3], message.reference)


def test_a_menu_needs_no_text_and_carries_a_card(messenger, screen):
    card = FocusedObject(type="order", id="A1", title="订单 A1")
    messenger.send(outgoing("", options=["是", "否"]))
    messenger.send(outgoing("", "d2", options=["是", "否"], object=card))
    assert [(shown.text, list(shown.buttons)) for shown in screen] == [("", ["是", "否"]), ("订单 A1", ["是", "否"])]
    assert not messenger.numbers_options(Segment(text="", options=["是", "否"]))


@pytest.mark.parametrize(
    ("text", "labels"),
    [("好" * 342, ["a", "b"]), ("?", list("abcdefghijk")), ("?", ["a", "好" * 43]), ("?", ["a", "a"])],
)
def test_options_beyond_a_menu_are_numbered(messenger, screen, text, labels):
    message = outgoing(text, options=labels)
    messenger.send(message)
    assert (screen[0].text.splitlines()[:3], screen[0].buttons) == ([text, "1. a", f"2. {labels[1]}"], {})
    assert messenger.numbers_options(message.segment)


def test_an_image_alone_is_uploaded_and_beside_text_is_a_link(provider, messenger, screen):
    url = provider.image_url
    messenger.send(outgoing("", image=url))
    messenger.send(outgoing("看", "d2", image=url))
    assert [(shown.text, shown.image) for shown in screen] == [("", url), (f"看\n{url}", None)]
    assert calls(provider) == ["/picture.png", "gettoken", "media/upload", "kf/send_msg", "kf/send_msg"]
    assert provider.requests[0].query == {}


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("picture.png", (404, PNG)),
        ("picture.png", (200, b"GIF89a...")),
        ("picture.png", (200, PNG + bytes(wecom.MAX_IMAGE_BYTES))),
        ("picture.png", None),
        ("media/upload", error(40009)),
        ("media/upload", None),
    ],
)
def test_an_image_that_cannot_be_uploaded_goes_as_a_link(provider, messenger, screen, path, answer):
    intercept(provider, path, lambda: answer)
    messenger.send(outgoing("", image=provider.image_url))
    assert [shown.text for shown in screen] == [provider.image_url]


def test_a_slow_image_goes_as_a_link(provider, messenger, screen, monkeypatch):
    monkeypatch.setattr(wecom, "IMAGE_SECONDS", 0.05)
    sent = Event()
    intercept(provider, "picture.png", lambda: sent.wait(10) and None)
    messenger.send(outgoing("", image=provider.image_url))
    sent.set()
    assert [shown.text for shown in screen] == [provider.image_url]


def test_only_a_local_stack_fetches_an_image_over_plain_http(provider, monkeypatch):
    messenger, bodies = opened(provider, api_url=provider.url.replace("http:", "https:")), []
    monkeypatch.setattr(messenger.api, "post", lambda path, body, deadline: bodies.append(body))
    messenger.send(outgoing("", image=provider.image_url))
    assert (provider.requests, bodies[0]["text"]) == ([], {"content": provider.image_url})


def test_a_repeat_after_an_unknown_send_succeeds_and_is_shown_once(provider, messenger, screen):
    provider.troubles.append("unknown")
    assert failure_of(messenger.send, outgoing()).may_have_arrived
    messenger.send(outgoing())
    assert (len(screen), messenger.drops_repeats) == (1, True)


def test_the_sixth_message_is_refused_until_the_customer_writes(provider, messenger, screen):
    for number in range(5):
        messenger.send(outgoing(delivery_id=str(number)))
    assert "five messages" in failure_of(messenger.send, outgoing()).reason
    provider.writes(USER, "还在吗")
    messenger.send(outgoing())
    assert len(screen) == 6


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        (error(95018), "refused", "staff in WeCom's own app"),
        (error(60020), "refused", "trusted IPs"),
        (error(95002), "refused", "48 hours"),
        (error(12345), "refused", "12345"),
        (error(45009), "busy", "too many"),
        (error(-1), "unknown", "busy"),
        ((429, b""), "busy", "429"),
        ((503, b""), "unknown", "503"),
        ((403, b""), "refused", "403"),
        ((200, b"<html>"), "unknown", "cannot be read"),
        ((200, bytes(2**20 + 1)), "unknown", "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_failed_send_says_why_and_whether_it_may_have_arrived(provider, messenger, answer, kind, words):
    intercept(provider, "send_msg", lambda: answer)
    failure = failure_of(messenger.send, outgoing())
    assert (kind_of(failure), calls(provider)) == (kind, ["gettoken", "kf/send_msg"])
    assert words in failure.reason
    assert not any(private in failure.reason for private in (provider.access_token, "192.0.2.1", "127.0.0.1", "好的"))


def test_a_sender_id_of_another_shape_is_refused(provider, messenger):
    assert kind_of(failure_of(messenger.send, replace(outgoing(), sender_id="kim"))) == "refused"
    assert provider.requests == []


# The access token


def test_a_worker_keeps_its_token_until_it_is_stale(provider, screen):
    opened(provider).send(outgoing(delivery_id="1"))
    opened(provider).send(outgoing(delivery_id="2"))
    provider.access_token = "newer"
    opened(provider).send(outgoing(delivery_id="3"))
    assert calls(provider) == ["gettoken", *["kf/send_msg"] * 3, "gettoken", "kf/send_msg"]
    assert len(screen) == 3


def test_a_token_is_fetched_again_only_once(provider, messenger):
    intercept(provider, "send_msg", lambda: error(40014))
    assert kind_of(failure_of(messenger.send, outgoing())) == "refused"
    assert calls(provider) == ["gettoken", "kf/send_msg"] * 2


@pytest.mark.parametrize(
    ("answer", "kind"),
    [(None, "busy"), ((500, b""), "busy"), ((200, b"{}"), "busy"), (error(-1), "busy"), (error(40001), "refused")],
)
def test_without_a_token_the_message_certainly_did_not_arrive(provider, messenger, answer, kind):
    intercept(provider, "gettoken", lambda: answer)
    assert (kind_of(failure_of(messenger.send, outgoing())), calls(provider)) == (kind, ["gettoken"])


# Media and set-up


def test_a_customers_photo_is_downloaded_within_a_limit(provider, messenger):
    (message,) = pulled(messenger, provider.sends_photo(USER, PNG))
    media_id = message.attachments[0].media_id
    provider.access_token = "newer"
    assert messenger.download(media_id, len(PNG)) == ("image/jpeg", PNG)
    with pytest.raises(TooLarge):
        messenger.download(media_id, len(PNG) - 1)


def test_a_customers_file_is_not_taken_for_an_error(provider, messenger):
    (message,) = pulled(messenger, provider.sends_photo(USER, b'{"errcode": 40001}'))
    assert messenger.download(message.attachments[0].media_id, 1000).content == b'{"errcode": 40001}'


def test_a_media_id_cannot_change_the_request(provider, messenger):
    media_id = "../x?a=1&access_token=2#3"
    assert "expired" in failure_of(messenger.download, media_id, 1000).reason
    assert provider.requests[-1].query == {"media_id": media_id, "access_token": provider.access_token}


def test_connecting_checks_the_credentials_and_prints_the_address(provider, messenger):
    url = "https://shop.example/v1/channels/wecom"
    assert all(words in messenger.connect(url) for words in (url, "小店客服"))
    provider.trusts_caller = False
    assert all(words in messenger.connect(url) for words in (url, "not checked"))
    assert "secret is wrong" in failure_of(opened(provider, secret="wrong").connect, url).reason
    assert "corp_id is wrong" in failure_of(opened(provider, corp_id="wrong").connect, url).reason
