"""Signed JSON calls to the user's own services."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from threading import Lock, Thread
from typing import TypeVar

import urllib3
from pydantic_core import to_json
from standardwebhooks import Webhook
from urllib3 import BaseHTTPResponse

from segue.contracts.base import Json
from segue.contracts.clock import random_id, within
from segue.contracts.errors import CallFailed

T = TypeVar("T")

MAX_ANSWER_BYTES = 1024 * 1024

_POOL = urllib3.PoolManager(maxsize=10)


@dataclass
class Endpoint:
    url: str
    timeout_seconds: float
    signing_secrets: Callable[[], Sequence[str]] = tuple
    headers: Callable[[], Mapping[str, str]] = dict
    # Gives a failure's reason from its status and body. Without it, nobody waits for that body.
    explain: Callable[[int, bytes], str] | None = None

    def ask(self, body: Json, webhook_id: str | None = None) -> bytes:
        """Returns a 2xx answer's body, cut after MAX_ANSWER_BYTES + 1. Anything else raises CallFailed."""
        return self._post(body, webhook_id, read_answer)

    def ask_for_lines(self, body: Json, media_type: str, webhook_id: str | None = None) -> "Lines | bytes":
        """Like `ask`, but an answer of this media type is returned as soon as its headers have come."""

        def take(response: BaseHTTPResponse) -> Lines | bytes:
            given = response.headers.get("content-type", "").partition(";")[0].strip().lower()
            return Lines(response) if given == media_type else read_answer(response)

        return self._post(body, webhook_id, take)

    def tell(self, body: Json, webhook_id: str | None = None) -> None:
        """Only the status counts. After a 2xx the call has succeeded, even if the rest of the answer never comes."""
        self._post(body, webhook_id, _discard)

    def _post(self, body: Json, webhook_id: str | None, take: Callable[[BaseHTTPResponse], T]) -> T:
        data = to_json(body)
        # Outside the try: a secret that cannot be read is our fault, not the service's.
        headers = self._signed_headers(data, webhook_id or random_id())
        return exchange("POST", self.url, data, headers, self.timeout_seconds, lambda each: take(self._checked(each)))

    def _signed_headers(self, data: bytes, webhook_id: str) -> dict[str, str]:
        now = datetime.now(UTC)
        signatures = [Webhook(secret).sign(webhook_id, now, data.decode()) for secret in self.signing_secrets()]
        return {
            **self.headers(),
            "content-type": "application/json",
            "webhook-id": webhook_id,
            "webhook-timestamp": str(int(now.timestamp())),
            "webhook-signature": " ".join(signatures),
        }

    def _checked(self, response: BaseHTTPResponse) -> BaseHTTPResponse:
        if not 200 <= (status := response.status) < 300:
            reason = f"HTTP {status}"
            if self.explain:
                reason = self.explain(status, read_answer(response))
            else:
                _discard(response)
            raise CallFailed(
                reason,
                retryable=status == 408 or status >= 500,
                busy=status in (429, 503),
                status=status,
                retry_after_ms=retry_after_ms(response),
            )
        return response


def exchange(
    method: str, url: str, data: bytes, headers: dict[str, str], seconds: float, take: Callable[[BaseHTTPResponse], T]
) -> T:
    """Makes one request, and gives its answer to `take`, all within the time. Raises CallFailed."""
    outgoing = _Body(data)

    def request() -> T:
        sent = headers | ({"content-length": str(len(data))} if data else {})
        body = iter(outgoing) if data else None
        options: Json = {"timeout": seconds, "retries": False, "redirect": False, "preload_content": False}
        return take(_POOL.request(method, url, body=body, headers=sent, **options))

    try:
        # urllib3's time-out is for each read, so it would not stop a very slow answer.
        return within(seconds, request)
    except urllib3.exceptions.DecodeError:
        raise CallFailed("the answer cannot be decompressed") from None
    except (TimeoutError, urllib3.exceptions.HTTPError) as error:
        timed_out = isinstance(error, TimeoutError | urllib3.exceptions.ReadTimeoutError)
        reason = "timed out" if timed_out else type(error).__name__
        raise CallFailed(reason, retryable=True, busy=outgoing.withdraw()) from None


class Lines:
    """An answer that is read line by line, while the service still writes it."""

    def __init__(self, response: BaseHTTPResponse) -> None:
        self._response, self._in_use = response, Lock()

    def __iter__(self) -> Iterator[bytes]:
        """Leaves out blank lines. Raises CallFailed."""
        rest = b""
        try:
            while chunk := self._read_some():
                *lines, rest = (rest + chunk).split(b"\n")
                yield from filter(None, map(bytes.strip, lines))
                if len(rest) > MAX_ANSWER_BYTES:
                    raise CallFailed("a line of the answer is larger than 1 MB")
            yield from filter(None, [rest.strip()])
        except urllib3.exceptions.HTTPError as error:
            raise CallFailed(type(error).__name__, retryable=True) from None
        finally:
            self._close()

    def abort(self) -> None:
        """Ends a read that is waiting in another thread, and hangs up. Lambda may freeze that thread before it can."""
        # urllib3 raises one of these if the answer has ended already.
        with suppress(ValueError, RuntimeError, OSError):
            self._response.shutdown()
        self._close()

    def _read_some(self) -> bytes:
        with self._in_use:
            return self._response.read1(MAX_ANSWER_BYTES)

    def _close(self) -> None:
        with self._in_use:
            self._response.close()
            self._response.release_conn()


def read_answer(response: BaseHTTPResponse, max_bytes: int = MAX_ANSWER_BYTES) -> bytes:
    """Reads one byte more than the limit, so that the caller can tell that it was passed."""
    try:
        return response.read(max_bytes + 1)
    finally:
        # An answer read to its end has already given its connection back to the pool.
        response.close()
        response.release_conn()


def _discard(response: BaseHTTPResponse) -> None:
    """Reads the answer so that its connection can be used again, in a thread that nobody waits for."""

    def drain() -> None:
        with suppress(urllib3.exceptions.HTTPError):
            read_answer(response)

    Thread(target=drain, daemon=True).start()


def retry_after_ms(response: BaseHTTPResponse) -> int:
    try:
        return round(1000 * (urllib3.Retry().get_retry_after(response) or 0))
    except (urllib3.exceptions.InvalidHeader, ValueError, OverflowError):
        return 0


class _Body:
    """A request's body, which is either sent or withdrawn, and never both.

    Lambda freezes a thread that is still connecting, and thaws it in a later invocation. It must not send then.
    """

    def __init__(self, data: bytes) -> None:
        self._data, self._taken = data, Lock()

    def __iter__(self) -> Iterator[bytes]:
        if not self._taken.acquire(blocking=False):
            raise TimeoutError
        yield self._data

    def withdraw(self) -> bool:
        """Returns True if none of it was sent, so that the service certainly did not get the call."""
        return self._taken.acquire(blocking=False)
