import json
from pathlib import Path

import pytest

from segue.bot.flows import catalog
from segue_cli.main import main
from tests.cli.bots import ACTIONS, DELIVERY, FLOWS, IN_SHANGHAI, edited, write_bot

RUNAWAY = "{% for a in range(9999) %}{% for b in range(9999) %}x{% endfor %}{% endfor %}"


def test_a_sound_bot_has_nothing_to_report(segue):
    assert segue("check") == (0, "2 flows: 0 errors, 0 warnings.\n")


def test_the_example_is_the_default_and_has_nothing_to_report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["check"]) == 0
    out, err = capsys.readouterr()
    assert out.endswith("0 errors, 0 warnings.\n")
    assert "this is the example" in err


@pytest.mark.parametrize("place", [".", "layers/bot"])
def test_the_users_own_bot_is_found_from_its_folder_and_from_its_project(tmp_path, monkeypatch, capsys, place):
    write_bot(tmp_path / place, None)
    monkeypatch.chdir(tmp_path)
    assert main(["check"]) == 0
    assert capsys.readouterr() == ("2 flows: 0 errors, 0 warnings.\n", "")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("next: find}", "next: fnid}", "10: error: unknown step `fnid`. Did you mean `find`?"),
        ("{else: end}", "{else: edn}", "18: error: unknown step `edn`"),
        ("slot_name: order_number", "slot_name: order_nmber", "10: error: unknown slot `order_nmber`. Did you mean"),
        ("action: pay_back", "action: payback", "19: error: unknown action `payback`. Did you mean `pay_back`?"),
        ("name: Refund", "nmae: Refund", "6: error: unknown key `nmae`. Did you mean `name`?"),
        ("delay_after", "delay_afer", "26: error: unknown key `delay_afer`. Did you mean `delay_after`?"),
        ("type: collect\n", "type: Collect\n", "13: error: `type` cannot be `Collect`. Did you mean `collect`?"),
        ("        slot_name: sure\n", "", "12: error: `slot_name` is missing"),
        ("{id: stop, type: end}", "{id: stop, type: link, flow: refnd}", "27: error: unknown flow `refnd`. Did you"),
        ("{id: stop, type: end}", "{id: stop, type: link, flow: hours}", "22: error: flows link in a loop"),
        ("{id: stop, type: end}", "{id: stop, type: link, flow: system_completed}", "27: error: only Segue starts"),
        ("next: stop}", "next: go}", "26: error: steps loop with no question: go -> say -> go"),
        ("pay_back, next: done", "pay_back, next: end", "20: error: step `done` is unreachable"),
        ("{if: slots.sure, then: pay}", "{if: slots.sure, else: pay}", "17: error: a branch is either"),
        ("{if: slots.sure, then: pay}", "{else: pay}", "17: error: the branches after this `else` are never taken"),
        ("{id: end, type: end}", "{id: end, type: end}\n      - {id: end, type: end}", "22: error: step `end` is"),
        ("{{ slots.item }}", "{{ slots.item", "15: error: bad template"),
        ("{{ slots.item }}", "{{ item }}", "15: error: bad template"),
        ("{{ slots.item }}", RUNAWAY, "15: error: bad template"),
        ("if: slots.sure", "if: slots.sure ==", "17: error: bad expression"),
        ("slot_name: sure", "slot_name: sure\n        validate: {condition: (}", "15: error: bad expression"),
        ("'\\d{6}'", "'(\\d'", "2: error: bad pattern"),
        ("'\\d{6}'", '"\\b[0-9]+"', "2: error: in double quotes, \\b is a backspace"),
        ("{type: boolean}", "{type: choice}", "3: error: a slot of type `choice` has no `choices`"),
        ("{type: boolean}", "{type: time, when: past}", "3: error: only a slot of type `date` has a `when`"),
        ("{type: boolean}", "{type: boolean, choices: [a]}", "3: error: a slot of type `boolean` has no `choices`"),
        ("{type: boolean}", "{type: money, choices: [$5, 10, a lot]}", "3: error: the choice `a lot` is not of type"),
        ("I want a refund", "'refund {order_numbr}'", "7: error: this example marks `order_numbr`, which the flow"),
        ("when are you open", "'is {order_number} open'", "23: error: this example marks `order_number`, which"),
    ],
)
def test_a_mistake_is_one_error_with_its_line(segue, old, new, expected):
    status, out = segue("check", files=edited(old, new))
    assert f"flow_config/flows.yml:{expected}" in out
    assert (status, out.count(": error: ")) == (1, 1)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (edited("    examples: [when are you open]\n", "    name: Hours\n"), "warning: flow `hours` has no examples"),
        (edited("    examples: [when are you open]\n", ""), "flows.yml:22: warning: flow `hours` is internal"),
        (edited('{text: "A.', '{mode: generate, prompt: "A.'), "flows.yml:26: warning: a `prompt` is never run"),
        (edited("when are you open", "i want a refund"), "flows.yml:23: warning: `refund` has this example too"),
        (edited("{pattern: '\\d{6}'}", ""), "flows.yml:2: warning: slot `order_number` takes anything"),
        (edited("if: slots.sure", "if: slots.get('suer')"), "17: warning: unknown slot `suer`. Did you mean `sure`?"),
        (edited("A.", "{{ slots['sure'] }}"), "flows.yml:26: warning: nothing in this flow fills slot `sure`"),
        (edited("{{ slots.item }}", "{slots.item}"), "15: warning: `{slots.item}` is sent as it is written. Write `{{"),
        (edited("A.", "{{ context.reason }}"), "flows.yml:26: warning: only system flows have a `context`"),
        (edited("  hours:", "  system_complete:"), "it never runs. Did you mean `system_completed`?"),
        ({"actions.py": ACTIONS.replace("@action\n", "")}, "actions.py:11: warning: `pay_back` has no @action"),
        ({"flow_config/orders/a.yml": ""}, "a.yml:1: warning: the folder `orders` is not read"),
        ({"bot.yml.txt": ""}, "bot.yml.txt:1: warning: this file is not read"),
    ],
)
def test_a_doubt_is_a_warning(segue, files, expected):
    status, out = segue("check", files=files)
    assert expected in out
    assert (status, out.count(": warning: ")) == (0, 1)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"flow_config/more.yml": FLOWS}, "more.yml:5: error: flow `refund` is already defined at flow_config/flows"),
        ({"flow_config/more.yml": "slots: {sure: {}}"}, "more.yml:1: error: slot `sure` is already defined"),
        ({"flow_config/zh/a.yml": "flow: {}"}, "zh/a.yml:1: error: unknown key `flow`. Did you mean `flows`?"),
        ({"bot.yml": "channels:\n  sms: {max_byte: 9}"}, "bot.yml:2: error: unknown key `max_byte`. Did you mean"),
        ({"bot.yml": "merge_window_ms: 99999"}, "less than or equal to 10000"),
        ({"bot.yml": "", "bot.yaml": ""}, "bot.yml holds settings too"),
        ({"actions.py": "\ndef ("}, "actions.py:2: error: invalid Python"),
    ],
)
def test_every_file_of_every_language_is_checked(segue, files, expected):
    status, out = segue("check", files=files)
    assert status == 1
    assert expected in out


@pytest.mark.parametrize(
    "actions", ["from absent import *", "try:\n  from absent import a as find_order\nfinally:\n  pay_back = wrap(1)"]
)
def test_actions_may_be_imported_and_nothing_is_run(segue, actions):
    assert segue("check", files={"actions.py": f"raise SystemExit(3)\n{actions}"})[0] == 0


@pytest.mark.parametrize(
    ("zone", "remedy"),
    [
        ("Europe/Londn", "Did you mean `Europe/London`?"),
        ("asia/shanghai", "Did you mean `Asia/Shanghai`?"),
        ("New York", "Did you mean `America/New_York`?"),
        ("GMT+8", "Name the nearest city"),
        ("localtime", "Name the nearest city"),
        ("''", "Name the nearest city"),
    ],
)
def test_a_timezone_must_be_in_the_iana_list(segue, zone, remedy):
    status, out = segue("check", files={"bot.yml": f"language: en\ntimezone: {zone}"})
    assert (status, "bot.yml:2: error: unknown timezone" in out, remedy in out) == (1, True, True)


@pytest.mark.parametrize(
    ("template", "warnings"),
    [
        ("{{ slots.tip.amount * 2 }} {{ slots['tip'].currency }}", 0),
        ("{% if slots.tip and 5 < slots.tip.amount %}x{% endif %}", 0),
        ("{{ slots.tip }}", 1),
        ("{{ slots.tip.value }}", 1),
        ("{% if slots.tip > 5 %}x{% endif %}", 1),
        ("{% if 5 <= slots['tip'] %}x{% endif %}", 1),
    ],
)
def test_money_is_read_by_its_parts(segue, template, warnings):
    files = IN_SHANGHAI | {"flow_config/delivery.yml": DELIVERY.replace("{{ slots.tip.amount }}", template)}
    status, out = segue("check", files=files)
    assert (status, out.count(": warning: "), out.count("Write `slots.tip.amount`")) == (0, warnings, warnings)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_bot_may_copy_every_built_in_phrase(segue, language):
    built_in = json.loads((Path(catalog.__file__).parent / "phrases" / f"{language}.json").read_bytes())
    start, end = {"id": "start", "type": "start", "next": "say"}, {"id": "end", "type": "end"}
    say = {"id": "say", "type": "action", "action": "action_response", "next": "end"}
    flows = {
        f"system_{name}": {"steps": [start, say | {"args": args}, end]} for name, args in built_in["phrases"].items()
    }
    files = {"flow_config/phrases.yml": json.dumps({"flows": flows | built_in["flows"]}, ensure_ascii=False)}
    assert segue("check", files=files | {"bot.yml": "idle_minutes: 2"})[1].endswith(" flows: 0 errors, 0 warnings.\n")


def test_a_loop_through_a_question_is_sound(segue):
    assert segue("check", files=edited("{else: end}", "{else: ask}"))[0] == 0


def test_checking_stops_after_a_hundred_errors(segue):
    steps = "".join(f"      - {{id: s{n}, type: action, action: action_listen, next: x}}\n" for n in range(300))
    _, out = segue("check", files={"flow_config/flows.yml": FLOWS + steps})
    assert "checking stopped here" in out
    assert "100 errors" in out


@pytest.mark.parametrize("command", ["chat", "test", "graph"])
def test_other_commands_refuse_a_bot_with_errors(segue, command):
    status, out = segue(command, files=edited("next: find}", "next: fnid}"))
    assert status == 1
    assert out.startswith("segue: 1 error in the bot:\nflow_config/flows.yml:10: error: unknown step")
