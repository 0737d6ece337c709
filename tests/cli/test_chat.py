import json
import subprocess
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from segue.contracts.clock import SystemClock
from segue_cli.bot.loading import load_bot
from segue_cli.in_memory import terminal
from segue_cli.in_memory.clocks import SkippingClock
from tests.cli.bots import ACTIONS, IN_SHANGHAI, SPEAKS_FIRST, command, edited, run, write_bot


def lines(*texts, sender="c", **fields):
    return "".join(json.dumps({"sender_id": sender, "text": text, **fields}) + "\n" for text in texts)


def chat(folder, stdin, files=None, env=None):
    status, out, err = run("chat", "--json", "--bot", write_bot(folder, files), stdin=stdin, env=env)
    return status, [json.loads(line) for line in out.splitlines()], err


def said(answer):
    return [segment["text"] for segment in answer["segments"]]


def test_each_line_is_answered_before_the_next_is_written(tmp_path):
    words = command("chat", "--json", "--bot", write_bot(tmp_path))
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        for text in ("I want a refund", "123456"):
            print(lines(text), end="", file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline())
    assert (said(answer), answer["segments"][0]["options"]) == (["Refund boots?"], ["Yes", "No"])
    assert answer["dialogue"]["active_task"]["slots"] == {"order_number": "123456", "item": "boots"}
    assert (answer["mode"], process.returncode) == ("BOT_ACTIVE", 0)


def test_a_bad_line_gets_an_error_and_the_rest_go_on(tmp_path):
    bad = b'{\n{"text": "hi"}\n\xff\n' + lines("x" * 10_001, "x" * 600_000).encode()
    status, answers, _ = chat(tmp_path, b"\xef\xbb\xbf" + lines("hi").encode() + bad + b"\r\n" + lines("hi").encode())
    codes = [answer.get("error", {}).get("code") for answer in answers]
    assert (status, codes) == (1, [None, *["invalid_request"] * 4, "too_large", None])
    assert "sender_id" in answers[2]["error"]["message"]


def test_a_busy_sender_meets_no_rate_limit_and_ends_no_other_session(tmp_path):
    files = edited("delay_after: 0", "delay_after: 30000") | {"bot.yml": "messages_per_minute: 1"}
    stdin = lines("I want a refund") + lines(*["when are you open"] * 70, sender="d", channel="sms") + lines("123456")
    status, answers, _ = chat(tmp_path, stdin, files)
    assert (status, said(answers[-2]), said(answers[-1])) == (0, ["A.", "B.", "C."], ["Refund boots?"])


def test_what_an_action_prints_or_raises_goes_to_stderr(tmp_path):
    body = 'print("printed"); __import__("os").write(1, b"written"); raise ValueError("no such order")'
    actions = ACTIONS.replace('return {"item": "boots"}', body)
    status, answers, err = chat(tmp_path, lines("I want a refund", "123456"), {"actions.py": actions})
    assert (status, len(answers)) == (0, 2)
    assert all(text in err for text in ("printed", "written", "actions.py:8", "no such order"))


def test_text_is_utf_8_and_one_line_whatever_the_locale(tmp_path):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    stdin = '{"sender_id": "客户", "object": {"type": "order", "id": "123456", "title": "雪地\u2028靴"}}'
    _, [answer], _ = chat(tmp_path, stdin, env=ascii_only)
    assert answer["dialogue"]["focused_object"]["title"] == "雪地\u2028靴"


def test_a_language_model_is_called_with_its_key(tmp_path):
    calls = []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            calls.append((self.path, self.headers["authorization"], body["model"]))
            self.send_error(500)

    with HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        files = {"bot.yml": f"language_model: {{url: 'http://127.0.0.1:{server.server_port}/v1', model: m}}"}
        status, _, _ = chat(tmp_path, lines("the boots leak badly"), files, env={"LANGUAGE_MODEL_API_KEY": "k"})
        server.shutdown()
    assert (status, calls) == (0, [("/v1/chat/completions", "Bearer k", "m")])


@pytest.mark.parametrize(
    ("options", "now", "tomorrow"),
    [([], "2030-01-01T20:00", "2030-01-02"), (["--json"], "2030-01-01T20:00:00Z", "2030-01-03")],
    ids=["in the bot's timezone", "with an offset"],
)
def test_now_sets_the_clock(tmp_path, options, now, tomorrow):
    stdin = lines("book a delivery", "tomorrow") if options else "book a delivery\ntomorrow"
    _, out, _ = run("chat", *options, "--now", now, "--bot", write_bot(tmp_path, IN_SHANGHAI), stdin=stdin)
    assert f"Any tip for {tomorrow}?" in out


@pytest.mark.parametrize(("now", "remedy"), [("noon", "write an ISO time"), ("0001-01-01", "give a year from")])
def test_a_bad_now_is_refused(now, remedy):
    status, _, err = run("chat", "--now", now)
    assert (status, f"--now: cannot be `{now}`: {remedy}" in err) == (2, True)


def test_piped_lines_give_a_transcript(tmp_path):
    typed = ["/card order 123456 \x1b[2J", "I want a refund", "/state", "/operator Hello", "hi", "/bot", "yes", "/stat"]
    status, out, err = run("chat", "--bot", write_bot(tmp_path), stdin="\r\n".join([*typed, "/quit", "unread"]))
    shown = ["bot> Refund boots?\n     [Yes]  [No]", '"step_id": "confirm"', "operator> Hello", "the bot is silent"]
    assert [text for text in [*shown, "The bot has the conversation again"] if text not in out] == []
    assert (status, "\x1b" in out, "unread" in out) == (0, False, False)
    assert "Did you mean `/state`?" in err


def test_a_line_with_a_name_is_a_trigger(tmp_path):
    bodies = [
        {"name": "chat_opened"},
        {"name": "shipped", "slots": {"parcel": 7}},
        {"name": "shiped"},
        {"text": "talk to a person"},
        {"name": "shipped"},
        {"sender_id": "d", "text": "when are you open"},
    ]
    stdin = "".join(json.dumps({"sender_id": "c"} | body) + "\n" for body in bodies)
    _, (greeted, shipped, unknown, _, refused, other), _ = chat(tmp_path, stdin, SPEAKS_FIRST)
    assert (said(greeted), said(shipped)) == (["Welcome, guest."], ["Parcel 7 has left.", "Enjoy."])
    assert shipped["segments"][-1]["object"]["attributes"] == {"kilos": 2}
    assert [answer["error"]["code"] for answer in (unknown, refused)] == ["not_found", "conflict"]
    assert said(other) == ["A.", "B.", "C."]


def test_commands_sign_in_trigger_and_close_tasks(tmp_path):
    typed = ['/customer {"name": "Ann Lee"}', "/restart", '/trigger shipped {"parcel": "P  7"}', "I want a refund"]
    typed += ["/operator Done", "/trigger hours", "/bot close", "/state", "/trigger shiped", "/customer Ann"]
    _, out, err = run("chat", "--bot", write_bot(tmp_path, SPEAKS_FIRST), stdin="\n".join(typed))
    shown = ["Welcome, Ann Lee.", "[image https://shop.example/van.png]", "[parcel P  7] Boots", '"active_task": null']
    faults = ["refused while a person has the conversation", "Did you mean `shipped`?", "Write a JSON object"]
    assert [text for text in shown if text not in out] + [text for text in faults if text not in err] == []


def test_a_request_that_is_left_for_the_morning_gets_a_note(tmp_path):
    bot = write_bot(tmp_path, {"bot.yml": "office_hours: {mon-fri: 09:00-18:00}"})
    _, out, _ = run("chat", "--now", "2030-01-02T23:00", "--bot", bot, stdin="talk to a person")
    assert "Listed for a person to follow up when the office opens" in out


def test_the_terminal_greets_and_nudges(tmp_path, monkeypatch, segue):
    bot = load_bot(write_bot(tmp_path, SPEAKS_FIRST))
    clock, shown = SkippingClock(None), []
    keys = {"bot> Welcome, guest.": "I want a refund\r", "bot> Still there?": "/quit\r"}

    with create_pipe_input() as keyboard, create_app_session(keyboard, DummyOutput()):

        def show(line):
            shown.append("".join(text for _, text in line))
            keyboard.send_text(keys.get(shown[-1], ""))
            if shown[-1] == "bot> Which order?":
                clock.sleep(3 * 60_000)

        monkeypatch.setattr(terminal, "print_formatted_text", show)
        terminal.chat_in_terminal(bot, clock)
    assert (shown[1], shown[-3:-1]) == ("bot> Welcome, guest.", ["bot> Which order?", "bot> Still there?"])


def test_typing_in_the_terminal_interrupts_a_reply(tmp_path, monkeypatch, segue):
    bot = load_bot(write_bot(tmp_path, edited("delay_after: 0", "delay_after: 30000")))
    keys = {"bot> A.": "I want a refund\r", "bot> Which order?": "/quit\r"}
    shown, paused = [], threading.Event()

    class Clock(SystemClock):
        def sleep(self, milliseconds):
            if milliseconds > 20_000:
                paused.wait()

        def now(self):
            self.time = getattr(self, "time", 0) + 100
            return self.time

    with create_pipe_input() as keyboard, create_app_session(keyboard, DummyOutput()):

        def show(line):
            shown.append("".join(text for _, text in line))
            with suppress(KeyError):
                keyboard.send_text(keys[shown[-1]])

        monkeypatch.setattr(terminal, "print_formatted_text", show)
        keyboard.send_text("when are you open\r")
        terminal.chat_in_terminal(bot, Clock())
    paused.set()
    assert shown[2:5] == ["bot> A.", "you> I want a refund", "   · Interrupted: 2 segments not sent."]
    assert "bot> B." not in shown
