"""The example shop on one local stack, with a stand-in for each messenger."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from urllib.parse import urlencode

import pytest

from segue.channels.registry import MESSENGERS
from tests.support.on_moto import ROOT
from tests.support.providers.base import Provider
from tests.support.providers.telegram import Telegram
from tests.support.providers.wecom import WeCom
from tests.support.providers.whatsapp import WhatsApp
from tests.support.serving import HTTP, Served, eventually, serve

PHOTO = b"\xff\xd8\xff" + bytes(range(256)) * 40


@pytest.fixture(scope="module")
def providers():
    with ExitStack() as running:
        yield {provider.name: running.enter_context(provider()) for provider in (Telegram, WhatsApp, WeCom)}


@pytest.fixture(scope="module")
def shop(providers, tmp_path_factory):
    folder = tmp_path_factory.mktemp("messengers")
    channels = {name: provider.secrets for name, provider in providers.items()}
    (folder / "secrets.json").write_text(json.dumps({"channels": channels}))
    with serve(folder, "--bot", ROOT / "layers/bot", "--secrets", folder / "secrets.json") as running:
        yield running


@pytest.fixture(scope="module")
def operator(shop):
    return shop.ok("POST", "/v1/tokens", {"operator": "desk"})["token"]


@dataclass
class Customer:
    shop: Served
    provider: Provider
    user: str

    @property
    def sender_id(self):
        return self.provider.sender_id(self.user)

    @property
    def screen(self):
        return self.provider.screens[self.user]

    def post(self, call):
        url = f"{self.shop.url}/v1/channels/{self.provider.name}?{urlencode(call.query)}"
        return HTTP.request(call.method, url, body=call.body, headers=call.headers).status

    def writes(self, text):
        assert self.post(self.provider.writes(self.user, text)) == 200

    def taps(self, shown, label):
        assert self.post(self.provider.taps(self.user, shown, label)) == 200

    def sees(self, words):
        """Waits until the stack has recorded the message too. Until then, a question counts as unseen."""
        eventually(lambda: any(words in event.get("content", "") for event in self.events()))
        return next(shown for shown in reversed(self.screen) if words in shown.text)

    def events(self, kind=None):
        return self.shop.events(self.sender_id, kind)


def refund_with_an_interruption_and_a_handover(customer, operator):
    shop, sender = customer.shop, {"sender_id": customer.sender_id}
    customer.writes("hello")
    eventually(lambda: customer.screen)
    customer.writes("I want a refund for order 100245")
    customer.taps(customer.sees("reason for the refund?"), "Wrong size")
    customer.taps(customer.sees("Shall I refund $149 for order 100245?"), "Yes")
    customer.sees("Your refund for order 100245 is submitted")
    customer.sees("return label")

    customer.writes("I want to talk to a person")
    eventually(lambda: shop.state(customer.sender_id)["mode"] == "HUMAN_ACTIVE")
    eventually(lambda: customer.sender_id in str(shop.ok("GET", "/v1/handovers")))
    shop.ok("POST", "/v1/human-messages", {**sender, "text": "This is the desk."}, key=operator)
    customer.writes("Thank you")
    eventually(lambda: customer.events("user_message")[-1]["content"] == "Thank you")
    shop.ok("POST", "/v1/mode", {**sender, "mode": "BOT_ACTIVE"}, key=operator)
    customer.writes("how can I pay")
    customer.sees("PayPal")


@pytest.fixture(scope="module")
def refunds(shop, providers, operator):
    """All three run at once, because most of their time is the bot's pauses."""
    customers = {name: Customer(shop, provider, "15550001") for name, provider in providers.items()}
    with ThreadPoolExecutor() as pool:
        run = refund_with_an_interruption_and_a_handover
        return {name: (customer, pool.submit(run, customer, operator)) for name, customer in customers.items()}


@pytest.mark.parametrize("name", MESSENGERS)
def test_the_refund_runs_with_an_interruption_and_a_handover(refunds, name):
    customer, run = refunds[name]
    run.result()
    assert customer.events("interrupted")[0]["dropped"]
    assert [(event["action"], event["status"]) for event in customer.events("action")] == [
        ("submit_refund", "succeeded")
    ]
    assert [event["mode"] for event in customer.events("mode_changed")] == ["HUMAN_ACTIVE", "BOT_ACTIVE"]
    assert customer.events("delivery_failed") == []
    history = [event["content"] for event in customer.events() if event["type"] in ("bot_message", "human_message")]
    assert [shown.text for shown in customer.screen][: len(history)] == history
    assert "This is the desk." in history
    assert "What can I do for you?" not in history


@pytest.mark.parametrize("name", MESSENGERS)
def test_an_operator_fetches_a_customers_photo(shop, providers, operator, name):
    provider = providers[name]
    customer = Customer(shop, provider, "15550002")
    call = provider.sends_photo(customer.user, PHOTO, "")
    assert (customer.post(provider.forged(call)), customer.post(call)) == (401, 200)
    [message] = eventually(lambda: customer.events("user_message"))
    [attachment] = message["attachments"]

    def fetch(token):
        return HTTP.request("GET", attachment["url"], headers={"authorization": f"Bearer {token}"})

    assert attachment["url"].startswith(f"{shop.url}/")
    photo = fetch(operator)
    assert (photo.status, photo.headers["content-type"], photo.data) == (200, "image/jpeg", PHOTO)
    customers_token = shop.ok("POST", "/v1/tokens", {"sender_id": "someone"})["token"]
    assert (fetch("none").status, fetch(customers_token).status) == (401, 403)

    kept = json.dumps(customer.events()) + shop.output.read_text()
    secrets = [value for field, value in provider.secrets.items() if field not in ("api_url", "corp_id")]
    secrets += [request.query["access_token"] for request in provider.requests if "access_token" in request.query]
    assert [secret for secret in secrets if secret in kept] == []
