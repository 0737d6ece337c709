"""A sign-in as a called flow with a guard, and `set` steps that a correction goes back over."""

import pytest

from segue.contracts.agent import ActionResult
from segue.conversation.ingest import sign_in
from tests.support.bot_scene import BotScene
from tests.support.scene import SENDER

BOT = r"""
slots:
  pin: {pattern: '\d{4}', scope: session}
  account: {scope: session}
  amount: {type: integer}
  day: {type: date}
  sure: {type: boolean}
flows:
  sign_in:
    if: not slots.pin
    confirm: false
    steps:
      - {type: action, action: send_code}
      - {type: collect, slot_name: pin, response: {text: "PIN?"}, validation: {condition: "slots.pin == '4711'"}}
  sign_out:
    examples: [sign out]
    steps: [{type: set, slots: {pin: null}}]
  pay:
    examples: [make a payment, "pay {amount}"]
    steps:
      - {type: collect, slot_name: amount, response: {text: "Amount?"}, next: [{if: slots.amount < 1000, then: total}]}
      - {type: set, slots: {fee: 25}}
      - {id: total, type: set, slots: {total: "{{ (slots.total or 0) + slots.amount + (slots.fee or 0) }}"}}
      - {type: call, flow: sign_in}
      - type: collect
        slot_name: sure
        response: {text: "Pay {{ slots.total }}?"}
        next: [{if: not slots.sure, then: end}]
      - {type: action, action: pay}
      - {type: action, action: mail}
  block:
    examples: [block my card]
    steps: [{type: action, action: block}]
  ask_day:
    steps: [{type: collect, slot_name: day, response: {text: "Day?"}}]
  trip:
    examples: [book a trip]
    steps:
      - {type: call, flow: ask_day}
      - {type: set, slots: {out: "{{ slots.day }}", day: null}}
      - {type: call, flow: ask_day}
      - {type: action, action: action_response, args: {text: "{{ slots.out }} to {{ slots.day }}"}}
"""
TO_CONFIRMATION = ("make a payment", "50", "4711")


@pytest.fixture
def bot():
    return BotScene(BOT)


@pytest.mark.parametrize(("pin", "asked"), [("9999", "PIN?"), ("4711", "Pay 50?")])
def test_a_pin_given_early_opens_no_guard_before_it_is_checked(bot, pin, asked):
    assert bot.talk("make a payment", f"50, my pin is {pin}").endswith(asked)


def test_a_sign_out_cancels_the_task_that_signed_in(bot):
    assert "had to cancel" in bot.talk(*TO_CONFIRMATION, "sign out")
    bot.talk("yes")
    assert bot.writes == ["send_code"]


def test_a_sign_ins_writing_action_stops_no_correction_and_an_amount_is_not_a_pin(bot):
    assert bot.talk(*TO_CONFIRMATION, "no, make it 1500").endswith("Pay 1525?")
    assert bot.talk("make it 20").endswith("Pay 20?")
    assert "still stands" not in bot.talk("cancel")
    assert bot.writes == ["send_code"]


def test_a_deploy_does_not_add_to_a_total_again(bot):
    bot.talk(*TO_CONFIRMATION)
    bot.deploy(BOT.replace("Amount?", "How much?"))
    bot.talk("yes")
    assert bot.actions.calls[-1].slots["total"] == 50


def test_a_flow_that_is_called_twice_gets_two_answers(bot):
    assert bot.talk("book a trip", "2030-01-02", "2030-01-05").startswith("2030-01-02 to 2030-01-05")


def test_a_request_in_the_burst_in_which_another_person_signs_in_is_asked_about(bot):
    bot.talk("hello", customer={"id": 1})
    bot.say("block my card")
    assert "Shall I go ahead" in bot.talk("thanks", customer={"id": 2})
    assert not bot.writes


@pytest.mark.parametrize(("customers", "keeps"), [([{"id": 1, "tier": "gold"}], True), ([{}, {"id": 1}], False)])
def test_the_same_person_keeps_their_task_but_any_change_ends_the_sign_in(bot, customers, keeps):
    bot.talk(*TO_CONFIRMATION, "no", "make a payment", customer={"id": 1})
    for customer in customers:
        sign_in(bot.ports, SENDER, customer, 0)
    bot.talk("hmm")
    assert (bot.task is not None, bot.state().dialogue.get("session_slots")) == (keeps, None)


def test_a_payment_that_another_person_signs_in_over_is_not_called_cancelled(bot):
    bot.talk(*TO_CONFIRMATION, customer={"id": 1})
    bot.actions.run = lambda *_: sign_in(bot.ports, SENDER, {"id": 2}, 0) or ActionResult()
    said = bot.talk("yes")
    assert "still stands" in said
    assert "ask again" not in said


BY_MAIL = r"""
slots:
  account: {scope: session}
  email: {type: email}
  code: {pattern: '\d{6}'}
  source: {type: choice, choices: [checking, savings account]}
  sure: {type: boolean}
flows:
  sign_in:
    if: not slots.account
    confirm: false
    steps:
      - {type: collect, slot_name: email, response: {text: "Email?"}}
      - {type: action, action: send_code}
      - {type: collect, slot_name: code, response: {text: "Code?"}}
      - {type: action, action: check_code}
  pay:
    examples: [make a payment]
    steps:
      - {type: collect, slot_name: source, response: {text: "From?"}}
      - {type: call, flow: sign_in}
      - {type: collect, slot_name: sure, response: {text: "Pay from {{ slots.source }}?"}}
      - {type: action, action: pay}
  basket:
    examples: [fill a basket]
    steps:
      - {id: again, type: collect, slot_name: source, response: {text: "From?"}}
      - {type: set, slots: {items: "{{ (slots.items or []) + [slots.source] }}"}}
      - {type: collect, slot_name: sure, response: {text: "More?"}, next: [{if: slots.sure, then: again}]}
"""


@pytest.fixture
def by_mail():
    bot = BotScene(BY_MAIL)
    bot.actions.results["check_code"] = ActionResult({"account": "A-1"})
    return bot


def test_a_sign_ins_answers_reach_no_later_action_and_cannot_be_replaced(by_mail):
    by_mail.talk("make a payment", "savings", "kim@shop.example", "123456")
    assert "can't change it here" in by_mail.talk("my email is lee@shop.example")
    assert by_mail.talk("no, checking").endswith("Pay from checking?")
    by_mail.talk("yes")
    assert by_mail.actions.calls[-1].slots == {"source": "checking", "account": "A-1", "sure": True}


def test_a_mistyped_address_can_be_corrected_and_a_cancel_has_nothing_to_warn_of(by_mail):
    by_mail.talk("make a payment", "savings", "kim@shop.example", "sorry, it's kim2@shop.example")
    assert [call.slots["email"] for call in by_mail.actions.calls] == ["kim@shop.example", "kim2@shop.example"]
    assert "still stands" not in by_mail.talk("cancel")


def test_a_yes_with_the_next_item_keeps_the_one_before(by_mail):
    assert by_mail.talk("fill a basket", "savings", "yes, checking") == "From?"
    by_mail.talk("checking")
    assert by_mail.task["slots"]["items"] == ["savings account", "checking"]


def test_a_sign_out_in_the_same_burst_stops_the_payment(bot):
    bot.talk(*TO_CONFIRMATION)
    bot.say("yes")
    bot.talk("sign out")
    assert bot.writes == ["send_code"]


def test_a_wrong_pin_that_is_given_early_is_refused_at_once(bot):
    assert bot.talk("make a payment", "my pin is 9999").endswith("doesn't look right. | Amount?")


def test_a_trigger_cannot_say_yes_for_the_customer(bot):
    bot.talk(*TO_CONFIRMATION, "no")
    assert bot.news("pay", slots={"amount": 5, "sure": True}) == "Pay 5?"
