import pytest

from tests.support.values import cases, read, shop, values

# Today is Wednesday, 13 March 2030.
DATES = {
    "2030-03-13": "today | [tonight] at 8 | this Wednesday | 今天 | [今晚]八点 | 13 March | this afternoon",
    "2030-03-14": "[tomorrow] please | tmrw | [tomorrow] at 3pm | tomorrow morning | [明天]下午三点"
    " | tomorrow, Thursday | 明天（周四） | at 3 [tomorrow] | [tomorrow] at 3 | [明天]吧 | 7pm [tomorrow]"
    " | [明天]上午10:30 | [tomorrow] for 4 people | [tomorrow] at half past seven | [明天]两个人",
    "2030-03-15": "Friday | on [Fri] | this Friday | this coming Friday | the day after tomorrow | in 2 days | 後天"
    " | 周五 | 这周五 | 星期五 | 本週五 | 两天后 | the 15th | 15号 | 十五号 | March 15 | Mar. 15th | 15 March"
    " | the 15th of March | Friday 15 March | Friday, March 15th, 2030 | Friday the 15th | Fri 15 | 15/3 | 3/15"
    " | 15/03/2030 | 15.03.2030 | 3/15/30 | 2030-03-15 | 2030/3/15 | 20300315 | 3月15日 | 三月十五"
    " | ２０３０年３月１５日 | 二〇三〇年三月十五日 | [周五]3点 | [周五]三点 | 3月15日星期五 | [March 15] at 7:30"
    " | [15 March] 7pm | [Friday] 7pm | 15-Mar-30 | 3月15号下午 | 可以[后天]吗 | [周五]十点",
    "2030-03-16": "Sat | 大后天 | two days after tomorrow | 周六",
    "2030-03-18": "Monday | next Monday | 下周一 | 下个星期一 | 下禮拜一",
    "2030-03-22": "Friday next week | next week on Friday | 下周五 | a week from Friday | next Friday, 22 March"
    " | March twenty-second | a week on Friday | 下周的周五",
    "2030-03-27": "in two weeks | in a fortnight | 2 weeks from now | 两周后 | 下下周三 | two weeks from today",
    "2030-04-05": "the 5th | 5号 | 下个月5号 | the 5th of next month | April fifth",
    "2030-05-05": "5/5 | May 5 | 5 may | [May 5] 10am | the 5th in May",
    "2030-12-25": "Christmas Day | 圣诞节",
    "2031-03-01": "1 March | 明年3月1日 | March 1st next year",
    "2032-02-29": "29 Feb",
    "2030-03-12": "yesterday | 昨天 | a day ago",
    "2030-03-08": "last Friday | 上周五 | 5 days ago | 五天前 | Friday last week",
    "1987-04-15": "15 April 1987 | 15/04/87 | April 15, '87 | 87年4月15日",
}
PROBLEMS = {
    "which_date": "01/02/2030 | 4/5 | next Friday | last Monday | this Monday | Wednesday | next week | this weekend"
    " | in [April] | end of the month | 下周 | 月底 | 四月 | Thursday 15 March | 明天周五 | [Friday] at midnight"
    " | [今晚]12点",
    "invalid": "31 February | 2030-02-30 | 2月30日 | 29 Feb 2031 | 31/31/2030 | the 32nd | in 99999 years",
    "range": "Monday or Tuesday | Mon to Fri | 15-17 March | March 15-17 | before Friday | 周五之前 | 周一到周三"
    " | 15号到17号 | between Monday and Friday | 明天或后天 | 三四天后 | the 15th or 16th",
}
NO_DATE = (
    "may I ask | one may ask | I sat down | the sun is out | the second one | the 3rd floor | wait a second | 3.5"
    " | 3 days | AB-2030-03-15 | https://example.com/2030/03/15 | 192.168.1.1 | 3号线 | 中山路18号 | 然后天气"
    " | every Friday | 每周五 | 农历三月十五 | the Friday after next | Friday week | the first Monday in April"
    " | the last Friday of the month | 15 March 203 | Black Friday | the day before Christmas Day of next year"
    " | 一周五次 | 2 may be enough | 看一下周五 | 42号 | 明后天 | 20 and 21 March | March 20 & 21 | in 2035 on March 5"
    " | 下个月的第一个周五 | today's"
    " | 明天的前一天"
)


@pytest.mark.parametrize(("text", "expected"), cases(DATES | PROBLEMS))
def test_a_date_is_read_whole_or_refused(text, expected):
    assert read("date", text) == expected


@pytest.mark.parametrize("text", NO_DATE.split(" | "))
def test_what_is_not_one_day_gives_no_date(text):
    assert values("date", text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    cases({"2030-03-08": "Friday | 周五 | the 8th | 8号", "2029-12-24": "24 Dec | 12月24日", "1945-05-20": "20/05/45"}),
)
def test_a_slot_can_ask_for_the_past(text, expected):
    assert read("date", text, when="past") == expected


def test_a_chinese_shop_writes_the_month_first_except_where_that_is_not_the_custom():
    assert values("date", "4/5", shop("Asia/Shanghai", language="zh")) == ["2030-04-05"]
    assert values("date", "4.5", shop("Asia/Shanghai", language="zh")) == ["2030-04-05"]
    assert read("date", "4/5", shop("Asia/Hong_Kong", language="zh")) == [("4/5", "which_date")]


def test_today_is_the_day_in_the_shop():
    assert values("date", "today", shop("Pacific/Auckland", now="2030-03-13T01:00")) == ["2030-03-13"]


def test_two_dates_have_two_spans():
    assert values("date", "arrive on Friday and leave on Sunday") == ["2030-03-15", "2030-03-17"]
