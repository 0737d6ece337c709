import re
from urllib.parse import parse_qsl, urlsplit

import pytest
from playwright.sync_api import expect

from tests.browser.pages import Console, Shop, person_says
from tests.support.peer import says

HOSTILE = """<img src=x onerror="window.ran=1"><script>window.ran=1</script>javascript:window.ran=1"""


def token(stack, **holder):
    return stack.ok("POST", "/v1/tokens", holder)["token"]


def test_the_printed_address_signs_in_and_loses_its_key(console, stack):
    customer = console.playground()
    assert console.page.url == f"{stack.url}/"
    console.page.reload()
    expect(console.page.locator(".inspector")).to_contain_text(customer)
    console.page.get_by_role("button", name="中文").click()
    console.page.get_by_role("button", name="退出").click()
    expect(console.page.get_by_label("API 密钥或客服令牌")).to_be_visible()
    assert stack.key not in console.page.evaluate("JSON.stringify([sessionStorage, localStorage])")


def test_the_timeline_shows_planned_segments_and_then_strikes_them_out(console, peer):
    page, customer = console.page, console.playground()
    answers = {"first": says(("one", 30_000), ("two", 500), "three"), "Snow boots": says("fresh")}
    peer.script["agent", customer] = lambda body: answers[body["user_message"]]
    mode = page.locator(".modes [aria-current=true]")
    console.widget.say("first")
    expect(page.locator("li.planned p")).to_have_text(["two", "three"])
    expect(mode).to_have_text("BOT_SENDING")
    page.get_by_role("button", name="Order 100231").click()
    expect(page.locator("li.delivered p")).to_have_text(["one", "fresh"])
    expect(page.locator("li.dropped s")).to_have_text(["two", "three"])
    expect(page.locator("li.planned")).to_have_count(0)
    expect(mode).to_have_text("BOT_ACTIVE")
    expect(page.locator(".generation")).to_have_text("2")
    expect(page.locator(".inspector .card")).to_contain_text("Order 100231")
    page.get_by_role("button", name="New chat").click()
    expect(page.locator(".generation")).to_have_text("0")
    expect(console.widget.bubbles).to_have_count(0)


def test_the_timeline_tells_a_triggers_reply_from_the_one_before(console, peer):
    page, customer = console.page, console.playground()
    notice = says(("Shipped.", 30_000), "By air.")
    peer.script["agent", customer] = lambda ask: notice if "trigger" in ask else says(("one", 700), "two")
    console.widget.say("hi")
    console.widget.shows("hi", "one", "two")
    page.get_by_role("button", name="Send a shipping notice").click()
    expect(page.locator("li.delivered p")).to_have_text(["one", "two", "Shipped."])
    expect(page.locator("li.planned p")).to_have_text(["By air."])
    expect(page.locator("li.trigger")).to_have_text("Trigger from the shop · order_shipped")
    expect(page.locator(".generation")).to_have_text("1")
    console.widget.say("wait")
    expect(page.locator("li.dropped s")).to_have_text(["By air."])


def test_the_playground_says_why_a_notice_was_refused(console, stack):
    person_says(stack, console.playground(), "Hello")
    console.page.get_by_role("button", name="Send a shipping notice").click()
    expect(console.page.locator(".guide").get_by_role("alert")).to_contain_text("a person has this conversation")


def test_the_demonstration_does_not_take_an_older_plan_for_its_answer(console, peer, stack):
    page, customer = console.page, console.playground()
    peer.script["agent", customer] = lambda _: says(("Hello.", 30_000), "Ask me anything.")
    page.clock.install()
    held = []
    page.route("**/v1/messages", lambda route: held.append(route))
    page.get_by_role("button", name="Watch an interruption").click()
    stack.ok("POST", "/v1/triggers", {"sender_id": customer, "name": "chat_opened"})
    expect(page.locator("li.planned p")).to_have_text(["Ask me anything."])
    page.clock.run_for(1000)
    expect(page.locator(".outbox .bubble")).to_have_text(["How much is shipping?"])


def test_one_click_shows_an_interruption_in_the_language_of_the_bot(window, stack, peer):
    console = Console(window(locale="zh-CN"), stack)
    answers = {"How much is shipping?": says(("It is free.", 30_000), "Express is not."), "运费多少？": says("Sorry?")}
    peer.script["agent", console.playground()] = lambda body: answers.get(body["user_message"], says("Sure."))
    console.page.get_by_role("button", name="演示一次打断").click()
    expect(console.page.locator("li.dropped s")).to_have_text(["Express is not."])
    expect(console.widget.bubbles.last).to_have_text("Sure.")


def test_a_handover_across_two_windows(shop, console, agent, stack, user):
    agent.update(help=says("Passing you on.", handoff=True), thanks=says("The bot again."))
    chat = shop.open()
    chat.say("help")
    expect(chat.root.locator("header")).to_contain_text("Waiting for a person")

    console.sign_in(f" {stack.key} ", "Returns team")
    console.page.get_by_role("searchbox").fill(user)
    console.rows.click()
    console.talk.say("How can I help?")
    chat.shows("help", "Passing you on.", "How can I help?")
    expect(chat.root.locator("header")).to_contain_text("Returns team")
    chat.say("My boots")
    console.talk.shows("help", "Passing you on.", "How can I help?", "My boots")
    console.page.get_by_role("button", name="Taken").click()
    expect(console.rows).to_contain_text("With Returns team")

    console.talk.button("Hand back").click()
    notes = ["Passed to our support team", "Returns team joined the chat", "The assistant is back"]
    expect(chat.notes).to_have_text(notes)
    chat.say("thanks")
    expect(chat.bubbles.last).to_have_text("The bot again.")


def test_an_operator_token_opens_only_the_desk_and_can_take_over(console, agent, stack, user):
    agent["hi"] = says(("one", 30_000), "never")
    with console.page.expect_websocket():
        console.page.goto(f"{stack.url}/#key={token(stack, operator='Night shift')}&desk={user}")
    assert console.page.url == f"{stack.url}/#desk={user}"
    expect(console.page.get_by_role("navigation").get_by_role("link")).to_have_text([re.compile("^Desk")])
    stack.say(user, "hi")
    console.talk.shows("hi", "one")
    console.talk.button("Take over").click()
    expect(console.talk.notes).to_have_text(["New session", "Reply interrupted", "Handed over · From the desk"])
    expect(console.talk.root.locator("header small")).to_have_text("With Night shift")
    expect(console.talk.root.locator("header").get_by_role("button")).to_have_text(["Hand back"])
    console.talk.say("Hello")
    console.talk.shows("hi", "one", "Hello")
    assert stack.events(user, "human_message")[0]["operator"] == "Night shift"


def test_a_follow_up_can_be_closed(console, peer, stack, user):
    peer.script["agent", user] = lambda _: 400
    stack.ok("POST", "/v1/triggers", {"sender_id": user, "name": "shipped", "channel": "web"})
    console.sign_in(stack.key)
    row = console.rows.filter(has_text=user)
    expect(row).to_contain_text("Follow-up · The bot could not run a trigger")
    row.click()
    console.talk.button("Close follow-up").click()
    expect(console.talk.notes.last).to_have_text("Taken off the list · From the desk")
    expect(row).to_have_count(0)
    expect(console.talk.root.locator("header").get_by_role("button")).to_have_text(["Take over"])
    assert stack.events(user, "mode_changed") == []


def test_replies_not_yet_sent_outlast_a_token(console, stack, user):
    page, first = console.page, token(stack, operator="Early shift")
    person_says(stack, user, "earlier")
    console.sign_in(first, desk=f"{user}-other")
    console.talk.input.fill("for later")
    page.goto(f"{stack.url}/#desk={user}")
    expect(console.talk.root.get_by_role("heading")).to_have_text(user)
    page.route("**/v1/human-messages", lambda route: route.abort())
    console.talk.say("never sent")
    console.talk.input.fill("half writ")
    page.route("**/v1/*", lambda route: route.fulfill(status=401, json={}))
    expect(page.get_by_role("alert")).to_have_text("That key or token is wrong, or has expired.")

    page.unroute_all()
    page.get_by_label("API key or operator token").fill(token(stack, operator="Early shift"))
    page.keyboard.press("Enter")
    expect(console.talk.input).to_have_value("never sent\nhalf writ")
    console.talk.input.press("Enter")
    console.talk.shows("earlier", "never sent\nhalf writ")
    with page.expect_event("load"):
        page.goto(f"{stack.url}/#key={token(stack, operator='Early shift')}")
    console.talk.shows("earlier", "never sent\nhalf writ")
    expect(console.talk.input).to_be_empty()
    page.goto(f"{stack.url}/#desk={user}-other")
    expect(console.talk.input).to_have_value("for later")


def test_a_message_to_an_unknown_id_says_why_it_was_not_sent(console, stack, user):
    console.sign_in(stack.key, desk=user)
    console.talk.say("Hello")
    expect(console.talk.button("no customer has written under this id")).to_be_visible()
    console.talk.shows()


def test_a_row_shows_all_of_its_warning_and_its_count(console, stack, user):
    stack.ok("POST", "/v1/mode", {"sender_id": user, "mode": "HUMAN_ACTIVE", "reason": "action_unknown"})
    stack.say(user, "anyone?")
    console.sign_in(stack.key, desk=user)
    why = console.rows.filter(has_text=user).get_by_text("Check whether an action went through · 1 unanswered")
    assert why.evaluate("node => node.scrollWidth <= node.clientWidth")


def test_signing_out_leaves_no_draft(console, stack, user):
    console.sign_in(stack.key, desk=user)
    console.talk.input.fill("private")
    console.page.get_by_role("button", name="Sign out").click()
    expect(console.page.get_by_role("button", name="Sign in")).to_be_visible()
    assert "private" not in console.page.evaluate("JSON.stringify(sessionStorage)")


@pytest.mark.parametrize(("credential", "problem"), [("nope", "wrong"), ("密钥", "wrong"), (None, "customer’s token")])
def test_sign_in_says_what_is_wrong(console, stack, credential, problem):
    console.sign_in(credential or token(stack, sender_id="someone"))
    expect(console.page.get_by_role("alert")).to_contain_text(problem)


def test_the_desk_pages_a_long_queue_and_keeps_drafts(console, stack):
    waiting = [{"sender_id": f"c{n:04}", "since": n, "reason": "agent", "operator": None} for n in range(1200)]

    def page_of_handovers(route):
        later = dict(parse_qsl(urlsplit(route.request.url).query))["after"] == "more"
        route.fulfill(
            json={"conversations": waiting[1000:] if later else waiting[:1000], "next": None if later else "more"}
        )

    console.page.route("**/v1/handovers?*", page_of_handovers)
    console.sign_in(stack.key)
    expect(console.page).to_have_title("(1200) Segue")
    expect(console.rows).to_have_count(50)
    console.page.get_by_role("button", name="Show more").click()
    expect(console.rows).to_have_count(100)
    console.rows.first.click()
    console.talk.input.fill("a draft")
    console.page.get_by_role("searchbox").fill("C1199")
    console.page.keyboard.press("Enter")
    expect(console.talk.root.get_by_role("heading")).to_have_text("c1199")
    expect(console.talk.input).to_be_focused()
    expect(console.talk.input).to_be_empty()
    console.page.go_back()
    expect(console.talk.input).to_have_value("a draft")


def test_the_desk_shows_the_tasks_and_session_slots_that_the_bot_had(console, stack, user):
    dialogue = {
        "active_task": {"flow_id": "refund", "step_id": "ask", "slots": {"order": {"price": 0}, "sure": False}},
        "paused_tasks": [{"flow_id": name, "step_id": None, "slots": {}} for name in ("older", "newer")],
        "session_slots": {"sizes": [{"value": 1, "label": "Small"}, 2]},
    }
    console.page.route("**/v1/state?*", lambda route: route.fulfill(json={"dialogue": dialogue}))
    person_says(stack, user, "hello")
    console.sign_in(stack.key, desk=user)
    expect(console.page.locator(".collected .task header code")).to_have_text(["refund", "newer", "older"])
    expect(console.page.locator(".task :is(dt, dd)")).to_have_text(["sure", "false", "order.price", "0"])
    expect(console.page.locator(".collected .session-slots :is(dt, dd)")).to_have_text(["sizes", "Small, 2"])


def test_hostile_text_stays_text_in_the_widget_and_at_the_desk(window, stack, peer, user):
    # With the pages' policies off, only the code stands between this text and the browser.
    shop, console = Shop(window(bypass_csp=True), stack, peer, user), Console(window(bypass_csp=True), stack)
    shop.visit()
    shop.customer = customer = f"{user}&#/{HOSTILE}"
    card = {
        "type": "constructor",
        "id": HOSTILE,
        "title": HOSTILE,
        "attributes": {HOSTILE: HOSTILE, "url": "javascript:1"},
    }
    link = 'https://shop.example/a?b=1"onclick="window.ran=1'
    peer.script["agent", customer] = lambda _: {"segments": [{"text": link, "object": card, "options": [HOSTILE]}]}
    message = {"text": HOSTILE, "object": card, "attachments": [{"type": "image", "url": "javascript:window.ran=1"}]}
    shop.page.evaluate("(message) => Segue.send(message)", message)
    expect(shop.chat.button(HOSTILE)).to_be_visible()
    stack.ok("POST", "/v1/mode", {"sender_id": customer, "mode": "HUMAN_ACTIVE", "reason": HOSTILE})

    console.sign_in(stack.key, HOSTILE)
    console.rows.filter(has_text=customer).click()
    console.talk.say(HOSTILE)
    for chat in shop.chat, console.talk:
        chat.shows(HOSTILE, "javascript:window.ran=1", link, HOSTILE)
        page, links = chat.root.page, chat.root.get_by_role("log").locator("a")
        assert links.evaluate_all("(links) => links.map((a) => a.href)") == ["https://shop.example/a?b=1"]
        expect(page.locator("body img[src=x], body script, [onerror], [onclick]")).to_have_count(0)
        assert page.evaluate("window.ran") is None
