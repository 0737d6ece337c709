"""Turns an article's Markdown into passages of plain text, which read well in any chat.

A passage is a run of paragraphs, list items or table rows under one heading. It ends before it would grow too long
for a chat. A list may make it longer than prose may, so that the steps of an instruction stay together.
Paragraphs keep a blank line between them, so that each is sent as a segment.
"""

import re
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import NamedTuple

from markdown_it import MarkdownIt

from segue.bot.knowledge.articles import Passage
from segue.bot.understanding.words import split_words
from segue.contracts.language import CHINESE, count_chinese

# In English letters. A Chinese character counts as three.
PASSAGE_LENGTH = 400
LIST_LENGTH = 1000

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_BLOCKS = {"p", "div", "li", "tr", "pre", "ul", "ol", "table", "blockquote", "summary", "dt", "dd", *_HEADINGS}
_COLONS = (":", "：")
_HIDDEN = {"script", "style", "s", "del"}
_SPACE_IN_CHINESE = re.compile(rf"(?<={CHINESE}|[，。；：！？、])\n(?={CHINESE})")
# Markdown wants a plain space after the hashes, which a Chinese author often leaves out.
_TIGHT_HEADING = re.compile(rf"(?m)^(#{{1,6}})(?={CHINESE}|\u3000)")
_SENTENCE_END = re.compile(r"(?<=[^\d\s][.?!])(?=\s|[A-Z][a-z])|(?<=[。？！\n])")


class _Block(NamedTuple):
    # An HTML tag, such as `h2`, `li` or `p`.
    kind: str
    text: str


def read_markdown(source: str, title: str) -> tuple[str, list[Passage]]:
    """The title and the passages. If no title is given, a heading at the very top is the title."""
    reader = _BlockReader()
    reader.feed(_MARKDOWN.render(_TIGHT_HEADING.sub(r"\1 ", source.replace("\xa0", " "))) + "<p>")
    blocks = reader.blocks
    if blocks and (split_words(blocks[0].text) == split_words(title) if title else blocks[0].kind == "h1"):
        title, blocks = title or blocks[0].text, blocks[1:]
    return title, list(_passages(blocks))


def _passages(blocks: list[_Block]) -> Iterator[Passage]:
    heading, text, previous = "", "", ""
    for kind, block in blocks:
        if kind in _HEADINGS:
            yield from [Passage(heading, text)] if text else []
            heading, text = block, ""
            continue
        gap = "\n\n" if kind == previous == "p" and not text.endswith(_COLONS) else "\n"
        limit = LIST_LENGTH if kind in ("li", "tr") else PASSAGE_LENGTH
        for number, piece in enumerate([block] if _length(block) <= limit else _sentences(block)):
            # A line that ends in a colon belongs with what follows it.
            room = LIST_LENGTH if text.endswith(_COLONS) else limit
            if text and _length(text + piece) > room:
                yield Passage(heading, text.strip())
                text = ""
            text += piece if number or not text else gap + piece
        text, previous = text.strip(), kind
    yield from [Passage(heading, text)] if text else []


def _sentences(text: str) -> Iterator[str]:
    for sentence in _SENTENCE_END.split(text):
        yield from re.findall(rf"(?s).{{1,{LIST_LENGTH}}}(?!\S)|.{{1,{LIST_LENGTH}}}", sentence)


def _length(text: str) -> int:
    return len(text) + 2 * count_chinese(text)


class _BlockReader(HTMLParser):
    """Markdown may hold HTML, so all of it is read as HTML."""

    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[_Block] = []
        self._kind, self._text, self._bullet = "p", "", ""
        self._hidden_by = self._link = ""
        # For each open list, the number of its next item. None if it has no numbers.
        self._lists: list[int | None] = []
        # The names of the open table's columns, and the cells of its open row.
        self._columns: list[str] = []
        self._cells: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _BLOCKS:
            self._end_block()
            self._kind = "li" if self._lists else tag
        if tag in _HIDDEN:
            self._hidden_by = self._hidden_by or tag
        elif tag == "a":
            self._link = dict(attrs).get("href") or ""
        elif tag == "br":
            self._text += "\0"
        elif tag in ("ul", "ol"):
            start = dict(attrs).get("start") or ""
            self._lists.append(None if tag == "ul" else int(start) if start.isdecimal() else 1)
        elif tag == "li" and self._lists:
            number = self._lists[-1]
            self._bullet, self._lists[-1] = ("- ", None) if number is None else (f"{number}. ", number + 1)
        elif tag == "table":
            self._columns = []

    def handle_endtag(self, tag: str) -> None:
        if tag == self._hidden_by:
            self._hidden_by = ""
        elif tag == "a" and self._link.startswith(("http://", "https://")) and not self._text.endswith(self._link):
            self._text += f" ({self._link})" if self._text.strip() else ""
        elif tag in ("th", "td"):
            (self._columns if tag == "th" else self._cells).append(self._text.strip())
            self._text = ""
        elif tag in _BLOCKS:
            self._end_block()
            if tag in ("ul", "ol") and self._lists:
                self._lists.pop()

    def handle_data(self, data: str) -> None:
        if not self._hidden_by:
            self._text += data.replace("\n", "\0") if self._kind == "pre" else data

    def _end_block(self) -> None:
        # A row names its columns, so that it can be read without the rest of the table.
        names = [f"{name}: " if name else "" for name in self._columns] + [""] * len(self._cells)
        row = "; ".join(name + cell for name, cell in zip(names, self._cells, strict=False) if cell)
        # A zero stands for a line break that is meant. Any other one is only where the author's editor wrapped.
        lines = (" ".join(line.split()) for line in _SPACE_IN_CHINESE.sub("", row + self._text).split("\0"))
        if text := "\n".join(filter(None, lines)):
            self.blocks.append(_Block(self._kind, self._bullet + text))
            self._bullet = ""
        self._kind, self._text, self._cells = "p", "", []
