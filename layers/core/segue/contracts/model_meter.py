"""Counts and times the calls to a language model.

A stream is read in a background thread, which Lambda freezes when the invocation ends. So the thread that aborts a
stream also closes it and records it, and does not leave that to the reader.
"""

import math
import time
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager, suppress
from threading import Lock

from segue.contracts.chat_model import ChatMessage, ModelText
from segue.contracts.errors import CallFailed

Measure = Callable[[Mapping[str, float]], None]

# A rough rule for English and Chinese, used when the provider has not counted.
BYTES_PER_TOKEN = 4
# The longest that an abort waits for the reader to notice it.
ABORT_SECONDS = 1
# The worker's wait began a little before the call's, so it runs out a little sooner.
STALLED_SHARE = 0.8


def measure_nothing(values: Mapping[str, float]) -> None:
    pass


class ModelCall:
    """One call. It is recorded once: when it ends, fails or is aborted, whichever comes first."""

    def __init__(self, measure: Measure, system: str, messages: list[ChatMessage]) -> None:
        self._measure, self._started = measure, time.monotonic()
        self._input_bytes = _size(system) + sum(_size(message.content) for message in messages)
        self._output_bytes, self._last_text = 0, self._started
        self._tokens: tuple[int, int] | None = None
        self._accepted = self._has_text = self._ended = False
        self._recording, self._reading = Lock(), Lock()

    def wrote(self, text: str, reasoning: str = "") -> None:
        self._accepted = True
        self._output_bytes += _size(text) + _size(reasoning)
        self._has_text = self._has_text or bool(text.strip())

    def used(self, input_tokens: int, output_tokens: int) -> None:
        """The provider's own count, for the whole call so far."""
        self._tokens = input_tokens, output_tokens

    @contextmanager
    def counting_failure(self) -> Iterator[None]:
        try:
            yield
        except Exception:
            self._end({"model_failure_count": 1})
            raise

    def finish(self) -> None:
        """Raises CallFailed if the model has written nothing."""
        if not self._has_text:
            raise CallFailed("the model's answer has no text")
        self._end({"model_latency_ms": self._milliseconds()})

    def follow(self, pieces: Generator[str, None, None], interrupt: Callable[[], None], seconds: float) -> ModelText:
        """`interrupt` ends a read that is waiting. Closing `pieces`, once it has started, closes the connection.

        An abort is a failure if the model has written no text for nearly `seconds`: Segue then gave up waiting.
        """
        self._accepted = True

        def abort() -> None:
            is_stalled = time.monotonic() - self._last_text >= STALLED_SHARE * seconds
            self._end({"model_failure_count": 1} if is_stalled else {})
            interrupt()
            if self._reading.acquire(timeout=ABORT_SECONDS):
                try:
                    with suppress(CallFailed):
                        next(pieces, None)
                    pieces.close()
                finally:
                    self._reading.release()

        return ModelText(self._read(pieces), abort)

    def _read(self, pieces: Iterator[str]) -> Iterator[str]:
        first = True
        with self.counting_failure():
            while (piece := self._next(pieces)) is not None:
                if piece and first:
                    first = False
                    self._measure({"model_first_text_ms": self._milliseconds()})
                if piece:
                    self._last_text = time.monotonic()
                    yield piece
            self.finish()

    def _next(self, pieces: Iterator[str]) -> str | None:
        with self._reading:
            piece = next(pieces, None)
        if self._ended:
            raise CallFailed("the request was closed")
        return piece

    def _end(self, outcome: Mapping[str, float]) -> None:
        with self._recording:
            if not self._ended:
                self._ended = True
                self._measure({"model_call_count": 1, **outcome, **self._token_counts()})

    def _token_counts(self) -> dict[str, int]:
        if not (self._tokens or self._accepted):
            return {}
        read, written = self._tokens or (_estimate(self._input_bytes), _estimate(self._output_bytes))
        counts = {"model_input_token_count": read, "model_output_token_count": written}
        return counts if self._tokens else counts | {"model_estimated_call_count": 1}

    def _milliseconds(self) -> int:
        return round(1000 * (time.monotonic() - self._started))


def _size(text: str) -> int:
    return len(text.encode(errors="replace"))


def _estimate(size: int) -> int:
    return math.ceil(size / BYTES_PER_TOKEN)
