"""The languages that Segue speaks, and the one test that tells them apart."""

import re
from typing import Literal

Language = Literal["zh", "en"]

# A regular expression for one Chinese character.
CHINESE = r"[\u3400-\u9fff]"
_CHINESE = re.compile(CHINESE)


def count_chinese(text: str) -> int:
    return 0 if text.isascii() else len(_CHINESE.findall(text))
