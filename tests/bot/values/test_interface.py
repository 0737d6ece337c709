import subprocess
import sys
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue.bot.values import MAX_LENGTH, ValueType, check_value, find_values, has_value_words
from tests.support.values import shop

SHOP = shop("Europe/London", "GBP")


@pytest.mark.parametrize(
    ("value_type", "value", "stored"),
    [
        ("number", 2.5, 2.5),
        ("number", " two thousand ", 2000),
        ("integer", 3.0, 3),
        ("money", {"amount": 5.0, "currency": "eur"}, {"amount": 5, "currency": "EUR"}),
        ("money", "£5.50", {"amount": 5.5, "currency": "GBP"}),
        ("money", 5, {"amount": 5, "currency": "GBP"}),
        ("date", "2020-01-02", "2020-01-02"),
        ("date", "tomorrow", "2030-03-14"),
        ("time", "10:30", "10:30"),
        ("time", "7pm", "19:00"),
        ("email", "kim@EXAMPLE.com", "kim@example.com"),
        ("phone", "020 7946 0958", "+442079460958"),
    ],
)
def test_a_checked_value_has_the_stored_form(value_type, value, stored):
    assert repr(check_value(value_type, value, SHOP)) == repr(stored)


@pytest.mark.parametrize(
    ("value_type", "value"),
    [
        *(("number", value) for value in (True, None, float("nan"), float("inf"), 10**400, [1], "", "5 mugs")),
        *(("money", {"amount": 5, **rest}) for rest in ({}, {"currency": "XYZ"}, {"currency": "GBP", "tax": 1})),
        ("integer", 2.5),
        ("date", "2030-02-30"),
        ("date", 20300102),
        ("time", "7:30"),
        ("email", "mail kim@example.com"),
        ("phone", 2079460958),
    ],
)
def test_a_value_that_does_not_fit_is_refused(value_type, value):
    assert check_value(value_type, value, SHOP) is None


def test_leftover_words_are_noticed():
    assert all(map(has_value_words, ["and a half", "or 3", "next week", "下午", "三个", "ＰＭ"]))
    assert not any(map(has_value_words, ["it's please", "mugs", "someone", "看一下", "一共", "件吧"]))


def test_a_long_message_is_not_read():
    assert len(find_values("number", "5".ljust(MAX_LENGTH), SHOP)) == 1
    assert find_values("number", "5".ljust(MAX_LENGTH + 1), SHOP) == []


def test_only_the_libraries_of_the_declared_types_are_loaded():
    code = "import sys; from segue.bot.values import prepare; prepare(['email']); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert loaded & {"email_validator", "phonenumbers", "cn2an", "text_to_num"} == {"email_validator"}


PIECES = (
    "0|1|5|12|30|99|2030|0000|.|,|-|/|:|+|@|"
    " | | |$|£|k|a|and|half|quarter|point|one|twenty|hundred|dozen|cents|p|pm|at|to"
    "|past|noon|night|May|Friday|next|in|days|ago|the|th"
    "|零|一|两|五|十|百|万|几|点|半|打|块|毛|分|年|月|号|周|下|天|后|晚上|İ|½|²"
)


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=8).map("".join), st.sampled_from(get_args(ValueType)))
def test_any_text_gives_sound_mentions_whose_values_pass_the_check(text, value_type):
    for mention in find_values(value_type, text, SHOP):
        assert 0 <= mention.start < mention.end <= len(text)
        assert (mention.value is None) != (mention.problem is None)
        assert check_value(value_type, mention.value, SHOP) == mention.value
