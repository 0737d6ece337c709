"""Calls to a messenger's API. An address may hold a token, so no error here names one."""

from collections.abc import Mapping
from typing import NamedTuple

from pydantic_core import from_json, to_json

from segue.contracts.base import Json
from segue.contracts.errors import CallFailed, TooLarge
from segue.http.endpoint import MAX_ANSWER_BYTES, exchange, read_answer, retry_after_ms


class ProviderAnswer(NamedTuple):
    status: int
    content_type: str
    content: bytes
    retry_after_ms: int

    @property
    def json(self) -> Json:
        """Empty if the body is no JSON object."""
        try:
            parsed = from_json(self.content)
        except ValueError:
            return {}
        return parsed if isinstance(parsed, dict) else {}


def call_provider(
    method: str,
    url: str,
    body: Json | bytes = b"",
    *,
    seconds: float,
    headers: Mapping[str, str] | None = None,
    max_bytes: int = MAX_ANSWER_BYTES,
) -> ProviderAnswer:
    """Returns the answer whatever its status, and follows no redirect. Raises TooLarge.

    With no answer in time it raises CallFailed, which says whether a request with a body may have arrived.
    """
    if seconds <= 0:
        raise CallFailed("timed out", busy=True)
    data = body if isinstance(body, bytes) else to_json(body)
    sent = {**({} if isinstance(body, bytes) else {"content-type": "application/json"}), **(headers or {})}
    answer = exchange(
        method,
        url,
        data,
        sent,
        seconds,
        lambda response: ProviderAnswer(
            response.status,
            response.headers.get("content-type", ""),
            read_answer(response, max_bytes),
            retry_after_ms(response),
        ),
    )
    if len(answer.content) > max_bytes:
        raise TooLarge(f"the provider's answer is larger than {max_bytes} bytes")
    return answer


def call_api(
    provider: str, method: str, url: str, body: Json | bytes, seconds: float, headers: Mapping[str, str] | None = None
) -> ProviderAnswer:
    """For a call whose answer is no file. A huge answer then leaves it unknown whether the call took effect."""
    try:
        return call_provider(method, url, body, seconds=seconds, headers=headers)
    except TooLarge:
        raise CallFailed(f"{provider}'s answer is too large", retryable=True) from None
