"""Splits text into words. Chinese has no spaces, so each of its characters is a word."""

import re
import unicodedata

from segue.bot.understanding.traditional import simplified
from segue.contracts.language import CHINESE

_SPACED_LETTER = r"[^\W\d_\u2e80-\U0010ffff]"
_EMOJI = r"[\u2600-\u27bf\U0001f300-\U0001f3fa\U0001f400-\U0001faff]"
_WORD = re.compile(rf"[0-9]{{1,40}}|{_SPACED_LETTER}{{1,40}}|[^\W_]|{_EMOJI}")
_APOSTROPHE = re.compile("['’`]")
_DRAWN_OUT = re.compile(r"([a-z])\1\1+")
_PAUSE = re.compile(
    rf"""[,.;!?，。；！？、\n]+
    | (?<={CHINESE}) [ ]+ (?={CHINESE})
    | (?=\b(?:because|and[ ]also)\b|因为|顺便|另外)  # People often leave out the comma before these.
    """,
    re.VERBOSE,
)
# Links, email addresses and codes such as an order number.
_NO_MEANING = re.compile(r"https?://[!-~]+|[a-z0-9.+_-]{1,64}@[a-z0-9.-]+|#?[a-z-]{0,4}[0-9]{4}[a-z0-9-]*")
_SPACE_IN_CHINESE = re.compile(rf"(?<={CHINESE}) (?={CHINESE})")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x3000: 0x20}


def split_words(text: str) -> list[str]:
    """Lower-case words and emoji, without punctuation."""
    return _WORD.findall(_plain(_APOSTROPHE.sub("", text)))


def for_encoder(text: str) -> str:
    """The text without what would change its vector but not its meaning: case, codes and closing punctuation."""
    words = _NO_MEANING.sub(" ", _plain(text)).replace("_", " ").split()
    return _SPACE_IN_CHINESE.sub("", " ".join(words)).strip(" .,!?。")


def _plain(text: str) -> str:
    return _DRAWN_OUT.sub(r"\1", simplified(unicodedata.normalize("NFKC", text).casefold()))


def split_clauses(text: str) -> list[str]:
    return _PAUSE.split(text)


def narrow(text: str) -> str:
    """Turns full-width digits, letters and signs into ASCII. Every character keeps its position."""
    return text if text.isascii() else text.translate(_FULL_WIDTH)
