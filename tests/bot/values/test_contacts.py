import pytest

from tests.support.values import cases, read, shop, values

EMAILS = {
    "kim@example.com": "kim@example.com | it's [kim@example.com]. | 我的邮箱是[kim@example.com]谢谢"
    " | <[kim@example.com]> | ｋｉｍ＠ｅｘａｍｐｌｅ．ｃｏｍ | kim@EXAMPLE.com | email:[kim@example.com]"
    " | kim@example。com | '[kim@example.com]' | [kim@example.com]。谢谢 | [kim@example.com]...thanks",
    "Kim.O'Neil+shop@mail.example.co.uk": "Kim.O'Neil+shop@mail.example.co.uk",
    "invalid": "kim@example | kim..lee@example.com | k***@example.com | josé@example.com | kim@@example.com"
    " | kim@example..com | [kim@example],com",
}
PHONES = {
    "+442079460958": "020 7946 0958 | (020) 7946-0958 | +44 20 7946 0958 | +44 (0)20 7946 0958 | 0044 20 7946 0958"
    " | call me on [02079460958], thanks | tel:[02079460958] | [020 7946 0958].",
    "+12025550123": "+1 (202) 555-0123 | +1.202.555.0123 | (+1) 202 555 0123",
    "+8613800138000": "电话是[+86 138 0013 8000]谢谢 | ＋８６１３８００１３８０００",
    "invalid": "020 7946 | +44 123456 | +999 1234 5678 | 020 7946 0958 020 7946 0959",
    "unclear": "020 7946 0958 ext. 12",
}


@pytest.mark.parametrize(("text", "expected"), cases(EMAILS))
def test_an_email_address_is_read_whole_or_refused(text, expected):
    assert read("email", text) == expected


@pytest.mark.parametrize("text", ["@kim", "https://kim@example.com/a", "3 @ 5", "kim at example"])
def test_what_is_no_email_address_gives_none(text):
    assert values("email", text) == []


@pytest.mark.parametrize(("text", "expected"), cases(PHONES))
def test_a_phone_number_is_read_whole_or_refused(text, expected):
    assert read("phone", text, shop("Europe/London")) == expected


@pytest.mark.parametrize("text", ["13800138000", "138-0013-8000", "幺三八零零幺三八零零零", "手機13800138000"])
def test_the_timezone_gives_the_country(text):
    assert values("phone", text, shop("Asia/Shanghai")) == ["+8613800138000"]
    assert values("phone", text) == ["13800138000"]


@pytest.mark.parametrize(
    "text", ["138****8000", "2030-03-15", "AB12345678", "#12345678", "$1234567", "13800138000@qq.com", "0000000", "42"]
)
def test_what_is_no_phone_number_gives_none(text):
    assert values("phone", text) == []
