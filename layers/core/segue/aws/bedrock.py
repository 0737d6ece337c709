"""A language model on Amazon Bedrock, through Converse and ConverseStream."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

import urllib3
from botocore import eventstream, exceptions

from segue.aws.clients import bedrock_client
from segue.contracts.base import Json
from segue.contracts.chat_model import ChatMessage, ModelText
from segue.contracts.clock import within
from segue.contracts.errors import CallFailed
from segue.contracts.model_failures import check_finish, describe, unfinished_stream
from segue.contracts.model_meter import Measure, ModelCall, measure_nothing
from segue.contracts.settings import LanguageModelSettings

_ADVICE = {
    "AccessDeniedException": "check that the account and the role may use this model in this Region",
    "ResourceNotFoundException": "check `language_model.bedrock` and the Region",
    "ValidationException": "check `bedrock` and `options` in `language_model`; many models need an inference profile",
    "ThrottlingException": "check the account's Bedrock quota",
}
_BUSY = ("ThrottlingException", "ServiceUnavailableException", "ModelNotReadyException")
_RETRYABLE = ("InternalServerException", "ModelTimeoutException", "ModelStreamErrorException")
_TIME_OUTS = (TimeoutError, exceptions.ReadTimeoutError, urllib3.exceptions.ReadTimeoutError)
_BROKEN = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    urllib3.exceptions.HTTPError,
    eventstream.ParserError,
)


class BedrockChatModel:
    def __init__(
        self,
        settings: LanguageModelSettings,
        stream_seconds: float,
        measure: Measure = measure_nothing,
        *,
        granted: bool = True,
    ) -> None:
        """`stream_seconds` is the longest wait for a stream to begin, and for each of its events.

        `granted` is False if the stack lets the function use no model, or another one. Then each call fails and says
        so, while the rest of the bot goes on working.
        """
        self._settings, self._stream_seconds, self._measure, self._granted = settings, stream_seconds, measure, granted
        self._whole, self._streamed = bedrock_client(settings.timeout_seconds), bedrock_client(stream_seconds)

    def complete(self, system: str, messages: list[ChatMessage]) -> str:
        call = ModelCall(self._measure, system, messages)
        with call.counting_failure(), self._explaining_errors():
            converse = partial(self._whole.converse, **self._request(system, messages))
            answer = within(self._settings.timeout_seconds, converse)
            text = "".join(
                block.get("text", "") for block in answer.get("output", {}).get("message", {}).get("content", [])
            )
            call.wrote(text)
            _count_tokens(answer, call)
            check_finish(answer.get("stopReason"))
            call.finish()
        return text

    def stream(self, system: str, messages: list[ChatMessage]) -> ModelText:
        call = ModelCall(self._measure, system, messages)
        with call.counting_failure(), self._explaining_errors():
            converse = partial(self._streamed.converse_stream, **self._request(system, messages))
            events = within(self._stream_seconds, converse)["stream"]
        return call.follow(self._pieces(events, call), partial(_interrupt, events), self._stream_seconds)

    def _request(self, system: str, messages: list[ChatMessage]) -> Json:
        model = self._settings.bedrock
        if not self._granted:
            raise CallFailed(f"the stack may not use the model in bot.yml: deploy it with BedrockModel={model}")
        return {
            "modelId": model,
            # Bedrock refuses a blank text.
            "system": [{"text": system}] if system.strip() else [],
            "messages": [{"role": message.role, "content": [{"text": message.content}]} for message in messages],
            **self._settings.options,
        }

    def _pieces(self, events: Any, call: ModelCall) -> Generator[str, None, None]:
        stop_reason = None
        with closing(events), self._explaining_errors():
            for event in events:
                delta = event.get("contentBlockDelta", {}).get("delta", {})
                call.wrote(text := delta.get("text", ""), delta.get("reasoningContent", {}).get("text", ""))
                _count_tokens(event.get("metadata", {}), call)
                stop_reason = event.get("messageStop", {}).get("stopReason", stop_reason)
                yield text
        if not stop_reason:
            raise unfinished_stream()
        check_finish(stop_reason)

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        options = self._settings.options
        try:
            yield
        except exceptions.ClientError as error:
            # Within a stream, the codes begin with a small letter.
            code = error.response.get("Error", {}).get("Code") or ""
            code = code[:1].upper() + code[1:]
            status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
            reason = describe("Bedrock failed", [code], str(error), options, _ADVICE.get(code))
            raise CallFailed(reason, retryable=code in _RETRYABLE or status >= 500, busy=code in _BUSY) from None
        except exceptions.ParamValidationError as error:
            advice = "check their names and types against Converse's"
            raise CallFailed(describe("`language_model.options` are wrong", [], str(error), options, advice)) from None
        except _TIME_OUTS:
            raise CallFailed("timed out", retryable=True) from None
        except _BROKEN as error:
            raise CallFailed(type(error).__name__, retryable=True) from None
        except exceptions.BotoCoreError as error:
            raise CallFailed(f"{type(error).__name__}: check your AWS profile") from None


def _count_tokens(holder: Json, call: ModelCall) -> None:
    if usage := holder.get("usage"):
        read = sum(usage.get(name, 0) for name in ("inputTokens", "cacheReadInputTokens", "cacheWriteInputTokens"))
        call.used(read, usage.get("outputTokens", 0))


def _interrupt(events: Any) -> None:
    """The stream's own `close` would wait for a read in another thread, and botocore offers nothing else."""
    # urllib3 raises one of these if the answer has ended already.
    with suppress(ValueError, RuntimeError, OSError):
        events._raw_stream.shutdown()
