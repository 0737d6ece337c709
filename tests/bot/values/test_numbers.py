import pytest

from tests.support.values import cases, read, values

NUMBERS = {
    0: "0 | zero | 零",
    1: "just [one] | I'll take [one] please | [One], thanks | 来[一]个 | 就要[一]件吧 | [一]个人 | only need [one] mug",
    2: "[2] mugs | [two], thanks | x2 | [2]x | [2]pcs | qty:[2] | [两]件 | [兩]個 | 要[俩] | ２ | [2]. | [二]吧",
    3: "quantity - [3] | ok,[3] | [3] nights | [3]个，谢谢 | [三]位 | 给我来[三]份一样的 | [3] for tomorrow | [3]!",
    4: "a table for [4] at 7pm | 明天下午三点[四]位 | [4] people on 5 May | 周五[4]个人 | for [four] tonight",
    5: "[5]kg | about 5 | 5左右 | 大概五 | I'm [5] years old | +5 | [五]岁",
    6: "half a dozen | 半打",
    12: "a dozen | [一打]鸡蛋 | twelve | [十二]瓶",
    25: "it's [25] please | twenty-five | Twenty Five | 二十五 | $25 | 25 dollars | 充[25块]吧 | ２５ | 25.00",
    150: "a hundred and fifty | 一百五 | 壹佰伍拾 | one hundred fifty",
    1500: "1,500 | 1.5k | fifteen hundred | 一千五 | 1千5 | １，５００ | one and a half thousand",
    2000: "2 thousand | 2k | 2K | two grand | 两千 | 2千",
    11000: "1.1万 | 一万一 | 一点一万",
    15000: "1万5 | 一万五 | 1.5萬",
    34000: "3万4000",
    -5: "minus 5 | -5 | -$5 | $-5 | 负五 | −5 | negative five",
    0.5: "a half | .5 | ½ | point five | 零点五",
    2.5: "2.5 | two and a half | 2½ | two point five | 二点五 | 两块五 | 2点5 | 2 and a half",
}
PROBLEMS = {
    "range": "10-20k | 3 or 4 | three to five | 5~10 | [几十]个 | [十几]个 | [三四]个 | 两三百 | 一百多 | [3到5]个"
    " | 10+ | at least 5 | more than ten | 100以上 | a couple | a few | hundreds | 不超过200 | between 3 and 5"
    " | 5 or more",
    "unclear": "1.000.000 | 1.500 | 1,50 | two fifty | 007 | 2 500 | 1万50 | 50 cents | 1234567890123456 | - [5]"
    " | [两]斤半 | [one] kilo and a half | 数量[-5]",
}
NO_NUMBER = (
    "one moment | no one | the red one | that one please | which one? | one of them | one more thing | someone"
    " | give me"
    " 5 minutes | 2 weeks | a 3-day pass | half an hour | 15% | 20 percent | the 2nd | twenty first | AB-1234 | #42"
    " | 2XL | v1.2 | 1e5 | 2w | 3x4 | 1/2 | 2 1/2 | one third | 5 May | 2030-01-02 | 7:30 | 7pm | half past three"
    " | 555-1234 | https://example.com/42 | kim42@example.com | 138****1234 | **** 4242 | 十分感谢 | 一样 | 等一下"
    " | 一共多少 | 万一 | 千万别 | 等我2分钟 | 三天 | 两个小时 | 一个半小时 | 第二个 | 这一个 | 星期三 | 3月5日"
    " | 下午三点 | 快一点 | 八折 | 双十一 | 百分之五 | 三分之一 | 乱七八糟 | 收拾一下 | 大陆台湾 | 一米八 | 问一个问题"
    " | 不三不四 | 三星 | 五一 | 唯一 | 100，200 | 5 5 | 3+2 | 二维码 | 十全十美 | 张三 | 零食 | 几个 | 一块儿去"
    " | 一点点 | 一直 | 2 - 3 | 尾号4242 | 5² | 一百万一"
    " | 100个以上 | 3 mugs or more | 3 business days"
)


@pytest.mark.parametrize(("text", "expected"), cases(NUMBERS | PROBLEMS))
def test_a_number_is_read_whole_or_refused(text, expected):
    assert read("number", text) == expected


@pytest.mark.parametrize("text", NO_NUMBER.split(" | "))
def test_what_only_holds_a_numeral_gives_no_number(text):
    assert values("number", text) == []


@pytest.mark.parametrize("text", ["2 adults and 3 children", "two and three", "2, 3", "两个大人三个小孩", "2个3个"])
def test_each_number_has_its_own_span(text):
    assert values("integer", text) == [2, 3]


def test_an_integer_is_whole():
    assert read("integer", "2.5") == [("2.5", "not_whole")]
    assert [repr(values(kind, "2.0")[0]) for kind in ("integer", "number")] == ["2", "2"]
