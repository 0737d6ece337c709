"""Filling, validating and correcting slots, by commands and by cards."""

import pytest

from segue.bot.commands import CannotHandle, Clarify, SetSlot, StartFlow
from tests.bot.flows.chat import (
    ANYTHING_ELSE,
    NO,
    OFFER,
    ORDER,
    OTHER_ORDER,
    REASON,
    REFUND,
    TRACK,
    YES,
    Chat,
    ask,
    branch,
    card,
    do,
    flow,
    say,
)


def test_one_message_starts_a_flow_and_fills_all_but_its_confirmation():
    chat = Chat()
    assert chat.send([ORDER, REFUND, REASON, YES])[-1] == "Refund 111111?"
    assert chat.segments[-1].options == ["Yes", "No"]
    assert chat.writes == []


@pytest.mark.parametrize("command", [SetSlot("ticket", "R-1"), SetSlot("count", 1), SetSlot("order_number", "12"), YES])
def test_a_slot_that_is_not_collected_or_does_not_fit_is_refused(command):
    chat = Chat().after(REFUND)
    assert chat.send(command) == ["Sorry, I didn't understand that.", "order_number?"]
    assert chat.task.slots == {}


def test_zero_and_false_are_answers():
    chat = Chat(order=flow(ask("count"), ask("sure"), ask("size"))).after(StartFlow("order"), SetSlot("count", 0), NO)
    assert chat.task.slots == {"count": 0, "sure": False}
    assert chat.segments[-1].options == ["small", "large"]


def test_a_value_that_fails_validation_is_asked_for_again():
    chat = Chat().after(REFUND)
    assert chat.send(SetSlot("order_number", "000000")) == ["No such order.", "order_number?"]
    assert chat.task.slots == {}


def test_an_answer_on_which_the_validation_breaks_is_invalid():
    chat = Chat(age=flow(ask("reason", validate={"condition": "slots.reason | int > 0"}))).after(StartFlow("age"))
    assert chat.send(REASON) == ["Sorry, that doesn't look right.", "reason?"]


@pytest.mark.parametrize("message", [[OTHER_ORDER], [YES, OTHER_ORDER], [OTHER_ORDER, NO], [REFUND, OTHER_ORDER, YES]])
def test_a_correction_outranks_yes_and_no(message):
    chat = Chat().after(REFUND, ORDER, REASON)
    assert chat.send(message) == ["Refund 222222?"]
    assert chat.writes == []


def test_a_correction_that_does_not_fit_still_outranks_yes():
    chat = Chat().after(REFUND, ORDER, REASON)
    assert chat.send([YES, SetSlot("order_number", "22")])[-1] == "Refund 111111?"
    assert chat.writes == []


def test_saying_the_same_value_again_is_no_correction():
    assert Chat().after(REFUND, ORDER, REASON).send([YES, ORDER])[0] == "Paid 111111: too small"


def test_a_correction_is_validated_and_keeps_the_other_answers():
    chat = Chat().after(REFUND, ORDER, REASON)
    assert chat.send(SetSlot("order_number", "000000")) == ["No such order.", "order_number?"]
    assert chat.send(OTHER_ORDER) == ["Refund 222222?"]


def test_a_correction_repeats_the_look_ups_and_confirmations_after_it():
    chat = Chat(buy=flow(ask("order_number"), do("look"), ask("sure"), ask("reason"))).after(
        StartFlow("buy"), ORDER, YES
    )
    assert chat.send(OTHER_ORDER) == ["Okay, I've changed that. Order number: 222222", "sure?"]
    assert [call.slots for call in chat.actions.calls] == [{"order_number": "111111"}, {"order_number": "222222"}]


def test_clearing_a_slot_asks_for_it_again():
    assert Chat().after(REFUND, ORDER, REASON).send(SetSlot("reason", None)) == ["reason?"]


def test_nothing_is_corrected_behind_a_writing_action():
    chat = Chat(buy=flow(ask("order_number"), do("pay"), say("Paid."), ask("reason"))).after(StartFlow("buy"), ORDER)
    assert chat.send(OTHER_ORDER) == ["That has already been submitted, so I can't change it here.", "reason?"]
    assert (chat.task.slots, len(chat.writes)) == ({"order_number": "111111"}, 1)


def test_a_loop_asks_its_questions_again_and_takes_answers_given_early():
    again = ask("more", next=branch("slots.more", "size", "end"))
    chat = Chat(buy=flow(ask("size"), ask("count"), do("pay"), say("Paid."), again))
    small, more = SetSlot("size", "small"), SetSlot("more", True)
    chat.after(StartFlow("buy"), small, SetSlot("count", 1))
    assert [chat.send(message) for message in (more, small)] == [["size?"], ["count?"]]
    assert chat.after(SetSlot("count", 2), more).send([small, SetSlot("count", 2)]) == ["Paid.", "more?"]
    assert [call.slots["count"] for call in chat.writes] == [1, 2, 2]


def test_one_yes_never_answers_two_questions():
    chat = Chat(twice=flow(ask("sure"), ask("sure", "Really?", id="really"))).after(StartFlow("twice"))
    assert chat.send(YES, YES) == ["Really?"]


@pytest.mark.parametrize("detour", [[Clarify(("track", "hours"))], [CannotHandle()] * 3])
def test_a_yes_to_another_question_confirms_nothing(detour):
    chat = Chat().after(REFUND, ORDER, REASON, *detour)
    assert chat.send(YES)[-1] in ("Refund 111111?", OFFER)
    assert chat.writes == []


@pytest.mark.parametrize("reason", ["{{ 7 * 7 }}", "one\n\ntwo", "好" * 10_000], ids=["template", "lines", "long"])
def test_a_customers_text_is_only_ever_a_value(reason):
    chat = Chat(echo=flow(ask("reason"), ask("sure", "{{ slots.reason }}?"), say("{{ slots.reason }}!")))
    assert chat.after(StartFlow("echo")).send(SetSlot("reason", reason)) == [reason + "?"]
    assert chat.send(YES)[0] == reason + "!"


def test_a_card_fills_a_slot_at_the_start_or_when_it_is_sent():
    assert Chat().after(card("111111")).send(TRACK)[1] == "111111 is near."
    assert Chat().after(TRACK).send(card("111111"))[0] == "111111 is near."


def test_a_card_fills_a_slot_that_is_only_read_or_names_its_type():
    about = flow(say("{{ slots.get('product_id') }} {{ slots['item'] }}"))
    chat = Chat(slots={"item": {"from_object": "product"}}, about=about)
    assert chat.after(card("P-1", "product")).send(StartFlow("about")) == ["P-1 P-1"]


@pytest.mark.parametrize("unfit", [card("111111", "product"), card("12")])
def test_a_card_of_another_type_or_shape_fills_nothing(unfit):
    assert Chat().after(TRACK).send(unfit) == ["Track which?"]


def test_a_card_alone_offers_the_flows_that_can_use_it():
    chat = Chat()
    assert chat.send(card("111111")) == ["What would you like to do about 111111?"]
    assert chat.segments[0].options == ["refund", "track"]


def test_what_was_typed_wins_over_a_card():
    assert Chat().after(card("111111")).send([TRACK, OTHER_ORDER])[1] == "222222 is near."
    assert Chat().after(REFUND, OTHER_ORDER, REASON).send(card("111111")) == ["Refund 222222?"]


def test_a_newer_card_replaces_an_older_one_as_a_correction():
    chat = Chat().after(card("111111"), REFUND, REASON)
    assert chat.send([card("222222"), YES]) == ["Refund 222222?"]


def test_a_card_belongs_to_the_flow_that_its_message_starts():
    chat = Chat().after(REFUND)
    assert "111111 is near." in chat.send([card("111111"), TRACK])
    assert chat.task.slots == {}


def test_a_card_that_follows_a_request_in_a_burst_answers_it():
    assert Chat().after(card("111111")).send(TRACK, card("222222"))[1:] == ["222222 is near.", ANYTHING_ELSE]


def test_words_sent_with_a_card_are_not_taken_for_its_id():
    chat = Chat(slots={"order_number": {}}).after(TRACK)
    assert chat.send([card("A-1"), SetSlot("order_number", "this one")])[0] == "A-1 is near."


def test_a_long_list_of_choices_is_not_turned_into_quick_replies():
    chat = Chat(slots={"size": {"type": "choice", "choices": list("abcdefghijk")}}, buy=flow(ask("size")))
    assert chat.after(StartFlow("buy")).segments[-1].options is None
