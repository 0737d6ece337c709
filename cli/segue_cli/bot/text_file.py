"""Reads a text file that a bot's author wrote."""

from pathlib import Path

from segue_cli.bot.problems import Unreadable
from segue_cli.bot.yaml_file import Place

_NOT_UTF8 = "this is not UTF-8 text", "Save the file as UTF-8."


def read_text(file: Path, max_megabytes: int) -> str:
    """Raises Unreadable."""
    try:
        if file.stat().st_size > max_megabytes * 2**20:
            raise Unreadable(Place(file, 1).error(f"the file is larger than {max_megabytes} MB", "Split it up."))
        text = file.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise Unreadable(
            Place(file, 1).error(f"cannot be read: {error.strerror}", "Check its name and rights.")
        ) from None
    except UnicodeDecodeError as error:
        raise Unreadable(Place(file, error.object.count(b"\n", 0, error.start) + 1).error(*_NOT_UTF8)) from None
    if "\0" in text:
        raise Unreadable(Place(file, 1).error(*_NOT_UTF8))
    return text
