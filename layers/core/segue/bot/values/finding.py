"""Keeps numbers, dates and times apart, because all three are written with the same digits.

In "4 people on 5 May at 7pm" there is one of each. So before one type is read, the spans that surely belong to the
others are hidden. Every function takes folded text.
"""

from segue.bot.values import amounts, date_words, dates, times
from segue.bot.values.mention import Locale, Mention, When
from segue.bot.values.numerals import SMALL_ENGLISH
from segue.bot.values.spans import after, hide, pattern, settle

_SIGN_OF_A_TIME = r"[:点时]|\dh|[ap][ .]*m\b|\d[ap]\b|clock|past|quarter|noon|night|morning|evening"
_PLAIN_NUMBERS = r"\d+(?:[-.]\d+)?"


def find_numbers(text: str, locale: Locale) -> list[Mention]:
    text = _hide_dates_and_times(text, locale)
    return settle(text, amounts.scan_numbers(text), amounts.OWN_WORDS)


def find_money(text: str, original: str, locale: Locale) -> list[Mention]:
    text = _hide_dates_and_times(text, locale)
    return settle(text, amounts.scan_money(text, original, locale), amounts.OWN_WORDS)


def find_times(text: str, locale: Locale) -> list[Mention]:
    # "Tonight" stays, because it tells the half of the day. In "May 7pm" the 7 is the hour.
    not_a_date = rf"{_PLAIN_NUMBERS}|.*(?:{times.DAY_PART}|tonight|[早晚]).*"
    days = _date_spans(_hide_clocks(text, _times(text, locale, _SIGN_OF_A_TIME)), locale, not_a_date)
    text = hide(text, days)
    return settle(text, times.scan_times(text, locale.now), times.OWN_WORDS)


def find_dates(text: str, locale: Locale, when: When) -> list[Mention]:
    clocks = _times(text, locale, rf"{_SIGN_OF_A_TIME}|\bat ")
    text = _hide_clocks(text, clocks)
    days = [_with_day_part(text, day, clocks) for day in dates.scan_dates(text, locale, when)]
    days = settle(text, days, date_words.OWN_WORDS)
    # "Friday at midnight" and 今晚1点 may be on the next day.
    if any(
        str(clock.value) < "05" and pattern("night|[晚夜]").search(text, clock.start, clock.end) for clock in clocks
    ):
        return [Mention(None, day.start, day.end, "which_date") for day in days]
    return days


def _times(text: str, locale: Locale, sign: str) -> list[Mention]:
    return [found for found in times.scan_times(text, locale.now) if pattern(sign).search(text, found.start, found.end)]


def _date_spans(text: str, locale: Locale, unless: str) -> list[tuple[int, int]]:
    spans = [(found.start, found.end) for found in dates.scan_dates(text, locale, "future")]
    return [span for span in spans if not pattern(unless).fullmatch(text, *span)]


def _hide_clocks(text: str, clocks: list[Mention]) -> str:
    """Hides only the numerals of each time, because "tonight" in "tonight at 8" is also the date."""
    numerals = pattern(rf"\d[\d:.]*|{SMALL_ENGLISH}|[零一二两三四五六七八九十]+")
    return hide(text, (found.span() for clock in clocks for found in numerals.finditer(text, clock.start, clock.end)))


def _hide_dates_and_times(text: str, locale: Locale) -> str:
    text = hide(text, ((clock.start, clock.end) for clock in _times(text, locale, _SIGN_OF_A_TIME)))
    return hide(text, _date_spans(text, locale, rf"{_PLAIN_NUMBERS}|\d+/\d+"))


def _with_day_part(text: str, day: Mention, clocks: list[Mention]) -> Mention:
    """Takes in the "morning" of "tomorrow morning", unless it belongs to a time."""
    part = after(rf" (?:in the )?{times.DAY_PART}|的?(?:[上中下]午|[早晚]上|傍晚)", text, day.end)
    is_free = part and not any(clock.start < part.end() <= clock.end for clock in clocks)
    return day._replace(end=part.end()) if part and is_free else day
