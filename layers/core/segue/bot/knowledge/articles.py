"""An article as the help centre keeps it, and as a search gives it back."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Passage(NamedTuple):
    # The heading that it stands under. It is empty before the article's first heading.
    heading: str
    # Plain text, short enough for a chat.
    text: str


class Document(NamedTuple):
    """A whole article. It has at least one passage."""

    # Within knowledge/, with forward slashes.
    path: str
    title: str
    url: str | None
    passages: list[Passage]


@dataclass(frozen=True)
class Article:
    """An article with the one passage that suits a question best."""

    path: str
    title: str
    url: str | None
    passage: str


@dataclass(frozen=True)
class Found:
    # At most three, best first. There are none for a text on another topic.
    articles: tuple[Article, ...] = ()
    # True if the first one is good enough, and far enough ahead, to be quoted without asking.
    sure: bool = False
    # The cosine between the text and the nearest part of the first one. It is 0 with no encoder.
    nearness: float = field(default=0, compare=False)
