"""The errors that Segue raises on purpose. No message here may hold a customer's text."""


class Refusal(Exception):
    """A request that Segue turns down. The message tells the caller what to change."""

    status = 400
    code = "invalid_request"


class Unauthorized(Refusal):
    status = 401
    code = "unauthorized"


class Forbidden(Refusal):
    status = 403
    code = "forbidden"


class NotFound(Refusal):
    status = 404
    code = "not_found"


class TooLarge(Refusal):
    status = 413
    code = "too_large"


class RateLimited(Refusal):
    status = 429
    code = "rate_limited"

    def __init__(self, limit: int, seconds: int) -> None:
        super().__init__(f"sender_id: at most {limit} messages a minute (messages_per_minute); wait {seconds} s")
        self.seconds = seconds


class Undelivered(Refusal):
    status = 502
    code = "delivery_failed"


class Busy(Refusal):
    status = 503
    code = "busy"


class CallFailed(Exception):
    """A call to one of the user's services did not succeed."""

    def __init__(self, reason: str, *, retryable: bool = False, status: int | None = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.retryable = retryable
        self.status = status
