"""Triggers, the greeting, the nudge, office hours and hand-backs, with a real bot."""

import pytest

from segue.contracts.agent import ActionResult
from tests.support.bot_scene import BotScene

BOT = r"""
slots:
  order: {pattern: '\d{6}'}
  code: {pattern: '\d{4}', scope: session}
  reason: {type: text}
  sure: {type: boolean}
  stars: {type: integer}
flows:
  refund:
    name: Refund
    examples: [a refund]
    steps:
      - {type: collect, slot_name: order, response: {text: "Order?"}}
      - {type: collect, slot_name: reason, response: {text: "What is the reason?"}}
      - type: collect
        slot_name: sure
        response: {text: "Refund {{ slots.order }}?"}
        next: [{if: not slots.sure, then: end}]
      - {type: action, action: pay}
  shipped:
    steps:
      - {type: action, action: look}
      - {type: action, action: action_response, args: {text: "Shipped {{ slots.order }}{{ slots.code }}.\n\nEnjoy."}}
  offer:
    steps: [{type: action, action: action_response, args: {text: "Do you like our news?"}}]
  rate:
    name: Rating
    internal: true
    steps:
      - {type: collect, slot_name: stars, response: {text: "Stars for {{ slots.order }}?"}}
      - {type: action, action: rate}
  renew:
    steps: [{type: action, action: renew}, {type: action, action: action_response, args: {text: Renewed.}}]
  gold_news:
    if: customer.gold
    steps: [{type: action, action: action_response, args: {text: Gold.}}]
  complain:
    examples: [a complaint]
    steps: [{type: action, action: action_response, args: {text: Sorry.}}, {type: action, action: action_handoff}]
  system_chat_opened:
    steps: [{type: action, action: action_response, args: {text: "Welcome {{ customer.name }}"}}]
  system_idle:
    steps: [{type: action, action: action_response, args: {text: "Still there?"}}]
"""
TO_CONFIRMATION = ("a refund", "100231", "too small")


@pytest.fixture
def bot():
    return BotScene(BOT, idle_minutes=2)


def test_a_notice_keeps_the_open_task_and_its_slots_to_itself(bot):
    bot.talk("a refund", "100231")
    assert bot.news("shipped", slots={"order": 100245, "code": "1234"}) == "Shipped 1002451234. | Enjoy."
    assert bot.talk("too small") == "Refund 100231?"
    assert bot.task["slots"] == {"order": "100231", "reason": "too small"}
    assert "session_slots" not in bot.state().dialogue


@pytest.mark.parametrize(
    ("name", "answer", "pays"), [("shipped", "ok", False), ("shipped", "yes", True), ("offer", "yes", False)]
)
def test_what_answers_a_confirmation_after_a_notice(bot, name, answer, pays):
    bot.talk(*TO_CONFIRMATION)
    bot.news(name)
    said = bot.talk(answer)
    assert bot.writes == ["pay"] * pays
    assert pays or said.endswith("Refund 100231?")


def test_a_trigger_that_asks_goes_first_and_the_customers_task_comes_back(bot):
    bot.talk(*TO_CONFIRMATION)
    assert bot.news("rate", slots={"order": "100245"}) == "Stars for 100245?"
    assert bot.talk("yes").endswith("Stars for 100245?")
    assert bot.talk("5") == "That's done. | Now, back to “Refund”. | Refund 100231?"
    assert bot.writes == ["rate"]


def test_two_triggers_of_one_flow_are_two_tasks(bot):
    bot.news("rate", slots={"order": "111111"})
    assert bot.news("rate", slots={"order": "222222"}) == "Stars for 222222?"
    assert bot.talk("5").endswith("Stars for 111111?")
    bot.talk("1")
    assert [call.slots for call in bot.actions.calls] == [
        {"order": "222222", "stars": 5},
        {"order": "111111", "stars": 1},
    ]


def test_a_triggers_writing_action_needs_no_question(bot):
    assert bot.news("renew") == "Renewed."
    assert bot.writes == ["renew"]


def test_after_a_triggers_action_the_open_question_is_asked_again(bot):
    bot.talk(*TO_CONFIRMATION)
    said = bot.news("renew")
    assert said == "Renewed. | Refund 100231?"
    assert bot.writes == ["renew"]


def test_a_triggers_unanswered_question_is_no_lapsed_request(bot):
    bot.news("rate")
    bot.wait(3600)
    assert "lapsed" not in bot.talk("hello")


def test_a_lapsed_request_is_still_told_after_sessions_in_which_only_the_bot_spoke(bot):
    bot.talk("a refund")
    for name in ("chat_opened", "shipped"):
        bot.wait(3600)
        bot.news(name)
    assert "“Refund” has lapsed" in bot.talk("100231")


def test_a_trigger_whose_look_up_fails_is_left_to_people_with_no_apology(bot):
    bot.actions.results["look"] = ActionResult(status="failed")
    assert bot.news("shipped") == ""
    assert bot.listed().reason == "trigger_failed"


def test_a_triggers_guard_holds_too(bot):
    assert bot.news("gold_news") == ""
    bot.talk("hello", customer={"gold": True})
    assert bot.news("gold_news") == "Gold."


def test_a_trigger_after_a_deploy_that_removed_the_open_task(bot):
    bot.talk("a refund")
    bot.deploy(BOT.replace("  refund:", "  repay:"))
    assert bot.news("shipped") == "Shipped . | Enjoy."
    assert bot.silence(3) == ""
    assert "had to cancel" in bot.talk("100231")


def test_one_nudge_for_each_question_and_a_yes_to_it_confirms_nothing(bot):
    bot.talk(*TO_CONFIRMATION)
    assert [bot.silence(minutes) for minutes in (1.9, 0.2, 10)] == ["", "Still there?", ""]
    assert bot.talk("yes") == "Refund 100231?"
    assert (bot.silence(10), bot.writes) == ("", [])
    bot.talk("yes")
    assert (bot.silence(10), bot.writes) == ("", ["pay"])


@pytest.mark.parametrize("text", ["yes I'm still here", "still here", "sorry, was on the phone"])
def test_an_answer_to_the_nudge_is_no_reason(bot, text):
    bot.talk("a refund", "100231")
    bot.silence(3)
    assert bot.talk(text).endswith("What is the reason?")


def test_notices_alone_do_not_keep_a_confirmation_open(bot):
    bot.talk(*TO_CONFIRMATION)
    for _ in range(2):
        bot.wait(50 * 60)
        bot.news("shipped")
    assert "has lapsed" in bot.talk("yes")


def test_a_triggers_link_does_not_move_the_customers_own_task_on(bot):
    close = "  close:\n    examples: [close it]\n    steps: [{type: action, action: close}]\n"
    bot.deploy(BOT + close + "  closing:\n    steps: [{type: link, flow: close}]\n")
    assert "Shall I go ahead" in bot.talk("could you close it now")
    bot.news("closing")
    assert (bot.task["flow_id"], bot.last["content"]) == ("close", "Shall I go ahead with “close”?")


def test_a_plain_answer_still_counts_after_a_nudge_and_the_next_question_gets_its_own(bot):
    bot.talk("a refund", "100231")
    bot.silence(3)
    assert bot.talk("too small") == "Refund 100231?"
    assert bot.silence(3) == "Still there?"


@pytest.mark.parametrize("settings", [{}, {"idle_minutes": 90}])
def test_no_nudge_without_the_setting_or_after_the_session(settings):
    bot = BotScene(BOT, **settings)
    bot.talk("a refund")
    assert bot.silence(100) == ""


# The scene begins on Friday 15 January 2027, at 08:00 UTC.
CLOSED = {"office_hours": {"mon-thu": "09:00-18:00"}, "timezone": "Europe/Berlin"}
AWAY = "Our team is away now, and is back on Monday at 09:00 (Berlin time)."


@pytest.mark.parametrize(
    ("request_text", "reason"), [("talk to a person", "customer_request"), ("a complaint", "flow")]
)
def test_outside_office_hours_the_request_is_listed_and_the_bot_goes_on(request_text, reason):
    bot = BotScene(BOT, **CLOSED)
    said = bot.talk("a refund", request_text)
    assert AWAY in said
    assert said.endswith("Order?")
    assert "passing you" not in said
    assert (bot.listed().reason, bot.listed().unanswered, bot.events("mode_changed")) == (reason, 1, [])
    assert bot.talk("100231") == "What is the reason?"
    assert bot.silence(10) == ""


def test_outside_office_hours_the_rest_of_a_burst_is_read_and_a_yes_is_still_taken_back():
    bot = BotScene(BOT, **CLOSED)
    bot.talk(*TO_CONFIRMATION)
    bot.say("yes")
    bot.say("talk to a person")
    assert bot.talk("sorry, it's 100245").endswith("Refund 100245?")
    assert not bot.writes


def test_close_tasks_leaves_nothing_to_ask(bot):
    bot.talk("a refund", "100231")
    bot.person("I have refunded it.")
    bot.mode("BOT_ACTIVE", close_tasks=True)
    assert bot.talk("thanks") == "You're welcome!"


@pytest.mark.parametrize(("person", "counts"), [("Thanks. What is the reason?", True), ("Is it the boots?", False)])
def test_after_a_hand_back_an_answer_counts_once_the_question_was_asked_again(bot, person, counts):
    bot.talk("a refund", "100231")
    bot.person(person)
    bot.mode("BOT_ACTIVE")
    assert bot.talk("too small") == ("Refund 100231?" if counts else "What is the reason?")
    assert counts or bot.talk("too small") == "Refund 100231?"
