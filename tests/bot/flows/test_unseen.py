"""What the engine does about segments that the customer never saw."""

import pytest

from segue.bot.commands import Cancel, CannotHandle, Courtesy, SetSlot, StartFlow
from segue.contracts.dialogue import DialogueState
from tests.bot.flows.chat import HOURS, ORDER, OTHER_ORDER, REASON, REFUND, TRACK, YES, Chat, ask, card, do, flow

OKAY = Courtesy("acknowledgement")


def cut_short(chat, message, delivered=0):
    chat.send(message, delivered=delivered)
    return chat


def test_an_announcement_is_forgotten():
    assert cut_short(Chat(), REFUND).send(OKAY) == ["order_number?"]


def test_a_pattern_or_a_choice_answers_an_unseen_question():
    assert cut_short(Chat(), REFUND).send(ORDER) == ["reason?"]
    chat = cut_short(Chat(buy=flow(ask("size"), ask("reason"))), StartFlow("buy"))
    assert chat.send(SetSlot("size", "large")) == ["reason?"]


@pytest.mark.parametrize("message", [REASON, CannotHandle()])
def test_free_text_never_answers_an_unseen_question_and_is_no_failure(message):
    chat = cut_short(Chat().after(REFUND), ORDER)
    assert chat.send(message) == ["reason?"]
    assert (chat.situations[-1].question_seen, chat.dialogue.failures) == (False, 0)


def test_yes_never_answers_an_unseen_question():
    chat = cut_short(Chat().after(REFUND, ORDER), REASON)
    assert chat.send(YES) == ["Refund 111111?"]
    assert chat.send(YES)[0] == "Paid 111111: too small"


def test_a_question_that_the_same_burst_led_to_is_unseen():
    assert Chat().after(REFUND).send(ORDER, REASON) == ["reason?"]
    assert Chat().after(REFUND, ORDER, REASON).send(OTHER_ORDER, YES) == ["Refund 222222?"]


def test_a_seen_question_stays_seen_through_a_burst():
    assert "Paid 111111: too small" in Chat().after(REFUND, ORDER, REASON).send(OKAY, HOURS, YES)


def test_one_moment_does_not_put_off_an_unseen_question():
    assert cut_short(Chat(), REFUND).send(Courtesy("wait")) == ["Sure, take your time.", "order_number?"]


@pytest.mark.parametrize("message", [OKAY, TRACK, Cancel(), CannotHandle(), card("222222")])
def test_an_outcome_is_said_first_until_it_is_delivered(message):
    chat = cut_short(cut_short(Chat().after(REFUND, ORDER, REASON), YES), HOURS)
    assert chat.send(message)[0] == "Paid 111111: too small"
    assert "Paid 111111: too small" not in chat.send(OKAY)
    assert len(chat.writes) == 1


def test_an_outcome_outlives_its_session():
    chat = cut_short(Chat().after(REFUND, ORDER, REASON), YES)
    chat.dialogue = DialogueState()
    assert chat.send(HOURS)[0] == "Paid 111111: too small"


def test_a_question_that_is_all_the_flow_said_of_its_action_is_owed_too():
    chat = Chat(buy=flow(do("pay"), ask("more", "Paid. Another?")))
    assert cut_short(chat, StartFlow("buy")).send(OKAY, delivered=0) == ["Paid. Another?"]
    assert chat.send(Cancel()) == [
        "Paid. Another?",
        "Okay, I've stopped “buy”.",
        "What was already submitted still stands.",
    ]
    assert "Paid. Another?" not in chat.after(StartFlow("buy")).send(Cancel())


def test_the_rest_of_an_owed_question_is_not_said_twice_and_stays_owed():
    chat = cut_short(Chat(buy=flow(do("pay"), ask("more", "Right.\n\nPaid. Another?"))), StartFlow("buy"), 2)
    assert chat.send(OKAY, delivered=1) == ["Right.", "Paid. Another?"]
    assert chat.send(Cancel())[0] == "Paid. Another?"


def test_a_card_is_answered_after_an_owed_outcome():
    chat = cut_short(Chat().after(REFUND, ORDER, REASON), YES)
    assert chat.send(card("222222")) == ["Paid 111111: too small", "What would you like to do about 222222?"]


def test_a_statement_is_said_again_after_courtesy_only():
    assert cut_short(Chat(), HOURS, 1).send(OKAY) == ["Closed at 5."]
    assert cut_short(Chat().after(REFUND), HOURS, 1).send(OKAY) == ["Closed at 5.", "order_number?"]
    assert "Closed at 5." not in cut_short(Chat(), HOURS, 1).send(OKAY, TRACK)
    assert "Closed at 5." not in cut_short(Chat(), HOURS, 1).send(CannotHandle())
