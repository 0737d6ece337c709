"""The messengers function, with the WhatsApp stand-in."""

import base64
import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from segue.channels.registry import channel_registry
from tests.support.on_moto import CONTEXT, http_event
from tests.support.providers.whatsapp import WhatsApp


@pytest.fixture
def provider():
    with WhatsApp() as provider:
        yield provider


@pytest.fixture
def set_up(functions, monkeypatch):
    def set_up(secrets):
        ports = functions.messengers.ports
        monkeypatch.setattr(ports, "channels", channel_registry(ports.settings, None, lambda: secrets))

    return set_up


def post(functions, call):
    event = http_event("POST", "/v1/channels/whatsapp", base64.b64encode(call.body).decode())
    event |= {"headers": {**call.headers, "host": "api.example"}, "isBase64Encoded": True}
    return functions.messengers.handler(event, CONTEXT)


@pytest.mark.parametrize(("secrets", "status"), [("{}", 404), ("[", 500), ('{"whatsapp": {"token": "s3cret"}}', 500)])
def test_a_webhook_is_closed_until_its_secrets_are_right(functions, set_up, provider, secrets, status):
    set_up(secrets)
    answer = post(functions, provider.writes("100", "hi"))
    assert (answer["statusCode"], "s3cret" in answer["body"], "channels" in answer["body"]) == (status, False, True)


def test_a_batch_is_walked_whole_and_is_refused_if_any_of_it_is_not_stored(functions, set_up, provider, call):
    set_up(json.dumps({"whatsapp": provider.secrets}))
    messages = [provider.message(user, "text", {"body": "hi"}) for user in ["201"] * 6 + ["202"]]
    assert post(functions, provider.webhook(messages=messages))["statusCode"] == 429
    assert call("GET", "/v1/state", sender_id=provider.sender_id("202"))[0] == 200


def test_a_file_is_fetched_by_people_only_and_no_browser_may_run_it(functions, set_up, provider, call):
    set_up(json.dumps({"whatsapp": provider.secrets}))
    assert post(functions, provider.sends_photo("300", b"<script>"))["statusCode"] == 200
    sender = provider.sender_id("300")
    url = urlsplit(call("GET", "/v1/events", sender_id=sender)[1]["events"][-1]["attachments"][0]["url"])
    answers = {}
    for holder in ("operator", "sender_id"):
        token = call("POST", "/v1/tokens", {holder: sender})[1]["token"]
        answers[holder] = functions.messengers.handler(
            http_event("GET", url.path, key=token, **dict(parse_qsl(url.query))), CONTEXT
        )
    assert (url.scheme, url.netloc, answers["sender_id"]["statusCode"]) == ("https", "api.example", 403)
    assert base64.b64decode(answers["operator"]["body"]) == b"<script>"
    assert answers["operator"]["headers"]["content-disposition"] == "attachment"
