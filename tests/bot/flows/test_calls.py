"""`call`, `set`, guards and session slots, through whole conversations."""

import pytest

from segue.contracts.agent import ActionResult
from tests.support.bot_scene import BotScene

BOT = r"""
slots:
  code: {pattern: '\d{4}', scope: session}
  order: {pattern: '\d{6}', label: Order}
  sure: {type: boolean}
  count: {type: integer}
flows:
  sign_in:
    steps:
      - type: collect
        slot_name: code
        response: {text: "Code?"}
        validation: {condition: "slots.code != '0000'", failure_response: {text: Wrong code.}}
  sign_out:
    examples: [sign out]
    steps:
      - {type: set, slots: {code: null}}
      - {type: action, action: action_response, args: {text: Signed out.}}
  balance:
    examples: [my balance]
    steps:
      - {type: call, flow: sign_in}
      - {type: action, action: action_response, args: {text: "Balance of {{ slots.code }}."}}
  close:
    name: Close the account
    examples: [close my account, delete my account]
    steps:
      - {type: call, flow: sign_in}
      - {type: action, action: close}
  pay:
    steps:
      - {type: collect, slot_name: sure, response: {text: "Pay?"}, next: [{if: not slots.sure, then: end}]}
      - {type: action, action: pay}
  refund:
    examples: [a refund]
    steps:
      - {type: collect, slot_name: order, response: {text: "Order?"}}
      - {type: call, flow: sign_in}
      - {type: collect, slot_name: sure, response: {text: "Refund {{ slots.order }}?"}}
      - {type: call, flow: pay}
  bill:
    name: Bill
    examples: [settle the bill, pay the bill]
    steps:
      - {type: call, flow: pay}
      - {type: action, action: mail}
  statement:
    examples: [my statement]
    if: slots.code
    steps:
      - {type: collect, slot_name: count, response: {text: "Months?"}}
      - {type: action, action: action_response, args: {text: "Statement."}}
  gold_offers:
    examples: [any offers]
    if: customer.tier == 'gold'
    steps: [{type: action, action: action_response, args: {text: "Gold for {{ customer.name }}."}}]
  plain_offers:
    examples: [any offers]
    if: customer.tier != 'gold'
    steps:
      - {type: call, flow: gold_offers}
      - {type: action, action: action_response, args: {text: Plain.}}
      - {type: link, flow: gold_offers}
  basket:
    examples: [fill a basket]
    steps:
      - {id: again, type: collect, slot_name: count, response: {text: "Count?"}}
      - {type: call, flow: sign_in}
      - type: set
        slots: {total: "{{ (slots.total or 0) + slots.count }}", note: "{{ slots.count }} at {{ now.year }}"}
      - type: collect
        slot_name: sure
        response: {text: "{{ slots.total > 9 }} More?"}
        next: [{if: slots.sure, then: again}]
"""
GOLD = {"name": "Kim", "tier": "gold"}


@pytest.fixture
def bot():
    return BotScene(BOT)


def test_a_called_flow_comes_back_and_its_session_slot_is_asked_once(bot):
    assert "Wrong code. | Code?" in bot.talk("my balance", "0000")
    assert "Balance of 4711." in bot.talk("4711")
    assert "Balance of 4711." in bot.talk("my balance")


def test_a_called_flow_asks_for_its_own_yes(bot):
    assert bot.talk("a refund", "100231", "4711", "yes") == "Pay?"
    assert not bot.writes
    bot.talk("yes")
    assert bot.writes == ["pay"]


def test_a_correction_goes_back_out_of_a_called_flow(bot):
    assert "Refund 100245?" in bot.talk("a refund", "100231", "4711", "yes", "sorry, it's 100245")


def test_a_sign_in_is_no_word_for_the_callers_action_and_its_code_is_not_shown(bot):
    assert bot.talk("could you close my account now", "4711") == "Shall I go ahead with “Close the account”?"
    assert not bot.writes


def test_a_yes_in_a_called_flow_holds_only_for_that_flow(bot):
    assert "Shall I go ahead" in bot.talk("could you settle the bill now", "yes")
    assert bot.writes == ["pay"]


def test_a_called_flow_with_confirm_false_frees_only_its_own_action():
    bot = BotScene(
        BOT.replace(
            "  sign_in:\n    steps:\n",
            "  sign_in:\n    confirm: false\n    steps:\n      - {type: action, action: sms}\n",
        )
    )
    assert "Shall I go ahead" in bot.talk("could you close my account now", "4711")
    assert bot.writes == ["sms"]


def test_a_loop_asks_again_but_not_for_the_sign_in_and_set_keeps_numbers(bot):
    assert bot.talk("fill a basket", "8", "4711").lower() == "false more?"
    assert bot.talk("yes", "3").lower() == "true more?"
    assert bot.task["slots"] == {"count": 3, "code": "4711", "total": 11, "note": "3 at 2027"}


@pytest.mark.parametrize("attempt", [["my balance 9999"], ["a refund", "100231", "sorry, the code is 9999"]])
def test_a_session_slot_changes_only_at_its_own_question(bot, attempt):
    bot.talk("my balance", "4711")
    assert "can't change it here" in bot.talk(*attempt)
    assert bot.state().dialogue["session_slots"] == {"code": "4711"}


def test_a_value_given_early_is_not_shared_before_its_step(bot):
    bot.talk("a refund, code 4711", "the code is 4711")
    assert bot.task["slots"] == {}
    assert "not something I can help with" in bot.talk("cancel", "my statement")


def test_a_waiting_task_signs_in_again_after_a_sign_out(bot):
    said = bot.talk("my balance", "4711", "a refund", "100231", "yes", "sign out")
    assert said.endswith("Code?")
    bot.talk("yes")
    assert not bot.writes


def test_a_waiting_task_ends_when_its_guard_no_longer_holds(bot):
    assert "had to cancel" in bot.talk("my balance", "4711", "my statement", "sign out")
    assert bot.task is None


def test_session_slots_end_with_the_session_and_with_the_customer(bot):
    bot.talk("my balance", "4711", customer=GOLD)
    assert "Balance" in bot.talk("my balance", customer=dict(reversed(GOLD.items())))
    assert bot.talk("my balance", customer={"name": "Lee"}).endswith("Code?")
    bot.talk("4711")
    bot.wait(3600)
    assert bot.talk("my balance").endswith("Code?")


def test_another_customers_yes_does_not_use_the_first_ones_sign_in(bot):
    bot.talk("a refund", "100231", "4711", "yes", customer=GOLD)
    assert "had to cancel" in bot.talk("yes", customer={"name": "Lee"})
    assert (bot.writes, bot.task) == ([], None)


def test_guards_choose_between_flows_with_the_same_example_and_close_calls_and_links(bot):
    assert bot.talk("any offers") == "Plain."
    assert bot.talk("any offers", customer=GOLD) == "Gold for Kim."


def test_an_action_sets_a_session_slot_for_later_tasks(bot):
    bot.actions.results["pay"] = ActionResult({"code": "1234"})
    bot.talk("settle the bill", "yes")
    assert "Balance of 1234." in bot.talk("my balance")


def test_a_deploy_that_changes_a_called_flow_checks_its_callers_task_again(bot):
    bot.talk("a refund", "100231", "4711")
    bot.deploy(BOT.replace("!= '0000'", "!= '4711'"))
    assert bot.talk("yes").endswith("Code?")


def test_actions_see_the_customer_the_message_and_the_bursts_attachments(bot):
    photo = {"type": "image", "url": "https://shop.example/1.jpg"}
    bot.talk("settle the bill", customer=GOLD)
    bot.say(None, attachments=[photo])
    bot.talk("yes please")
    assert [(call.name, call.customer, call.message, call.attachments) for call in bot.actions.calls] == [
        (name, GOLD, "yes please", [photo]) for name in ("pay", "mail")
    ]
