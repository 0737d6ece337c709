"""A language model behind an OpenAI-compatible chat endpoint.

Providers refuse different optional fields, so a request has none but the bot's `options`. They also leave out or add
different fields in their answers, so every field of an answer is optional here.
"""

from collections.abc import Callable, Generator, Mapping
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import from_json

from segue.contracts.base import Json
from segue.contracts.chat_model import ChatMessage, ModelText
from segue.contracts.errors import CallFailed
from segue.contracts.model_failures import check_finish, describe, unfinished_stream
from segue.contracts.model_meter import Measure, ModelCall, measure_nothing
from segue.contracts.settings import LanguageModelSettings
from segue.http.endpoint import Endpoint, Lines

_ADVICE = {
    400: "check `model` and `options` in `language_model`",
    401: "check the API key",
    402: "add credit at the provider",
    403: "check that the API key may use this model",
    404: "check `url` and `model` in `language_model`",
    422: "check `model` and `options` in `language_model`",
    429: "check your rate limit and your credit at the provider",
}
_UNREADABLE = "the answer is not a chat completion: check `language_model.url`"


class _Lenient(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)


class _Part(_Lenient):
    type: str = "text"
    text: Any = None


class _Message(_Lenient):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(part.text for part in self.content if part.type == "text" and isinstance(part.text, str))
        return self.content or ""


class _Choice(_Lenient):
    message: _Message | None = None
    delta: _Message | None = None
    finish_reason: str | None = None


class _Usage(_Lenient):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None


class _Answer(_Lenient):
    """A whole answer, or one event of a stream."""

    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None
    object: Any = None


class HttpChatModel:
    def __init__(
        self,
        settings: LanguageModelSettings,
        stream_seconds: float,
        headers: Callable[[], Mapping[str, str]] = dict,
        measure: Measure = measure_nothing,
    ) -> None:
        """`stream_seconds` is the longest wait for a stream to begin, and for each of its lines."""
        self._settings, self._measure = settings, measure
        self._whole, self._streamed = (
            Endpoint(settings.chat_url, seconds, headers=headers, explain=self._explain_status)
            for seconds in (settings.timeout_seconds, stream_seconds)
        )

    def complete(self, system: str, messages: list[ChatMessage]) -> str:
        request, call = self._request(system, messages), ModelCall(self._measure, system, messages)
        # Providers refuse this option in a request that does not stream.
        request.pop("stream_options", None)
        with call.counting_failure():
            return self._whole_text(self._whole.ask(request), call)

    def stream(self, system: str, messages: list[ChatMessage]) -> ModelText:
        request, call = self._request(system, messages), ModelCall(self._measure, system, messages)
        with call.counting_failure():
            answer = self._streamed.ask_for_lines(request | {"stream": True}, "text/event-stream")
            if isinstance(answer, bytes):
                return ModelText([self._whole_text(answer, call)], lambda: None)
        return call.follow(self._pieces(answer, call), answer.abort, self._streamed.timeout_seconds)

    def _request(self, system: str, messages: list[ChatMessage]) -> Json:
        turns = [{"role": "system", "content": system}, *(message._asdict() for message in messages)]
        return {"model": self._settings.model, "messages": turns, **self._settings.options}

    def _whole_text(self, body: bytes, call: ModelCall) -> str:
        text, finish_reason = self._read(body, call)
        check_finish(finish_reason)
        call.finish()
        return text

    def _pieces(self, lines: Lines, call: ModelCall) -> Generator[str, None, None]:
        finished = False
        # Reading goes on after the finish reason, because the token counts come later.
        for line in lines:
            field, _, data = (part.strip() for part in line.partition(b":"))
            if field == b"error":
                raise self._failure(data)
            if field != b"data" or not data:
                continue
            if data == b"[DONE]":
                return
            text, finish_reason = self._read(data, call)
            yield text
            check_finish(finish_reason)
            finished = finished or bool(finish_reason)
        if not finished:
            raise unfinished_stream()

    def _read(self, data: bytes, call: ModelCall) -> tuple[str, str | None]:
        """Returns the text and the finish reason."""
        try:
            answer = _Answer.model_validate_json(data)
        except ValidationError:
            raise CallFailed(_UNREADABLE) from None
        if answer.error or answer.object == "error":
            raise self._failure(data)
        if (usage := answer.usage) and usage.prompt_tokens:
            # Some providers count reasoning only in the total.
            written = max(usage.completion_tokens or 0, (usage.total_tokens or 0) - usage.prompt_tokens)
            call.used(usage.prompt_tokens, written)
        if not answer.choices:
            return "", None
        choice = answer.choices[0]
        message = choice.delta or choice.message or _Message()
        call.wrote(message.text, str(message.reasoning_content or message.reasoning or ""))
        return message.text, "refusal" if message.refusal else choice.finish_reason

    def _failure(self, body: bytes) -> CallFailed:
        return CallFailed(self._explain("the provider sent an error", body, None), retryable=True)

    def _explain_status(self, status: int, body: bytes) -> str:
        return self._explain(f"HTTP {status}", body, _ADVICE.get(status))

    def _explain(self, what: str, body: bytes, advice: str | None) -> str:
        codes = map(_error_fields(body).get, ("code", "type", "status", "param"))
        return describe(what, codes, body.decode(errors="replace"), self._settings.options, advice)


def _error_fields(body: bytes) -> Json:
    """Most providers put them under `error`. Some put them at the top, and Gemini puts it all in a list."""
    found = None
    with suppress(ValueError):
        found = from_json(body)
    if isinstance(found, list) and found:
        found = found[0]
    if not isinstance(found, dict):
        return {}
    return error if isinstance(error := found.get("error"), dict) else found
