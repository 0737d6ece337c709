import json
from typing import get_args

from segue.bot import commands, values
from segue.bot.knowledge.articles import Article
from segue.bot.understanding.matcher import Matcher
from segue_cli.bot.loading import load_bot
from segue_cli.in_memory.explanation import PROBLEMS, Explainer
from tests.cli.bots import IN_SHANGHAI, SPEAKS_FIRST, run, write_bot
from tests.cli.test_chat import chat, lines

FIRST, SECOND = (Article(path, "Title", None, "Text.") for path in ("a.md", "en/b.md"))
EVERY_COMMAND = [
    commands.StartFlow("refund"),
    commands.SetSlot("tip", {"amount": 5, "currency": "USD"}),
    commands.Cancel(),
    commands.Resume(),
    commands.Clarify(("refund", "hours")),
    commands.Repeat(),
    commands.HandOver(),
    commands.Courtesy("thanks"),
    commands.CannotHandle(),
    commands.Quote(FIRST),
    commands.OfferArticles((FIRST, SECOND)),
]


def explained(folder, *understood):
    explainer = Explainer(Matcher.train(load_bot(write_bot(folder)).config))
    explainer.watch(lambda text, situation: list(understood))("some text", commands.Situation())
    return explainer


def test_each_answer_says_how_its_message_was_understood(tmp_path):
    files = IN_SHANGHAI | {"knowledge/gifts/wrap.md": "# Gift wrapping\n\nGift wrapping costs $2."}
    stdin = lines(
        "how much is gift wrapping?", "deliver it on 5 March 2040", "20", "20 euros", "talk to a person", "hi"
    )
    _, answers, _ = chat(tmp_path, stdin, files)
    _, started, refused, answered, _, unread = (answer["understood"] for answer in answers)
    assert [answer["sources"] for answer in answers] == [["gifts/wrap.md"], [], [], [], [], []]
    assert started["commands"] == [
        {"command": "start_flow", "flow_id": "delivery", "chosen": False},
        {"command": "set_slot", "name": "day", "value": "2040-03-05"},
    ]
    best, second, _ = started["candidates"]
    assert (best["flow_id"], best["score"] > second["score"]) == ("delivery", True)
    assert (refused["asking"], refused["commands"][0]["problem"]) == ("tip", "which_currency")
    assert answered["candidates"] == []
    assert unread == {"asking": None, "commands": [], "candidates": []}


def test_sources_are_best_first_whether_quoted_or_offered(tmp_path):
    for command in (commands.Quote(FIRST, others=(SECOND,)), commands.OfferArticles((FIRST, SECOND))):
        assert explained(tmp_path, command).as_json()["sources"] == ["a.md", "en/b.md"]


def test_every_command_and_problem_can_be_explained(tmp_path):
    assert set(map(type, EVERY_COMMAND)) == set(get_args(commands.Command))
    assert set(get_args(values.Problem)) <= set(PROBLEMS)
    explainer = explained(tmp_path, *EVERY_COMMAND)
    assert len(json.loads(json.dumps(explainer.as_json()))["understood"]["commands"]) == len(EVERY_COMMAND)
    assert explainer.in_words().count("\n") == len(EVERY_COMMAND) + 1


def test_a_flow_that_its_guard_closed_is_named(tmp_path):
    stdin = lines("show my loyalty points") + lines("show my loyalty points", customer={"level": 2})
    guest, member = (answer["understood"]["candidates"][0] for answer in chat(tmp_path, stdin, SPEAKS_FIRST)[1])
    assert (guest["flow_id"], guest["closed"], "closed" in member) == ("points", True, False)
    _, out, _ = run("chat", "--bot", tmp_path, stdin="show my loyalty points\n/why")
    assert "It asks for the flow `points`, which is closed because its `if` does not hold." in out


def test_why_explains_the_last_message(tmp_path):
    typed = "deliver it tomorrow\n/why\n20\n/why\n/restart\n/why"
    _, out, _ = run("chat", "--bot", write_bot(tmp_path, IN_SHANGHAI), stdin=typed)
    _, started, refused, restarted = out.split("you> /why")
    assert "It asks for the flow `delivery`." in started
    assert "Nearest flows: delivery " in started
    assert "The bot had asked for `tip`.\n     No value was taken: the currency is not clear." in refused
    assert "Nothing to explain" in restarted
