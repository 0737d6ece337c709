"""Copies what the functions log into a file, and shows their warnings in the terminal."""

import sys
import time
from pathlib import Path

from segue_cli.stack import Stack

# The emulator's search slows as its log group grows. Above this size, the group is emptied when no lines arrive.
MAX_KEPT_LINES = 5000
_NOT_WARNINGS = ("START ", "END ", "REPORT ", '{"level":"INFO"', '{"_aws"')


class FunctionLogs:
    def __init__(self, stack: Stack, file: Path) -> None:
        self._logs, self._group = stack.client("logs"), stack.resources["FunctionLogs"]
        self._file = file.open("w", encoding="utf-8", buffering=1)
        self._since = self._kept = 0

    def collect(self) -> None:
        until = int(time.time() * 1000) - 100
        pages = self._logs.get_paginator("filter_log_events").paginate(
            logGroupName=self._group, startTime=self._since, endTime=until
        )
        lines = list(pages.search("events[].message"))
        self._since, self._kept = until + 1, self._kept + len(lines)
        self._file.write("".join(f"{line}\n" for line in lines))
        for line in lines:
            if not line.startswith(_NOT_WARNINGS):
                print(line, file=sys.stderr, flush=True)
        if not lines and self._kept > MAX_KEPT_LINES:
            self._logs.delete_log_group(logGroupName=self._group)
            self._logs.create_log_group(logGroupName=self._group)
            self._kept = 0
