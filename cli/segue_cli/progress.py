"""Shows the progress of a long command."""

import sys
from typing import Self


class Progress:
    """In a terminal, one line is updated. In a pipe, each step prints a new line."""

    def __enter__(self) -> Self:
        return self

    def show(self, text: str) -> None:
        print(f"\r{text}" if sys.stdout.isatty() else f"{text}\n", end="", flush=True)

    def __exit__(self, *_: object) -> None:
        if sys.stdout.isatty():
            print()
