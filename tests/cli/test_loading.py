import json

import pytest
import yaml

from segue_cli.bot.loading import load_bot
from segue_cli.errors import CommandError
from tests.cli.bots import FLOWS, edited, write_bot

FILE = "flow_config/flows.yml"


def faq(flow_id, text):
    say = {"id": "say", "type": "action", "action": "action_response", "args": {"text": text}, "next": "end"}
    steps = [{"id": "start", "type": "start", "next": "say"}, say, {"id": "end", "type": "end"}]
    return json.dumps({"flows": {flow_id: {"examples": [text], "steps": steps}}})


@pytest.mark.parametrize(
    "files",
    [
        {FILE: "\ufeff" + FLOWS},
        {FILE: FLOWS.replace("\n", "\r\n")},
        {FILE: FLOWS.encode("utf-16")},
        {FILE: f"---\n{FLOWS}---\n"},
        {FILE: json.dumps(yaml.safe_load(FLOWS), indent="\t")},
        {FILE: None, "flow_config/FLOWS.YAML": FLOWS},
        {"flow_config/._flows.yml": b"\x00\x05", "flow_config/empty.yml": "# soon\nflows:\n"},
        {"flow_config/more.yml": "slots: {sure: {type: boolean}}"},
        edited("{id: stop, type: end}", "{<<: {id: other, type: end}, id: stop}"),
    ],
    ids=["bom", "crlf", "utf-16", "markers", "json", "name", "strays", "slot twice", "merge"],
)
def test_a_file_as_people_save_it_gives_the_same_bot(tmp_path, files):
    assert load_bot(write_bot(tmp_path / "a", files)).config == load_bot(write_bot(tmp_path / "b")).config


@pytest.mark.parametrize("word", ["yes", "no", "on", "010", "12:30", "1.50", "true", "2026-01-02", "42"])
def test_text_stays_text(tmp_path, word):
    flows = FLOWS.replace('"A.\\n\\nB.\\n\\nC."', word).replace("[when are you open]", f"[{word}]")
    bot = load_bot(write_bot(tmp_path, {FILE: flows, "bot.yml": f"fallback_text: {word}"}))
    hours = bot.config.flows["hours"]
    assert (hours.examples, hours.steps[1].args) == ([word], {"text": word, "delay_after": 0})
    assert bot.settings.fallback_text == word


def test_an_actions_arguments_are_typed_as_in_json(tmp_path):
    files = edited("pay_back,", "pay_back, args: {a: [1, 2.5, true, null, '3'], b: [010, no, 12:30]},")
    args = load_bot(write_bot(tmp_path, files)).config.flows["refund"].steps[4].args
    assert json.dumps(args) == '{"a": [1, 2.5, true, null, "3"], "b": ["010", "no", "12:30"]}'


def test_settings_are_read_as_their_types(tmp_path):
    settings = "session_timeout_minutes: 0.5\nhistory_messages: 010\nchannels:\n  no: {typing: on}\n  sms:\n"
    read = load_bot(write_bot(tmp_path, {"bot.yaml": settings})).settings
    assert (read.session_timeout_minutes, read.history_messages, read.channel("no").typing) == (0.5, 10, True)


def test_json_may_escape_an_emoji(tmp_path):
    text = "Hi 😀 \\ud83d"
    assert load_bot(write_bot(tmp_path, {FILE: faq("hi", text)})).config.flows["hi"].examples == [text]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
TOWER = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (BOMB, ":7: error: aliases expand to more than"),
        (TOWER, ":51: error: values are nested more than 50"),
        ("[" * 200_000, ":1: error: values are nested more than 50"),
        ("a: &a [*a]", ":1: error: `*a` names no anchor"),
        ("flows: {}\nslots: {}\nflows: {}", ":3: error: `flows` is given twice, first on line 1"),
        ("slots: {}\n---\nflows: {}", ":3: error: a second YAML document"),
        ("slots: !!python/object/apply:print [x]", ":1: error: the YAML tag"),
        ("slots:\n\ta: {}", "Line 2 is indented with a tab"),
        ("flows:\u00a0{}\nslots: {}", "Line 1 has a no-break or full-width space"),
        ("flows：\nslots: {}", "Line 1 has a full-width colon"),
        ("```yaml\nslots: {}\n```", "Remove the Markdown fence on line 1"),
        ('slots:\n  a:\n    pattern: "\\d+"', "Put the pattern on line 3 in single quotes"),
        ("slots:\n  a: {label: 订单}".encode("gbk"), ":2: error: this is not UTF-8 text"),
        ("slots:\n  a: {label: Hello, there}", ":2: error: `there` has no value"),
        ("slots:\n  a:\n    label: {{ slots.a }}", ":3: error: a key must be plain text"),
        ("\ufeffslots:\r\n  a:\r\n    label: 单号 #{{ slots.a }}\r\n", ":3: error: YAML would cut this text short"),
        ("- a", ":1: error: this entry must be a mapping"),
        (b" " * (10 * 2**20 + 1), "larger than 10 MB"),
    ],
    ids=range(18),
)
def test_an_unreadable_file_is_refused_with_its_cause(tmp_path, content, expected):
    with pytest.raises(CommandError, match="1 error in the bot") as refusal:
        load_bot(write_bot(tmp_path, {FILE: content}))
    assert expected in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "language"), [("where is my 包裹 please", "en"), ("查一下 iPhone {{ 'a lot of code words' }}", "zh")]
)
def test_the_language_is_worked_out_from_the_flows(tmp_path, text, language):
    assert load_bot(write_bot(tmp_path, {FILE: faq("a", text)})).settings.language == language


@pytest.mark.parametrize(("settings", "option", "read"), [("", None, "en"), ("zh", None, "zh"), ("zh", "en", "en")])
def test_only_the_languages_own_folders_are_read(tmp_path, settings, option, read):
    files = {f"flow_config/{language}/a.yml": faq(language, "text") for language in ("en", "zh")}
    files |= dict.fromkeys(["tests/a.yml", "tests/en/a.yml", "tests/zh/a.yml"], "")
    bot = load_bot(write_bot(tmp_path, files | {"bot.yml": f"language: {settings}"}), option)
    assert list(bot.config.flows) == ["refund", "hours", read]
    assert [file.parent.name for file in bot.test_files()] == ["tests", read]


def test_an_empty_folder_is_a_bot_only_where_an_agent_answers(tmp_path):
    assert load_bot(tmp_path, needs_flows=False).settings.language is None
    with pytest.raises(CommandError, match="the bot has no flows"):
        load_bot(tmp_path)
    with pytest.raises(CommandError, match="is not a folder"):
        load_bot(tmp_path / "missing", needs_flows=False)
