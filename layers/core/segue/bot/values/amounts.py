"""Reads numbers and money.

Both have one shape: a sign, a currency, a numeral, a currency and cents, of which only the numeral is required. So
"$5.50" and 五块五 are also the number 5.5, and "5.5" is also money in a shop that has a currency.

Many words hold a numeral and count nothing: "the red one", 十分, 一样. No list of them could be complete. So "one" and
a numeral in Chinese characters count only between words that are known to stand beside a number.
"""

import re
from decimal import Decimal
from functools import partial

from segue.bot.values.currencies import CURRENCY, currency_code, mark_own_code
from segue.bot.values.mention import Locale, Mention, Money, Refused
from segue.bot.values.numerals import (
    CHINESE_DIGIT,
    NUMERAL,
    NUMERAL_WORD,
    SMALL_CHINESE,
    SMALL_ENGLISH,
    as_json,
    read_numeral,
)
from segue.bot.values.spans import after, before, is_in_code, pattern, refuse, scan
from segue.contracts.language import CHINESE

_MEASURE = (
    "[个件只台位人名份张本瓶杯盒箱包袋套双对条支把间次斤克米升吨岁晚辆部片颗粒根卷罐桶组副顶枚盏册]"
    "|公[斤里分]|[厘毫][米升]"
)
_PARTICLE = "[吧啊呀哦呢啦了哈嘛就即谢给左整多以到至或]|可以|好|行|够"
_UNIT = r"(?:x|pcs?|kgs?|g|lbs?|oz|ml|l|cm|km|ft|ish)\b"
_CENT = r"cents?\b|pence\b|¢|(?<=\d)p\b|美分"

_SIGN = r"(?:\b(?:minus|negative) |负|(?<![a-z\d])-|(?<![a-z\d])\+)"
_CENTS = (
    rf"(?:,? (?:and )?|又)?(?P<cents>\d\d?(?![.,]?\d)|{SMALL_ENGLISH}|{SMALL_CHINESE}(?=美分)) ?(?:{_CENT})"
    rf"|(?<=[a-z]) (?:and )?(?P<bare_cents>\d\d(?![.,]?\d)|{SMALL_ENGLISH})(?= ?(?:$|[.,!?]|please|thanks))"
    rf"|(?<=[元圆块])(?:(?P<tenths>[1-9一二两三四五六七八九])(?:[毛角]|(?![\d十百千万分])(?!{CHINESE})|(?={_PARTICLE}))|零)"
    rf"(?:(?<=[毛角零])(?P<hundredths>{CHINESE_DIGIT}|\d)(?![毛角])分?)?钱?"
)
_AMOUNT = (
    rf"(?P<sign>{_SIGN})?"
    rf"(?:(?![元圆块毛角刀镑]|欧(?!元))(?P<before>{CURRENCY}) ?(?P<inner_sign>-)?|(?<![a-z\d])(?<!\d )[x×](?=\d))?"
    rf"(?P<numeral>{NUMERAL}|\ba(?= (?:dollar|buck|pound|euro|quid)\b))"
    rf"(?: ?(?P<small>{_CENT}|分钱)| ?(?P<after>{CURRENCY})(?: ?(?P<second>{CURRENCY}))?(?:{_CENTS})?整?)?"
)
_VAGUE = r"\b(?:a (?:couple|few)(?: of)?|several)\b(?: (?:hundred|thousand|dozen)\b)?|[数上成][十百千万]+"
_NOT_AN_AMOUNT = (
    r"(?: (?:of an?|more|business|working))?[ -]?(?:%|‰|°|per ?cent\b"
    r"|(?:sec(?:ond)?|min(?:ute)?|h(?:ou)?r|day|week|month|year|yr)s?\b(?![ -]old)"
    r"|(?:third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|first)s?\b)"
    r"| ?(?:个?半?(?:小时|钟头|工作日|星期|礼拜|月)|[秒天周年日号折成倍楼分])"
)
OWN_WORDS = NUMERAL_WORD + r"|\b(?:point|minus|squared|double|triple)\b"


def scan_numbers(text: str) -> list[Mention]:
    return scan(text, [(_AMOUNT, _read_number), (_VAGUE, refuse("range"))])


def scan_money(text: str, original: str, locale: Locale) -> list[Mention]:
    """`original` is the text before it was folded. Its capitals can show a currency code that is not known here."""
    text = mark_own_code(text, original, locale)
    return scan(text, [(_AMOUNT, partial(_read_money, original, locale)), (_VAGUE, refuse("range"))])


def _read_number(found: re.Match[str]) -> int | float | None:
    if not _is_amount(found):
        return None
    if found["small"] or (found["after"] or " ")[0] in "毛角":  # "50 cents" may be 50 or 0.5.
        raise Refused("unclear")
    return as_json(_read_amount(found))


def _read_money(original: str, locale: Locale, found: re.Match[str]) -> Money | None:
    text, start, end = found.string, *found.span()
    if not _is_amount(found):
        return None
    names = [name for name in found.group("before", "after", "second", "small") if name]
    if not names:
        if before(r"\b[A-Z]{3} ?|[₠-₿]\s?", original, start) or after(r" ?(?:[A-Z]{3}\b|[₠-₿])", original, end):
            raise Refused("which_currency")
        # Any other word after a bare number is what it counts, or a currency that is not known here.
        link = r"i|please|pls|thanks?|to|for|on|or|and|is|will|would|should|then|total|each|only|in total|ish"
        if after(rf" ?(?!(?:{link})\b|{_PARTICLE})(?:[a-z]|{CHINESE})", text, end):
            return None
    # 块, 毛 and 角 are other things too: 一块蛋糕, 五角星.
    is_doubtful = found[0][-1] in "毛角" or (found[0][-1] == "块" and len(found["numeral"]) == 1)
    if is_doubtful and after(rf"(?!{_PARTICLE}){CHINESE}", text, end):
        return None
    amount = _read_amount(found)
    if found["small"]:
        amount, names = amount / 100, ["美元" if name == "美分" else name for name in names]
    elif (found["after"] or " ")[0] in "毛角":
        amount /= 10
    if pattern(r"[1-9]\d{0,2}\.\d{3}").fullmatch(found["numeral"]):  # "€1.234" is more likely 1234.
        raise Refused("unclear")
    return Money(amount=as_json(amount), currency=currency_code(names, locale))


def _read_amount(found: re.Match[str]) -> Decimal:
    text, start, end = found.string, *found.span()
    # In "size - 5" and 数量-5 the dash may be a minus sign or not.
    if before(r"(?:^|\n) *- +", text, start) or (found["sign"] == "-" and before(CHINESE, text, start)):
        raise Refused("unclear")
    # The number goes on after its unit: 一米八, 两斤半, "a kilo and a half".
    if after(rf"(?:{_MEASURE})?(?:半|[多几](?!谢))|(?:{_MEASURE})(?:{NUMERAL_WORD})(?![个位件])", text, end):
        raise Refused("range" if after(".?[多几]", text, end) else "unclear")
    if after(r"(?: [a-z]+)? and a (?:half|quarter)\b| ?(?:m|mm|b|crore)\b|来" + CHINESE, text, end):
        raise Refused("unclear")
    if before(rf"(?:{NUMERAL_WORD})[元块毛角米斤]", text, start):
        raise Refused("unclear")
    amount = whole = Decimal(1) if found["numeral"] == "a" else read_numeral(found["numeral"])
    if found["bare_cents"] and read_numeral(found["bare_cents"]) < 10:  # "Five dollars five"
        raise Refused("unclear")
    for group, size in (("cents", 100), ("bare_cents", 100), ("tenths", 10), ("hundredths", 100)):
        if found[group]:
            if whole % 1:
                raise Refused("unclear")
            amount += read_numeral(found[group]) / size
    return -amount if found["inner_sign"] or found["sign"] not in (None, "+") else amount


def _is_amount(found: re.Match[str]) -> bool:
    """False for a part of a code or a word, and for a duration, a percentage or a position."""
    text, start, end, numeral = found.string, *found.span(), found["numeral"]
    has_currency = any(found.group("before", "after", "small"))
    if not numeral or numeral in ("half", "quarter", "quarters", "几") or before("第 ?|分之|双|尾号", text, start):
        return False
    if numeral == "a half" and before(r"\band ", text, start):  # The end of "one kilo and a half"
        return False
    if not any(found.group("after", "small")) and after(_NOT_AN_AMOUNT, text, end):
        return False
    # A dash or a slash between two numbers is left for `settle`, which sees a range or an unclear number.
    unit = after(rf"{_UNIT}(?! ?\d)", text, end)
    around = pattern(r"(?<=[\dk])[-/](?=[\d$£€])|(?<=[\dk])[-/]$").sub(" ", text)
    if is_in_code(around, start, unit.end() if unit else end):
        return False
    if numeral == "one" and not has_currency:
        return _is_counting_one(text, start, end)
    if pattern(CHINESE).match(numeral):
        return _is_counting_chinese(found, has_currency)
    return True


def _is_counting_one(text: str, start: int, end: int) -> bool:
    leads = (
        r"just|only|need|want|buy|get|take|order|have|add|send|like|for|is|it|it's|its|be|me|us|say|said|meant?|do"
        r"|yes|yeah|ok|okay|about|maybe|actually|to|or|and|not|than|least|bought|ordered|got|received|return"
    )
    is_led = not before(r"[a-z] +", text, start) or before(rf"\b(?:{leads}) +", text, start)
    idiom = (
        r" (?:moment|mo|tick|more|last|other|quick|question|thing|of|by|another|way|may|might|can|who|that|you)\b|'s"
    )
    return bool(is_led) and not after(idiom, text, end)


def _is_counting_chinese(found: re.Match[str], has_currency: bool) -> bool:
    text, start, end, numeral = found.string, *found.span(), found["numeral"]
    if numeral[0] in "百千万亿":  # 千万, 万一
        return False
    is_idiom = before("[这那哪另每下上同前后某唯统万]", text, start) or after(
        "个?(?:问题|人)|件事|[儿去]|次性", text, end
    )
    if numeral == "一" and is_idiom and not after("个?人", text, end):
        return False
    if has_currency or after(f" ?(?:{_MEASURE})", text, end) or numeral.endswith("打"):
        return True
    is_led = (
        len(numeral) > 1
        or not before(CHINESE, text, start)
        or before("[概约要是买就充来选为成共转付订有到至或]", text, start)
    )
    return bool(is_led) and not after(rf"(?!{_PARTICLE}){CHINESE}", text, end)
