"""Cuts a model's answer into paragraphs while the model still writes it.

The only place to cut is a blank line, so a number or a link is never split. A blank line does not end the paragraph:

- inside a code fence;
- after a heading or a line that ends in a colon, which belong to what follows;
- in a list, if another item, an indented line or a code fence follows. Only here does the cut wait for the first
  characters of the next line.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from segue.bot.language_model.reasoning import answer_pieces
from segue.contracts.errors import CallFailed

MAX_PARAGRAPH_BYTES = 128 * 1024

_NUMERALS = "一二三四五六七八九十"
_NUMBER = rf"(?:\d{{1,3}}|[{_NUMERALS}]{{1,3}})"
_ITEM = rf"""
    [-*+]\s | [•·●▪] | [a-zA-Z][.)]\s
    | (?:\*\*)? (?:
        {_NUMBER}(?:[.．]\D|[)）、]) | [(（]{_NUMBER}[)）] | 第{_NUMBER}[步点條条]?[，、：,:] | [①-⑳] | \d\ufe0f?\u20e3
    )
"""
_LIST_ITEM = re.compile(rf"\s*(?:{_ITEM})", re.VERBOSE)
_LIST_GOES_ON = re.compile(rf"\s | ``` | ~~~ | {_ITEM}", re.VERBOSE)
# The start of a line that more characters could still turn into a match of _LIST_GOES_ON.
_UNDECIDED = re.compile(rf"[a-zA-Z][.)]?|[-*+]|``?|~~?|(?:\*\*)?[(（第]?(?:{_NUMBER}[.．步点條条\ufe0f]?)?")
_FENCE = re.compile(r"\s*(?:(?:[-*+]|\d{1,3}[.)])\s+)?(`{3,}+(?!.*`)|~{3,})")
_HEADING = re.compile(r"#{1,6}\s.*|\*\*[^*]*[^*.!?。！？]\*\*|【[^】]*】|={3,}")
_RULE = re.compile(r"-{3,}|\*{3,}|_{3,}")


def paragraphs(pieces: Iterable[str]) -> Iterator[str]:
    """Gives each paragraph, without reasoning, as soon as it is certain. Raises CallFailed if one is too large."""
    cutter = _Cutter()
    for piece in answer_pieces(pieces):
        if piece is None:
            cutter = _Cutter()
            continue
        *ended, rest = piece.split("\n")
        for part in ended:
            yield from cutter.write(part + "\n")
        yield from cutter.write(rest)
    yield from cutter.finish()


@dataclass
class _Cutter:
    lines: list[str] = field(default_factory=list)
    size: int = 0
    # The line that has not ended yet, and its first characters.
    parts: list[str] = field(default_factory=list)
    line_start: str = ""
    fence: str = ""
    in_list: bool = False
    leads_on: bool = False
    after_blank: bool = False

    def write(self, part: str) -> Iterator[str]:
        """`part` has no line break, except perhaps at its end."""
        self.line_start = (self.line_start + part)[:16]
        if self.after_blank and not (_UNDECIDED.fullmatch(self.line_start) or _LIST_GOES_ON.match(self.line_start)):
            self.in_list = self.after_blank = False
            if not self.leads_on:
                yield from self._cut()
        self.parts.append(part)
        self.size += len(part.encode(errors="replace"))
        if self.size > MAX_PARAGRAPH_BYTES:
            raise CallFailed("a paragraph of the answer is larger than 128 KB")
        if part.endswith("\n"):
            line = "".join(self.parts).rstrip("\r\n")
            self.parts, self.line_start = [], ""
            yield from self._take(line)

    def finish(self) -> Iterator[str]:
        yield from self.write("\n")
        yield from self._cut()

    def _take(self, line: str) -> Iterator[str]:
        text = line.strip()
        if not self.lines and (not text or _RULE.fullmatch(text)):
            return
        self.lines.append(line)
        if self.fence:
            if text.startswith(self.fence) and not text.strip(self.fence[0]):
                self.fence = ""
        elif text:
            self.fence = opening[1] if (opening := _FENCE.match(line)) else ""
            self.in_list = self.in_list or bool(_LIST_ITEM.match(line))
            self.leads_on = not self.fence and _leads_on(text)
            self.after_blank = False
        elif self.in_list or self.leads_on:
            self.after_blank = True
        else:
            yield from self._cut()

    def _cut(self) -> Iterator[str]:
        text = "\n".join(self.lines).strip()
        self.lines, self.size = [], 0
        if text:
            yield text


def _leads_on(text: str) -> bool:
    return text.rstrip("*_").endswith((":", "：")) or bool(_HEADING.fullmatch(text))
