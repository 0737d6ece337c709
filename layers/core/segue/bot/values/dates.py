"""Reads a date as "2030-01-02".

Each rule finds one way to name a day, and `days.Calendar` works out which day that is. Two more steps then join
what belongs together: a distance and its start ("two days after Friday"), and two names for one day ("Friday, 5
March"), which must agree. A week or a month is not one day, so its problem is "which_date".
"""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date
from functools import partial

from segue.bot.values.date_words import (
    ANY_WEEKDAY,
    CHINESE_DAY,
    CHINESE_SHIFT,
    CHINESE_WEEKDAY,
    CHINESE_YEAR,
    DAY,
    DAYS_IN,
    DISTANCE,
    HOLIDAYS,
    MONTH,
    MONTHS,
    NAMED_DAYS,
    ORDINAL,
    ORDINALS,
    PERIOD,
    SHIFTS,
    WEEK,
    WEEKDAY,
    WEEKDAYS,
    YEAR,
)
from segue.bot.values.days import Calendar, moved
from segue.bot.values.mention import Locale, Mention, Refused, When
from segue.bot.values.numerals import NUMERAL, SMALL_CHINESE, read_whole
from segue.bot.values.regions import region_of
from segue.bot.values.spans import after, before, is_in_code, is_whole_message, pattern, refuse, scan

_Read = Callable[[Calendar, re.Match[str]], date | None]


def scan_dates(text: str, locale: Locale, when: When) -> list[Mention]:
    """The dates in `text`, before their surroundings are checked."""
    calendar = Calendar(locale.now.date(), when)
    # These places write the day first in Chinese too.
    is_month_first = locale.language == "zh" and region_of(locale) not in ("HK", "MO", "SG", "MY")
    numeric = r"(?<!\d)(?<!\d[-/.])(\d{1,4})([-/.])(\d\d?)(?:\2(\d{4}|\d\d?))?(?![-/.]?\d)(?P<suffix>[日号])?"
    rules: list[tuple[str, _Read]] = [*_RULES, (numeric, partial(_read_numeric, is_month_first))]
    found = scan(text, [*((source, partial(_as_text, read, calendar)) for source, read in rules), _VAGUE])
    return [_with_distance(text, mention) for mention in _join_names(text, found)]


def _as_text(read: _Read, calendar: Calendar, found: re.Match[str]) -> str | None:
    day = read(calendar, found)
    return day.isoformat() if day else None


def _shift(word: str) -> int:
    return SHIFTS.get(word, word.count("下") - word.count("上"))


def _weekday(name: str) -> int:
    if name[:3] in WEEKDAYS:
        return WEEKDAYS.index(name[:3])
    return 6 if name in "日天" else read_whole(name) - 1


def _day_number(day: str) -> int:
    *tens, last = re.split("[ -]", day)
    if last in ORDINALS:
        return ORDINALS.index(last) + 1 + sum(map(read_whole, tens))
    return 30 if day == "thirtieth" else read_whole(pattern(r"(?<=\d)[a-z]+").sub("", day))


def _year(calendar: Calendar, year: str | None) -> int | None:
    if not year:
        return None
    if (word := year.removesuffix(" year")) in SHIFTS:
        return calendar.today.year + SHIFTS[word]
    digits = "".join(str(read_whole(digit)) for digit in year.lstrip("'"))
    return calendar.full_year(int(digits)) if len(digits) == 2 else int(digits)


def _read_parts(calendar: Calendar, found: re.Match[str]) -> date | None:
    """Reads a day of the month, with its month and year if they are given."""
    parts = found.groupdict()
    month, shift, day = parts.get("month"), parts.get("shift"), _day_number(found["day"])
    is_verb = found[0] == "one may" or after(r" (?:be|have|not|do|work)\b", found.string, found.end())
    if found[0].endswith("may") and is_verb:  # "2 may be enough"
        return None
    if shift:
        first = moved(calendar.today, months=_shift(shift))
        return calendar.day(first.year, first.month, day)
    number = (MONTHS.index(month[:3]) + 1 if month[:3] in MONTHS else read_whole(month)) if month else None
    return calendar.day(_year(calendar, parts.get("year")), number, day)


def _read_day_alone(calendar: Calendar, found: re.Match[str]) -> date | None:
    """Reads "the 18th" and 18号, but not "the 18th floor", 3号线 or 中山路18号."""
    text, is_english = found.string, found[0].isascii()
    noun = r" (?!(?:at|or|to|and|please|pls|thanks|if|is|then|works|would|will|in|of)\b)[a-z]|-[a-z]"
    if after(noun if is_english else "[楼线门店房桌院馆码位电球色机窗柜仓内]", text, found.end()):
        return None
    is_position = is_english and found["day"][0].isalpha() and _day_number(found["day"]) < 4  # "The second"
    if before("[路街巷弄道第]", text, found.start()) or (
        is_position and not before(r"\bon |day,? ", text, found.start())
    ):
        return None
    return _read_parts(calendar, found)


def _read_numeric(is_month_first: bool, calendar: Calendar, found: re.Match[str]) -> date | None:
    """Tries each order of day, month and year. Exactly one date must come out."""
    first, mark, second, third = found.group(1, 2, 3, 4)
    is_other_number = not third and mark != "/" and not found["suffix"] and not is_whole_message(found)  # 3.5, 3-5
    if is_other_number or is_in_code(found.string, *found.span()) or len(first) == 3:
        return None
    if len(first) == 4:
        orders = [(first, second, third)] if third else []
    elif third:
        orders = [(third, first, second), (third, second, first)] if len(third) > 1 else []
        orders += [(first, second, third)] if is_month_first and len(first) == 2 and len(third) < 4 else []
    else:
        orders = [("", first, second)] + ([] if is_month_first or found["suffix"] else [("", second, first)])
        if mark != "/" and not (is_month_first or found["suffix"]):  # "15-3" and "3.15"
            orders = []
    days = set()
    for year, month, day in orders:
        with suppress(Refused):
            days.add(calendar.day(_year(calendar, year), int(month), int(day)))
    if len(days) != 1:
        raise Refused("which_date" if days or not orders else "invalid")
    return days.pop()


def _read_weekday(calendar: Calendar, found: re.Match[str]) -> date | None:
    word, weekday = found["word"], _weekday(found["weekday"])
    if found[0] in ("sat", "sun", "wed", "mon") and not is_whole_message(found):
        # These are ordinary words too, so they need a date or a time beside them.
        is_beside = after(r"\.?,? (?:the |at )?[\d\x00]|\.?,? " + MONTH, found.string, found.end())
        if not (is_beside or before(r"\bon ", found.string, found.start())):
            return None
    if word in ("last", "this", "next"):
        return calendar.named(weekday, SHIFTS[word])
    return calendar.nearest(weekday, calendar.step if not word else -1 if "past" in word else 1)


def _read_in_week(calendar: Calendar, found: re.Match[str]) -> date:
    weekday = _weekday(found["weekday"])
    return (
        calendar.in_week(weekday, _shift(found["shift"]))
        if found["shift"]
        else calendar.nearest(weekday, calendar.step)
    )


def _read_weekday_and_day(calendar: Calendar, found: re.Match[str]) -> date:
    day = calendar.day(None, None, int(found["day"]))
    if day.weekday() != _weekday(found["weekday"]):
        raise Refused("which_date")
    return day


def _move(start: date, found: re.Match[str]) -> date:
    count, unit = 1 if found["count"] in ("a", "an") else read_whole(found["count"]), found["unit"]
    if found.groupdict().get("way") in ("ago", "before", "前"):
        count = -count
    if unit in DAYS_IN:
        return moved(start, days=count * DAYS_IN[unit])
    return moved(start, months=count * (12 if unit in ("year", "年") else 1))


def _read_distance(calendar: Calendar, found: re.Match[str]) -> date:
    return _move(calendar.today, found)


def _read_named(days: int, calendar: Calendar, found: re.Match[str]) -> date | None:
    # In 然后天气 and 说明天数, the two characters belong to different words. 明后天 is two days.
    if pattern("(?<!可)以[前后]|[然之最随稍]后|[之目提]前|[说证聪今]明|如今|[今明]后|大大|昨前").match(
        found.string, max(0, found.start() - 1)
    ):
        return None
    return moved(calendar.today, days=days)


def _read_holiday(month: int, day: int, calendar: Calendar, found: re.Match[str]) -> date:
    return calendar.day(None, month, day)


def _join_names(text: str, mentions: list[Mention]) -> list[Mention]:
    """Joins two names for one day. A weekday beside a date only has to be that date's weekday."""
    joined: list[Mention] = []
    for mention in mentions:
        if not (joined and pattern(r"\.?[,，]? ?\(?(?:on )?").fullmatch(text, joined[-1].end, mention.start)):
            joined.append(mention)
            continue
        pair = (joined.pop(), mention)
        value = pair[0].value if pair[0].value == pair[1].value else None
        for name, other in (pair, pair[::-1]):
            weekday = pattern(rf"(?:this |next |last |周|星期|礼拜)?({ANY_WEEKDAY}|[一二三四五六日天])").fullmatch(
                text[name.start : name.end]
            )
            if weekday and other.value and date.fromisoformat(str(other.value)).weekday() == _weekday(weekday[1]):
                value = other.value
        end = mention.end + ("(" in text[pair[0].end : mention.start] and text.startswith(")", mention.end))
        joined.append(Mention(value, pair[0].start, end, None if value else "which_date"))
    return joined


def _with_distance(text: str, mention: Mention) -> Mention:
    found = before(rf"(?:\bin )?{DISTANCE} (?P<way>from|after|before|(?<=week )on|(?<=weeks )on) ", text, mention.start)
    if not found or mention.value is None:
        return mention
    try:
        return Mention(_move(date.fromisoformat(str(mention.value)), found).isoformat(), found.start(), mention.end)
    except Refused as refused:
        return Mention(None, found.start(), mention.end, refused.problem)


def _as_words(names: str) -> str:
    return rf"(?<![a-z])(?:{names})(?![a-z'])"


_VAGUE = (PERIOD, refuse("which_date"))
_RULES: list[tuple[str, _Read]] = [
    (rf"{MONTH}(?:[-/]|\.?,? ?(?:the )?){DAY}{YEAR}", _read_parts),
    (rf"(?:\bthe )?{DAY}(?:[-/.]| ?(?:day )?(?:of |in )?){MONTH}{YEAR}", _read_parts),
    (rf"\b(?P<year>\d{{4}})[-/ ]{MONTH}[-/ ]{DAY}", _read_parts),
    (r"\b(?P<year>(?:19|20)\d\d)(?P<month>0[1-9]|1[0-2])(?P<day>[0-3]\d)\b", _read_parts),
    (rf"(?:\bthe )?(?P<day>{ORDINAL}) (?:of )?(?P<shift>last|this|next) month\b", _read_parts),
    (rf"{CHINESE_YEAR}(?P<month>{SMALL_CHINESE}) ?月份?的? ?{CHINESE_DAY}(?: ?[日号]|(?![个件天位人]))", _read_parts),
    (rf"{CHINESE_SHIFT}月的? ?{CHINESE_DAY} ?[日号]", _read_parts),
    (rf"(?:\bthe |\b(?=\d))(?P<day>{ORDINAL})", _read_day_alone),
    (rf"{CHINESE_DAY} ?[日号]", _read_day_alone),
    (rf"(?:\b(?P<word>(?:this )?(?:coming|past)|last|this|next) )?{WEEKDAY}", _read_weekday),
    (rf"{WEEKDAY},? (?:of )?{WEEK}", _read_in_week),
    (rf"{WEEK},? (?:on |- )?{WEEKDAY}", _read_in_week),
    (rf"(?:{CHINESE_SHIFT}(?:(?:周|星期|礼拜)的?)?)?{CHINESE_WEEKDAY}", _read_in_week),
    (rf"{WEEKDAY} (?P<day>\d\d?)(?=[ .!?]*$)", _read_weekday_and_day),
    (rf"\bin {DISTANCE}(?:'s?)?(?: time\b)?(?! from)", _read_distance),
    (rf"(?:\bin )?{DISTANCE} (?P<way>ago|from now)\b", _read_distance),
    (rf"(?P<count>{NUMERAL}) ?个?(?P<unit>天|周|星期|礼拜|(?<=个)月|年)[以之]?(?P<way>[前后])", _read_distance),
    *((_as_words(names), partial(_read_named, days)) for names, days in NAMED_DAYS.items()),
    *((_as_words(names), partial(_read_holiday, *day)) for names, day in HOLIDAYS.items()),
]
