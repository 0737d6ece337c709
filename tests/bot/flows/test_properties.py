"""Seeded random conversations: any commands, in any bursts, cut short anywhere, with failing actions and deploys."""

import random

import pytest

from segue.bot.commands import (
    GO_AHEAD,
    Cancel,
    CannotHandle,
    Clarify,
    Courtesy,
    HandOver,
    Repeat,
    Resume,
    SetSlot,
    StartFlow,
)
from segue.bot.flows.tasks import MAX_PAUSED
from segue.contracts.agent import ActionResult, Trigger
from tests.bot.flows.chat import (
    FLOWS,
    NO,
    ORDER,
    OTHER_ORDER,
    REASON,
    REFUND,
    YES,
    Chat,
    ask,
    branch,
    call,
    card,
    do,
    flow,
    link,
    say,
)

MORE_FLOWS = {
    "loop": flow(ask("size"), ask("count"), do("book"), ask("more", next=branch("slots.more", "size", "end"))),
    "chain": flow(do("book"), do("look"), do("mail"), say("Sent."), link("track")),
    "listen": flow(say("Go on."), do("action_listen"), ask("reason"), link("refund")),
    "complain": flow(do("action_handoff"), do("mail")),
    "broken": flow(ask("reason"), say("{{ 1 + slots.reason }}")),
    "system_cannot_handle": flow(say("Sorry."), do("look")),
}
ALL = FLOWS | MORE_FLOWS
COLLECTED = {name: {step.get("slot_name") for step in each["steps"]} for name, each in ALL.items()}
COMMANDS = [
    *[REFUND, ORDER, OTHER_ORDER, REASON, YES] * 6,
    *map(StartFlow, [*ALL, "gone"]),
    *map(Courtesy, ["greeting", "acknowledgement", "wait", "goodbye"]),
    *[SetSlot(name, value) for name in ("count", "more", "size") for value in (None, True, 0, "small")],
    *[SetSlot("order_number", None), SetSlot("order_number", "000000"), SetSlot("unknown", 1), NO],
    *[Cancel(), Resume(), Repeat(), HandOver(), CannotHandle(), Clarify(("track", "loop")), Clarify(())],
    *[card("333333"), card("P-1", "product")],
]


def check_reply(chat):
    kinds = [segment.kind for segment in chat.segments]
    assert kinds, "the bot is never silent"
    assert "question" not in kinds[:-1]
    tasks = [*chat.dialogue.paused_tasks, *filter(None, [chat.task])]
    assert len({task.flow_id for task in tasks}) == len(tasks) <= MAX_PAUSED + 1
    assert chat.task or not tasks
    assert all(set(task.slots) <= COLLECTED[task.flow_id] and task.action in (None, "asking") for task in tasks)
    assert len(chat.dialogue.model_dump_json(exclude_none=True)) < 1500


@pytest.mark.parametrize("seed", range(20))
def test_no_conversation_crashes_the_engine_or_pays_without_a_seen_confirmation(seed):
    chance, chat = random.Random(seed), Chat(**MORE_FLOWS)
    confirmable = None
    for _ in range(400):
        chat.actions.calls.clear()
        chat.actions.results = {
            name: ActionResult(status="failed" if chance.random() < 0.1 else "succeeded")
            for name in ("look", "pay", "book")
        }
        if chance.random() < 0.02:
            chat.deploy({name: each for name, each in ALL.items() if chance.random() < 0.9})
        burst = [chance.sample(COMMANDS, chance.choice([0, 1, 1, 1, 2, 4])) for _ in range(chance.choice([1, 1, 2, 4]))]
        chat.send(*burst, delivered=chance.choice([None, None, None, 0, 1]))
        check_reply(chat)
        paid = [f"Refund {call.slots['order_number']}?" for call in chat.writes if call.name == "pay"]
        assert paid in ([], [confirmable])
        if chat.segments[-1].kind == "question":
            confirmable = None if chat.unseen else chat.segments[-1].text


@pytest.mark.parametrize("seed", range(10))
def test_a_value_never_reaches_a_task_that_it_was_not_given_to(seed):
    chance, chat = random.Random(seed), Chat(**MORE_FLOWS)
    owners = {}
    for number in range(100_000, 100_300):
        started = chance.choice([None, None, "refund", "track", "listen"])
        owners[str(number)] = started or (chat.task and chat.task.flow_id)
        given = SetSlot(chance.choice(["order_number", "reason"]), str(number))
        if started and given.name not in COLLECTED[started]:
            given = Repeat()
        chat.send([StartFlow(started), given] if started else chance.choice([given, given, YES, Resume(), Cancel()]))
        for task in [*chat.dialogue.paused_tasks, *filter(None, [chat.task])]:
            assert {owners[value] for value in task.slots.values() if isinstance(value, str)} <= {task.flow_id}


KNOWN_CODE = {"condition": "slots.code != '0000'"}
ACCOUNT_FLOWS = {
    "sign_in": flow(ask("code", validation=KNOWN_CODE), internal=True),
    "sign_out": flow({"type": "set", "slots": {"code": None}}, say("Signed out.")),
    "confirm": flow(ask("sure", "Really?", next=branch("slots.sure", "pay", "end")), do("pay"), confirm=True),
    "transfer": flow(ask("count"), call("sign_in"), ask("sure", "Send?"), call("confirm"), say("Over."), confirm=True),
    "nested": flow(ask("size"), call("transfer"), ask("more", next=branch("slots.more", "size", "end")), confirm=True),
    "close": flow(call("sign_in"), do("close"), confirm=True),
    "private": flow(ask("reason"), do("read"), **{"if": "slots.code"}),
    "news": flow(say("News of {{ slots.code }}."), internal=True),
}
ACCOUNT_COMMANDS = [
    *map(StartFlow, ["sign_in", "sign_out", "transfer", "nested", "close", "private", "track"]),
    *[YES, SetSlot(GO_AHEAD, True), SetSlot("count", 2), SetSlot("size", "small"), SetSlot("more", True), REASON] * 3,
    *[SetSlot("code", code) for code in ("0000", "1111", "2222", None)] * 2,
    *[NO, Cancel(), Resume(), CannotHandle(), SetSlot("count", 3)],
]


@pytest.mark.parametrize("seed", range(8))
def test_calls_and_session_slots_never_let_an_action_past_a_sign_in_or_a_yes(seed):
    chance, chat = random.Random(seed), Chat(slots={"code": {"pattern": r"\d{4}", "scope": "session"}}, **ACCOUNT_FLOWS)
    question, seen_actions = None, set()
    for _ in range(1000):
        chat.actions.calls.clear()
        if chance.random() < 0.03:
            chat.send(trigger=Trigger(name="news", slots={"code": "9999"}))
        if chance.random() < 0.03:
            chat.dialogue = chat.dialogue.evolve(customer_version=chat.dialogue.customer_version + 1)
            before = None
        else:
            before = chat.dialogue.session_slots.get("code")
        burst = [chance.sample(ACCOUNT_COMMANDS, chance.choice([1, 1, 2])) for _ in range(chance.choice([1, 1, 1, 3]))]
        commands = [command for message in burst for command in message]
        signs_out = StartFlow("sign_out") in commands or "sign_out" in chat.paused
        assert chat.send(*burst, delivered=chance.choice([None, None, None, 0]))

        given = {each.value for each in commands if isinstance(each, SetSlot) and each.name == "code"}
        code = chat.dialogue.session_slots.get("code")
        assert code in (None, "1111", "2222"), "only a value that passed its check is shared"
        assert before in (None, code) or signs_out, "no message replaces it"
        assert all(task.slots.get("code") == code or "code" in task.unchecked for task in chat.dialogue.tasks)
        for action in chat.writes:
            assert action.slots.get("code") in ("1111", "2222"), "every action here needs a sign-in"
            assert action.slots["code"] in {before, code, *given}
            assert action.name != "pay" or question == "Really?"
            assert action.name != "close" or question.startswith("Shall I go ahead")
            seen_actions.add(action.name)
        if chat.segments[-1].kind == "question":
            question = None if chat.unseen else chat.segments[-1].text
    assert len(seen_actions) >= 2
