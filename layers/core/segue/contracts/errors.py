"""The errors that Segue raises on purpose. No message here may hold a customer's text."""

from collections.abc import Mapping


class Refusal(Exception):
    """A request that Segue turns down. The message tells the caller what to change."""

    status = 400
    code = "invalid_request"
    # Further fields for the error's body.
    details: Mapping[str, str] = {}


class Unauthorized(Refusal):
    status = 401
    code = "unauthorized"


class Forbidden(Refusal):
    status = 403
    code = "forbidden"


class NotFound(Refusal):
    status = 404
    code = "not_found"


class Conflict(Refusal):
    status = 409
    code = "conflict"


class WindowClosed(Conflict):
    code = "window_closed"


class TooLarge(Refusal):
    status = 413
    code = "too_large"


class RateLimited(Refusal):
    status = 429
    code = "rate_limited"

    def __init__(self, limit: str, seconds: int) -> None:
        super().__init__(f"sender_id: at most {limit}; wait {seconds} s")
        self.seconds = seconds


class Undelivered(Refusal):
    status = 502
    code = "delivery_failed"

    def __init__(self, message: str, *, unknown: bool) -> None:
        """`unknown` means that the message may have reached the customer."""
        super().__init__(message)
        self.details = {"delivery": "unknown" if unknown else "failed"}


class Busy(Refusal):
    status = 503
    code = "busy"


class NotSetUp(Refusal):
    """The stack's own settings are wrong. The caller can try again once the owner has corrected them."""

    status = 500
    code = "not_set_up"


class CallFailed(Exception):
    """A call to one of the user's services did not succeed."""

    def __init__(
        self,
        reason: str,
        *,
        retryable: bool = False,
        busy: bool = False,
        status: int | None = None,
        retry_after_ms: int = 0,
    ) -> None:
        """`retryable` means that another try may succeed. `busy` adds that this one certainly did not arrive."""
        super().__init__(reason)
        self.reason, self.status = reason, status
        self.retryable, self.busy, self.retry_after_ms = retryable or busy, busy, retry_after_ms

    @property
    def may_have_arrived(self) -> bool:
        return self.retryable and not self.busy
