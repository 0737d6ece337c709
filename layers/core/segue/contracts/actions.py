"""What the author of an action works with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar, overload

from segue.contracts.events import FocusedObject

F = TypeVar("F", bound=Callable[..., Any])


@overload
def action(function: F, /) -> F: ...
@overload
def action(*, read_only: bool = False) -> Callable[[F], F]: ...
def action(function: F | None = None, /, *, read_only: bool = False) -> F | Callable[[F], F]:
    """Marks a function in a bot's actions.py as an action, which a flow runs by its name.

        @action(read_only=True)
        def find_order(call: Call) -> dict[str, Any]:
            return {"order": shop.order(call.slots["order_number"])}

    The function may be plain or `async`, and has 10 seconds. It takes a `Call`. It returns the slots to set, as a
    dict, or None. A slot that is set to None is emptied. A Decimal becomes a number, a date becomes ISO text, and a
    model becomes a dict. To fail, it raises any exception; the customer is then told. If a time-out or a lost
    connection is behind that exception, a writing action's result is `unknown`, and a person is asked to check it.

    Args:
        function: The action, when the decorator is written as plain `@action`.
        read_only: True for a look-up, which changes nothing and may run several times for one message.
            Without it the function is a writing action. It then runs once for each visit to its step,
            and once more after a crash, with the same `Call.idempotency_key`.

    Returns:
        The same function, so that your own tests can call it.
    """

    def mark(function: F) -> F:
        vars(function)["read_only"] = read_only
        return function

    return mark(function) if function else mark


@dataclass
class Call:
    """What an action is given. The values are copies: to change a slot, return it.

    Attributes:
        slots: The slots of the task that runs the action.
        args: The step's `args`, with their templates filled in.
        focused_object: The newest card that the customer sent, with `type`, `id`, `title` and `attributes`, or None.
            It is the customer's own word, so check it as you would check their text.
        sender_id: The customer.
        idempotency_key: The same whenever Segue repeats this request. Pass it to the service that you call,
            so that the service acts once. It is empty for a look-up.
        customer: What the shop's server has said about the customer. It is empty for a guest.
        message: The text of the customer's message that led here. It is empty after a trigger.
        attachments: Those of that message and of the messages sent with it, each with `type` and `url`.
        said: The texts passed to `say` so far.
    """

    slots: dict[str, Any]
    args: dict[str, Any]
    focused_object: FocusedObject | None
    sender_id: str
    idempotency_key: str
    _read_secrets: Callable[[], Mapping[str, str]] = field(default=dict, repr=False)
    said: list[str] = field(default_factory=list)
    customer: dict[str, Any] = field(default_factory=dict)
    message: str = ""
    attachments: list[dict[str, Any]] = field(default_factory=list)
    _download: Callable[[dict[str, Any]], bytes] | None = field(default=None, repr=False)

    @property
    def secrets(self) -> Mapping[str, str]:
        """The `actions` of the stack's integrations secret. In `segue chat` and `segue test`, the environment."""
        return self._read_secrets()

    def download(self, attachment: dict[str, Any]) -> bytes:
        """Fetches a file that the customer sent through Telegram, WhatsApp or WeChat.

        Args:
            attachment: One of `attachments` that has a `media_id`. Its file may have at most 20 MB.

        Raises:
            Exception: If it is no such file, or the messenger does not give it. `segue chat` has no messenger.
        """
        if self._download is None:
            raise LookupError("no messenger is set up here")
        return self._download(attachment)

    def say(self, text: str) -> None:
        """Adds a segment to the reply, if the action succeeds.

        Args:
            text: Sent as it is. It is not a template, so it may hold a customer's words.
        """
        self.said.append(str(text))
