from textwrap import indent

import pytest

from segue_cli.main import main
from tests.cli.bots import ACTIONS, IN_SHANGHAI, SPEAKS_FIRST

TO_CONFIRMATION = "- user: I want a refund\n- user: 123456\n"


def script(steps, actions="{}"):
    return {"tests/a.yml": f"tests:\n- name: it\n  actions: {actions}\n  steps:\n{indent(steps, '  ')}"}


def test_the_examples_tests_pass_in_both_languages(segue, capsys):
    assert main(["test"]) == 0
    assert {line[:9] for line in capsys.readouterr().out.splitlines()[:-1]} == {"ok   [en]", "ok   [zh]"}


@pytest.mark.parametrize(
    "steps",
    [
        "- {user: [I want a refund, 123456], options: [Yes, No], state: {slots: {order_number: 123456, sure: null}}}",
        "- {card: {type: order, id: 123456}, user: I want a refund, state: {step: confirm, focused_object: 123456}}",
        TO_CONFIRMATION + "- {user: yes, bot: [Paid, See T-9], calls: [pay_back], state: {flow: null, paused: []}}",
        "- {user: when are you open, interrupted_after: 2, bot: A. B., not_bot: C., state: {mode: BOT_SENDING}}\n"
        "- {user: I want a refund, not_bot: C.}",
        "- {user: when are you open, interrupted_after: 1}\n- {wait_minutes: 1, bot: B. C.}",
        TO_CONFIRMATION + "- {wait_minutes: 59, user: hi, state: {flow: refund}}",
        TO_CONFIRMATION + "- {wait_minutes: 61, user: hi, state: {flow: null}}",
        "- {operator: Hello, user: hi, bot: [], state: {mode: HUMAN_ACTIVE}}\n"
        "- {hand_back: true, user: when are you open, bot: A.}",
    ],
    ids=["burst", "card", "stub", "interruption", "rest of reply", "same session", "new session", "handover"],
)
def test_a_true_test_passes(segue, tmp_path, steps):
    files = script(steps, "{pay_back: {slots: {ticket: T-9}}}")
    assert segue("test", files=files) == (0, "ok   [en] it\n1 passed, 0 failed.\n")
    assert not (tmp_path / "paid").exists()


@pytest.mark.parametrize(
    ("expectation", "expected", "got"),
    [
        ("bot: shoes", 'a reply with "shoes"', '"Refund boots?"'),
        ("bot: [boots, Refund]", 'a reply with "Refund" after the text listed before it', '"Refund boots?"'),
        ("bot: []", "no reply", '"Refund boots?"'),
        ("not_bot: boots", 'a reply without "boots"', '"Refund boots?"'),
        ("options: [Yes]", 'options ["Yes"]', '["Yes", "No"]'),
        ("calls: []", "calls []", '["find_order"]'),
        ("state: {flow: null}", "flow null", '"refund"'),
        ("state: {paused: [hours]}", 'paused ["hours"]', "[]"),
        ("state: {slots: {sure: false}}", "slot sure false", "null"),
        ("interrupted_after: 1", "a reply of more than 1 segment", "1 segment"),
    ],
)
def test_a_failure_gives_its_line_and_both_sides(segue, expectation, expected, got):
    status, out = segue("test", files=script(f"{TO_CONFIRMATION}  {expectation}"))
    lines = [line.strip() for line in out.splitlines()]
    assert lines[:4] == ["FAIL [en] it", "tests/a.yml:7: step 2", f"expected: {expected}", f"got: {got}"]
    assert (status, "you> 123456" in lines, lines[-1]) == (1, True, "0 passed, 1 failed.")


@pytest.mark.parametrize(
    "steps",
    [
        "- {customer: {name: Ann}, trigger: chat_opened, bot: 'Welcome, Ann.'}\n- {trigger: chat_opened, bot: []}",
        "- {trigger: {name: shipped, slots: {parcel: 7}}, bot: Parcel 7, image: https://shop.example/van.png,\n"
        "   object: {id: 7, title: Boots, attributes: {kilos: 2}}}",
        "- {trigger: {name: shipped, slots: {parcel: 7}}, interrupted_after: 1, not_bot: Enjoy}\n"
        "- {user: when are you open, bot: [Enjoy, A.]}",
        "- customer: {level: 2}\n- user: show my loyalty points\n"
        "- {user: Ann, bot: Ann has 200, state: {session_slots: {nickname: Ann}}}\n"
        "- {customer: {}, user: show my loyalty points, not_bot: has 200, state: {session_slots: {nickname: null}}}",
        "- user: I want a refund\n- {wait_minutes: 1, bot: []}\n- {wait_minutes: 2, bot: Still there}\n"
        "- {wait_minutes: 30, bot: []}",
        TO_CONFIRMATION + "- {operator: Done, hand_back: true, close_tasks: true, state: {flow: null}}",
        "- user: talk to a human\n- {wait_minutes: 4, notice: []}\n- {wait_minutes: 2, bot: [], notice: .}",
    ],
    ids=["greeting", "trigger", "interrupted trigger", "customer", "nudge", "close_tasks", "notice"],
)
def test_a_true_test_of_a_bot_that_speaks_first_passes(segue, steps):
    assert segue("test", files=SPEAKS_FIRST | script(steps)) == (0, "ok   [en] it\n1 passed, 0 failed.\n")


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("{trigger: shiped}", "a.yml:5: error: unknown trigger `shiped`. Did you mean `shipped`?"),
        ("{trigger: {name: chat_opened, slots: {a: b}}}", "`chat_opened` takes no slots"),
        ("{operator: Hello, trigger: hours}", "got: 409, because a person has the conversation"),
        ("{user: hi, close_tasks: true}", "Write `hand_back: true` beside `close_tasks`"),
        ("{customer: {}, bot: []}", "Give it `user`"),
        ("{trigger: hours, image: https://a.example}", 'expected: image ["https://a.example"]'),
        ("{trigger: hours, object: {id: 7}}", "got: no card"),
        ("{trigger: {name: shipped, slots: {parcel: 8}}, object: {id: 7}}", 'expected: a card with {"id": "7"}'),
        ("{trigger: hours, notice: A.}", "got: no notice"),
        ("{user: hi, state: {session_slots: {nickname: Ann}}}", 'expected: session slot nickname "Ann"'),
    ],
)
def test_a_false_test_of_a_bot_that_speaks_first_fails(segue, step, expected):
    status, out = segue("test", files=SPEAKS_FIRST | script(f"- {step}"))
    assert (status, expected in out) == (1, True), out


def test_the_customer_is_the_tests_own_or_its_files_and_outlasts_a_session(segue):
    tests = """
    customer: {name: Ann}
    tests:
    - {name: a, steps: [{user: hi}, {wait_minutes: 61, trigger: chat_opened, bot: Ann}]}
    - {name: b, customer: {name: Bo}, steps: [{trigger: chat_opened, bot: Bo}]}
    - {name: c, customer: {}, steps: [{trigger: chat_opened, bot: guest}]}
    """
    assert segue("test", files=SPEAKS_FIRST | {"tests/a.yml": tests})[1].endswith("3 passed, 0 failed.\n")


def test_a_test_starts_at_its_own_now_or_at_its_files(segue):
    tests = """
    now: 2030-01-01 20:00
    tests:
    - {name: a, steps: [{user: deliver it tomorrow, bot: 2030-01-02}]}
    - {name: b, now: 2031-01-01T20:00:00Z, steps: [{user: deliver it tomorrow, bot: 2031-01-03}]}
    """
    assert segue("test", files=IN_SHANGHAI | {"tests/a.yml": tests})[1].endswith("2 passed, 0 failed.\n")


@pytest.mark.parametrize(("amount", "status"), [("19.90", 0), ("19", 1)])
def test_dates_and_money_are_compared_as_they_are_stored(segue, amount, status):
    slots = f"{{day: 2040-03-05, tip: {{amount: {amount}, currency: EUR}}}}"
    steps = f"- user: deliver it 5 March 2040\n- {{user: €19.90, bot: Tip 19.9, state: {{slots: {slots}}}}}"
    assert segue("test", files=IN_SHANGHAI | script(steps))[0] == status


def test_a_writing_action_with_no_stub_fails_the_test_and_does_not_run(segue, tmp_path):
    status, out = segue("test", files=script(TO_CONFIRMATION + "- user: yes"))
    assert "a stub for the writing action pay_back" in out
    assert (status, (tmp_path / "paid").exists()) == (1, False)


def test_stubs_need_none_of_the_bots_requirements(segue):
    # A failed look-up leaves its task open, and a failed writing action would end it.
    files = script(TO_CONFIRMATION + "  state: {flow: refund}", "{find_order: {fails: true}}")
    assert segue("test", files=files | {"actions.py": "import not_installed\n" + ACTIONS})[0] == 0


def test_an_action_that_raised_is_shown_though_the_test_passes(segue):
    status, out = segue("test", files=script(TO_CONFIRMATION) | {"actions.py": "import not_installed\n" + ACTIONS})
    assert (status, "No module named 'not_installed'" in out) == (0, True)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (script("- {usr: hi}"), "tests/a.yml:5: error: unknown key `usr`. Did you mean `user`?"),
        (script("- user: hi\n- not_bot: hi"), "tests/a.yml:6: error: item 2 of `steps` is wrong. Give it `user`"),
        (script("- user: hi", "{payback: {}}"), "a.yml:3: error: unknown action `payback`. Did you mean `pay_back`?"),
        ({"tests/a.yml": "now: noon"}, "a.yml:1: error: `now` cannot be `noon`. Write an ISO time"),
        ({}, "there are no tests"),
    ],
)
def test_a_mistake_in_the_tests_is_never_a_pass(segue, files, expected):
    status, out = segue("test", files=files)
    assert (status, expected in out) == (1, True)


def test_tests_are_chosen_by_file_or_name(segue):
    files = script("- {user: hi, bot: []}") | {"tests/b.yaml": "tests: [{name: Other, steps: [{user: hi}]}]"}
    assert segue("test", files=files)[1].endswith("1 passed, 1 failed.\n")
    assert (
        segue("test", "tests/b.yaml") == segue("test", "-k", "other") == (0, "ok   [en] Other\n1 passed, 0 failed.\n")
    )
