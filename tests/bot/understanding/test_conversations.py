"""Plays conversations.yml through the built-in understanding and the flow engine together."""

from datetime import UTC, datetime
from pathlib import Path

import pytest
import yaml

from segue.bot.grammar import FlowConfig
from segue.contracts.events import UserMessage
from tests.bot.flows.chat import Chat, ask, branch, do, flow, say
from tests.bot.understanding.bots import understanding

CASES = yaml.safe_load(Path(__file__).with_name("conversations.yml").read_bytes())
TUESDAY = datetime(2026, 3, 10, 9, tzinfo=UTC)

SLOTS = yaml.safe_load(r"""
credit: {type: number}
count: {type: integer}
helmets: {type: integer}
locks: {type: integer}
shade: {type: choice, choices: [grey, light grey, pink, yellow]}
yanse: {type: choice, choices: [白色, 灰色, 黄色]}
pack: {type: choice, choices: ["6", "12", "24"]}
plan: {type: choice, choices: [Basic, Cancel, Operator]}
news: {type: boolean}
sure: {type: boolean}
more: {type: boolean}
port_out: {type: choice, choices: [Split, Bari, Malta]}
port_in: {type: choice, choices: [Split, Bari, Malta]}
code: {pattern: '[A-Z]{2}\d{4}'}
day: {type: date}
hour: {type: time}
worth: {type: money}
inbox: {type: email}
mobile: {type: phone}
theft: {type: choice, choices: ['yes', 'no']}
sum: {}
friend: {}
handle: {}
nickname: {label: display name}
first_day: {type: date}
last_day: {type: date}
payee: {}
street: {}
why: {}
""")
# A last question keeps the task, and so its slots, in the state.
MORE = ask("more")
NEWS = ask("news", response={"text": "News?", "options": ["Stop by my inbox", "Keep it quiet"]})
WRITE = (ask("sure", "Is that right?", next=branch("slots.sure", "write", "end")), do("write"))


def asking(examples, *steps):
    steps = [ask(step) if isinstance(step, str) else step for step in steps]
    return flow(*steps, examples=examples.split("|"), name=examples.split("|")[0], confirm=True)


FLOWS = {
    "credit": asking("add credit|充话费", "credit", MORE),
    "candles": asking("buy candles|买蜡烛", "count", MORE),
    "scarf": asking("pick a scarf", "shade", MORE),
    "weijin": asking("选围巾", "yanse", MORE),
    "pack": asking("buy a pack", "pack", MORE),
    "plan": asking("pick a plan", "plan", NEWS, MORE),
    "bikes": asking("rent bikes", "helmets", "locks", *WRITE),
    "ferry": asking("book a ferry|a ferry from {port_out} to {port_in}", "port_out", "port_in", MORE),
    "pay": asking("pay someone|pay {credit} to {payee}|付给{payee}{credit}元", "payee", "credit", *WRITE),
    "lend": asking("lend money|lend {sum} to {friend}", "friend", "sum", *WRITE),
    "follow": asking("follow someone|follow {handle} on the app", "handle", "nickname", *WRITE),
    "insure": asking("insure a bike", "theft", *WRITE),
    "cabin": asking("hire a cabin|a cabin from {first_day} to {last_day}", "first_day", "last_day", MORE),
    "street": asking("update my street", ask("street", "What is the new street?"), *WRITE),
    "return": asking("return an item", "code", ask("why", "Why are you returning it?"), *WRITE),
    "fitting": asking("book a fitting", "day", "hour", MORE),
    "gift": asking("make a gift card", "worth", "inbox", "mobile", MORE),
    "close": asking("close my account", ask("why", "Why are you leaving?"), do("write")),
    "renew": asking("renew my pass", do("write")),
    "hours": asking("opening hours|when do you close", say("We open from 9 to 5.")),
}


@pytest.fixture(scope="module")
def understand():
    return understanding(FlowConfig.model_validate({"slots": SLOTS, "flows": FLOWS})).understand


@pytest.mark.parametrize(
    "case", [pytest.param(case, id=f"{kind}: {case[:-1]}") for kind in CASES for case in CASES[kind]]
)
def test_a_conversation_ends_as_labelled(understand, case):
    *turns, expected = case
    chat = Chat()
    chat.deploy(FLOWS, SLOTS, understand=understand, currency="GBP")
    chat.now = int(TUESDAY.timestamp() * 1000)
    for turn in turns:
        texts = turn if isinstance(turn, list) else [turn]
        said = " ".join(chat.send(*(UserMessage(content=text, message_id="m", channel="web") for text in texts)))
    got = {
        **(chat.task.slots if chat.task else {}),
        "flow": chat.task and chat.task.flow_id,
        "wrote": len(chat.writes),
        "says": expected["says"] if expected.get("says", "\0") in said else said,
    }
    assert ({name: got.get(name) for name in expected}, chat.handoff) == (expected, None), said
