"""A language model behind an OpenAI-compatible chat endpoint."""

from collections.abc import Callable, Iterator, Mapping

from pydantic import BaseModel, ConfigDict, ValidationError

from segue.contracts.base import Json
from segue.contracts.chat_model import ChatMessage, ModelText
from segue.contracts.errors import CallFailed
from segue.contracts.settings import LanguageModelSettings
from segue.http.endpoint import Endpoint, Lines


class _Lenient(BaseModel):
    model_config = ConfigDict(hide_input_in_errors=True)


class _Message(_Lenient):
    content: str | None = None


class _Choice(_Lenient):
    message: _Message | None = None
    delta: _Message | None = None
    finish_reason: str | None = None


class _Answer(_Lenient):
    choices: list[_Choice]

    @property
    def text(self) -> str:
        message = self.choices[0].delta or self.choices[0].message if self.choices else None
        return message.content or "" if message else ""


class HttpChatModel:
    def __init__(
        self, settings: LanguageModelSettings, stream_seconds: float, headers: Callable[[], Mapping[str, str]] = dict
    ) -> None:
        """`stream_seconds` is the longest wait for a stream to begin, and for each of its lines."""
        self._settings = settings
        self._whole = Endpoint(settings.chat_url, settings.timeout_seconds, headers=headers)
        self._streamed = Endpoint(settings.chat_url, stream_seconds, headers=headers)

    def complete(self, system: str, messages: list[ChatMessage]) -> str:
        return _parse(self._whole.ask(self._request(system, messages))).text

    def stream(self, system: str, messages: list[ChatMessage]) -> ModelText:
        answer = self._streamed.ask_for_lines({**self._request(system, messages), "stream": True}, "text/event-stream")
        if isinstance(answer, bytes):
            return ModelText([_parse(answer).text], lambda: None)
        return ModelText(_pieces(answer), answer.abort)

    def _request(self, system: str, messages: list[ChatMessage]) -> Json:
        turns = [{"role": "system", "content": system}, *(message._asdict() for message in messages)]
        return {**self._settings.options, "model": self._settings.model, "messages": turns}


def _pieces(lines: Lines) -> Iterator[str]:
    finished = False
    for line in lines:
        name, _, data = line.partition(b":")
        if name != b"data":
            continue
        if data.strip() == b"[DONE]":
            return
        answer = _parse(data)
        finished = finished or any(choice.finish_reason for choice in answer.choices)
        yield answer.text
    if not finished:
        raise CallFailed("the stream ended before the answer did", retryable=True)


def _parse(data: bytes) -> _Answer:
    try:
        return _Answer.model_validate_json(data)
    except ValidationError:
        raise CallFailed("the answer is not a chat completion") from None
