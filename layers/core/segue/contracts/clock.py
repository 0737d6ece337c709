"""Time, time limits and random ids."""

import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Protocol, TypeVar


class Clock(Protocol):
    def now(self) -> int:
        """Unix milliseconds."""

    def sleep(self, milliseconds: float) -> None: ...


class SystemClock:
    def now(self) -> int:
        return time.time_ns() // 1_000_000

    def sleep(self, milliseconds: float) -> None:
        time.sleep(max(0, milliseconds) / 1000)


def random_id() -> str:
    return secrets.token_hex(10)


T = TypeVar("T")


def within(seconds: float, work: Callable[[], T]) -> T:
    """Returns or raises what `work` does, or raises TimeoutError. The work then goes on in its own thread."""
    return in_background(work).result(seconds)


def in_background(work: Callable[[], T]) -> Future[T]:
    """Runs `work` in a thread that, unlike a thread pool's, does not keep the process from ending."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
