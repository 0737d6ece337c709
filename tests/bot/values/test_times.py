import pytest

from tests.support.values import cases, read, shop, values

TIMES = {
    "19:00": "7pm | 7 PM | at 7 p.m. | seven in the evening | 7 o'clock tonight | tonight at 7 | 19:00 | at 19"
    " | 晚上7点 | 晚上七點整 | 今晚七点 | 19点 | 晚7点 | tomorrow [at 7pm] | [7pm] on 5 May | 5 May [7pm] | around 7pm"
    " | 7pm-ish | 晚上7点左右 | 周五[晚上七点] | table for 4 [at 7pm] | [7pm] for 4 | 7 tomorrow evening | [7pm]."
    " | [晚上7点]两个人 | Friday [evening at 7] | 1900 hrs | [7pm] please",
    "19:30": "19:30 | 7:30pm | 7.30pm | 730pm | seven thirty pm | half past seven in the evening | 19h30 | １９：３０"
    " | 晚上七点半 | 晚上7:30 | 晚上7点30 | 19点30分 | 2030-03-15 [19:30] | 3月15日[晚上7点半] | 19:30:00"
    " | evening 7:30",
    "07:05": "07:05 | 7:05am | seven oh five am | five past seven in the morning | 早上七点零五 | 早上7点5分",
    "14:45": "quarter to three in the afternoon | a quarter to 3pm | 下午两点三刻 | 下午兩點四十五分",
    "13:00": "1pm | 中午一点 | 下午一点 | one o'clock in the afternoon",
    "12:00": "noon | at midday | 12pm | 12 noon | 中午12点 | in two hours | 两个小时后",
    "00:00": "midnight | 12am | 晚上12点 | 零点 | 24:00 | 12 midnight",
    "01:00": "1am | 凌晨一点 | 1 at night | 半夜1点",
    "23:45": "quarter to midnight",
    "10:30": "10:30am | in half an hour | in 30 minutes | 半小时后 | 上午十点半 | May 1 [10:30am]",
}
PROBLEMS = {
    "am_or_pm": "at 3 | 3 | three | 7:30 | 10:30 | 3 o'clock | half past seven | seven thirty | 3点 | 三点半 | 一点"
    " | 15:00 am | 周五[3点] | tomorrow [at 3] | 7.30",
    "invalid": "25:00 | 7:75pm | 下午3点70分",
    "range": "3-5pm | 3pm to 5pm | 2 or 3 pm | after 5pm | before noon | between 2 and 4pm | 下午3点到5点"
    " | 下午三点以后 | 晚上八点多 | 5 to 7pm | 9:00-17:00",
}
NO_TIME = (
    "3pm EST | 15:00 UTC | 3pm London time | 北京时间下午3点 | 2 hours | 2 hrs | 5 minutes | at 3 dollars | 快一点"
    " | 晚一点 | 早一点 | 有一点贵 | 下午三四点 | 下午三点差五分 | 差五分下午三点 | half seven pm | good morning"
    " | one night | 2 night stay | 16:9 | AB12:30 | 晚上2个人 | I am | 3 amps | $19.30 | 5 a day | 50p | flat 7a"
    " | in an hour and a half | 一个半小时后 | 3 and 4pm | a table for 6 tonight | 2 tonight | 下午 | 19:30+02:00"
    " | ten to 7pm"
    " | 19:00 +0800"
)


@pytest.mark.parametrize(("text", "expected"), cases(TIMES | PROBLEMS))
def test_a_time_is_read_whole_or_refused(text, expected):
    assert read("time", text) == expected


@pytest.mark.parametrize("text", NO_TIME.split(" | "))
def test_what_is_not_one_time_gives_no_time(text):
    assert values("time", text) == []


def test_a_distance_is_right_when_the_clocks_change():
    assert values("time", "in 2 hours", shop("Europe/London", now="2030-03-31T00:30")) == ["03:30"]
