"""A deploy while a task is open, and a session that ends while one is."""

import pytest

from segue.bot.commands import CannotHandle, Courtesy, SetSlot, StartFlow
from segue.contracts.agent import ActionResult
from segue.contracts.dialogue import DialogueState
from tests.bot.flows.chat import (
    FLOWS,
    HOURS,
    ORDER,
    OTHER_ORDER,
    REASON,
    REFUND,
    TRACK,
    YES,
    Chat,
    ask,
    branch,
    do,
    flow,
    say,
)

CHANGED = "Something has just changed on our side, so I need to go over this with you again."
CONFIRM = ask("sure", "Refund {{ slots.order_number }}?")
ASK_ORDER, ASK_REASON = ask("order_number"), ask("reason")


def deployed(*steps, slots=None, chat=None):
    chat = chat or Chat().after(REFUND, ORDER, REASON)
    chat.deploy(FLOWS | {"refund": flow(*steps, do("pay"), say("Paid."))}, slots)
    return chat


@pytest.mark.parametrize(
    ("steps", "slots", "missing"),
    [
        ([ASK_ORDER, ask("size"), ASK_REASON], None, "size?"),
        ([ASK_ORDER, ask("why", id="reason")], None, "why?"),
        ([ASK_ORDER, ASK_REASON], {"order_number": {"pattern": r"\d{8}"}}, "order_number?"),
        ([ASK_ORDER, ask("reason", validation={"condition": "slots.reason | length > 20"})], None, "reason?"),
    ],
    ids=["a new step", "a renamed slot", "a new pattern", "a new validation"],
)
def test_what_is_missing_after_a_deploy_is_asked_for(steps, slots, missing):
    chat = deployed(*steps, CONFIRM, slots=slots)
    said = chat.send(YES)
    assert (said[0], said[-1], chat.writes) == (CHANGED, missing, [])


def test_the_task_is_then_confirmed_again():
    chat = deployed(ASK_ORDER, ask("size"), ASK_REASON, CONFIRM).after(YES)
    assert chat.send(SetSlot("size", "small")) == ["Refund 111111?"]
    assert chat.send(YES)[0] == "Paid."


def test_a_new_look_up_is_not_passed_over():
    chat = deployed(ASK_ORDER, do("look", next=branch("slots.blocked", "end", "reason")), ASK_REASON, CONFIRM)
    chat.actions.results["look"] = ActionResult({"blocked": True})
    chat.send(YES)
    assert (chat.task, chat.writes) == (None, [])


@pytest.mark.parametrize("question", [ask("sure", "Refund it, for a fee?"), ask("more", "Refund 111111?", id="sure")])
def test_a_yes_does_not_answer_a_question_that_has_changed(question):
    chat = deployed(ASK_ORDER, ASK_REASON, question)
    assert (chat.send(YES), chat.writes) == ([question["response"]["text"]], [])


def test_an_action_that_takes_the_questions_step_id_does_not_run_unasked():
    chat = deployed(ASK_ORDER, ASK_REASON, do("mail", id="sure"))
    assert (chat.send(YES)[-1].startswith("Shall I go ahead"), chat.writes) == (True, [])


def test_a_change_that_leaves_the_earlier_steps_satisfied_is_not_noticed():
    assert deployed(say("Hello."), ask("order_number", "Which?"), ASK_REASON, CONFIRM).send(YES)[0] == "Paid."


def test_a_task_saved_without_a_version_goes_on():
    chat = Chat().after(REFUND, ORDER, REASON)
    chat.dialogue = chat.dialogue.evolve(active_task=chat.task.evolve(flow_version=None, agreed=False))
    assert chat.send(YES)[0] == "Paid 111111: too small"


def test_a_paused_task_is_checked_too():
    chat = deployed(ASK_ORDER, ask("size"), ASK_REASON, CONFIRM, chat=Chat().after(REFUND, ORDER, REASON, TRACK))
    assert chat.send(OTHER_ORDER)[-1] == "size?"


def test_a_task_that_has_written_goes_on_or_is_cancelled_but_never_starts_again():
    def paid(*before):
        chat = Chat(buy=flow(ASK_ORDER, do("pay"), say("Paid."), ASK_REASON)).after(StartFlow("buy"), ORDER)
        chat.deploy({"buy": flow(*before, ASK_ORDER, do("pay"), ASK_REASON, say("Thanks."))})
        return chat.send(REASON), len(chat.writes)

    assert paid()[0][0] == "Thanks."
    said, writes = paid(ask("size"))
    assert ("can't go on" in said[0], said[1], writes) == (True, "What was already submitted still stands.", 1)


def lapsed(chat):
    chat.dialogue = DialogueState(lapsed_tasks=[*chat.dialogue.paused_tasks, chat.task])
    return chat


OFFER_AGAIN = (
    "It's been a while, so your request “refund” has lapsed and wasn't submitted. Would you like to start it again?"
)
LAPSED = "Your earlier request “refund” wasn't finished, and has lapsed."


@pytest.mark.parametrize("message", [YES, Courtesy("acknowledgement"), CannotHandle()])
def test_a_lapsed_request_is_named_and_offered_again(message):
    chat = lapsed(Chat().after(REFUND, ORDER, REASON))
    assert (chat.send(message), chat.writes) == ([OFFER_AGAIN], [])
    assert chat.send(StartFlow("refund", chosen=True)) == ["Sure, I can help with that.", "order_number?"]
    assert chat.dialogue.lapsed_tasks == []


def test_the_offer_can_be_declined():
    chat = lapsed(Chat().after(REFUND)).after(YES)
    assert chat.send(CannotHandle("clarification_rejected")) == ["Okay, we'll carry on here."]
    assert chat.send(HOURS) == ["Open at 9.", "Closed at 5."]


def test_a_customer_who_has_moved_on_is_only_told():
    assert lapsed(Chat().after(REFUND)).send(HOURS) == [LAPSED, "Open at 9.", "Closed at 5."]
    assert lapsed(Chat().after(REFUND)).send(REFUND) == ["Sure, I can help with that.", "order_number?"]
    assert lapsed(Chat().after(REFUND, TRACK)).send(YES) == [LAPSED, OFFER_AGAIN.replace("refund", "track")]


def test_a_request_that_has_written_is_not_offered_again():
    chat = lapsed(Chat(refund=flow(do("pay"), say("Paid."), ASK_REASON)).after(REFUND))
    assert chat.send(Courtesy("acknowledgement"))[0] == f"{LAPSED} What was already submitted still stands."
    assert chat.dialogue.offered_flows == ()


def test_starting_a_lapsed_request_again_is_no_consent_to_its_action():
    chat = lapsed(Chat(stop=flow(do("pay"), confirm=True)).after(StartFlow("stop"))).after(CannotHandle())
    assert "go ahead" in chat.send(StartFlow("stop", chosen=True))[-1]
    assert chat.writes == []
