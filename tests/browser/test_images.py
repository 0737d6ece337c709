"""A bot's images, in the widget and at the desk."""

import pytest
from playwright.sync_api import expect

HUGE = '<svg xmlns="http://www.w3.org/2000/svg" width="3000" height="4000"><rect width="100%" height="100%"/></svg>'


@pytest.fixture
def image(peer, user):
    peer.pages[f"/{user}.svg"] = {"content-type": "image/svg+xml"}, HUGE
    return f"{peer.origin}/{user}.svg"


def test_an_image_and_a_card_need_no_text(shop, console, agent, image, stack, user):
    agent["hi"] = {"segments": [{"image": image, "object": {"type": "product", "id": "P-318"}}]}
    with shop.page.expect_request_finished(lambda request: request.url == image) as by_widget:
        shop.open().say("hi")
    with console.page.expect_request_finished(lambda request: request.url == image) as by_desk:
        console.sign_in(stack.key, desk=user)
    for chat, request in (shop.chat, by_widget.value), (console.talk, by_desk.value):
        expect(chat.root.get_by_role("img", name="Image")).to_have_js_property("naturalWidth", 3000)
        expect(chat.root.locator(".card")).to_have_text("Product P-318")
        chat.shows("hi")
        assert "referer" not in request.all_headers()


def test_a_large_image_that_comes_late_moves_nothing(shop, agent, image):
    agent["hi"] = {"segments": [*({"image": image, "delay_after": 0} for _ in range(4)), {"text": "Which?"}]}
    held = []
    shop.page.route(image, lambda route: held.append(route))
    chat = shop.open()
    chat.say("hi")
    chat.shows("hi", "Which?")
    picture = chat.root.get_by_role("img", name="Image").last
    before = picture.bounding_box(), chat.bubbles.last.bounding_box()
    for route in held:
        route.continue_()
    expect(picture).to_have_js_property("naturalWidth", 3000)
    assert (picture.bounding_box(), chat.bubbles.last.bounding_box()) == before
    expect(chat.bubbles.last).to_be_in_viewport()


def test_an_image_that_does_not_load_becomes_a_link(shop, agent, peer):
    missing = f"{peer.origin}/no-such.png"
    agent["hi"] = {"segments": [{"text": "Here it is.", "image": missing}]}
    chat = shop.open()
    chat.say("hi")
    chat.shows("hi", missing, "Here it is.")
    expect(chat.root.get_by_role("link")).to_have_attribute("href", missing)


def test_an_image_from_a_customer_is_never_loaded(shop, image):
    shop.visit()
    shop.page.evaluate("(url) => Segue.send({ text: url, attachments: [{ type: 'image', url }] })", image)
    shop.chat.shows(image, image, "ok")
    expect(shop.chat.root.locator("img")).to_have_count(0)
