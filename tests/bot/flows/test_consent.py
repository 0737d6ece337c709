"""P10: a writing action runs only on the customer's word."""

import pytest

from segue.bot.commands import GO_AHEAD, Cancel, CannotHandle, Clarify, Courtesy, HandOver, Repeat, SetSlot, StartFlow
from tests.bot.flows.chat import (
    HOURS,
    NO,
    ORDER,
    OTHER_ORDER,
    REASON,
    REFUND,
    TRACK,
    YES,
    Chat,
    ask,
    card,
    do,
    flow,
    link,
    say,
)

WAIT, THANKS = Courtesy("wait"), Courtesy("thanks")
STOP, AGREE, DECLINE = StartFlow("stop"), SetSlot(GO_AHEAD, True), SetSlot(GO_AHEAD, False)
GO_AHEAD_QUESTION = "Shall I go ahead with “Unsubscribe”?"


def at_the_confirmation(**flows):
    return Chat(**flows).after(REFUND, ORDER, REASON)


def unsubscribing(*steps, **flows):
    examples = ["unsubscribe me", "can you stop the emails?"]
    return Chat(
        stop=flow(*steps or (do("mail"), say("Done.")), name="Unsubscribe", examples=examples, confirm=True), **flows
    )


@pytest.mark.parametrize(
    "later",
    [
        *(Cancel(), NO, WAIT, OTHER_ORDER, HandOver(), CannotHandle(), Repeat(), Clarify(("track", "hours"))),
        *(SetSlot("reason", None), SetSlot("order_number", "22"), [REFUND, OTHER_ORDER], card("222222")),
        StartFlow("complain"),
    ],
)
@pytest.mark.parametrize("between", [[], [THANKS], [YES, HOURS]])
def test_a_later_message_of_the_burst_can_take_a_yes_back(later, between):
    chat = at_the_confirmation(complain=flow(do("action_handoff")))
    chat.send(YES, *between, later)
    assert chat.writes == []


@pytest.mark.parametrize("later", [THANKS, YES, ORDER, HOURS, [TRACK, OTHER_ORDER], card("111111")])
def test_a_harmless_message_does_not(later):
    chat = at_the_confirmation()
    assert chat.send(YES, later)[0] == "Paid 111111: too small"
    assert len(chat.writes) == 1


def test_a_side_question_with_a_word_of_doubt_takes_it_back():
    chat = at_the_confirmation()
    assert chat.send(YES, chat.worded("hold on, when are you open", HOURS))[-1] == "Refund 111111?"
    assert chat.writes == []


def test_a_yes_that_was_taken_back_can_be_given_again():
    assert at_the_confirmation().send(YES, WAIT, YES)[0] == "Paid 111111: too small"
    chat = at_the_confirmation()
    assert chat.send(YES, WAIT) == ["Sure, take your time."]
    assert chat.send(YES)[0] == "Paid 111111: too small"
    assert at_the_confirmation().send(YES, OTHER_ORDER) == ["Refund 222222?"]


def test_a_last_answer_that_is_doubted_is_kept_and_confirmed():
    chat = Chat(buy=flow(ask("order_number"), do("pay"))).after(StartFlow("buy"))
    assert chat.send(ORDER, OTHER_ORDER) == ["Shall I go ahead with “buy” (order number: 222222)?"]
    chat.send(AGREE)
    assert [call.slots for call in chat.writes] == [{"order_number": "222222"}]


def test_a_message_sent_during_one_action_stops_the_next():
    chat = Chat(buy=flow(do("pay"), say("Paid."), do("ship")))
    said = chat.send(StartFlow("buy"), during_action=[Cancel()])
    assert said == ["Paid.", "Okay, I've stopped “buy”.", "What was already submitted still stands."]
    assert [call.name for call in chat.writes] == ["pay"]


def test_an_action_left_over_from_before_a_handover_is_asked_about():
    chat = at_the_confirmation()
    chat.dialogue = chat.dialogue.evolve(active_task=chat.task.evolve(step_id="pay", action="due"))
    assert chat.send(Courtesy("greeting"))[-1].startswith("Shall I go ahead")
    assert chat.writes == []


def test_only_the_first_message_of_a_burst_comes_straight_after_the_question():
    chat = at_the_confirmation()
    chat.send(WAIT, THANKS)
    assert [each.question_is_last for each in chat.situations[-2:]] == [True, False]


def test_a_flow_that_has_asked_nothing_asks_whether_to_go_ahead():
    chat = unsubscribing()
    assert chat.send(STOP) == [GO_AHEAD_QUESTION]
    assert (chat.segments[0].kind, chat.segments[0].options, chat.writes) == ("question", ["Yes", "No"], [])
    assert chat.send(HOURS)[-1] == GO_AHEAD_QUESTION
    assert chat.send(AGREE) == ["Done."]
    assert unsubscribing().after(STOP).send(DECLINE) == ["Okay, I've stopped “Unsubscribe”."]


def test_that_question_too_must_have_been_seen():
    assert unsubscribing().send(STOP, AGREE) == [GO_AHEAD_QUESTION]
    chat = unsubscribing()
    chat.send(STOP, delivered=0)
    assert chat.send(AGREE) == [GO_AHEAD_QUESTION]


@pytest.mark.parametrize(
    ("text", "runs"),
    [
        *((text, True) for text in ("unsubscribe me", " Unsubscribe  ME! ", "Unsubscribe", "can you stop the emails")),
        *((text, False) for text in ("unsubscribe me?", "don't unsubscribe me", "please unsubscribe me")),
    ],
)
def test_only_an_exact_example_needs_no_question(text, runs):
    chat = unsubscribing()
    assert chat.send(chat.worded(text, STOP)) == (["Done."] if runs else [GO_AHEAD_QUESTION])


def test_a_pressed_button_or_a_chosen_flow_needs_none_either():
    chat = unsubscribing(menu=flow(say("Pick one.", options=["No more mail"]))).after(StartFlow("menu"))
    assert chat.send(chat.worded("No more mail", STOP)) == ["Done."]
    assert unsubscribing().after(Clarify(("stop", "track"))).send(StartFlow("stop", chosen=True)) == ["Done."]
    assert unsubscribing().after(Clarify(("stop", "track"))).send(STOP) == [GO_AHEAD_QUESTION]


def test_a_question_that_was_skipped_or_never_seen_does_not_count():
    question = "Shall I go ahead with “Unsubscribe” (order number: 111111)?"
    steps = ask("order_number"), do("mail")
    assert unsubscribing(*steps).send([STOP, ORDER])[-1] == question
    assert unsubscribing(*steps).send(STOP, ORDER)[-1] == question
    assert unsubscribing(*steps).after(STOP).send(ORDER)[0] == "That's done."


def test_a_question_before_a_link_counts():
    hidden = flow(do("mail"), internal=True, confirm=True)
    assert unsubscribing(ask("reason"), link("hidden"), hidden=hidden).after(STOP).send(REASON)[0] == "That's done."
    assert unsubscribing(link("hidden"), hidden=hidden).send(STOP) == [GO_AHEAD_QUESTION]


@pytest.mark.parametrize("keys", [{"internal": True}, {"description": None}])
def test_no_message_starts_an_internal_flow(keys):
    chat = Chat(hidden=flow(ask("order_number"), say("Charged."), **keys))
    assert chat.send([StartFlow("hidden"), ORDER]) == ["Sorry, I didn't understand that."]
    assert chat.send(Clarify(("hidden", "track"))) == ["Do you mean “track”?"]
    assert "hidden" not in chat.after(Cancel(), card("111111")).segments[-1].options


@pytest.mark.parametrize(("shown", "paid"), [("111111", 1), ("222222", 0)])
def test_a_yes_that_comes_with_another_orders_card_pays_nothing(shown, paid):
    chat = Chat().after(REFUND, ORDER, REASON, [YES, card(shown)])
    assert len(chat.writes) == paid
