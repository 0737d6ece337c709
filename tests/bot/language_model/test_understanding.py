"""Plays conversations with a small bank, whose model says what each test tells it to."""

import json
import random
from types import SimpleNamespace

import pytest
import yaml

from segue import wiring
from segue.bot.commands import CannotHandle, Quote, Situation, StartFlow
from segue.bot.grammar import FlowConfig
from segue.bot.knowledge.help_centre import HelpCentre
from segue.bot.language_model.reading import find_readings
from segue.bot.language_model.reading_prompt import INSTRUCTIONS, MAX_LIST
from segue.bot.language_model.understanding import LAST_CALL_SECONDS, LanguageModelUnderstanding
from segue.bot.package import assemble_agent
from segue.bot.understanding.matcher import Matcher
from segue.contracts.agent import ActionResult
from segue.contracts.errors import CallFailed
from segue.contracts.settings import LanguageModelSettings
from tests.bot.flows.chat import FakeActions, ask, branch, call, do, flow, say
from tests.support.scene import Scene

SLOTS = yaml.safe_load(r"""
amount: {type: money}
day: {type: date}
card: {type: choice, choices_from: slots.cards}
sure: {type: boolean}
keep: {type: boolean}
code: {pattern: '\d{6}'}
branch: {type: choice, choices: [Soho, Camden], scope: session}
""")
SURE = ask("sure", "Is that right?", next=branch("slots.sure", "pay", "end"))


def named(name, *steps, **keys):
    return flow(*steps, name=name, examples=[name], confirm=True, **keys)


FLOWS = {
    "transfer": named("Send money", ask("recipient"), ask("amount"), SURE, do("pay")),
    "bill": named("Pay a bill", ask("biller"), ask("amount"), ask("day"), do("settle")),
    "block": named("Block a card", do("look_cards"), ask("card"), do("block")),
    "plan": named("Review my plan", ask("keep", next=branch("slots.keep", "end", "quit")), do("quit")),
    "close": named("Close my account", ask("reason", "Why?"), do("close")),
    "visit": named("Visit us", call("sign_in"), ask("branch"), ask("day"), say("See you.")),
    "payees": named("List payees", say("Your payees: Anna Berg, Raj Patel.")),
    "fees": named("Fees", say("It is free.")),
    "lounge": named("Airport lounge", say("Welcome."), guard="customer.gold"),
    "sign_in": flow(ask("code"), internal=True),
}
CONFIG = FlowConfig.model_validate({"slots": SLOTS, "flows": FLOWS})
MATCHER = Matcher.train(CONFIG)
CARDS = [{"value": "id-1", "label": "Visa debit"}, {"value": "id-2", "label": "Gold Mastercard"}]
CANCEL, OTHER, NONE, THANKS = ({"command": name} for name in ("cancel", "other", "none", "thanks"))


def start(flow_id, **slots):
    return {"command": "start", "flows": [flow_id], "slots": slots}


def answer(**slots):
    return {"command": "answer", "slots": slots}


def reopen(*names):
    return {"command": "reopen", "slots": names}


def pounds(amount):
    return {"amount": amount, "currency": "GBP"}


class Model:
    def __init__(self, answer=None):
        self.answers, self.prompts, self.answer = {}, [], answer

    def complete(self, system, messages):
        self.prompts.append((system, *messages))
        if isinstance(self.answer, Exception):
            raise self.answer
        return self.answer or json.dumps({"commands": self.answers.get(messages[-1].content) or [NONE]})

    @property
    def context(self):
        return json.loads(self.prompts[-1][1].content)


class Bank(Scene):
    def __init__(self, model):
        super().__init__(language="en", currency="GBP", timezone="Europe/London")
        self.model, self.actions = model, FakeActions()
        self.actions.results["look_cards"] = ActionResult({"cards": CARDS})
        agent = assemble_agent(self.ports.settings, CONFIG, MATCHER, HelpCentre.index([]), self.actions, model)
        self.reply, self.perform, self.resume = agent.reply, agent.perform, agent.resume

    def send(self, *burst):
        """Each message is a text, or a text and the model's commands for it."""
        before = len(self.events("bot_message"))
        for message in burst:
            text, *commands = [message] if isinstance(message, str) else message
            self.model.answers[text] = commands
            self.say(text)
        self.run()
        self.said = [event["content"] for event in self.events("bot_message")[before:]]
        return self

    @property
    def filled(self):
        return self.state().dialogue["active_task"]["slots"]

    @property
    def writes(self):
        return [(each.name, each.slots) for each in self.actions.calls if each.name != "look_cards"]


def after(*messages):
    bank = Bank(Model())
    for message in messages:
        bank.send(message)
    return bank


def understand(model, text, situation=None, config=CONFIG, help_centre=None):
    reader = LanguageModelUnderstanding(config, Matcher.train(config), help_centre or HelpCentre.index([]), model)
    return reader.understand(text, situation or Situation())


TO_TOM = ("Send money", "Tom")
AT_CONFIRMATION = (*TO_TOM, "£50")


def test_two_flows_get_their_own_values_and_run_in_the_order_asked():
    first, second = start("transfer", recipient="Tom", amount="£20"), start("bill", biller="EDF", amount="80 pounds")
    bank = after(("give Tom £20 and EDF 80 pounds", first, second), "yes")
    assert bank.writes == [("pay", {"recipient": "Tom", "amount": pounds(20), "sure": True})]
    assert bank.filled == {"biller": "EDF", "amount": pounds(80)}


def test_one_message_cancels_and_starts():
    bank = after(*TO_TOM, ("scrap this, EDF is more urgent", CANCEL, start("bill", biller="EDF")))
    assert (bank.filled, bank.state().dialogue["paused_tasks"]) == ({"biller": "EDF"}, [])


def test_an_answer_does_not_go_to_another_flow_with_the_same_slot():
    bank = after(*TO_TOM, ("£50, and then there's EDF", answer(amount="£50"), start("bill", biller="EDF")))
    assert bank.filled == {"biller": "EDF"}
    assert bank.state().dialogue["paused_tasks"][0]["slots"]["amount"] == pounds(50)


def test_one_message_answers_and_asks():
    bank = after(*TO_TOM, ("£50 and what does it cost?", answer(amount="£50"), start("fees")))
    assert bank.said == ["It is free.", "Is that right?"]


def test_one_message_corrects_and_answers():
    bank = after(*TO_TOM, ("his wife Sue rather, and £30", answer(recipient="Sue", amount=30)))
    assert bank.filled == {"recipient": "Sue", "amount": pounds(30)}


def test_a_slot_is_reopened_and_the_no_beside_it_does_not_end_the_task():
    bank = after(*AT_CONFIRMATION, ("no, that's someone else", answer(sure=False), reopen("recipient")))
    assert (bank.said[-1], bank.filled) == ("recipient?", {"amount": pounds(50)})


@pytest.mark.parametrize(
    ("text", "given", "stored"),
    [
        ("please send it to my brother Tom, thanks", "Tom", "Tom"),
        ("could you send it to mary jane?", "Mary Jane", "mary jane"),
        ("not Tom, Sue", "Sue", "Sue"),
        ("给我弟弟小明", "小明", "小明"),
        ("not Tom, Sue", "Tom", None),
        ("don't send it to Tom", "Tom", None),
        ("不是小明", "小明", None),
        ("is Tom on my list?", "Tom", None),
        ("Tom or Sue", "Sue", None),
        ("maybe Tom", "Tom", None),
        ("who is on my list?", "Mallory", None),
    ],
)
def test_a_name_is_taken_only_where_the_message_gives_it(text, given, stored):
    assert after("Send money", (text, answer(recipient=given))).filled.get("recipient") == stored


@pytest.mark.parametrize(
    ("text", "given", "stored"),
    [
        ("I owe him fifty pounds for the gig", "fifty pounds", pounds(50)),
        ("I owe him fifty pounds for the gig", pounds(50), pounds(50)),
        ("I owe him fifty pounds for the gig", "£5", None),
        ("I owe him 50 euros for the gig", 50, None),
        ("is £50 enough?", "£50", None),
        ("anything but £50", "£50", None),
        ("whatever it takes", [1], None),
    ],
)
def test_segue_reads_a_typed_value_itself(text, given, stored):
    assert after(*TO_TOM, (text, answer(amount=given))).filled.get("amount") == stored


@pytest.mark.parametrize(
    ("earlier", "given", "stored"),
    [
        ("List payees", "Raj Patel", "Raj Patel"),
        ("List payees", "payees:", None),
        (("I had lunch with Nadia", OTHER), "Nadia", "Nadia"),
        (("it was not Nadia", OTHER), "Nadia", None),
        ("Fees", "free", None),
    ],
)
def test_a_message_may_refer_to_a_value_that_was_named_earlier(earlier, given, stored):
    bank = after(earlier, ("wire something to that person", start("transfer", recipient=given)))
    assert bank.filled.get("recipient") == stored


def test_a_choice_may_be_described_but_not_swapped_for_the_one_that_is_named():
    assert after("Block a card", ("the shiny one", answer(card="Gold Mastercard"))).filled["card"] == "id-2"
    assert after("Block a card", ("my Visa debit is gone", answer(card="Gold Mastercard"))).filled.get("card") != "id-2"


def test_a_refused_flow_or_cancel_is_not_chosen():
    assert after(("I don't want to close my account", start("close"))).state().dialogue["active_task"] is None
    assert after(*TO_TOM, ("don't cancel, I'm finding my glasses", CANCEL)).filled == {"recipient": "Tom"}


def test_the_models_reading_outranks_the_built_in_one():
    assert after("Send money", ("my kids are screaming", OTHER)).filled == {}
    for reason in ("Block a card", "I could never get to speak to a human"):
        assert after("Close my account", (reason, answer(reason=reason))).filled == {"reason": reason}
    assert after(*AT_CONFIRMATION, ("wrong one", reopen("recipient"))).said[-1] == "recipient?"


def test_a_model_that_gives_up_does_not_overrule_an_answer():
    assert after("Send money", ("Tom", NONE)).filled == {"recipient": "Tom"}


@pytest.mark.parametrize("command", [NONE, OTHER])
def test_a_question_that_no_flow_is_for_goes_to_the_help_centre(command):
    model, article = Model(json.dumps(command)), SimpleNamespace(path="parking.md")
    found = SimpleNamespace(articles=(article,), sure=True)
    help_centre = SimpleNamespace(search=lambda text: found, documents=[article])
    assert understand(model, "where do I park?", help_centre=help_centre) == [Quote(article)]
    assert understand(model, "where do I park?") == [CannotHandle()]


def test_the_model_cannot_say_yes():
    bank = after(*AT_CONFIRMATION, ("spot on, fire away", answer(sure=True)))
    assert (bank.writes, bank.said[-1]) == ([], "Is that right?")


@pytest.mark.parametrize(
    "messages",
    [
        ("Block a card", ("the shiny one", answer(card="Gold Mastercard"))),
        ("Review my plan", ("it's too dear for me", answer(keep=False))),
        (("EDF wants £80 off me", start("bill", biller="EDF", amount="£80")), "tomorrow"),
        ("Pay a bill", "EDF", "£80", ("sorry, make it £90", THANKS), "tomorrow"),
    ],
    ids=["a choice", "a no", "before a later answer", "a correction that it passes over"],
)
def test_what_only_the_model_has_read_needs_a_yes_before_a_write(messages):
    bank = after(*messages)
    assert bank.writes == []
    assert "go ahead" in bank.said[-1]
    assert len(bank.send("yes").writes) == 1


def test_a_part_of_a_plain_answer_needs_no_further_yes():
    bank = after("Close my account", ("well, high charges really", answer(reason="high charges")))
    assert bank.writes == [("close", {"reason": "high charges"})]


def test_the_model_alone_cannot_fill_a_session_slot():
    bank = after("Visit us", "482913", ("the one by the canal", answer(branch="Camden")))
    assert "branch" not in bank.filled


@pytest.mark.parametrize(
    "burst",
    [
        ("yes", ("is that wise?", start("fees"))),
        ("yes", ("£50 is far more than I have", answer(amount="£50"))),
        ("yes", ("also Fees", reopen("amount"))),
        (("no, make it £60", THANKS), "yes"),
        (("Pay a bill first of all", THANKS), "yes"),
    ],
)
def test_the_model_can_stop_an_action_but_cannot_hide_an_objection(burst):
    assert after(*AT_CONFIRMATION).send(*burst).writes == []


def test_an_old_button_gives_no_consent_to_a_flow_that_the_model_picks():
    bank = after("Block a card").send(("hmm, bills", start("bill")), ("Visa debit", start("close", reason="Visa")))
    assert bank.writes == []


@pytest.mark.parametrize("seed", range(40))
def test_a_random_model_causes_no_write_and_no_value_of_its_own(seed):
    choose = random.Random(seed).choice
    bank, without_model = Bank(Model()), Bank(None)
    with_model, texts = bank.reply, ["yes", "ok", "Tom", "£50", "tomorrow", "is it wise?", "no, £60", "what a day"]

    def reply(request):
        draft = with_model(request)
        assert "Mallory" not in str(draft.dialogue.tasks)
        assert "777" not in str([each.slots for each in draft.dialogue.tasks])
        assert not draft.action or draft.action == without_model.reply(request).action
        return draft

    def command():
        values = [True, False, "yes", "Mallory", "£777", "Tom", "£50", "Visa debit", None]
        slots = {name: choose(values) for name in (*SLOTS, "recipient", "biller", "reason", "go ahead?")}
        return choose([start(choose(list(FLOWS)), **slots), answer(**slots), answer(**slots), reopen("amount"), THANKS])

    bank.reply = reply
    bank.send(choose(["Send money", "Pay a bill", "Block a card", "Review my plan"]))
    for _ in range(12):
        bank.send(*((choose(texts), command(), command()) for _ in range(choose([1, 1, 2]))))
    assert bank.model.prompts


def test_the_model_sees_the_conversation_up_to_each_message_of_a_burst():
    bank = after(*TO_TOM).send("about that", "one more thing")
    first, last = (json.loads(prompt[1].content) for prompt in bank.model.prompts[-2:])
    assert first["history"][-2:] == [{"customer": "Tom"}, {"bot": "amount?"}]
    assert last["history"] == [*first["history"], {"customer": "about that"}]
    assert last["active_task"]["values"] == {"recipient": "Tom"}
    assert (last["open_question"]["text"], last["timezone"], last["currency"]) == ("amount?", "Europe/London", "GBP")
    assert len({prompt[0] for prompt in bank.model.prompts}) == 1


def test_the_model_sees_labels_and_called_slots_but_no_secret_or_closed_flow():
    bank = after("Visit us", "my code is 482913", "Soho", "some day soon")
    assert bank.model.context["active_task"]["values"] == {"code": "(hidden)", "branch": "(hidden)"}
    bank.send("Block a card").send("the shiny one")
    assert bank.model.context["active_task"]["slots"]["card"]["choices"] == ["Visa debit", "Gold Mastercard"]
    assert [word for word in ("482913", "id-1", "lounge", "sign_in") if word in str(bank.model.prompts)] == []


@pytest.mark.parametrize(("count", "listed"), [(100, 100), (500, 500), (2000, 1000)])
def test_a_large_bot_fits_the_list(count, listed):
    flows = {f"flow_{n:04}": named("Some other matter..", description="long " * 200) for n in range(count - 1)}
    config, model = FlowConfig.model_validate({"flows": flows | {"last": named("Warranty")}}), Model()
    understand(model, "about that warranty", config=config)
    lines = model.prompts[0][0].removeprefix(INSTRUCTIONS)
    assert (lines.count("\n"), len(lines) <= MAX_LIST) == (listed, True)
    assert "\nlast " in lines
    assert "last" in model.context["some_flows_in_detail"]


@pytest.mark.parametrize(
    "written",
    [
        '{"command": "cancel", "flows": null, "slots": null}',
        'Sure {so}:\n```json\n{"commands": [{"command": "cancel"}]}\n```\nDone {}.',
        '<think>{"command": "person"} or {</think>[{"flows": [], "command": "cancel"}]',
    ],
)
def test_commands_are_found_in_any_wrapping(written):
    assert [each.command for each in find_readings(written)] == ["cancel"]


@pytest.mark.parametrize(
    ("written", "level"),
    [
        (CallFailed("timed out"), "WARNING"),
        ("Certainly! I can help with that money.", "ERROR"),
        ('{"commands": [{"command": "cancel"}, {"command": "sta', "ERROR"),
        ('{"command": "answer", "slots": ' + "[" * 5000, "ERROR"),
        ('{"command": "dance"}', "ERROR"),
        *((json.dumps(start(flow_id)), "ERROR") for flow_id in ("unknown", "sign_in", "system_completed")),
    ],
    ids=range(8),
)
def test_a_bad_answer_falls_back_and_is_logged_without_the_message(written, level, caplog):
    assert understand(Model(written), "send money please") == [StartFlow("transfer")]
    assert [record.levelname for record in caplog.records] == [level]
    assert "money" not in caplog.text


@pytest.mark.parametrize(
    "messages",
    [
        ("hello", "let me talk to a human"),
        ("Block a card", "the second one", "thanks"),
        ("Review my plan", "yes"),
        ("Visit us", "482913", "Soho", "tomorrow"),
    ],
)
def test_a_plain_message_needs_no_call(messages):
    assert after(*messages).model.prompts == []


def test_no_call_is_made_without_an_open_flow():
    model = Model()
    understand(model, "what a day", config=FlowConfig())
    understand(model, "what a day", Situation(may_request=lambda flow_id: False))
    assert model.prompts == []


def test_the_last_call_ends_within_the_turns_time():
    model, longest = Model(), LanguageModelSettings.model_json_schema()["properties"]["timeout_seconds"]["maximum"]
    understand(model, "what a day", Situation(seconds_spent=LAST_CALL_SECONDS + 0.1))
    assert model.prompts == []
    assert (LAST_CALL_SECONDS + longest) * 1000 <= wiring.FLOW_THINKING_MS
