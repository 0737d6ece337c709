"""Runs the patterns that bots' authors write, under a time limit."""

import logging
import math
import re
import time
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import regex

# Of processor time, which is what `regex` counts: a busy machine does not lose matches.
TIME_LIMIT_SECONDS = 0.05
MAX_REPEATS = 100_000

_ANCHOR = re.compile(r"(?<!\[)\^|\$|\\[AbZz]")
# Ever smaller pieces: the message without the blanks around it, codes and addresses, then letters and digits.
_PIECES = (
    re.compile(r"\S(?s:.*\S)?"),
    re.compile(r"[\w+#](?:[\w@.+#/-]*\w)?", re.ASCII),
    re.compile(r"(?<![\w.-])\w++(?![.-]\w)", re.ASCII),
)
_ONE_RUN = re.compile(r"[0-9]{2}|[A-Za-z]{2}")
_PROSE = ("Could we go about all of these things another way", "Then", "请问这个应该怎么处理才好", "然后呢")

Span = tuple[int, int]


@cache
def _compile(pattern: str) -> "regex.Pattern[str]":
    import regex  # It adds about 15 ms to a cold start, and many turns need no pattern.

    return regex.compile(pattern)


def find_spans(pattern: str, text: str) -> list[Span]:
    """Where `pattern` matches without cutting a number or a word in two. A search out of time finds nothing."""
    # A garbage collection can use up one try's time, whatever the pattern.
    for _ in range(2):
        with suppress(TimeoutError):
            return _find_in_time(pattern, text)
    logging.getLogger(__name__).warning("The pattern %r took too long and matched nothing. Simplify it.", pattern)
    return []


def _find_in_time(pattern: str, text: str) -> list[Span]:
    compiled = _compile(pattern)
    deadline = time.process_time() + TIME_LIMIT_SECONDS
    spans = _search(compiled, text, 0, deadline)
    if not spans and _ANCHOR.search(pattern):
        # The author of ^\d{6}$ describes the value, not the sentence around it.
        for pieces in _PIECES:
            spans = spans or [s for p in pieces.finditer(text) for s in _search(compiled, p[0], p.start(), deadline)]
    return spans


def _search(compiled: "regex.Pattern[str]", text: str, offset: int, deadline: float) -> list[Span]:
    return [
        (offset + found.start(), offset + found.end())
        for found in compiled.finditer(text, timeout=max(0, deadline - time.process_time()))
        if found[0].strip() and not any(edge and _ONE_RUN.match(text, edge - 1) for edge in found.span())
    ]


@cache
def matches_prose(pattern: str) -> bool:
    """Whether the pattern is as loose as `.{5,}`, so that a match says nothing about what a message means."""
    return any(find_spans(pattern, prose) for prose in _PROSE)


def check_pattern(pattern: str) -> str | None:
    """What is wrong with `pattern`, or None."""
    import regex

    # Compiling writes every counted repeat out, and has no time limit.
    groups = math.prod(max(1, int(count)) for count in re.findall(r"\)\{(\d{1,12})", pattern))
    if groups * max(map(int, re.findall(r"(?<!\))\{(\d{1,12})", pattern)), default=1) > MAX_REPEATS:
        return "it repeats more often than a message is long; lower the counts in braces"
    try:
        compiled = _compile(pattern)
        for character in {"a", "A", "1", " ", *filter(str.isalnum, pattern[:100])}:
            compiled.search(character * 64 + "\0", timeout=TIME_LIMIT_SECONDS)
    except (regex.error, RecursionError) as error:
        return f"it is not a regular expression: {error}"
    except TimeoutError:
        return "it backtracks without end on some messages; remove the repeat inside a repeat, as in (a+)+"
    return None
