import pytest

from segue.bot.commands import StartFlow
from segue.bot.flows.templates import check_expression, check_template, render
from tests.bot.flows.chat import Chat, flow, say


def test_paragraphs_are_segments_and_the_last_has_the_options():
    text = "One\nline.\r\n \r\n{% if false %}Never.{% endif %}\n\nTwo."
    chat = Chat(go=flow(say(text, options=["{{ 1 + 1 }}", ""], delay_after=5, mode="rephrase", prompt="{{")))
    assert chat.send(StartFlow("go")) == ["One\nline.", "Two."]
    assert [(segment.options, segment.delay_after) for segment in chat.segments] == [(None, 5), (["2"], 5)]


def test_an_empty_slot_is_rendered_as_nothing():
    assert render("[{{ slots.a }}{{ slots.a.b }}{{ slots.get('a') }}{{ slots.items }}]", {}, {}) == "[]"


def test_a_template_reaches_no_python_internals_and_changes_no_slot():
    slots = {"a": "<b>"}
    assert render("{{ slots.a }}{{ slots.__class__ }}{{ slots.get.__self__ }}{{ slots.clear() }}", slots, {}) == "<b>"
    assert slots == {"a": "<b>"}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("{{ slots.a", "end of input"),
        ("{{ slots.a | shout }}", "shout"),
        ("{{ order_number }}", "slots.order_number"),
        ("{{ slot.sure }}", "`slot` is not defined; write `slots`"),
        ("{{ 'x' * 1000000000 }}", "too much work"),
        ("{{ 'x' * 30001 }}", "30000"),
    ],
)
def test_checking_a_template_names_its_fault(text, named):
    assert named in check_template(text)


@pytest.mark.parametrize(
    "text", ["Plain {", "{{ slots.count + 1 }}", "{% for n in range(2) %}{{ loop.index }}{% endfor %}"]
)
def test_checking_passes_a_sound_template(text):
    assert check_template(text) is None


def test_checking_a_condition():
    assert check_expression("slots.get('a') and context.reason == 'x'") is None
    assert all(map(check_expression, ["slots.a = 1", "{{ slots.a }}", "sure", "", "1 }} {{ 2"]))
