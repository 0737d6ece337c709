"""What needs a bot with flows. The playground's samples are written for the example shop, so these tests use it."""

import pytest
from playwright.sync_api import expect

from tests.support.on_moto import ROOT
from tests.support.serving import eventually, serve


@pytest.fixture(scope="module")
def stack(peer, tmp_path_factory):
    options = "--bot", ROOT / "layers/bot", "--allowed-origins", peer.origin
    with serve(tmp_path_factory.mktemp("shop"), *options) as running:
        yield running


def test_the_widget_greets_with_no_attribute(shop, stack, user):
    chat = shop.open()
    expect(chat.bubbles.first).to_have_text(eventually(lambda: stack.heard(user))[0])


def test_the_playground_greets_and_then_shows_an_interruption(console):
    page = console.page
    console.playground()
    expect(page.locator("li.mark")).to_have_text(["New session", "The bot speaks first"])
    page.get_by_role("button", name="Watch an interruption").click()
    expect(page.locator("li.dropped s").last).to_contain_text("abroad")


def test_opening_the_desk_starts_no_playground_conversation(console, stack):
    asked = []
    console.page.on("request", lambda request: asked.append(request.url))
    console.sign_in(stack.key)
    expect(console.page.locator(".playground .chat.ready")).to_be_attached()
    assert f"{stack.url}/v1/triggers" not in asked
    console.page.get_by_role("link", name="Playground").click()
    expect(console.widget.bubbles.first).to_be_visible()


def test_the_playground_signs_a_customer_in_and_sends_their_notice(console):
    page, chat = console.page, console.widget
    console.playground()
    page.get_by_role("button", name="Sign in as Kim").click()
    expect(chat.bubbles.first).to_contain_text("Kim")
    page.get_by_role("button", name="Send a shipping notice").click()
    expect(chat.root.get_by_role("log")).to_contain_text("100245")
    page.get_by_role("button", name="Chat as a guest").click()
    expect(chat.bubbles.first).not_to_contain_text("Kim")


@pytest.mark.parametrize(("button", "keeps_task"), [("Hand back", True), ("Close tasks and hand back", False)])
def test_a_hand_back_keeps_or_closes_the_tasks(console, stack, user, button, keeps_task):
    stack.say(user, "I want a refund")
    console.sign_in(stack.key, desk=user)
    expect(console.page.locator(".collected .task")).to_have_count(1)
    console.talk.button("Take over").click()
    console.talk.root.get_by_role("button", name=button, exact=True).click()
    expect(console.talk.notes.last).to_have_text("Handed back · From the desk")
    assert bool(stack.state(user)["dialogue"]["active_task"]) == keeps_task
