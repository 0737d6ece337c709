import pytest

from segue.bot import package as bot_package
from segue.contracts.api import MessageRequest
from segue.contracts.settings import BOT_PACKAGE, find_bot_package, load_settings
from segue.in_memory import VirtualClock
from segue_cli.bot.loading import load_bot
from segue_cli.bot.package import write_package
from segue_cli.in_memory.stack import InMemoryStack
from tests.cli.bots import write_bot
from tests.support.encoders import english


def test_a_packaged_bot_answers_with_its_own_actions(tmp_path, monkeypatch):
    bot = load_bot(write_bot(tmp_path / "bot", {"bot.yml": "history_messages: 3", "settings.json": "its own"}))
    write_package(bot, tmp_path / "python", english())
    monkeypatch.syspath_prepend(tmp_path / "python")
    package, frames = find_bot_package(), []
    assert load_settings() == bot.settings
    agent = bot_package.load_agent(package, bot.settings, dict, None, None)
    stack = InMemoryStack(bot.settings, agent, VirtualClock(), "c", frames.append)
    for text in ("give me my money back", "123456", "yes"):
        stack.reply(stack.accept(MessageRequest(sender_id="c", text=text)).generation)
    assert {"Refund boots?", "See R-1."} <= {frame.get("content") for frame in frames}


def test_only_the_bots_code_and_data_are_packed(tmp_path):
    kept = ["actions.py", "bot.yml", "data/prices.csv", "shop/tests/data.json"]
    left = [".env", "prod.env", "data/.key", "tests/a.yml", "__pycache__/a.pyc", "env/pyvenv.cfg", "env/lib/a.py"]
    left += ["knowledge/a.png", "model/model.safetensors"]
    bot = load_bot(write_bot(tmp_path, dict.fromkeys(kept[1:] + left, "") | {"bot.yml": "encoder: ./model"}))
    (tmp_path / "data/up").symlink_to(tmp_path)
    for _ in range(2):
        write_package(bot, tmp_path / "build/python", None)
    files = tmp_path / "build/python" / BOT_PACKAGE / bot_package.OWN_FILES
    assert sorted(file.relative_to(files).as_posix() for file in files.rglob("*") if file.is_file()) == kept


def test_a_missing_layer_is_named():
    with pytest.raises(FileNotFoundError, match="the bot's layer"):
        find_bot_package()
