"""Turns one numeral into a number. text2num reads English words, and cn2an reads Chinese.

The patterns take the longest run of anything numeral-like, even if it makes no sense. The whole run must then be
read, or it is refused. So "two fifty" and 三四十 give no value, and never give 2, 50 or 40.
"""

from decimal import Decimal

from segue.bot.values.mention import Refused
from segue.bot.values.spans import pattern

# A float holds this many digits exactly.
MAX_DIGITS = 15
# The most that a library is given.
_MAX_LENGTH = 120

ONES = "one|two|three|four|five|six|seven|eight|nine"
_TEENS = "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS = "twenty|thirty|fou?rty|fifty|sixty|seventy|eighty|ninety"
# From 1 to 99 in English words, and from 0 to 99 in Chinese or digits.
SMALL_ENGLISH = rf"\b(?:(?:{_TENS})(?:[ -](?:{ONES}))?|{_TEENS}|{ONES})\b"
CHINESE_DIGIT = "[零一二两三四五六七八九]"
SMALL_CHINESE = rf"(?:(?<!\d)\d\d?(?!\d)|[二三四五]?十[一二三四五六七八九]?|零?{CHINESE_DIGIT})"

# A numeral before one of these counts people or things, so it is no part of the date or time beside it.
NOT_COUNTING = "(?![个位人件])"
# The other number of "20 and 21 March" or "3, 4pm".
IN_A_LIST = r"\d(?:st|nd|rd|th)?(?:,| and| &)|(?:and|&) (?:the )?\d"

# The largest comes first.
_SCALES = {
    "trillion": 10**12,
    **dict.fromkeys(["billion", "bn"], 10**9),
    **dict.fromkeys(["million", "mil"], 10**6),
    "lakh": 10**5,
    **dict.fromkeys(["thousand", "grand", "k"], 1000),
    "hundred": 100,
    **dict.fromkeys(["dozen", "doz", "dz"], 12),
}
_FRACTIONS = {"half": "0.5", "½": "0.5", "quarter": "0.25", "¼": "0.25", "¾": "0.75"}
_DIGITS = r"(?:\d++(?:[.,]\d++)*+|\.\d++)"
_WORD = rf"\b(?:{_TEENS}|{_TENS}|{ONES}|zero|n[ao]ught|half|quarters?|(?:hundred|thousand|[mb]illion|dozen)s?)\b"
_SCALE = rf"(?:{'|'.join(_SCALES)})s?\b"
_PART = rf"(?:{_DIGITS}|{_WORD}|[½¼¾])"
_JOINT = r" {1,3}(?:(?:and|&|point(?: oh)*) {1,3})?(?:(?:of )?a {1,3})?"
# "And" joins "one hundred and six" and "one and a half", but not "one and two".
_NOT_A_LIST = r"(?:(?<=hundred)|(?<=thousand)|(?<=illion)|(?! +(?:and|&) (?!(?:a |one |three )?(?:half|quarter))))"
_ENGLISH = (
    rf"(?:\ba (?={_SCALE}|half\b|quarter\b)|\bpoint (?={_WORD}))?{_PART}"
    rf"(?: {{0,2}}{_SCALE}|[½¼¾]|{_NOT_A_LIST}{_JOINT}{_PART}|(?<=[a-z]) ?- ?(?:and-a-)?{_WORD}){{0,20}}+"
)
_HAN = "[零一二两三四五六七八九十百千万亿廿几]"
_CHINESE = (
    rf"(?:{_DIGITS} {{0,2}}(?=[十百千万亿])|\d++(?=点\d)|半(?=打)|(?={_HAN}))"
    rf"(?:{_HAN}|(?<=[百千万亿零点 ]){_DIGITS}|(?<=[百千万亿]) (?=\d)| (?={_HAN})| ?点 ?(?={_HAN}|\d))"
    "{0,40}+打?"
)
NUMERAL = rf"(?>{_CHINESE}|{_ENGLISH})"
# 一 is left out before the characters with which it makes a common word.
NUMERAL_WORD = rf"\d|{_WORD}|[½¼¾⅓⅔²³]|(?!一[下样起共直定般些切会])[零一二两三四五六七八九十百千万亿]"


def read_numeral(numeral: str) -> Decimal:
    """The number that the whole of `numeral` means. Raises `Refused` if there is not exactly one."""
    if len(numeral) > _MAX_LENGTH:
        raise Refused("unclear")
    try:
        if pattern(rf"{_HAN}|[点打]").search(numeral):
            number = _read_chinese(numeral.replace(" ", ""))
        else:
            number = _read_english(pattern(r"\.?\d[\d.,]*|[a-z]+|[½¼¾]").findall(numeral.replace("&", "and")))
    except (ValueError, KeyError, IndexError) as error:  # cn2an raises all three for what it cannot read.
        raise Refused("unclear") from error
    if len(f"{number.normalize():f}".replace(".", "")) > MAX_DIGITS:
        raise Refused("unclear")
    return number


def read_whole(numeral: str) -> int:
    """For a part of a date or a time, where a zero may come first: "05", 零五."""
    number = read_numeral(numeral.lstrip("0零") or "0")
    if number % 1:
        raise Refused("unclear")
    return int(number)


def as_json(number: Decimal) -> int | float:
    return float(number) if number % 1 else int(number)


def _read_digits(digits: str) -> Decimal:
    # 1.500 and 1,50 are written in much of Europe for 1500 and 1.5. 007 is a code.
    is_plain = pattern(r"(?:\d*|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d+)?").fullmatch(digits)
    if not is_plain or pattern(r"[1-9]\d{0,2}\.\d\d0|0\d\d+").fullmatch(digits):
        raise ValueError(digits)
    return Decimal(digits.replace(",", ""))


def _read_english(words: list[str]) -> Decimal:
    """Splits at the largest scale, then at "point" or a fraction, until only digits or plain words are left."""
    from text_to_num import text2num  # type: ignore[import-untyped]

    for scale in _SCALES:
        for place, word in enumerate(words):
            if word in (scale, scale + "s"):
                if place == 0 and word != scale:
                    raise Refused("range")  # "Hundreds"
                return _read_scaled(words[:place], _SCALES[scale], words[place + 1 :])
    words = ["zero" if word in ("oh", "nought", "naught") else word for word in words if word not in ("a", "of")]
    if not words:
        raise ValueError(words)
    if "point" in words:
        whole, decimals = words[: words.index("point")], words[words.index("point") + 1 :]
        is_spelt = not pattern(_TENS).match(decimals[0])
        parts = [[word] for word in decimals] if is_spelt else [decimals]
        digits = "".join(part[0] if part[0].isdigit() else str(text2num(" ".join(part), "en")) for part in parts)
        return _read_english(whole or ["0"]) + Decimal("0." + digits)
    if words[-1].removesuffix("s") in _FRACTIONS:
        return _read_fraction(words)
    if words[0][-1].isdigit():
        is_grouped = pattern(r"[1-9]\d?(?: \d{3}){2,}(?:\.\d+)?").fullmatch(" ".join(words))
        return _read_digits(("" if is_grouped else " ").join(words))
    return Decimal(text2num(" ".join(words), "en"))


def _read_scaled(left: list[str], scale: int, right: list[str]) -> Decimal:
    count = Decimal(1) if left in ([], ["a"]) else _read_english(left)
    if not right:
        return count * scale
    rest = _read_english(right[1:] if right[0] == "and" else right)
    if rest < 1 and "point" not in right:  # "A million and a half"
        return (count + rest) * scale
    # "2k 5" and "two grand five" may mean 2,500.
    if rest >= scale or count % 1 or (scale >= 1000 and rest < 10 and right[0] != "and"):
        raise ValueError(right)
    return count * scale + rest


def _read_fraction(words: list[str]) -> Decimal:
    *rest, last = words
    fraction = Decimal(_FRACTIONS[last.removesuffix("s")])
    if last == "quarters":
        if rest[-1:] != ["three"]:
            raise ValueError(words)
        fraction, rest = fraction * 3, rest[:-1]
    elif rest[-1:] == ["one"]:
        rest = rest[:-1]
    if rest and rest[-1] != "and" and last.isalpha():  # "Two half" may be two half portions.
        raise ValueError(words)
    return fraction + (_read_english([word for word in rest if word != "and"]) if rest else 0)


def _read_chinese(numeral: str) -> Decimal:
    if numeral.endswith("打"):
        return 12 * (Decimal("0.5") if numeral == "半打" else _read_chinese(numeral[:-1]))
    if found := pattern(r"([\d.,]+)([百千万亿]*)").fullmatch(numeral):
        return _read_digits(found[1]) * _cn2an("一" + found[2])
    if found := pattern(rf"([^点]+)点((?:{CHINESE_DIGIT}|\d)+)([百千万亿]*)").fullmatch(numeral):
        decimals = "".join(str(_cn2an(digit)) for digit in found[2])
        return (_read_chinese(found[1]) + Decimal("0." + decimals)) * _cn2an("一" + found[3])
    if pattern("几|[一二两三四五六七八九]{2}").search(numeral):  # 十几, 三四个
        raise Refused("range")
    # cn2an would read these too: 十两 is a weight, 1万50 may be 15,000, and 零零七 is a code.
    if pattern(rf"[.,点]|.两$|[千万]\d\d$|[百千]万{CHINESE_DIGIT}$|^零.|^(?:{CHINESE_DIGIT}){{2,}}$").search(numeral):
        raise ValueError(numeral)
    return Decimal(_cn2an(numeral))


def _cn2an(numeral: str) -> int:
    # Each library is imported on first use, so that a bot without such a slot never loads it.
    from cn2an import cn2an  # type: ignore[import-untyped]

    return int(cn2an(numeral, "smart"))
