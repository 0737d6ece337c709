"""Finds spans in a message, and makes sure that none is a part of something larger.

Every reader works in the same three steps:

1. `fold` gives each character one spelling. It never changes the length, so a position in the folded text is also
   a position in the message.
2. `scan` tries the reader's rules. A rule is a pattern, and a function that turns its match into a value. Where two
   matches overlap, the longer one wins.
3. `settle` looks at both sides of each span. "5" is a number, but "A-5", "5-10", "at least 5" and "5 5" give none.

The third step makes it safe for the rules to be incomplete. If they read only a part of an expression, the rest is
left beside the span, and the span gives no value.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache

from segue.bot.values.mention import Mention, Problem, Refused, Value
from segue.contracts.language import CHINESE

# Stands for a character that a reader must not see.
HIDDEN = "\x00"
# How far before a span its neighbours are looked for.
_REACH = 48

_FOLDED: dict[int, int | str] = {
    **{code: chr(code - 0xFEE0).lower() for code in range(0xFF01, 0xFF5F) if chr(code) != "，"},
    **{code: chr(code).lower() for code in range(ord("A"), ord("Z") + 1)},
    **str.maketrans("\u3000\u00a0\u202f\u2009\t’−–—‐‑〜∶￥￡￦", "     '-----~:¥£₩"),
    **str.maketrans("〇壹贰貳叁參柒捌玖佰仟兩倆俩仨萬億負點幾", "零一二二三三七八九百千两两两三万亿负点几"),
    # Only the traditional characters of the words that this package looks for.
    **str.maketrans("號週禮後時鐘個這現當閏間過約於內來餘數買為給轉", "号周礼后时钟个这现当闰间过约于内来余数买为给转"),
    **str.maketrans("塊圓幣歐鎊韓臺銖盧紐錢聖誕節曆農陰舊兒機碼單編", "块圆币欧镑韩台铢卢纽钱圣诞节历农阴旧儿机码单编"),
    **str.maketrans("張條雙隻歲輛顆種層頁盞無謝夠選訂趕對該題問還繳", "张条双只岁辆颗种层页盏无谢够选订赶对该题问还缴"),
}
# These four are also parts of common words, such as 大陆 and 收拾.
_FORMAL = str.maketrans("肆伍陆陸拾", "四五六六十")

_LINK = r"(?:https?://|www\.)[!-~]+"
_OPAQUE = rf"{_LINK}|(?<![\w.+-])[\w.+-]++@[\w.-]+|(?<!\d)\d*+[ -]?(?:[*•]{{2,}}+|x{{3,}}+)[*•x\d -]*"

_OR = r" {0,2}(?:-+|~|to|or|till|until|through|thru|到|至|或者?|还是) {0,2}"
_ABOUT_BEFORE = (
    r"(?:\b(?:(?<!how )(?<!what )about|around|roughly|approx(?:imately|\.)?|exactly) |大约|大概|差不多|(?<!预)约|~) ?"
)
_ABOUT_AFTER = r" ?(?:左右|-?ish\b|or so\b|sharp\b)"
_LIMIT_BEFORE = (
    r"(?:\b(?:at (?:least|most)|(?:more|less|fewer|later|earlier) than|up to|over|under|above|below|between|before"
    r"|after|until|till|since|within|almost|nearly|max|maximum|min|minimum)"
    r"|[<>≤≥]=?|至少|最少|最多|至多|最晚|最早|不?超过|不到|不足|[大小多少高低早晚]于|将近|接近) ?"
)
# A unit may come first: "3 mugs or more", 100个以上.
_LIMIT_AFTER = (
    r"(?: [a-z]+)? (?:(?:or|and) (?:more|less|fewer|above|below|over|under|up|later|earlier|after|before)"
    r"|onwards?|at (?:least|most)|max)\b"
    rf"|{CHINESE}?(?:以[上下内]|之[内间])"
    r"| ?(?:-?(?:odd|something|plus)\b|\+(?! ?[\d$£€¥])|[以之的][前后]|[前后](?!天)|出头|多(?!谢)|[几余])"
)

Rule = tuple[str, Callable[[re.Match[str]], Value | None]]


@cache
def pattern(source: str) -> re.Pattern[str]:
    """Compiles on first use. In ASCII mode there is a word boundary between a Chinese character and a Latin one."""
    return re.compile(source, re.ASCII)


def fold(text: str) -> str:
    """`text` in lower case, half width and simplified characters, with the same length."""
    # A full-width comma separates two numbers, unless the digits are full-width too.
    text = pattern("(?<=[０-９])，(?=[０-９]{3})").sub(",", text).translate(_FOLDED)
    return pattern("[零一二两三四五六七八九十百千万亿肆伍陆陸拾]{2,}").sub(_fold_formal, text)


def _fold_formal(run: re.Match[str]) -> str:
    return run[0] if run[0] == "拾一" else run[0].translate(_FORMAL)  # 收拾一下


def hide(text: str, spans: Iterable[tuple[int, int]]) -> str:
    for start, end in spans:
        text = text[:start] + HIDDEN * (end - start) + text[end:]
    return text


def hide_links(text: str) -> str:
    return hide(text, (found.span() for found in pattern(_LINK).finditer(text)))


def hide_opaque(text: str) -> str:
    """Hides links, email addresses and masked numbers, such as 138****1234."""
    return hide(text, (found.span() for found in pattern(_OPAQUE).finditer(text)))


def before(source: str, text: str, position: int) -> re.Match[str] | None:
    """The match that ends at `position`."""
    return pattern(rf"(?:{source})\Z").search(text, max(0, position - _REACH), position)


def after(source: str, text: str, position: int) -> re.Match[str] | None:
    """The match that starts at `position`."""
    return pattern(source).match(text, position)


def is_whole_message(found: re.Match[str]) -> bool:
    return not any(map(str.isalnum, found.string[: found.start()] + found.string[found.end() :]))


def refuse(problem: Problem) -> Callable[[re.Match[str]], None]:
    """The function of a rule that never gives a value."""

    def read(found: re.Match[str]) -> None:
        raise Refused(problem)

    return read


def scan(text: str, rules: Iterable[Rule]) -> list[Mention]:
    """What the rules find, from left to right. A rule's function returns None for a match that is no mention."""
    mentions = []
    for source, read in rules:
        for found in pattern(source).finditer(text):
            try:
                if (value := read(found)) is not None:
                    mentions.append(Mention(value, *found.span()))
            except Refused as refused:
                mentions.append(Mention(None, *found.span(), refused.problem))
    kept: list[Mention] = []
    taken: set[int] = set()
    for mention in sorted(mentions, key=lambda mention: mention.start - mention.end):
        if taken.isdisjoint(places := range(mention.start, mention.end)):
            taken.update(places)
            kept.append(mention)
    return sorted(kept, key=lambda mention: mention.start)


def settle(text: str, mentions: list[Mention], own_words: str) -> list[Mention]:
    """Joins ranges, and takes the value from each span that has more of its expression beside it.

    `own_words` matches the words that an expression of this type is made of.
    """
    joined: list[Mention] = []
    for mention in mentions:
        gap = text[joined[-1].end : mention.start] if joined else ""
        is_between = gap == " and " and before(r"\bbetween ", text, joined[-1].start)
        if is_between or pattern(_OR).fullmatch(gap):
            joined[-1] = Mention(None, joined[-1].start, mention.end, "range")
        elif joined and not gap.strip(" "):
            joined[-1] = Mention(None, joined[-1].start, mention.end, "unclear")
        else:
            joined.append(mention)
    return [_check_sides(text, mention, own_words) for mention in joined]


def _check_sides(text: str, mention: Mention, own_words: str) -> Mention:
    value, start, end, problem = mention
    if about := before(_ABOUT_BEFORE, text, start):
        start = about.start()
    if about := after(_ABOUT_AFTER, text, end):
        end = about.end()
    left = before(rf"{_LIMIT_BEFORE}|(?:{own_words}){{1,4}}{_OR}|\bbetween [\w:.]+ and ", text, start)
    right = after(rf"{_LIMIT_AFTER}|{_OR}(?:the )?(?:{own_words})+", text, end)
    if left or right:
        return Mention(None, left.start() if left else start, right.end() if right else end, "range")
    gap = r"(?: {0,3}| of (?:the )?|的|[-/.,:+*×^'，、。])"
    # Nothing before "at" is a part of the time: "a table for 4 at 7pm".
    is_cut = before(rf"(?:{own_words}){gap}", text, start) and not text.startswith("at ", start)
    if is_cut or after(rf"{gap}(?:{own_words})", text, end):
        return Mention(None, start, end, "unclear")
    return Mention(value, start, end, problem)


def is_in_code(text: str, start: int, end: int) -> bool:
    """True if the span is a part of a code, such as AB-12, #12, 12B or v1.2."""
    return bool(
        before(r"[#@_]|[a-z\d][-/\\.]?|\bno\. ?", text, start) or after(r"[a-z\d_@]|[-/\\][a-z\d]|\.\d", text, end)
    )
