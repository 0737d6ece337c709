"""Reads traditional Chinese characters as simplified ones."""

from functools import cache, lru_cache

from opencc import OpenCC

from segue.contracts.language import count_chinese

# OpenCC leaves these two alone, since they are simplified characters too. In a chat they are the traditional forms.
_ALSO = {"妳": "你", "著": "着"}


def simplified(text: str) -> str:
    """Every character keeps its position, so each is converted alone."""
    return text if text.isascii() else "".join(map(_simplify, text))


@lru_cache(maxsize=16384)
def _simplify(character: str) -> str:
    return _ALSO.get(character) or _converter().convert(character)[0] if count_chinese(character) else character


@cache
def _converter() -> OpenCC:
    return OpenCC("t2s")
