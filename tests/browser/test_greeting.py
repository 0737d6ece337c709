"""The widget's greeting, from an HTTP agent. test_example_shop.py has the greeting from flows."""

import pytest
from playwright.sync_api import expect

from tests.browser.pages import person_says
from tests.support.peer import says

WELCOME = '"How can we help?"'


@pytest.fixture
def greetings(shop, peer, user):
    """The widget's requests for a greeting."""
    peer.script["agent", user] = lambda ask: says("Welcome!" if "trigger" in ask else "ok")
    asked = []
    shop.page.on("request", lambda request: "/v1/triggers" in request.url and asked.append(request.post_data_json))
    return asked


def welcome_line(chat):
    return chat.root.get_by_role("log").evaluate("(log) => getComputedStyle(log, '::before').content")


def test_opening_the_chat_greets_once_a_session(shop, greetings, user):
    chat = shop.open(attributes="data-greeting")
    chat.shows("Welcome!")
    assert greetings == [{"sender_id": user, "name": "chat_opened"}]
    with shop.page.expect_response("**/v1/triggers"):
        shop.page.reload()
    chat.say("hi")
    chat.shows("Welcome!", "hi", "ok")


def test_an_agent_is_not_asked_unless_the_shop_opts_in(shop, greetings):
    chat = shop.open()
    assert welcome_line(chat) == WELCOME
    chat.say("hi")
    chat.shows("hi", "ok")
    assert greetings == []


def test_a_page_view_with_the_chat_closed_asks_for_no_greeting(shop, greetings):
    chat = shop.open(attributes="data-greeting")
    chat.shows("Welcome!")
    chat.button("Close chat").click()
    shop.page.reload()
    expect(shop.page.locator(".log .bubble")).to_have_text(["Welcome!"])
    assert len(greetings) == 1


def test_a_message_that_opens_the_chat_gets_no_greeting(shop, greetings):
    shop.visit(attributes="data-greeting")
    shop.page.evaluate("Promise.all([Segue.open(), Segue.send({ text: 'hi' })])")
    shop.chat.shows("hi", "ok")
    assert greetings == []


def test_the_welcome_line_shows_only_once_the_greeting_has_failed(shop):
    held = []
    shop.page.route("**/v1/triggers", lambda route: held.append(route))
    chat = shop.open_live(attributes="data-greeting")
    assert welcome_line(chat) == "none"
    held[0].abort()
    expect(chat.root.locator(".greeting")).to_have_count(0)
    assert welcome_line(chat) == WELCOME
    expect(chat.root.locator(".trouble")).to_be_empty()


def test_a_greeting_that_hangs_holds_up_no_message(shop):
    shop.page.route("**/v1/triggers", lambda route: None)
    chat = shop.open(attributes="data-greeting")
    chat.say("hi")
    chat.shows("hi", "ok")


def test_a_chat_that_a_person_has_is_not_greeted(shop, greetings, stack, user):
    person_says(stack, user, "Hello")
    with shop.page.expect_response("**/v1/triggers") as answer:
        chat = shop.open(attributes="data-greeting")
    assert answer.value.status == 409
    chat.shows("Hello")
    expect(chat.root.locator(".trouble")).to_be_empty()
