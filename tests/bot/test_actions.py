import sys
import threading

import pytest

from segue.bot.actions import PythonActions
from segue.contracts.agent import ActionCall, ActionResult
from segue.contracts.messenger import Download


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])

    def load(source, secrets=dict):
        (tmp_path / "actions.py").write_text("from segue import action\n" + source)
        return PythonActions(tmp_path, secrets)

    return load


def run(actions, seconds=5, **call):
    return actions.run(ActionCall(name="go", **call), "customer", "key", seconds)


def test_an_action_gets_its_call_and_its_sibling_modules(load, tmp_path):
    (tmp_path / "shop_prices.py").write_text("BOOTS = 89")
    source = """
import shop_prices
@action
def go(call):
    call.say(f"{call.sender_id} {call.idempotency_key} {call.secrets['token']}")
    call.slots["items"].clear()
    return {"total": (call.args["count"] * shop_prices.BOOTS,)}
"""
    slots = {"items": ["boots"]}
    result = run(load(source, lambda: {"token": "t"}), args={"count": 2}, slots=slots)
    assert result == ActionResult({"total": [178]}, ["customer key t"])
    assert slots == {"items": ["boots"]}


def test_an_action_may_be_async_and_secrets_are_read_only_on_demand(load):
    assert run(load("async def go(call): return {'a': 1}", secrets=pytest.fail)).slots == {"a": 1}


def test_only_an_action_marked_so_is_read_only(load):
    actions = load("@action(read_only=True)\ndef a(call): ...\n@action\ndef b(call): ...\ndef c(call): ...")
    assert [actions.is_read_only(name) for name in "abcd"] == [True, False, False, False]
    assert not load("raise RuntimeError").is_read_only("a")


@pytest.mark.parametrize(
    ("source", "logged"),
    [
        ("def go(call): raise ValueError(call.slots)", "ValueError at actions.py:2 in go"),
        ("def go(call): raise SystemExit(call.slots)", "SystemExit at actions.py:2 in go"),
        ("import no_such_package", "ModuleNotFoundError at actions.py:2"),
        ("", "no such function"),
    ],
)
def test_a_failure_is_a_result_and_is_logged_without_values(load, caplog, source, logged):
    assert run(load(source), slots={"reason": "private"}) == ActionResult(status="failed")
    assert logged in caplog.text
    assert "private" not in caplog.text


@pytest.mark.parametrize(
    ("line", "logged"),
    [
        ("return 'private'", "returned str"),
        ("return {'private': object()}", "it returned a object"),
        ("return {'a': float('nan')}", "JSON"),
        ("return {'a': '\\ud800'}", "JSON"),
        ("call.say('private' * 9999)", "16 KB"),
    ],
)
def test_an_action_whose_result_cannot_be_stored_has_still_succeeded(load, caplog, line, logged):
    assert run(load(f"def go(call): {line}")) == ActionResult(unusable=True)
    assert logged in caplog.text
    assert "private" not in caplog.text


def test_ordinary_python_values_are_stored_as_json(load):
    source = """
import dataclasses, datetime, decimal, uuid, pydantic
class Order(pydantic.BaseModel):
    total: decimal.Decimal
Line = dataclasses.make_dataclass("Line", ["count"])
def go(call):
    return {"order": Order(total="12.50"), "line": Line(decimal.Decimal(2)), "day": datetime.date(2030, 1, 2),
            "tags": {"a"}, "id": uuid.UUID(int=0)}
"""
    assert run(load(source)).slots == {
        "order": {"total": 12.5},
        "line": {"count": 2},
        "day": "2030-01-02",
        "tags": ["a"],
        "id": "00000000-0000-0000-0000-000000000000",
    }


def test_an_action_that_runs_out_of_time_is_unknown_until_it_ends(load):
    release = threading.Event()
    result = run(load("def go(call): call.secrets", secrets=release.wait), seconds=0.01)
    assert (result.status, result.wait(0)) == ("unknown", "unknown")
    release.set()
    assert result.wait(10) == "succeeded"


@pytest.mark.parametrize(
    ("raised", "status"),
    [
        ("TimeoutError", "unknown"),
        ("ConnectionResetError", "unknown"),
        ("http.client.RemoteDisconnected", "unknown"),
        ("urllib.error.URLError(TimeoutError())", "unknown"),
        ("urllib3.exceptions.ReadTimeoutError(None, '/', '')", "unknown"),
        ("botocore.exceptions.ReadTimeoutError(endpoint_url='')", "unknown"),
        ("botocore.exceptions.ConnectionClosedError(endpoint_url='')", "unknown"),
        ("type('ReadTimeout', (Exception,), {})", "unknown"),
        ("ValueError from TimeoutError()", "unknown"),
        ("ExceptionGroup('', [ValueError(), TimeoutError()])", "unknown"),
        ("ConnectionRefusedError", "failed"),
        ("urllib3.exceptions.NewConnectionError(None, '')", "failed"),
        ("(error := ValueError('Timeout')) from error", "failed"),
    ],
)
def test_an_action_whose_own_call_got_no_answer_is_unknown(load, raised, status):
    source = f"import botocore.exceptions, http.client, urllib.error, urllib3\ndef go(call): raise {raised}"
    assert run(load(source)) == ActionResult(status=status)


def test_a_time_out_is_unknown_even_if_the_action_raises_its_own_error_instead(load):
    source = "def go(call):\n try: raise TimeoutError\n except OSError: raise ValueError from None"
    assert run(load(source)).status == "unknown"


def test_an_action_downloads_an_attachment_for_its_own_customer(load, tmp_path):
    load("@action\ndef go(call):\n    return {'file': call.download(call.attachments[0]).decode()}")
    actions = PythonActions(tmp_path, dict, lambda sender, file, _: Download("", f"{sender} {file['id']}".encode()))
    assert run(actions, attachments=[{"id": 7}]).slots == {"file": "customer 7"}
