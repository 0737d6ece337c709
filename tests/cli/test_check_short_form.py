"""`segue check` on calls, guards, `set`, choices, images and the settings that go with them."""

import pytest

from tests.cli.bots import SPEAKS_FIRST, edited

SLOTS = "slots: {code: {pattern: '\\d{4}', scope: session}, day: {type: date}, tip: {type: money}}\n"
PAY, FIND = "{type: action, action: pay_back}", "{type: action, action: find_order}"


def ask(slot, more=""):
    return f"{{type: collect, slot_name: {slot}, response: {{text: Which}}, {more}}}"


def say(text="Hi", more=""):
    return f'{{type: action, action: action_response, args: {{text: "{text}", {more}}}}}'


def call(flow_id, more=""):
    return f"{{type: call, flow: {flow_id}, {more}}}"


def link(flow_id):
    return f"{{type: link, flow: {flow_id}}}"


def put(slots):
    return f"{{type: set, slots: {{{slots}}}}}"


def flow(flow_id, *steps, keys=""):
    """One line, and then a line for each step. Only `main` is for customers."""
    examples = "examples: [do the main thing]" if flow_id == "main" and "examples" not in keys else ""
    head = ", ".join(filter(None, [examples, keys, "steps: ["]))
    return f"  {flow_id}: {{{head}\n    " + ",\n    ".join(steps) + "]}\n"


def bot(*flows, slot=None):
    """The first flow is on line 3, and its first step on line 4."""
    files = {"flow_config/a.yml": SLOTS + "flows:\n" + "".join(flows)}
    return files | ({"flow_config/b.yml": f"slots:\n  pick: {slot}"} if slot else {})


def chain(length, calls=1):
    flows = (flow(f"f{n}", *[call(f"f{n + 1}")] * calls) for n in range(length))
    return bot(flow("main", call("f0")), *flows, flow(f"f{length}", say()))


LOOP = bot(flow("main", say("{{ slots.day }}"), call("b")), flow("b", call("c")), flow("c", call("main"), ask("day")))


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (bot(flow("main", say(), call("main"))), "a.yml:5: error: flows call each other in a loop: main -> main"),
        (LOOP, "a.yml:9: error: flows call each other in a loop: main -> b -> c -> main"),
        (chain(30), "calls too much: calls may go 20 deep"),
        (chain(18, calls=2), "calls too much"),
        (bot(flow("main", call("refnd"))), "a.yml:4: error: unknown flow `refnd`. Did you mean `refund`?"),
        (bot(flow("main", call("system_completed"))), "a.yml:4: error: a system flow cannot be called"),
        (bot(flow("system_greeting", call("b")), flow("b", call("refund"))), "4: error: a system flow cannot call `b`"),
        (bot(flow("main", call("b"), keys="examples: ['on {day}']"), flow("b", "{}")), "6: error: `type` is missing"),
        (bot(flow("main", call("hours", "id: a, next: a"))), "a.yml:4: error: steps loop with no question: a -> a"),
        (bot(flow("main", call("b")), flow("b", link("main"))), "a.yml:3: error: flows link in a loop"),
        (bot(flow("main", call("hours"), link("main"))), "a.yml:3: error: flows link in a loop"),
        (bot(flow("main", say(), call("hours", "next: response"))), "a.yml:5: error: steps loop with no question"),
        (bot(flow("main", link("hours"), say(), say())), "a.yml:5: error: this step is unreachable"),
        (bot(flow("main", say(), ask("day", "next: hours"))), "a.yml:5: error: unknown step `hours`. Give that `id`"),
        (bot(flow("main", ask("day"), keys="if: slots.day")), "a.yml:3: error: a flow's `if` cannot read `slots.day`"),
        (bot(flow("main", ask("code"), keys="if: slots.cde")), "cannot read `slots.cde`. Did you mean `code`?"),
        (bot(flow("main", say(), keys="if: custmer.id")), "a.yml:3: error: bad expression: `custmer` is not defined"),
        (bot(flow("main", say(), keys="if: customer.id = 1")), "To compare, write `==`."),
        (bot(flow("main", call("hours", "if: customer.id"))), "4: error: unknown key `if`. A step has none."),
        (bot(flow("main", put("day: '{{ slots.x'"))), "a.yml:4: error: bad template"),
        (bot(flow("main", say(more="image: van.png"))), "a.yml:4: error: `image` is not an http or https URL"),
        (bot(flow("main", say(more="image: '/{{ customer.id }}.png'"))), "a.yml:4: error: `image` is not an http"),
        (bot(flow("main", say(more="image: '{{ picture }}'"))), "a.yml:4: error: bad template"),
        (bot(flow("main", say(more="object: {type: order, id: '{{ id }}'}"))), "a.yml:4: error: bad template"),
        (bot(slot="{choices_from: orders}"), "b.yml:2: error: bad expression: `orders` is not defined"),
        (bot(slot="{choices: [a], choices_from: customer.a}"), "b.yml:2: error: a slot has either `choices` or"),
        ({"bot.yml": "office_hours: 09:00-18:00"}, "bot.yml:1: error: `office_hours` must give days and their hours"),
        ({"bot.yml": "office_hours:\n  mon: 9:00-18:00\n  sat: 9am-1pm"}, "bot.yml:3: error: the office hours for"),
        ({"bot.yml": "office_hours:\n  weekdays: 9:00-18:00"}, "Write days as `mon`, `mon-fri`"),
        ({"bot.yml": "office_hours: {mon-fri: 9:00-18:00, fri: 9:00-12:00}"}, "Friday is given twice"),
        ({"bot.yml": "idle_minutes: 5m"}, "`idle_minutes` cannot be `5m`. Write only the number of minutes"),
        ({"bot.yml": "idle_minutes: 0"}, "To have no nudge, leave it out."),
    ],
)
def test_a_mistake_is_one_error_with_its_line(segue, files, expected):
    status, out = segue("check", files=files)
    assert expected in out
    assert (status, out.count(": error: "), out.count(": warning: ")) == (1, 1, 0), out


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (bot(flow("main", FIND, PAY)), "a.yml:5: warning: no question comes before the writing action `pay_back`"),
        (bot(flow("main", call("b"), PAY), flow("b", ask("sure"))), "a.yml:5: warning: no question comes before"),
        (bot(flow("main", call("b")), flow("b", ask("code"), PAY)), "7: warning: no question comes before"),
        (bot(flow("main", link("b")), flow("b", PAY)), "`pay_back` on the way from `main`"),
        (bot(flow("system_chat_opened", link("b")), flow("b", PAY)), "a.yml:6: warning: no question comes before"),
        (bot(flow("system_chat_opened", PAY)), "a.yml:4: warning: a system flow cannot run the writing action"),
        (bot(flow("main", ask("sure"), PAY)), "4: warning: the writing action `pay_back` runs even if the customer"),
        (bot(flow("main", ask("sure", "next: [{if: slots.sure, then: pay_back}]"), PAY)), "4: warning: if no cond"),
        (bot(flow("main", say(), keys="if: slots.code")), "a.yml:3: warning: nothing fills slot `code`"),
        (bot(flow("main", call("b")), flow("b", say(), keys="if: slots.day")), "5: warning: nothing in this flow"),
        (bot(flow("main", ask("pick")), slot="{choices_from: slots.item}"), "b.yml:2: warning: nothing in flow `main`"),
        (bot(flow("main", FIND, ask("pick")), slot="{choices_from: slots.itme}"), "fills slot `itme`"),
        (bot(flow("main", put("dday: null"))), "`dday` is not declared, and nothing reads it. Did you mean `day`?"),
        (bot(flow("main", put("day: customer.birthday"))), "a.yml:4: warning: `customer.birthday` is stored as it is"),
        (bot(flow("main", put("day: '{{ slots.dya }}'"))), "a.yml:4: warning: unknown slot `dya`"),
        (bot(flow("main", put("day: null"), say("{{ slots.day }}"))), "nothing in this flow fills slot `day`"),
        (bot(flow("main", ask("day"), link("b")), flow("b", say("{{ slots.day }}"))), "7: warning: nothing in this"),
        (bot(flow("b", say("{{ slots.order_nmber }}"), keys="internal: true")), "Did you mean `order_number`?"),
        (bot(flow("main", say("{customer.name}"))), "`{customer.name}` is sent as it is written"),
        (bot(flow("main", say(), keys="if: customer.id, examples: [I want a refund]")), "has this example too"),
        (bot(flow("system_welcome", say())), "so it never runs. Drop `system_`"),
        (bot(flow("chat_opened", say(), keys="internal: true")), "Name it `system_chat_opened`."),
        (bot(slot="{choices: [{value: a, label: Red}, {value: b, synonyms: [red]}]}"), "`red` already means the"),
        (
            bot(slot="{choices: [{value: a, label: Red}, {value: a, label: Blue}]}"),
            "`a` already means the choice `Red`",
        ),
        (bot(flow("system_idle", say())), "a.yml:3: warning: `system_idle` never runs without `idle_minutes`"),
        ({"bot.yml": "idle_minutes: 2"}, "bot.yml:1: warning: the bot has no nudge to say"),
        (SPEAKS_FIRST | {"bot.yml": "idle_minutes: 60"}, "the session ends before the nudge is due"),
        ({"bot.yml": "office_hours: {mon: 09:00-18:00}"}, "these hours are read as UTC"),
        (edited('ticket }}."}, next: end}', 'ticket }}."}}'), "20: warning: step `done` has no `next`, so the flow"),
        (edited("{id: stop, type: end}", "{id: stop, type: end, next: go}"), "nothing follows a step of type `end`"),
    ],
)
def test_a_doubt_is_a_warning(segue, files, expected):
    status, out = segue("check", files=files)
    assert expected in out
    assert (status, out.count(": warning: ")) == (0, 1), out


@pytest.mark.parametrize(
    "files",
    [
        SPEAKS_FIRST,
        chain(15),
        bot(flow("main", PAY, keys="confirm: false")),
        bot(flow("main", link("b"), keys="confirm: false"), flow("b", PAY)),
        bot(flow("main", call("b")), flow("b", PAY, keys="confirm: false")),
        bot(flow("main", ask("day"), call("b"), link("b")), flow("b", PAY)),
        bot(flow("main", call("b")), flow("b", ask("sure", "next: [{if: not slots.sure, then: end}]"), PAY)),
        bot(flow("b", call("c"), PAY, keys="internal: true"), flow("c", say("{{ slots.parcel }} {{ slots.day }}"))),
        bot(flow("main", ask("day"), call("b")), flow("b", say("{{ slots.day }}"), keys="if: slots.day")),
        bot(flow("main", call("b"), say("{{ slots.day }}"), keys="examples: ['on {day}']"), flow("b", ask("day"))),
        bot(flow("main", call("b"), call("c")), flow("b", FIND), flow("c", say("{{ slots.item }}"))),
        bot(
            flow("main", say("{{ slots.code }}"), keys="if: slots.code"), flow("b", ask("code"), keys="internal: true")
        ),
        bot(flow("main", ask("tip"), put("copy: '{{ slots.tip }}'"), say("{{ slots.copy.amount }}"))),
        bot(flow("main", say("{{ now.strftime('%A') }} {{ customer.name.title() }}"), keys="if: now.hour < 12")),
        bot(flow("main", FIND, ask("pick")), slot="{choices_from: slots.item}"),
        bot(flow("main", ask("pick")), slot="{choices_from: customer.orders}"),
        bot(flow("main", ask("pick")), slot="{choices_from: slots.item, pattern: '\\d{6}'}"),
        bot(slot="{choices: [{value: 0, label: 1}, {value: 1, label: 2}]}"),
        bot(flow("main", call("refund", "id: a, next: a"))),
        bot(flow("main", say(more="image: '{{ customer.picture }}'"), say(more="image: https://a.example/a b.png"))),
        bot(flow("system_card", call("b")), flow("b", say("{{ context.title }} {{ slots.day }}"))),
        bot(
            flow("main", say(), keys="if: customer.id"),
            flow("b", say(), keys="if: not customer.id, examples: [do the main thing]"),
        ),
    ],
)
def test_a_sound_bot_has_nothing_to_report(segue, files):
    out = segue("check", files=files)[1]
    assert out.endswith(" 0 errors, 0 warnings.\n"), out


def test_wrong_office_hours_hide_no_other_setting(segue):
    assert "2 errors" in segue("check", files={"bot.yml": "office_hours: {sun: closed}\nidle_minutes: no"})[1]


def test_an_agent_needs_no_flow_for_the_nudge(segue):
    assert segue("check", "--no-flows", files={"bot.yml": "idle_minutes: 2"})[1].endswith("0 warnings.\n")


@pytest.mark.parametrize("command", ["chat", "test", "graph", "eval"])
def test_other_commands_refuse_calls_in_a_loop(segue, command):
    status, out = segue(command, files=LOOP)
    assert (status, "flows call each other in a loop" in out) == (1, True)
