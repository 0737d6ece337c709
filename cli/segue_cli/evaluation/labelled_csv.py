"""Reads a CSV of messages and their labels, as a spreadsheet saves it."""

import csv
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

from segue_cli.bot.problems import Unreadable
from segue_cli.bot.text_file import read_text
from segue_cli.bot.yaml_file import Place

MAX_MEGABYTES = 50
MAX_HEADER_LINE = 20
# The names that each column may have. The first one in this order that the file has is used.
TEXT_COLUMNS = ("text", "message", "utterance", "question")
LABEL_COLUMNS = ("flow", "flow_id", "intent", "label", "category")


class Row(NamedTuple):
    text: str
    label: str
    place: Place


def read_rows(file: Path) -> list[Row]:
    """Raises Unreadable."""
    source = read_text(file, MAX_MEGABYTES)
    lines = source.split("\n")
    # The header need not be the first line: a spreadsheet often has a title above it.
    for start, delimiter in product(range(min(len(lines), MAX_HEADER_LINE)), ",;\t|"):
        header = [cell.strip(' "') for cell in lines[start].split(delimiter)]
        names = [name.casefold().replace(" ", "_") for name in header]
        text, label = ([names.index(n) for n in each if n in names] for each in (TEXT_COLUMNS, LABEL_COLUMNS))
        if text and label:
            return list(_rows(_cells(file, lines, start, delimiter), text[0], label[0]))
    raise Unreadable(Place(file, 1).error("there is no header", "Begin the file with the line `text,flow`."))


def _cells(file: Path, lines: list[str], start: int, delimiter: str) -> Iterator[tuple[Place, list[str]]]:
    """The place and the cells of each row, from the header on."""
    reader = csv.reader(
        (f"{line.rstrip(' ')}\n" for line in lines[start:]), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = start + 1
    try:
        for cells in reader:
            yield Place(file, line), [cell.strip() for cell in cells]
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise Unreadable(Place(file, line).error(f"invalid CSV: {error}", "Check the quotes.")) from None


def _rows(lines: Iterator[tuple[Place, list[str]]], text: int, label: int) -> Iterator[Row]:
    _, header = next(lines)
    for place, cells in lines:
        if not any(cells) or cells == header:
            continue
        # An empty label has a meaning, so a cell that is missing must not pass for one.
        if len(cells) <= max(text, label) or any(cells[len(header) :]):
            remedy = "Give it a cell for each column, and put a text that has a comma in double quotes."
            raise Unreadable(place.error("this row does not have the columns of the header", remedy))
        if not cells[text]:
            raise Unreadable(place.error("this row has no text", "Write the message, or remove the row."))
        yield Row(cells[text], cells[label], place)
