"""Reads YAML into plain data that remembers its lines.

Scalars stay text, so `no`, `010` and `12:30` are what their author typed; a model turns them into numbers and
booleans where it expects those. The data is built from the C parser's events, because the C composer recurses
without a limit and a deeply nested file would crash the process.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from segue_cli.bot.problems import Problem, Unreadable, position

MAX_BYTES = 10 * 2**20
MAX_DEPTH = 50
# What aliases may add to a file, counted as one for each value and one for each character.
MAX_ALIASED = 2_000_000

_NULLS = {"", "~", "null", "Null", "NULL"}
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?")
_SURROGATE_PAIR = re.compile(rb"\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}", re.IGNORECASE)
_QUOTE = "Put a text in quotes if it holds `: `, or starts with one of { [ * & ! % @."
_TOO_DEEP = f"values are nested more than {MAX_DEPTH} deep", "Flatten them."
_HASH = re.compile(r" #(\{\{|[0-9]{2})")
_SLIPS = {
    r"^ *\t": "Line {} is indented with a tab. Use spaces.",
    r"^```": "Remove the Markdown fence on line {}.",
    r"^[ -]*(\w+:)?[\xa0\u3000]": "Line {} has a no-break or full-width space. Type a plain one in its place.",
    r"^[ -]*[a-z_]+：": "Line {} has a full-width colon after its key. Type `: ` in its place.",
    r"^[ -]*[a-z_]+:\w": "Line {} needs a space after its colon.",
    r'pattern: *".*\\': "Put the pattern on line {} in single quotes, which leave backslashes alone.",
}


class Bare(str):
    """A scalar written without quotes, which may be meant as a number or a boolean."""

    __slots__ = ()


class _Mapping(dict[str, Any]):
    lines: dict[str, int]


class _Sequence(list[Any]):
    lines: list[int]


@dataclass(frozen=True)
class Place:
    """A value in a file."""

    file: Path
    line: int
    value: Any = None

    def at(self, *path: str | int) -> "Place":
        """The place further in. What is missing there has no value, and the line of what should hold it."""
        line, value = self.line, self.value
        for key in path:
            try:
                line, value = value.lines[key], value[key]
            except (AttributeError, LookupError, TypeError):
                return Place(self.file, line)
        return Place(self.file, line, value)

    def error(self, message: str, remedy: str) -> Problem:
        return Problem(self.file, self.line, "error", message, remedy)

    def warning(self, message: str, remedy: str) -> Problem:
        return Problem(self.file, self.line, "warning", message, remedy)

    def __str__(self) -> str:
        return position(self.file, self.line)


def typed(value: Any) -> Any:
    """A free-form value, which no model describes, with its bare numbers and booleans read as JSON reads them."""
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    if not isinstance(value, Bare):
        return value
    return json.loads(value.lower()) if value.lower() in ("true", "false") or _NUMBER.fullmatch(value) else str(value)


def yaml_files(folder: Path) -> list[Path]:
    """The YAML files directly in a folder, less the hidden copies that editors and archivers leave."""
    files = folder.iterdir() if folder.is_dir() else ()
    return sorted(file for file in files if file.suffix.lower() in (".yml", ".yaml") and file.name[0] not in ".~")


def read_yaml(file: Path) -> Place:
    """Raises Unreadable."""
    try:
        if file.stat().st_size > MAX_BYTES:
            raise Unreadable(Place(file, 1).error("the file is larger than 10 MB", "Split it into several."))
        source = file.read_bytes()
    except OSError as error:
        raise Unreadable(Place(file, 1).error(f"cannot be read: {error.strerror}", "Fix or remove it.")) from None
    if source.lstrip().startswith(b"{"):
        source = _SURROGATE_PAIR.sub(_join_surrogates, source)
    return parse_yaml(file, source)


def parse_yaml(file: Path, source: bytes) -> Place:
    """`source` is the file, or its first lines. Raises Unreadable."""
    try:
        return _Builder(file, source).document()
    except yaml.reader.ReaderError as error:
        place = Place(file, source.count(b"\n", 0, error.position) + 1)
        remedy = "Save the file as UTF-8, with no control characters."
        raise Unreadable(place.error(f"this is not UTF-8 text ({error.reason})", remedy)) from None
    except yaml.MarkedYAMLError as error:
        raise Unreadable(_syntax_problem(file, source, error)) from None


def _join_surrogates(escape: re.Match[bytes]) -> bytes:
    """JSON writers escape an emoji as two halves, which the YAML parser refuses."""
    return escape[0] if escape[0] == rb"\\" else str(json.loads(b'"%s"' % escape[0])).encode()


def _syntax_problem(file: Path, source: bytes, error: yaml.MarkedYAMLError) -> Problem:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    if "nesting depth" in str(error.problem):
        # The scanner looks ahead, so it can meet its own, higher limit first.
        return Place(file, line).error(*_TOO_DEEP)
    message = f"invalid YAML: {error.problem}"
    if error.context_mark and error.context_mark.line + 1 != line:
        message += f" {error.context} that starts on line {error.context_mark.line + 1}"
    # The parser often stumbles one line after the slip.
    nearby = source.decode("utf-8-sig", "replace").split("\n")[max(0, line - 2) : line]
    for back, text in enumerate(reversed(nearby)):
        for slip, remedy in _SLIPS.items():
            if re.search(slip, text):
                return Place(file, line).error(message, remedy.format(line - back))
    return Place(file, line).error(message, f"Check the indentation and the brackets. {_QUOTE}")


def _hashes(source: bytes) -> set[tuple[int, int]]:
    """The line and column of each comment that looks like the rest of a sentence: `Your ticket is #{{ ... }}`."""
    lines = enumerate(source.decode("utf-8-sig", "replace").split("\n"))
    return {(number, found.start()) for number, line in lines if " #" in line for found in _HASH.finditer(line)}


class _Builder:
    def __init__(self, file: Path, source: bytes) -> None:
        self._file = file
        self._events: Iterator[Any] = yaml.parse(source, yaml.CSafeLoader)
        self._hashes = _hashes(source)
        # An anchor's value, size and height.
        self._anchors: dict[str, tuple[Any, int, int]] = {}
        self._size = self._aliased = self._deepest = 0

    def document(self) -> Place:
        found = Place(self._file, 1)
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, 0)) is not None:
                if found.value is not None:
                    raise self._refuse(event, "a second YAML document starts here", "Give it a file of its own.")
                found = Place(self._file, _line(event), value)
        return found

    def _refuse(self, event: Any, message: str, remedy: str) -> Unreadable:
        return Unreadable(Place(self._file, _line(event)).error(message, remedy))

    def _reach(self, event: Any, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self._refuse(event, *_TOO_DEEP)
        self._deepest = max(self._deepest, depth)

    def _value(self, event: Any, depth: int) -> Any:
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if not event.anchor:
            return self._written(event, depth)
        size, deepest, self._deepest = self._size, self._deepest, depth
        value = self._written(event, depth)
        self._anchors[event.anchor] = value, self._size - size, self._deepest - depth
        self._deepest = max(self._deepest, deepest)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self._anchors:
            raise self._refuse(event, f"`*{event.anchor}` names no anchor that ends before it", _QUOTE)
        value, size, height = self._anchors[event.anchor]
        self._reach(event, depth + height)
        self._size += size
        self._aliased += size
        if self._aliased > MAX_ALIASED:
            raise self._refuse(event, f"aliases expand to more than {MAX_ALIASED:,} characters", "Use fewer of them.")
        return value

    def _written(self, event: Any, depth: int) -> Any:
        if event.tag and not event.tag.endswith((":str", ":int", ":float", ":bool", ":map", ":seq")):
            raise self._refuse(event, f"the YAML tag `{event.tag}` is not supported", _QUOTE)
        if isinstance(event, yaml.ScalarEvent):
            self._size += 1 + len(event.value)
            if event.style or (event.tag and event.tag.endswith(":str")):
                return event.value
            if self._hashes and _end(event) in self._hashes:
                remedy = "Put the text in quotes or, if it is a comment, a space after the #."
                raise self._refuse(event, "YAML would cut this text short at its #", remedy)
            return None if event.value in _NULLS else Bare(event.value)
        self._size += 1
        self._reach(event, depth + 1)
        if isinstance(event, yaml.SequenceStartEvent):
            return self._sequence(depth + 1)
        return self._mapping(depth + 1, braces=event.flow_style)

    def _sequence(self, depth: int) -> _Sequence:
        items = _Sequence()
        items.lines = []
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.append(self._value(event, depth))
            items.lines.append(_line(event))
        return items

    def _mapping(self, depth: int, *, braces: bool) -> _Mapping:
        entries = _Mapping()
        entries.lines = {}
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                raise self._refuse(event, "a key must be plain text", 'Put a template in quotes: "{{ slots.name }}".')
            key, start = event.value, next(self._events)
            self._size += len(key)
            if key in entries:
                message = f"`{key}` is given twice, first on line {entries.lines[key]}"
                raise self._refuse(event, message, "Rename or remove one of them.")
            if braces and isinstance(start, yaml.ScalarEvent) and not start.value and not start.style:
                raise self._refuse(event, f"`{key}` has no value", "Inside { }, put a text with a comma in quotes.")
            entries[key], entries.lines[key] = self._value(start, depth), _line(event)
        if "<<" in entries:
            self._merge(entries)
        return entries

    def _merge(self, entries: _Mapping) -> None:
        merged = entries.pop("<<")
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, _Mapping):
                place = Place(self._file, entries.lines["<<"])
                raise Unreadable(place.error("`<<` merges only mappings", "Give it an alias of one: `<<: *name`."))
            for key, value in source.items():
                if key not in entries:
                    entries[key], entries.lines[key] = value, source.lines[key]


def _end(event: Any) -> tuple[int, int]:
    return event.end_mark.line, event.end_mark.column


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
