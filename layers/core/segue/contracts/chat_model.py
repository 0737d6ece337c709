"""A language model, whoever provides it."""

from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple, Protocol


class ChatMessage(NamedTuple):
    role: Literal["user", "assistant"]
    content: str


class ModelText(NamedTuple):
    """An answer while the model writes it."""

    # Gives the text in pieces of any size, and ends when the answer is whole. Otherwise it raises CallFailed.
    pieces: Iterable[str]
    # Closes the request, so that no more tokens are paid for. Any thread may call it, at any time.
    abort: Callable[[], None]


class ChatModel(Protocol):
    """Both calls raise CallFailed. `messages` begin and end with the user, take turns, and are never blank.

    Reasoning that the provider sends in a field of its own is left out. The text may still hold reasoning in tags.
    """

    def complete(self, system: str, messages: list[ChatMessage]) -> str:
        """The whole answer, within `language_model.timeout_seconds`."""

    def stream(self, system: str, messages: list[ChatMessage]) -> ModelText:
        """Returns once the provider has accepted the request, within `agent_timeout_seconds`."""
