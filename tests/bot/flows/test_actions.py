"""Look-ups, writing actions, and flows that are at fault."""

import pytest

from segue.bot.commands import Courtesy, StartFlow
from segue.bot.flows.tasks import MAX_WRITES
from segue.contracts.agent import ActionResult
from tests.bot.flows.chat import (
    ANYTHING_ELSE,
    OFFER,
    ORDER,
    OTHER_ORDER,
    REASON,
    REFUND,
    TRACK,
    YES,
    Chat,
    ask,
    do,
    flow,
    link,
    say,
)

GO, FAILED = StartFlow("go"), ActionResult(status="failed")


def kinds(chat):
    return [segment.kind for segment in chat.segments]


def test_an_action_gets_its_arguments_and_gives_slots_and_segments():
    chat = Chat(
        go=flow(
            ask("order_number"),
            do("pay", args={"ids": ["{{ slots.order_number }}"], "n": 2}),
            say("{{ slots.ticket }}"),
        )
    )
    chat.actions.results["pay"] = ActionResult({"ticket": "R-1"}, ["{{ 1 }}"])
    assert chat.after(GO).send(ORDER) == ["{{ 1 }}", "R-1", ANYTHING_ELSE]
    assert chat.writes[0].args == {"ids": ["111111"], "n": 2}


def test_only_what_the_acting_task_says_afterwards_is_an_outcome():
    chat = Chat(go=flow(say("Before."), do("pay"), do("look"), say("After."), link("hours"))).after(REFUND)
    assert chat.send(GO) == ["Before.", "After.", "Open at 9.", "Closed at 5.", "order_number?"]
    assert kinds(chat) == ["statement", "outcome", "outcome", "outcome", "question"]


def test_a_flow_that_says_nothing_of_its_action_still_tells_the_customer():
    chat = Chat(go=flow(do("pay")))
    assert (chat.send(GO), kinds(chat)) == (["That's done."], ["outcome"])


def test_messages_after_the_confirmation_are_read_once_the_action_has_run():
    chat = Chat().after(REFUND, ORDER, REASON)
    assert chat.send(YES, YES, TRACK) == ["Paid 111111: too small", "Sure, I can help with that.", "Track which?"]
    assert len(chat.writes) == 1


def test_a_request_in_the_confirming_message_follows_the_action():
    chat = Chat().after(REFUND, ORDER, REASON)
    assert chat.send([YES, TRACK, OTHER_ORDER])[::2] == ["Paid 111111: too small", "222222 is near."]


def test_chained_actions_run_in_order_before_a_handover():
    chat = Chat(go=flow(do("action_handoff"), do("pay"), say("One."), do("mail"), say("Two."))).after(REFUND)
    assert chat.send(GO) == ["One.", "Two.", "I'm passing you to a person now. They will reply here."]
    assert ([call.name for call in chat.writes], chat.handoff) == (["pay", "mail"], "flow")


def test_a_failed_look_up_leaves_the_state_as_it_was():
    chat = Chat().after(REFUND, ORDER, TRACK)
    before = chat.dialogue.model_dump()
    chat.actions.results["look"] = FAILED
    for message in (OTHER_ORDER, [REFUND, TRACK, OTHER_ORDER]):
        assert chat.send(message) == [
            "Sorry, I couldn't look that up just now. Please try again in a moment.",
            "Track which?",
        ]
        assert chat.dialogue.model_dump() == before


def test_a_failed_write_ends_its_task_and_offers_a_person():
    chat = Chat().after(TRACK, REFUND, ORDER, REASON)
    chat.actions.results["pay"] = FAILED
    assert chat.send(YES)[1:] == [OFFER]
    assert kinds(chat) == ["outcome", "question"]
    assert chat.send(Courtesy("acknowledgement")) == ["Now, back to “track”.", "Track which?"]
    assert len(chat.writes) == 1


@pytest.mark.parametrize("broken", [do("look"), say("{{ 1 + slots.nothing }}")])
def test_a_failure_after_a_write_tells_the_outcome_and_never_writes_again(broken):
    chat = Chat(go=flow(do("pay"), broken))
    chat.actions.results["look"] = FAILED
    done, sorry, offer = chat.send(GO)
    assert (done, "can't go on" in sorry, offer, chat.task) == ("That's done.", True, OFFER, None)


def test_an_action_whose_result_never_came_back_is_not_run_again():
    chat = Chat().after(REFUND, ORDER, REASON)
    chat.dialogue = chat.dialogue.evolve(active_task=chat.task.evolve(step_id="pay", action="claimed"))
    assert "can't confirm that it went through" in chat.send(YES)[0]
    assert chat.writes == []


def test_a_deploy_during_an_action_still_tells_its_outcome():
    chat = Chat().after(REFUND, ORDER, REASON)
    chat.deploy({})
    draft = chat.agent.resume(chat.dialogue, ActionResult(), "customer", 0)
    assert (draft.segments[0].text, draft.segments[0].kind, draft.dialogue.active_task) == (
        "That's done.",
        "outcome",
        None,
    )


@pytest.mark.parametrize(
    "steps",
    [
        [{**say("Again."), "id": "again", "next": "again"}],
        [do("look", next="look")],
        [link("go")],
        [link("gone")],
        [do("look", next="gone")],
        [do("action_response", args={"txet": "Hello"})],
        [say("{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}")],
        [say("{{ 'x' * 1000000000 }}")],
        [say("{{ 'x' * 20000 }}"), say("{{ 'y' * 20000 }}")],
        [ask("reason", "{{ 1 + slots.nothing }}")],
    ],
)
def test_a_faulty_flow_is_stopped_logged_and_ended(steps, caplog):
    chat = Chat(go=flow(*steps))
    assert chat.send(GO)[-2:] == ["Sorry, something went wrong on our side, and I can't go on with “go”.", OFFER]
    assert (chat.task, len(chat.segments) <= 3) == (None, True)
    assert "Flow go stopped at step" in caplog.text


def test_a_loop_of_writing_actions_is_stopped():
    chat = Chat(go=flow(do("pay", next="pay")))
    assert chat.send(GO)[-1] == OFFER
    assert len(chat.writes) == MAX_WRITES


def test_a_fault_logs_no_slot_value(caplog):
    Chat(go=flow(ask("reason"), say("{% include slots.reason %}"))).after(GO, REASON)
    assert "TemplateNotFound" in caplog.text
    assert "too small" not in caplog.text
