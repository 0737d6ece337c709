"""A messenger's own limits, together with any lower ones in bot.yml."""

from collections.abc import Callable
from typing import ClassVar

from segue.contracts.settings import ChannelSettings


class _InBytes(ChannelSettings):
    writes_out_extras: ClassVar[bool] = True


class _InCharacters(_InBytes):
    encoding: ClassVar[str] = "utf-16-le"


def in_bytes(own: ChannelSettings, max_bytes: int, max_segments: int) -> ChannelSettings:
    """For a messenger with a quota and no typing notice."""
    return _InBytes(
        max_bytes=min(own.max_bytes or max_bytes, max_bytes),
        max_segments=min(own.max_segments or max_segments, max_segments),
    )


def in_characters(own: ChannelSettings, max_characters: int) -> ChannelSettings:
    """For a messenger with a typing notice, which is then on unless bot.yml turns it off."""
    typing = own.typing or "typing" not in own.model_fields_set
    if own.max_bytes:
        return _InBytes(max_bytes=min(own.max_bytes, max_characters), max_segments=own.max_segments, typing=typing)
    return _InCharacters(max_bytes=2 * max_characters, max_segments=own.max_segments, typing=typing)


def characters(text: str) -> int:
    """As UTF-16 counts them: most emoji are two."""
    return len(text.encode(_InCharacters.encoding)) // 2


def cut(text: str, max_characters: int) -> str:
    """The start of the text, without half of an emoji at its end."""
    encoding = _InCharacters.encoding
    return text.encode(encoding)[: 2 * max_characters].decode(encoding, errors="ignore")


def fit_buttons(labels: list[str], most: int, longest: int, length: Callable[[str], int] = characters) -> bool:
    """True if there are labels, each different and not blank, and all within the messenger's limits."""
    all_fit = all(label.strip() and length(label) <= longest for label in labels)
    return all_fit and 0 < len(set(labels)) == len(labels) <= most
