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
