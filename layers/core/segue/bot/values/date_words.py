"""The words that dates are made of, and the patterns from which `dates` builds its rules."""

from segue.bot.values.numerals import IN_A_LIST, NOT_COUNTING, NUMERAL, SMALL_CHINESE, SMALL_ENGLISH

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
ORDINALS = [
    *("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth", "eleventh"),
    *("twelfth", "thirteenth", "fourteenth", "fifteenth", "sixteenth", "seventeenth", "eighteenth", "nineteenth"),
    "twentieth",
]
NAMED_DAYS = {
    r"(?:the )?day after (?:tomorrow|tmrw?)|后[天日]": 2,
    r"(?:the )?day before yesterday|前[天日晚]": -2,
    r"today|tonight|tonite|this (?:morning|afternoon|evening)|今[天日晚早]|今儿个?": 0,
    r"tomm?orr?ow|tmrw?|tmw|明[天日晚早]|明儿个?": 1,
    r"yesterday|last night|昨[天日晚]|昨儿个?": -1,
    "大后天": 3,
    "大前天": -3,
}
HOLIDAYS = {
    r"christmas day|圣诞节": (12, 25),
    r"christmas eve|平安夜": (12, 24),
    r"new year'?s? day|元旦": (1, 1),
    r"new year'?s? eve": (12, 31),
}
# How many weeks, months or years from the present one.
SHIFTS = {"last": -1, "previous": -1, "this": 0, "next": 1, "前": -2, "去": -1, "今": 0, "明": 1, "后": 2}
DAYS_IN = {"day": 1, "week": 7, "fortnight": 14, "天": 1, "周": 7, "星期": 7, "礼拜": 7}

_FULL_MONTH = "january|february|march|april|june|july|august|september|october|november|december"
MONTH = rf"(?<![a-z])(?P<month>{_FULL_MONTH}|sept|{'|'.join(MONTHS)})(?![a-z])"
ORDINAL = rf"\b(?:\d\d?(?:st|nd|rd|th)|(?:(?:twenty|thirty)[ -])?(?:{'|'.join(ORDINALS)})|thirtieth)\b"
DAY = rf"(?P<day>{ORDINAL}|(?<!\d)\d\d?(?!\d)|{SMALL_ENGLISH})"
YEAR = (
    r"(?:(?:\.? ?,? ?|[-/]| of | in )(?P<year>(?:19|20)\d\d(?!\d)|(?<=[a-z]{3}[-/])\d\d\b|'\d\d\b|(?<=of )\d\d\b"
    r"|(?:last|this|next) year\b))?"
)
_FULL_WEEKDAY = r"\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b"
ANY_WEEKDAY = rf"{_FULL_WEEKDAY}|\b(?:tues|weds|thurs?|{'|'.join(WEEKDAYS)})\b"
WEEKDAY = rf"(?P<weekday>{ANY_WEEKDAY})"
WEEK = r"\b(?:the )?(?P<shift>last|previous|this|next) week\b"
DISTANCE = rf"(?P<count>\ban?\b|{NUMERAL}) ?(?P<unit>day|week|fortnight|month|year)s?\b"
CHINESE_SHIFT = r"(?P<shift>(?<![晚早马网])上{1,3}|(?<!线)下{1,3}|这|本)个?"
CHINESE_WEEKDAY = r"(?:周|星期|礼拜)(?P<weekday>[一二三四五六日天]|[1-7](?!\d))(?![次回])"
CHINESE_YEAR = r"(?:(?P<year>(?<!\d)\d{4}|(?<!\d)\d\d|[零一二三四五六七八九]{4}|[前去今明后]) ?年的? ?)?"
CHINESE_DAY = rf"(?P<day>{SMALL_CHINESE})"
PERIOD = (
    r"\b(?:(?:last|this|next) (?:week|month|year)|(?:(?:last|this|next|the) )?weekend"
    rf"|(?:end|start|beginning|middle) of (?:the |this |next )?(?:week|month|year)|(?:{_FULL_MONTH})(?: \d{{4}})?)\b"
    rf"|(?:[上下这本]个?)?(?:周末|月[初中底末])|[上下这本]个?(?:周|星期|礼拜|月)|{SMALL_CHINESE}月[份初中底末]?|过[两几]天"
    # These weekdays are not the nearest ones.
    rf"|\b(?:black|good|cyber|easter) {_FULL_WEEKDAY}|{_FULL_WEEKDAY} (?:after|before) (?!noon|lunch|work)[a-z]+"
    rf"|(?:第.|最后一)个{CHINESE_WEEKDAY}|\b(?:of|in) (?:{'|'.join(MONTHS)})\b(?!\.? ?\d)"
)
# What may be left of a date that was not read in full. 农历 and 初 mark the lunar calendar.
OWN_WORDS = (
    rf"\d++{NOT_COUNTING}|{SMALL_ENGLISH}|{ORDINAL}|{ANY_WEEKDAY}|\b(?:{_FULL_MONTH}|(?:day|week|fortnight|month|year)s?|tomorrow"
    r"|next|last|previous|following|every|each|other|ago|early|mid|late)\b"
    rf"|(?!一[下样起共直定早])[一二三四五六七八九十]{NOT_COUNTING}|[年月周每初闰]|星期|礼拜|[农阴旧]历"
    rf"|{IN_A_LIST}|\d{{4}} on"
)
