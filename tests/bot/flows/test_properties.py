"""Seeded random conversations: any commands, in any bursts, cut short anywhere, with failing actions and deploys."""

import random

import pytest

from segue.bot.commands import Cancel, CannotHandle, Clarify, Courtesy, HandOver, Repeat, Resume, SetSlot, StartFlow
from segue.bot.flows.tasks import MAX_PAUSED
from segue.contracts.agent import ActionResult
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
