"""Reads a time of day as "19:30".

An hour from 1 to 12 needs something that tells the half of the day: "pm", "in the evening", 下午, or a zero in
front, as in 07:30. Without it the problem is "am_or_pm".
"""

import re
from datetime import UTC, datetime, timedelta
from functools import partial

from segue.bot.values.mention import Mention, Refused
from segue.bot.values.numerals import (
    CHINESE_DIGIT,
    IN_A_LIST,
    NOT_COUNTING,
    NUMERAL,
    ONES,
    SMALL_CHINESE,
    SMALL_ENGLISH,
    read_numeral,
    read_whole,
)
from segue.bot.values.spans import Rule, after, before, is_in_code, is_whole_message, scan

# The hours that each part of the day can hold. From 24 on, they are past midnight.
_HOURS = {
    "a": range(12),
    "p": range(12, 24),
    **dict.fromkeys(["morning", "早上", "早晨", "清晨", "上午", "早"], range(1, 12)),
    "凌晨": range(7),
    **dict.fromkeys(["noon", "中午", "正午"], range(11, 15)),
    **dict.fromkeys(["afternoon", "下午", "午后"], range(12, 20)),
    **dict.fromkeys(["evening", "傍晚"], range(16, 24)),
    "tonight": range(17, 25),
    **dict.fromkeys(["night", "晚上", "晚间", "夜里", "夜间", "夜晚", "晚"], range(17, 29)),
    **dict.fromkeys(["midnight", "半夜", "午夜", "深夜"], range(22, 29)),
}
_CHINESE_DAY_PART = "|".join(part for part in _HOURS if not part.isascii())
DAY_PART = r"\b(?:morning|afternoon|evening|night)\b"

_PART_BEFORE = (
    rf"(?:(?:\b(?:in the |this )?(?P<before>{DAY_PART}|tonight),? (?:(?:at |about |around ){{1,2}}|(?=\d\d?:)))"
    rf"|[今明昨]?(?P<chinese>{_CHINESE_DAY_PART})的? ?(?:大概|大约)?)?"
)
_PART_AFTER = (
    r"(?: ?(?P<clock>o'? ?clock|hrs|h)\b)?"
    r"(?:[ .]?(?P<half>[ap])(?: ?\.? ?m\b(?:(?<=[. ]m) ?\.)?|(?<=\d[ap])\b))?"
    r"(?:,? (?:in the |this |at |(?:on )?(?:\x00+|tomorrow|[a-z]{3,6}day) |last )?"
    rf"(?P<after>{DAY_PART}|tonight|noon|midnight)\b)?"
)
_AT = r"(?P<at>(?:\bat |@ ?)(?:about |around )?)?"
_HOUR = rf"(?P<hour>(?<![\d.,])\d\d?|{SMALL_ENGLISH})"
_NOON = r"\b(?P<noon>noon|mid[ -]?day|mid[ -]?night)"
_MINUTE = (
    r"(?:(?P<mark>[:.h]?)(?P<minute>\d\d)(?::[0-5]\d|分)?"
    rf"|[ -](?P<spoken>(?:oh?|zero)[ -](?:{ONES})\b|(?!(?:{ONES})\b){SMALL_ENGLISH}))?(?!\d)"
)
_OFFSET = (
    rf"(?P<offset>\bhalf|\b(?:a )?quarter|\b\d\d?|{SMALL_ENGLISH})(?P<unit> min(?:ute)?s?)?"
    r"[ -](?P<way>past|after|to|before|till)[ -]"
)
_CHINESE_CLOCK = (
    rf"(?<![周期拜])(?P<hour>{SMALL_CHINESE}) ?[点时](?P<clock>钟|整)?"
    rf"(?: ?(?P<quarter>半|[一三13]刻)钟?"
    rf"|(?:过| )?(?P<minute>{SMALL_CHINESE}){NOT_COUNTING}(?P<unit> ?分钟?)?(?:{SMALL_CHINESE}秒)?)?整?"
    rf"(?!(?:{CHINESE_DIGIT}|[\d十百千万亿])++{NOT_COUNTING})"
)
# What may be left of a time that was not read in full. A timezone is here because the stored time is the shop's.
OWN_WORDS = (
    rf"\d++{NOT_COUNTING}|{SMALL_ENGLISH}|{DAY_PART}|{IN_A_LIST}|\+\d"
    r"|\b(?:(?:and a )?half|quarter|past|[ap]\.?m|o'?clock|min(?:ute)?s?|hours?|noon|midnight"
    r"|utc|gmt|[ecmp][sd]?t|[bijk]st|ces?t|ae[sd]t|hkt|sgt|eastern|central|pacific|[a-z]+ time)\b"
    rf"|{_CHINESE_DAY_PART}|[二两三四五六七八九十半差刻分]{NOT_COUNTING}|(?:北京|当地|美国|英国|[东西]部)时间"
)


def scan_times(text: str, now: datetime) -> list[Mention]:
    """The times in `text`, before their surroundings are checked."""
    from_now = partial(_from_now, now)
    rules: list[Rule] = [
        (rf"{_PART_BEFORE}{_AT}{_HOUR}{_MINUTE}{_PART_AFTER}", _read_clock),
        (rf"{_PART_BEFORE}{_AT}{_OFFSET}(?:{_HOUR}|{_NOON}){_PART_AFTER}", _read_offset),
        (rf"{_AT}{_NOON}(?:ish)?\b", lambda found: "00:00" if "night" in found["noon"] else "12:00"),
        (rf"{_PART_BEFORE}{_CHINESE_CLOCK}", _read_chinese),
        (r"正午|午夜", lambda found: "12:00" if found[0] == "正午" else "00:00"),
        (rf"\bin (?P<count>half(?= an hour)|an|{NUMERAL})(?: an)? ?(?P<unit>hour|hr|minute|min)s?\b", from_now),
        (rf"(?P<count>(?<!个)半|{NUMERAL})个?(?P<unit>小时|钟头|分钟)[以之]?后", from_now),
    ]
    return scan(text, rules)


def _read_clock(found: re.Match[str]) -> str | None:
    """Reads "7pm", "19:30" and "seven thirty in the evening"."""
    text, start, end = found.string, found.start("hour"), found.end()
    if before(r"[a-z#_$£€¥]", text, start) or after(r"(?!ish)[a-z_]", text, end):
        return None
    if not _is_marked_as_time(found):
        # A plain number is a time only after "at", or as the whole answer.
        link = "on|or|to|and|for|with|please|pls|thanks|if|is|then|today|tomorrow|next|this|[a-z]{3,6}day"
        is_counting = after(rf" ?(?!(?:{link})\b)[a-z%]", text, end)
        if not (found["at"] or is_whole_message(found)) or is_counting or is_in_code(text, start, end):
            return None
        if not found["at"] and (found["half"] or found["after"]):  # "50p", "one night"
            return None
        if not found["at"] and found["minute"] and found["mark"] != ".":  # "2030" may be a year.
            raise Refused("unclear")
    if found["clock"] in ("h", "hrs") and not found["minute"]:  # "2 hrs" is a duration.
        return None
    minute = found["minute"] or re.sub(r"^(?:oh?|zero)\b.", "", found["spoken"] or "0")
    return _format(_hour_of_day(found), read_whole(minute))


def _is_marked_as_time(found: re.Match[str]) -> bool:
    if found["clock"] or found["mark"] in (":", "h") or (found["half"] and found[0][-1] not in "ap"):
        return True
    # A part of the day is a weaker sign: "a table for 6 tonight", "2 night stay", 晚上2个人.
    is_count = before(r"\bfor ", found.string, found.start()) or after(r"\w+ night", found.string, found.start())
    return bool(found["before"] or (found["after"] and not is_count))


def _read_offset(found: re.Match[str]) -> str | None:
    """Reads "half past seven" and "ten to noon"."""
    offset = found["offset"].removeprefix("a ")
    minutes = {"half": 30, "quarter": 15}.get(offset) or read_whole(offset)
    is_past = found["way"] in ("past", "after")
    if not (is_past or found["unit"] or offset in ("quarter", "twenty", "twenty five", "twenty-five")):
        return None  # "5 to 7" and "ten to two" may be ranges.
    if minutes > 59:
        raise Refused("invalid")
    hour = (0 if "night" in found["noon"] else 12) if found["noon"] else _hour_of_day(found)
    if not is_past and found["hour"] in ("12", "twelve") and found["half"]:  # "Quarter to 12 pm"
        raise Refused("am_or_pm")
    return _format(hour, minutes) if is_past else _format((hour - 1) % 24, 60 - minutes)


def _read_chinese(found: re.Match[str]) -> str | None:
    minute, quarter = found["minute"] or "0", found["quarter"]
    if not (found["chinese"] or found["clock"] or found["unit"] or quarter):
        is_decimal = len(found["minute"] or "") == 1 and minute != "十"  # 三点五 is 3.5.
        is_word = found[0] in ("一点", "一时") and not is_whole_message(found)  # 快一点
        if (
            is_decimal
            or is_word
            or before(r"[百千万\d]", found.string, found.start())
            or read_whole(found["hour"]) > 24
        ):
            return None
    if found["chinese"] in ("早", "晚") and found[0][1:] == "一点":  # "A little later"
        return None
    if len(minute) == 1 and found["minute"] and minute != "十" and not found["unit"]:  # 下午三点五 may be 15:50.
        raise Refused("unclear")
    minutes = (30 if quarter == "半" else 15 * read_whole(quarter[0])) if quarter else read_whole(minute)
    return _format(_hour_of_day(found), minutes)


def _from_now(now: datetime, found: re.Match[str]) -> str:
    count = {"an": 1, "半": 0.5}.get(found["count"]) or float(read_numeral(found["count"]))
    minutes = count * (1 if found["unit"] in ("minute", "min", "分钟") else 60)
    # In UTC, so that the sum is right on the night when the clocks change.
    then = (now.astimezone(UTC) + timedelta(minutes=min(minutes, 48 * 60))).astimezone(now.tzinfo)
    if then.date() != now.date():
        raise Refused("unclear")  # A time alone cannot say that it is on another day.
    return f"{then:%H:%M}"


def _hour_of_day(found: re.Match[str]) -> int:
    """The one hour from 0 to 23 that agrees with every part of the day that is named."""
    hour, groups = read_whole(found["hour"]), found.groupdict()
    if hour > 24:
        raise Refused("invalid")
    parts = [part for group in ("before", "chinese", "half", "after") if (part := groups.get(group))]
    is_24_hour = hour > 12 or hour == 0 or (found["hour"][0] == "0" and not parts)
    hours = {hour % 24} if is_24_hour else {hour % 12, hour % 12 + 12}
    for part in parts:
        hours &= {allowed % 24 for allowed in _HOURS[part]}
    if len(hours) != 1:
        raise Refused("am_or_pm")
    return hours.pop()


def _format(hour: int, minute: int) -> str:
    if minute > 59:
        raise Refused("invalid")
    return f"{hour:02}:{minute:02}"
