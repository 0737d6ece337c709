"""Starting, pausing, resuming and ending tasks, and what is said around them."""

import pytest

from segue.bot.commands import Cancel, CannotHandle, Clarify, Courtesy, HandOver, Repeat, Resume, SetSlot, StartFlow
from segue.bot.flows.catalog import SYSTEM_FLOWS, Catalog
from segue.bot.flows.tasks import MAX_PAUSED
from segue.bot.grammar import FlowConfig
from segue.contracts.events import UserMessage
from tests.bot.flows.chat import (
    ANYTHING_ELSE,
    FLOWS,
    HOURS,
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


def test_a_side_task_pauses_the_first_which_then_asks_again():
    chat = Chat().after(REFUND, ORDER)
    assert chat.send(TRACK) == ["Sure. Let's do “track” first, and come back to “refund” after.", "Track which?"]
    assert chat.task.slots == {}
    assert chat.send(OTHER_ORDER) == ["222222 is near.", "Now, back to “refund”.", "reason?"]
    assert chat.task.slots == {"order_number": "111111"}


def test_an_faq_is_answered_with_no_announcements():
    assert Chat().send(HOURS) == ["Open at 9.", "Closed at 5."]
    assert Chat().after(REFUND).send(HOURS) == ["Open at 9.", "Closed at 5.", "order_number?"]


@pytest.mark.parametrize("command", [REFUND, Resume()])
def test_going_back_to_a_paused_task_pauses_the_active_one(command):
    chat = Chat().after(REFUND, ORDER, TRACK)
    assert chat.send(command) == ["Now, back to “refund”.", "reason?"]
    assert chat.paused == ["track"]


def test_starting_the_active_flow_keeps_its_place():
    assert Chat().after(REFUND, ORDER).send(REFUND) == ["reason?"]


def test_cancel_ends_only_the_active_task():
    chat = Chat().after(REFUND, TRACK)
    assert chat.send(Cancel()) == ["Okay, I've stopped “track”.", "Now, back to “refund”.", "order_number?"]
    assert chat.after(Cancel()).send(Cancel()) == ["There's nothing in progress to cancel."]


def test_cancel_and_start_in_one_message_gives_the_slots_to_the_new_task():
    chat = Chat().after(REFUND)
    assert "111111 is near." in chat.send([Cancel(), TRACK, ORDER])
    assert chat.task is None


def test_two_requests_in_one_message_are_both_served():
    assert Chat().send([HOURS, REFUND]) == [
        "Open at 9.",
        "Closed at 5.",
        "Sure, I can help with that.",
        "order_number?",
    ]


def test_the_oldest_paused_task_is_closed_with_a_notice():
    names = [f"flow{number}" for number in range(MAX_PAUSED + 2)]
    chat = Chat(**dict.fromkeys(names, flow(ask("reason")))).after(*map(StartFlow, names[:-1]))
    assert "We have a lot open at once, so I've closed “flow0”." in chat.send(StartFlow(names[-1]))
    assert chat.paused == names[1:-1]


def test_a_link_starts_the_other_flow_with_its_own_slots():
    chat = Chat(first=flow(ask("order_number"), link("track"))).after(StartFlow("first"))
    assert chat.send(ORDER) == ["Track which?"]
    assert (chat.task.flow_id, chat.task.slots, chat.paused) == ("track", {}, [])


def test_listen_waits_for_any_message_but_another_request():
    chat = Chat(wait=flow(say("Tell me when."), do("action_listen"), say("Good."))).after(StartFlow("wait"))
    assert chat.send(HOURS) == ["Open at 9.", "Closed at 5."]
    assert chat.send(CannotHandle()) == ["Good.", ANYTHING_ELSE]


def test_a_burst_gets_one_reply_with_one_question():
    said = Chat().send(Courtesy("greeting"), CannotHandle(), REFUND, HOURS, HOURS, ORDER)
    assert said == ["Sure, I can help with that.", "Open at 9.", "Closed at 5.", "reason?"]


def test_anything_else_is_not_asked_of_someone_who_has_asked_for_something_else():
    assert ANYTHING_ELSE not in Chat().after(TRACK).send(ORDER, REFUND)


@pytest.mark.parametrize(
    ("kind", "said"),
    [
        ("greeting", ["Hello!", "reason?"]),
        ("thanks", ["You're welcome!", "reason?"]),
        ("acknowledgement", ["reason?"]),
        ("wait", ["Sure, take your time."]),
        ("goodbye", ["Goodbye, and thanks for getting in touch!"]),
    ],
)
def test_courtesy_leaves_the_question_open(kind, said):
    chat = Chat().after(REFUND, ORDER)
    assert chat.send(Courtesy(kind)) == said
    assert chat.dialogue.active_system_flow.slot_name == "reason"
    assert chat.send(REASON) == ["Refund 111111?"]


def test_repeat_gives_the_question_or_else_the_last_reply():
    assert Chat().after(REFUND).send(Repeat()) == ["order_number?"]
    assert Chat().after(HOURS).send(Repeat()) == ["Open at 9.", "Closed at 5."]


def test_an_attachment_alone_is_acknowledged_and_is_no_failure():
    chat = Chat().after(REFUND)
    photo = UserMessage(content="", message_id="m", channel="web", attachments=[{"type": "image", "url": "u"}])
    assert chat.send(photo) == ["I've received your attachment, but I can only read text.", "order_number?"]
    assert chat.dialogue.failures == 0


def test_three_failures_in_a_row_offer_a_person():
    chat = Chat().after(CannotHandle(), REFUND, CannotHandle(), Courtesy("wait"))
    assert chat.send(CannotHandle()) == ["Sorry, I didn't understand that.", "order_number?"]
    assert chat.send(CannotHandle()) == ["Sorry, I didn't understand that.", OFFER]
    assert chat.send(Courtesy("acknowledgement")) == ["Now, back to “refund”.", "order_number?"]
    assert chat.situations[-1].offered_person
    assert OFFER not in chat.send(CannotHandle())


def test_a_near_tie_is_clarified_among_real_flows():
    chat = Chat()
    assert chat.send(Clarify(("refund", "gone", "system_completed", "track"))) == ["Do you mean “refund” or “track”?"]
    assert (chat.segments[0].kind, chat.segments[0].options) == ("question", ["refund", "track"])
    assert chat.send(CannotHandle("clarification_rejected")) == [
        "Sorry, I misunderstood. Could you put it another way?"
    ]
    assert chat.situations[-1].offered_flows == ["refund", "track"]
    assert not chat.dialogue.offered_flows


def test_an_unclear_message_is_kept_until_the_choice_and_no_longer():
    chat = Chat()
    chat.send(chat.worded("111111", Clarify(("refund", "track"))))
    chat.after(Courtesy("greeting"), Courtesy("wait"), REFUND)
    assert (chat.situations[-1].unclear, chat.dialogue.unclear) == (("111111",), ())


def test_a_request_for_a_person_outranks_the_rest_and_keeps_the_task():
    chat = Chat().after(REFUND, ORDER, REASON)
    assert chat.send([YES, TRACK, HandOver()], HOURS) == ["I'm passing you to a person now. They will reply here."]
    assert (chat.handoff, chat.task.step_id, chat.writes) == ("customer_request", "sure", [])
    assert chat.send(YES) == ["Refund 111111?"]
    assert chat.handoff is None


def test_a_flow_hands_over_in_its_own_words():
    chat = Chat(complain=flow(say("A colleague will help."), do("action_handoff"))).after(REFUND)
    assert chat.send(StartFlow("complain")) == ["A colleague will help."]
    assert (chat.handoff, chat.task.flow_id) == ("flow", "refund")


def test_a_task_whose_step_a_deploy_removed_starts_again():
    chat = Chat().after(TRACK)
    chat.deploy({"track": flow(ask("reason"))})
    assert chat.send(YES)[-2:] == [
        "Something has just changed on our side, so I need to go over this with you again.",
        "reason?",
    ]


def test_a_task_that_a_deploy_removed_is_cancelled_with_a_notice():
    chat = Chat().after(REFUND, ORDER, REASON, TRACK)
    chat.deploy({"refund": FLOWS["refund"]})
    notice, *rest = chat.send(YES)
    assert "had to cancel" in notice
    assert rest == ["Now, back to “refund”.", "Refund 111111?"]


def test_a_bot_replaces_system_flows_and_phrases():
    chat = Chat(
        system_task_started=flow(say("Starting {{ context.started_flow_id }}.")),
        system_collect_information=flow(
            do("action_response", args="context.response"), say("({{ context.slot_name }})"), do("action_listen")
        ),
        system_completed=flow(say("{{ context.previous_flow_name }} is over.")),
        system_greeting=flow(say("Welcome.")),
    )
    assert chat.send(Courtesy("greeting")) == ["Welcome."]
    assert chat.send(TRACK) == ["Starting track.", "Track which?", "(order_number)"]
    assert chat.send(ORDER) == ["111111 is near.", "track is over."]


def test_a_system_flow_can_link_to_a_customers_flow_but_never_be_started_by_one():
    chat = Chat(system_cannot_handle=flow(link("hours")), system_secret=flow(say("Secret.")))
    assert chat.send(StartFlow("system_secret")) == ["Open at 9.", "Closed at 5."]


def test_a_system_flow_that_writes_gives_way_to_the_built_in_one():
    chat = Chat(system_task_started=flow(say("Half."), do("pay")))
    assert chat.send(REFUND) == ["Sure, I can help with that.", "order_number?"]
    assert chat.writes == []


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_system_flow_is_built_in_for_each_language(language):
    catalog = Catalog(FlowConfig(), language)
    assert all(catalog[flow_id].steps for flow_id in SYSTEM_FLOWS)


def test_the_built_in_phrases_follow_the_language():
    assert Chat("zh").send(SetSlot("reason", "x")) == ["抱歉，我没有理解您的意思。"]
