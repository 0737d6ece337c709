from types import SimpleNamespace

import pytest

from segue.bot.grammar import Slot
from segue.bot.understanding import patterns
from segue.bot.understanding.patterns import check_pattern
from segue.bot.understanding.slot_values import coerce, find_mentions
from segue.bot.values import ANYWHERE

NUMBER, INTEGER, BOOLEAN = Slot(type="number"), Slot(type="integer"), Slot(type="boolean")
COLOUR = Slot(type="choice", choices=["Blue", "dark blue", "S", "红色"])
ORDER = Slot(pattern=r"\d{6,}")


def mentioned(slot, text):
    values = [each.value for each in find_mentions(slot, text, ANYWHERE)]
    return values[0] if len(values) == 1 else None


@pytest.mark.parametrize(
    ("pattern", "text", "value"),
    [
        (r"\d{6}", "it is 123456.", "123456"),
        (r"\d{6}", "1234567", None),
        (r"\d{6}", "订单１２３４５６", "123456"),
        (r"^\d{6}$", "it is 123456.", "123456"),
        (r"^\d{6}$", "order #123456", "123456"),
        (r"^\d{6}$", "1234567", None),
        (r"^\d{3} \d{3}$", " 123 456 ", "123 456"),
        (r"\b\d{6}\b", "订单123456啊", "123456"),
        (r"(AB|CD)-(\d+)", "code CD-12", "CD-12"),
        (r"[A-Z]{2}\d{4}", "it is ab1234", "AB1234"),
        (r"[A-Z]{6}", "refund", None),
        (r"^[\w.]+@[\w.]+\.\w+$", "write to a.b@example.com, please", "a.b@example.com"),
        (r"\d*", "none", None),
    ],
)
def test_a_pattern_finds_what_its_author_meant(pattern, text, value):
    assert mentioned(Slot(pattern=pattern), text) == value


@pytest.mark.parametrize(
    ("slot", "text", "value"),
    [
        (NUMBER, "about $1,299.50", 1299.5),
        (NUMBER, "-3", -3),
        (NUMBER, "１２．５元", 12.5),
        (NUMBER, "1,5", None),
        (NUMBER, "1e5", None),
        (NUMBER, "9" * 5000, None),
        (INTEGER, "0", 0),
        (INTEGER, "2.5", None),
        (INTEGER, "2 or 3", None),
        (INTEGER, "twenty five", 25),
        (INTEGER, "两件", 2),
        (INTEGER, "二十五", 25),
        (INTEGER, "一百五", 150),
        (INTEGER, "一万", 10000),
        (INTEGER, "看一下", None),
        (INTEGER, "which one", None),
        (INTEGER, "one two", None),
        (Slot(type="integer", pattern=r"[1-5]"), "4 stars", 4),
        (COLOUR, "BLUE please", "Blue"),
        (COLOUR, "dark blue", "dark blue"),
        (COLOUR, "我要红色的", "红色"),
        (Slot(type="choice", choices=["38", "38.5"]), "2", None),
    ],
)
def test_a_value_is_read_by_its_type(slot, text, value):
    found = mentioned(slot, text)
    assert (found, type(found)) == (value, type(value))


@pytest.mark.parametrize(
    ("slot", "given", "value"),
    [
        (ORDER, 123456, "123456"),
        (ORDER, "order 123456", None),
        (INTEGER, "7", 7),
        (INTEGER, True, None),
        (NUMBER, 0.00001, 0.00001),
        (NUMBER, float("nan"), None),
        (BOOLEAN, False, False),
        (BOOLEAN, "true", True),
        (BOOLEAN, "nope", False),
        (Slot(), "  as typed ", "as typed"),
        (COLOUR, "blue", "Blue"),
        (COLOUR, "green", None),
        (Slot(), ["a"], None),
        (Slot(), "x" * 10_001, None),
    ],
    ids=lambda part: str(part)[:20],
)
def test_a_value_from_elsewhere_must_fit_as_a_whole(slot, given, value):
    found = coerce(slot, given)
    assert (found, type(found)) == (value, type(value))


def test_a_pattern_that_backtracks_is_stopped_and_named(caplog):
    assert mentioned(Slot(pattern=r"(a|aa)+$"), "a" * 9_999 + "!") is None
    assert "(a|aa)+$" in caplog.text
    assert "aaaa" not in caplog.text


@pytest.mark.parametrize(
    ("pattern", "problem"),
    [(r"(\d", "not a regular expression"), (r"(a|aa)+$", "backtracks"), (r"((a{999}){999}){999}", "repeats")],
)
def test_a_bad_pattern_is_explained(pattern, problem):
    assert problem in check_pattern(pattern)


@pytest.mark.parametrize("pattern", [r"\d{6,}", r"\S+@\S+\.\S+", r"^([0-9a-f]{4}-){3}\p{Han}+$"])
def test_a_good_pattern_passes(pattern):
    assert check_pattern(pattern) is None


def test_a_pause_of_the_process_does_not_lose_a_match(monkeypatch):
    times = iter([0, 1])
    monkeypatch.setattr(patterns, "time", SimpleNamespace(process_time=lambda: next(times, 1)))
    assert patterns.find_spans(r"\d+", "order 123") == [(6, 9)]
