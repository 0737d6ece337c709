"""Reads the articles in a bot's knowledge/ folder, and finds what is wrong with them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from segue.bot.knowledge.articles import Document
from segue.bot.understanding.words import split_words
from segue.contracts.language import Language
from segue_cli.bot.flow_files import main_language
from segue_cli.bot.folder import LANGUAGES
from segue_cli.bot.problems import Problem, Unreadable, suggest
from segue_cli.bot.text_file import read_text
from segue_cli.bot.yaml_file import Place, parse_yaml

MAX_MEGABYTES = 1
# A title is offered as a button.
MAX_TITLE = 200

_KEYS = ("title", "url")
_OTHER_DOCUMENTS = {".txt", ".mdx", ".rst", ".html", ".htm", ".pdf", ".doc", ".docx"}
_OPENING_LINE = re.compile(r"\s*^---[ \t]*\n(?=\s*(#.*\n\s*)*([\w\"' -]+[:：]|---))", re.MULTILINE)
_CLOSING_LINE = re.compile(r"^(---|\.\.\.)[ \t]*$", re.MULTILINE)


def files_under(folder: Path, skipped: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """All files at any depth, less the hidden ones that editors and archivers leave."""
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        if path.name.startswith((".", "~", "__MACOSX")) or path.resolve() in skipped:
            continue
        # Skipping the folders above stops a link that leads back up.
        yield from files_under(path, skipped | {folder.resolve()}) if path.is_dir() else [path]


def is_article(file: Path) -> bool:
    return file.suffix.lower() in (".md", ".markdown")


@dataclass
class ArticleFiles:
    folder: Path
    documents: list[Document] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    # True even if every article was too broken to read.
    has_files: bool = False
    _titles: dict[tuple[str, ...], Place] = field(default_factory=dict)

    def read(self, language: Language | None = None) -> None:
        """Reads one language's folder. With no language, it reads everything outside those folders."""
        skipped = frozenset(() if language else ((self.folder / each).resolve() for each in LANGUAGES))
        for file in files_under(self.folder / (language or ""), skipped):
            if is_article(file):
                self.has_files = True
                try:
                    self._add(file)
                except Unreadable as error:
                    self.problems += error.problems
            elif file.suffix.lower() in _OTHER_DOCUMENTS:
                self.problems.append(
                    Place(file, 1).warning("this file is not read", "Save it as Markdown, in a .md file.")
                )

    def language(self) -> Language | None:
        """The language that most of the articles' openings are in."""
        return main_language([document.passages[0].text for document in self.documents])

    def _add(self, file: Path) -> None:
        from segue_cli.bot.markdown import read_markdown  # A bot with no articles does not wait for the parser.

        front, body = _split_front_matter(file, read_text(file, MAX_MEGABYTES))
        fields = self._fields(front)
        title, url = (" ".join((fields[key].value or "").split()) for key in _KEYS)
        title, passages = read_markdown(body, title)
        title = title or " ".join(re.split(r"[-_\s]+", file.stem)).strip()
        if url and not re.fullmatch(r"https?://\S+", url):
            raise Unreadable(
                fields["url"].error("`url` is not a full link", "Begin it with https:// and use no spaces.")
            )
        if len(title) > MAX_TITLE:
            raise Unreadable(fields["title"].error(f"the title is over {MAX_TITLE} characters long", "Shorten it."))
        if not passages:
            self.problems.append(Place(file, 1).warning("this article has no text, so it is left out", "Write some."))
            return
        if (first := self._titles.setdefault(tuple(split_words(title)), fields["title"])).file != file:
            remedy = "Change one, so that a customer can tell them apart."
            self.problems.append(fields["title"].warning(f"the article at {first} has this title too", remedy))
        self.documents.append(Document(file.relative_to(self.folder).as_posix(), title, url or None, passages))

    def _fields(self, front: Place) -> dict[str, Place]:
        """Other keys are allowed, since the same files often make a web site too."""
        fields = dict.fromkeys(_KEYS, Place(front.file, 1))
        if not isinstance(front.value, dict | None):
            remedy = "Write `title: ...` and `url: ...`, with a plain colon and a space after it."
            raise Unreadable(front.error("the front matter is not `key: value` lines", remedy))
        for key in (keys := front.value or ()):
            place = front.at(key)
            if key.casefold() in _KEYS:
                if not isinstance(place.value, str | None):
                    raise Unreadable(place.error(f"`{key}` must be text", "Put it in quotes."))
                fields[key.casefold()] = place
            elif (remedy := suggest(key, set(_KEYS) - set(keys), "none")) != "none":
                self.problems.append(place.warning(f"`{key}` is not read", remedy))
        return fields


def _split_front_matter(file: Path, text: str) -> tuple[Place, str]:
    if not (opening := _OPENING_LINE.match(text)):
        return Place(file, 1), text
    if not (closing := _CLOSING_LINE.search(text, opening.end())):
        raise Unreadable(Place(file, 1).error("the front matter has no end", "Close it with a line of `---`."))
    return parse_yaml(file, text[: closing.start()].encode()), text[closing.end() :]
