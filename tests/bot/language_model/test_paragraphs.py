import random
import time

import pytest

from segue.bot.language_model.paragraphs import MAX_PARAGRAPH_BYTES, paragraphs
from segue.bot.language_model.reasoning import without_reasoning
from segue.contracts.errors import CallFailed

# "¶" marks a blank line at which the text is cut.
ANSWERS = [
    "Boots cost $89.50 a pair.¶See [the list](https://shop.example/a.b?c=1).\nIt is long.",
    "You need:\n\n- a box\n- a label¶Then post it.",
    "1. Pack it.\n\n2. Label it.\n\n   Use the big label.\n\n10) Post it.¶3.5 days is usual.",
    "- one\n\n* two\n\n• three¶**Bold** is no item.¶-5 degrees is cold.",
    "a) one\n\nb) two¶A parcel is on its way.",
    "**1. Pack it**\nUse a box.\n\n**2. Post it**\nAny office will do.¶Done.",
    "步骤如下：\n\n一、打包\n\n二、寄出¶一般三天到。",
    "1、打包\n\n2.贴单\n\n（3）寄出\n\n④ 等待\n\n第五步：收款\n\n6️⃣ 完成¶第二天就到。",
    "```\na\n\nb:\n```¶Done.",
    "````md\n```\n\n```\n\n````¶~~~\n\n```\n\n~~~¶Done.",
    "1. Run this\n\n```\nx\n\ny\n```\n\n2. Wait¶Done.",
    "```code``` is not a fence.¶Done.",
    "```\nnever closed\n\nat all",
    "## Returns\n\nThey are free.¶**Refunds**\n\nThey take a week.¶**Note:**\n\nKeep the receipt.",
    "**It has shipped.**¶#1 in sales.¶Done.",
    "- Ask for:\n\nthe manager.¶- A new list¶2024",
]


def pieces_of(text, chance):
    cuts = sorted(chance.choices(range(len(text) + 1), k=chance.randrange(len(text) + 1)))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("answer", ANSWERS)
def test_an_answer_is_cut_only_between_paragraphs(answer, line_end):
    text = answer.replace("¶", "\n\n").replace("\n", line_end)
    assert list(paragraphs([text])) == list(paragraphs(text)) == answer.split("¶")


def test_blank_text_and_rules_between_paragraphs_are_left_out():
    assert list(paragraphs("\n \n One. \n\t\n\n---\n\nTwo.\n\n \n")) == ["One.", "Two."]


@pytest.mark.parametrize(
    ("text", "unread"),
    [("One.\n\nTwo.", "Two."), ("- a\n\nThen go.", "en go."), ("1. a\n\n2.5 days", " days"), ("- a\n\n好的", "的")],
)
def test_a_paragraph_is_given_as_soon_as_it_is_certain(text, unread):
    characters = iter(text)
    next(paragraphs(characters))
    assert "".join(characters) == unread


def test_the_size_of_the_pieces_changes_nothing():
    chance = random.Random(14)
    words = [*"\n\n\n\r -*.:：1a)（）一、第步#`<", "\n\n", "\n\n", "```", "**", "- ", "12. ", "word", "\ufe0f\u20e3"]
    words += ["<think>x\n\n</think>", "[THINK]y[/THINK]", "<thi", "---"]
    for _ in range(3000):
        text = "".join(chance.choices(words, k=chance.randrange(40)))
        assert list(paragraphs(pieces_of(text, chance))) == list(paragraphs([text])) == list(paragraphs(text)), text


@pytest.mark.parametrize("unit", ["x", " ", "`", "*", "- a\n\n", "长", "<"])
def test_an_endless_paragraph_fails_soon(unit):
    started = time.process_time()
    with pytest.raises(CallFailed, match="128 KB"):
        list(paragraphs(unit * (MAX_PARAGRAPH_BYTES + 2)))
    assert time.process_time() - started < 10


def test_the_limit_is_for_each_paragraph():
    assert len(list(paragraphs(["x" * 100_000 + "\n\n"] * 3))) == 3


@pytest.mark.parametrize(
    "text",
    [
        "<think>a\n\nplan</think>Yes, 1 < 2.",
        "Yes, <THINKING>a plan</Thinking>1 < 2.",
        "<reasoning>a <thought>b</thought> plan</reasoning>Yes, 1 < 2.",
        "[THINK]a plan[/THINK]Yes, ◁think▷more◁/think▷1 < 2.",
        "<|channel|>analysis<|message|>a plan<|end|><|start|>assistant<|channel|>final<|message|>Yes, 1 < 2.",
        "Yes, 1 < 2.<think>never closed</thi",
    ],
)
def test_reasoning_is_dropped_wherever_its_tags_are_split(text):
    for pieces in [text, *([text[:cut], text[cut:]] for cut in range(len(text)))]:
        assert "".join(without_reasoning(pieces)) == "Yes, 1 < 2."


def test_text_that_only_looks_like_a_tag_is_kept():
    text = "I <think so, <b>yes</b> [thinking] <thi"
    assert "".join(without_reasoning(text)) == text


def test_a_closing_tag_alone_drops_what_was_not_yet_given():
    text = "First thought.\n\n- second\n\n- third</think>\n\nYes."
    assert "".join(without_reasoning([text])).strip() == "Yes."
    assert list(paragraphs([text])) == ["Yes."]
    assert list(paragraphs(text)) == ["First thought.", "Yes."]
