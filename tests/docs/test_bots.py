"""The bots in the tutorial and the recipes, made of the files that those pages say to save."""

import json
import re
import subprocess

import pytest

from tests.support.on_moto import ROOT
from tests.support.serving import SEGUE, eventually, serve

RECIPES = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
ACCOUNTS = """
def send_code(email, key): pass
def check_code(email, code, key): return "A-7" if (email, code) == ("kim@example.com", "246810") else None
"""


def saved(page, folder):
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    for name, content in re.findall(r"(?s)Save this as `mybot/(\S+)`:\s+```\w+\n(.*?)```", text):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    return folder


@pytest.fixture
def tutorial(tmp_path):
    return saved("writing-a-bot.md", tmp_path)


@pytest.fixture
def recipes(tmp_path):
    (tmp_path / "accounts.py").write_text(ACCOUNTS)
    return saved("recipes.md", tmp_path)


def segue(*words, stdin=""):
    done = subprocess.run([SEGUE, *words], input=stdin, capture_output=True, encoding="utf-8", check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def play(bot, *turns):
    """Each turn is a message, and the words that its reply must hold."""
    bodies = [{"sender_id": "me"} | (sent if isinstance(sent, dict) else {"text": sent}) for sent, _ in turns]
    answers = segue("chat", "--json", "--bot", bot, stdin="\n".join(map(json.dumps, bodies))).splitlines()
    for (sent, expected), answer in zip(turns, answers, strict=True):
        said = " ".join(segment["text"] for segment in json.loads(answer)["segments"])
        assert expected in said, sent


def request_with(field):
    """The JSON body in the recipes that has this field."""
    bodies = map(json.loads, re.findall(r"(?s)(?:```json\n|-d ')(\{.*?\})(?:\n```|')", RECIPES))
    return next(body for body in bodies if field in body)


@pytest.mark.parametrize("bot", ["tutorial", "recipes"])
def test_the_check_finds_nothing(bot, request):
    assert "0 errors, 0 warnings" in segue("check", "--bot", request.getfixturevalue(bot))


def test_the_tutorials_bot_does_what_its_table_says(tutorial):
    play(
        tutorial,
        ("change my address for order 123456", "Where should it go?"),
        ("one moment", "take your time"),
        ("Elm St", "the street and the town"),
        ("12 Elm Street, Leeds", "Send 123456 to 12 Elm Street, Leeds?"),
        ("sorry, it's 654321", "Send 654321 to"),
        ("yes", "arrive on Friday"),
        ("I have moved", "Which order?"),
        ("cancel", "stopped"),
        ("talk to a person", "passing you"),
    )


def test_only_a_member_gets_the_offer(recipes):
    asks = {"text": "offers for members"}
    play(
        recipes,
        (asks | {"metadata": {"tier": "gold"}}, "not something I can help with"),
        (asks | {"customer": request_with("customer")["customer"]}, "10% off, Kim"),
        (asks | {"customer": {}}, "not something I can help with"),
    )


def test_only_the_right_code_signs_in_and_it_is_asked_for_once(recipes):
    play(
        recipes,
        ("show my account", "email address?"),
        ("kim@example.com", "What is it?"),
        ("cancel", "stopped"),
        ("show my account", "email address?"),
        ("kim@example.com", "What is it?"),
        ("111111", "wrong or too old"),
        ("cancel", "stopped"),
        ("show my account", "email address?"),
        ("kim@example.com", "What is it?"),
        ("111111", "wrong or too old"),
        ("246810", "Your account is A-7"),
        ("show my account", "Your account is A-7"),
        ({"text": "show my account", "customer": {"id": "someone else"}}, "email address?"),
    )


def test_the_requests_work_on_the_example_shop(tmp_path):
    token, notice = request_with("customer"), request_with("trigger_id")
    with serve(tmp_path, "--bot", ROOT / "layers/bot") as shop:
        key = shop.ok("POST", "/v1/tokens", token)["token"]
        assert shop.call("POST", "/v1/triggers", notice)[0] == 202
        eventually(lambda: shop.heard("c-1001") == ["Good news: order 100245 has shipped."])
        assert shop.call("POST", "/v1/messages", {"sender_id": "c-1001", "text": "check my order"}, key=key)[0] == 202
        eventually(lambda: shop.events("c-1001", "bot_message")[-1].get("options") == ["Snow boots", "Down jacket"])
