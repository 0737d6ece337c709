"""The desk, for a customer who writes through a messenger."""

import json
import random
import time
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.pages import Console
from tests.support.peer import says
from tests.support.providers.whatsapp import WhatsApp
from tests.support.serving import HTTP, eventually, serve

PHOTO = (Path(__file__).parents[2] / "docs/images/playground.png").read_bytes()
SCRIPT = b'<svg xmlns="http://www.w3.org/2000/svg" onload="window.ran=1"/>'


@pytest.fixture(scope="module")
def meta():
    with WhatsApp() as provider:
        yield provider


@pytest.fixture(scope="module")
def stack(peer, meta, tmp_path_factory):
    folder = tmp_path_factory.mktemp("stack")
    (folder / "secrets.json").write_text(json.dumps({"channels": {"whatsapp": meta.secrets}}))
    with serve(folder, *peer.options("agent"), "--secrets", folder / "secrets.json") as running:
        yield running


@pytest.fixture
def phone():
    return str(random.getrandbits(40))


@pytest.fixture
def user(meta, phone):
    return meta.sender_id(phone)


@pytest.fixture
def post(stack, peer, user):
    """Makes one of WhatsApp's calls. The agent answers every message with the same two segment ids."""
    peer.script["agent", user] = lambda _: says("One.", "Two.")

    def call(webhook):
        answer = HTTP.request("POST", f"{stack.url}/v1/channels/whatsapp", body=webhook.body, headers=webhook.headers)
        assert answer.status == 200

    return call


def open_desk(console, user):
    console.sign_in(console.stack.ok("POST", "/v1/tokens", {"operator": "Returns team"})["token"], desk=user)
    return console.talk


def test_a_photo_is_fetched_only_on_a_click_and_then_shown(console, meta, post, phone, user):
    post(meta.sends_photo(phone, PHOTO, "It is torn"))
    talk = open_desk(console, user)
    expect(talk.root.locator(".user")).to_contain_text("It is torn")
    assert not [request for request in meta.requests if request.query.get("mid") == max(meta.files)]
    talk.button("Show").click()
    expect(talk.root.get_by_role("img", name="Photo")).to_be_visible()
    with console.page.context.expect_page() as opened:
        talk.root.get_by_role("link", name="Photo").click()
    expect(opened.value.locator("img")).to_be_visible()


@pytest.mark.parametrize("claimed", ["image/svg+xml", "text/html", "image/png"])
def test_a_file_that_is_no_picture_is_saved_and_never_run(console, meta, post, phone, user, claimed):
    post(meta.sends_document(phone, SCRIPT, "<b>bill.svg", claimed))
    talk = open_desk(console, user)
    with console.page.expect_download() as saved:
        talk.button("Save").click()
    assert saved.value.path().read_bytes() == SCRIPT
    assert saved.value.suggested_filename.endswith("bill.svg")
    expect(talk.root.locator(".file strong")).to_have_text("<b>bill.svg")
    assert (console.page.evaluate("window.ran"), len(console.page.context.pages)) == (None, 1)


def test_a_file_that_is_gone_says_why_and_can_be_tried_again(console, meta, post, phone, user):
    post(meta.sends_photo(phone, PHOTO))
    media_id, _ = meta.files.popitem()
    talk = open_desk(console, user)
    talk.button("Show").click()
    expect(talk.root.locator(".file")).to_contain_text("the messenger did not give the file")
    meta.files[media_id] = PHOTO
    talk.button("Show").click()
    expect(talk.root.get_by_role("img", name="Photo")).to_be_visible()


def test_a_made_up_attachment_leads_the_token_nowhere(console, stack, peer, meta, post, phone, user):
    post(meta.sends_photo(phone, PHOTO))
    [photo] = stack.events(user, "user_message")[0]["attachments"]
    elsewhere = photo | {"url": photo["url"].replace(stack.url, peer.origin)}
    peer.script["agent", phone] = lambda _: says("One.")
    stack.say(phone, "look", attachments=[elsewhere])
    asked = []
    console.page.on("request", lambda request: asked.append(request.url))
    talk = open_desk(console, phone)
    talk.button("Show").click()
    expect(talk.root.locator(".file")).to_contain_text("there is no such file")
    assert all(url.startswith(stack.url) for url in asked)


def test_a_location_links_to_a_map(console, meta, post, phone, user):
    post(meta.sends(phone, "location", {"latitude": 51.5, "longitude": 0, "name": "Depot"}))
    card = open_desk(console, user).root.locator(".card", has_text="Depot")
    expect(card.get_by_role("link")).to_have_attribute("href", "https://www.openstreetmap.org/?mlat=51.5&mlon=0")


def test_a_late_failure_marks_its_message_and_lists_the_conversation(console, stack, meta, post, phone, user):
    post(meta.writes(phone, "hi"))
    talk = open_desk(console, user)
    talk.shows("hi", "One.", "Two.")
    post(meta.fails_late(phone, meta.screens[phone][0]))
    marked = talk.root.locator(".message:has(.undelivered)")
    expect(marked).to_have_text(["Automated assistantOne.Not delivered"])
    expect(talk.root.locator(".note.delivery_failed")).to_contain_text("was not delivered · WhatsApp error 131026")
    expect(console.rows.filter(has_text=user)).to_contain_text("The customer missed a message")
    talk.say("Sorry")
    eventually(lambda: stack.events(user, "human_message"))
    post(meta.fails_late(phone, meta.screens[phone][-1]))
    console.page.get_by_role("button", name="中文").click()
    expect(marked).to_have_text(["智能助手One.未送达", "Returns teamSorry未送达"])


def test_a_late_failure_of_a_reused_id_is_marked_as_a_guess(console, meta, post, phone, user):
    post(meta.writes(phone, "hi"))
    talk = open_desk(console, user)
    talk.shows("hi", "One.", "Two.")
    post(meta.writes(phone, "again"))
    talk.shows("hi", "One.", "Two.", "again", "One.", "Two.")
    post(meta.fails_late(phone, meta.screens[phone][-1]))
    expect(talk.root.locator(".undelivered")).to_have_text(["Probably not delivered"])


@pytest.mark.parametrize(
    ("locale", "late", "reason", "refusal"),
    [
        ("en-GB", "Came late", "came too late for the bot", "Not sent: this channel takes messages only for 24 hours"),
        ("zh-CN", "延迟收到", "消息延迟太久", "未发送：顾客再次来信后才能发送"),
    ],
)
def test_a_reply_to_an_old_message_says_that_the_window_is_closed(
    window, stack, meta, post, phone, user, locale, late, reason, refusal
):
    post(meta.writes(phone, "hello?", sent_at=time.time() - 25 * 3600))
    console = Console(window(locale), stack)
    console.page.goto(f"{stack.url}/#desk={user}&key={stack.key}")
    expect(console.talk.root.locator(".user")).to_contain_text(late)
    expect(console.rows.filter(has_text=user)).to_contain_text(reason)
    console.talk.say("Sorry")
    expect(console.talk.button(refusal)).to_be_visible()
    assert meta.screens[phone] == []


def test_a_reply_that_may_have_arrived_is_not_called_unsent(console, meta, post, phone, user):
    post(meta.writes(phone, "hi"))
    talk = open_desk(console, user)
    talk.shows("hi", "One.", "Two.")
    meta.troubles.append("unknown")
    talk.say("Sorry")
    expect(talk.button("Not known whether this arrived")).to_be_visible()
