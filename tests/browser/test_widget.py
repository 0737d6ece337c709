import gzip

import pytest
from playwright.sync_api import Error, expect

from tests.browser.pages import Shop, person_says
from tests.support.peer import says
from tests.support.serving import HTTP

RECORD_SCREENS = """(chat) => {
  window.screens = [];
  const typing = chat.querySelector(".typing");
  const look = () => screens.push([chat.querySelectorAll(".log .bubble").length, !typing.hidden]);
  new MutationObserver(look).observe(chat, { subtree: true, childList: true, attributes: true });
}"""


def test_segments_appear_one_by_one_with_typing_between(shop, agent):
    agent["hi"] = says(("one", 700), ("two", 700), "three")
    chat = shop.open_live()
    chat.root.evaluate(RECORD_SCREENS)
    chat.say("hi")
    chat.shows("hi", "one", "two", "three")
    expect(chat.typing).to_be_hidden()
    screens = shop.page.evaluate("screens")
    assert [2, True] in screens
    assert [3, True] in screens


def test_a_new_message_stops_the_reply(shop, agent, stack, user):
    agent.update(first=says(("one", 30_000), "never"), second=says("fresh"))
    chat = shop.open()
    chat.say("first")
    chat.shows("first", "one")
    chat.say("second")
    chat.shows("first", "one", "second", "fresh")
    assert stack.events(user, "interrupted")[0]["dropped"] == ["s2"]


def test_a_failed_send_is_retried_under_the_same_id(shop, stack, user):
    chat, ids = shop.open(), []

    def refuse_once(route):
        ids.append(route.request.post_data_json["message_id"])
        return route.abort() if len(ids) == 1 else route.continue_()

    shop.page.route("**/v1/messages", refuse_once)
    chat.say("hi")
    chat.button("Not sent. Try again").click()
    chat.shows("hi", "ok")
    expect(chat.root.locator(".bubble")).to_have_count(2)
    assert ids == [event["message_id"] for event in stack.events(user, "user_message")] * 2


def test_a_send_whose_answer_was_lost_is_shown_once(shop):
    chat = shop.open_live()
    shop.page.route("**/v1/messages", lambda route: (route.fetch(), route.abort()))
    chat.say("hi")
    chat.shows("hi", "ok")
    expect(chat.root.locator(".bubble, .retry")).to_have_count(2)


def test_enter_sends_only_outside_a_composition(shop):
    chat = shop.open(lang="zh-CN")
    expect(chat.input).to_have_attribute("placeholder", "请输入消息")
    ime = shop.page.context.new_cdp_session(shop.page)
    ime.send("Input.imeSetComposition", {"text": "nihao", "selectionStart": 5, "selectionEnd": 5})
    ime.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    ime.send("Input.insertText", {"text": "你好"})
    # Safari's order: the composition has ended, and then its Enter comes.
    ime.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    chat.input.press("Shift+Enter")
    expect(chat.input).to_have_value("你好\n")
    chat.input.press("Enter")
    chat.shows("你好", "ok")


def test_the_length_limit_counts_characters_and_keeps_the_draft(shop):
    chat = shop.open()
    chat.say("😀" * 10_001)
    assert chat.input.evaluate("(input) => input.validationMessage") == "Use at most 10,000 characters."
    expect(chat.input).to_have_value("😀" * 10_001)
    chat.say("😀" * 10_000)
    chat.shows("😀" * 10_000, "ok")


def test_the_page_sends_a_card_and_the_customer_picks_a_quick_reply(shop, agent, stack, user):
    order = {"type": "order", "id": "100231", "title": "Snow boots", "attributes": {"Status": "Delivered"}}
    agent["Snow boots"] = {"segments": [{"text": "What about it?", "options": ["Refund", "Track"]}]}
    agent["Refund"] = {"segments": [{"text": "Or this?", "object": {"type": "product", "id": "P-318"}}]}
    shop.visit()
    shop.page.evaluate("(object) => Segue.send({ object })", order)
    shop.chat.button("Refund").click()
    shop.chat.shows("What about it?", "Refund", "Or this?")
    expect(shop.chat.button("Track")).to_be_hidden()
    expect(shop.page.locator(".card")).to_have_text(["Snow bootsOrder 100231StatusDelivered", "Product P-318"])
    assert stack.state(user)["dialogue"]["focused_object"] == order
    with pytest.raises(Error, match=r"Segue.send takes \{text\}"):
        shop.page.evaluate("Segue.send('hello')")


def test_quick_replies_go_when_the_bot_asks_something_else(shop, peer, stack, user):
    question = {"segments": [{"text": "Refund it?", "options": ["Yes", "No"]}]}
    peer.script["agent", user] = lambda ask: says("Tell us if it came.") if "trigger" in ask else question
    chat = shop.open()
    chat.say("hi")
    expect(chat.button("Yes")).to_be_visible()
    stack.ok("POST", "/v1/triggers", {"sender_id": user, "name": "survey"})
    chat.shows("hi", "Refund it?", "Tell us if it came.")
    expect(chat.button("Yes")).to_be_hidden()


def test_it_works_by_keyboard_and_marks_news_while_closed(shop, stack, user):
    page = shop.page
    shop.visit()
    page.get_by_role("button", name="Open chat").press("Enter")
    expect(shop.chat.input).to_be_focused()
    page.keyboard.type("hi\n")
    shop.chat.shows("hi", "ok")
    page.keyboard.press("Escape")
    person_says(stack, user, "still there?")
    expect(page.get_by_role("button", name="Open chat: new message")).to_be_focused()
    page.keyboard.press("Enter")
    expect(shop.chat.input).to_be_focused()
    page.reload()
    shop.chat.shows("hi", "ok", "still there?")


def test_it_fills_a_phone_and_long_words_wrap(window, stack, peer, user):
    shop = Shop(window(viewport={"width": 360, "height": 640}, is_mobile=True), stack, peer, user)
    person_says(stack, user, "W" * 300)
    chat = shop.open(attributes='data-title="Winter shop"')
    chat.shows("W" * 300)
    expect(shop.page.get_by_role("dialog", name="Winter shop")).to_be_visible()
    assert chat.root.bounding_box() == {"x": 0, "y": 0, "width": 360, "height": 640}
    assert chat.root.locator(".transcript").evaluate("(node) => node.scrollWidth") == 360


def test_all_that_it_loads_is_under_15_kb_gzipped_and_from_the_stack(shop, stack, peer):
    loaded = []
    shop.page.on("request", lambda request: loaded.append(request.url))
    chat = shop.open()
    chat.say("hi")
    chat.shows("hi", "ok")
    files = {url for url in loaded if not url.startswith((peer.origin, f"{stack.url}/v1/"))}
    assert f"{stack.url}/widget.js" in files
    assert all(url.startswith(f"{stack.url}/") for url in files)
    assert sum(len(gzip.compress(HTTP.request("GET", url).data)) for url in files) < 15_000


def test_the_shop_themes_it_and_cannot_restyle_it_by_accident(shop):
    chat = shop.open()
    css = ":root { --segue-accent: rgb(1, 2, 3) } * { letter-spacing: 9px } button { background: lime }"
    shop.page.evaluate("async (css) => document.adoptedStyleSheets.push(await new CSSStyleSheet().replace(css))", css)
    expect(chat.button("Send")).to_have_css("background-color", "rgb(1, 2, 3)")
    expect(chat.root).to_have_css("letter-spacing", "normal")


def test_a_visitor_who_never_opens_it_gets_no_token(shop):
    shop.visit()
    expect(shop.page.get_by_role("button", name="Open chat")).to_be_visible()
    assert not shop.tokens


def test_a_site_that_is_not_allowed_is_told_why(browser, stack, peer, user):
    with browser.new_context() as context:
        shop = Shop(context.new_page(), stack, peer, user)
        with shop.page.expect_event("pageerror") as failure:
            shop.visit(origin=peer.origin.replace("127.0.0.1", "localhost"))
    assert "AllowedOrigins" in failure.value.message


def test_a_token_answer_that_lacks_a_field_is_named(shop, peer, user):
    shop.visit()
    peer.script[f"{user}/token", None] = lambda _: {"token": "t"}
    with shop.page.expect_console_message(lambda line: "answered without sender_id" in line.text):
        shop.page.get_by_role("button", name="Open chat").click()
    expect(shop.page.get_by_role("status")).to_have_text("Cannot connect. Trying again…")
