"""Compares a webhook's secret or signature with the right one."""

import hmac

from segue.contracts.errors import Unauthorized


def require_equal(given: str, expected: str, complaint: str) -> None:
    """Raises Unauthorized. The time that it takes does not show how much of `given` is right."""
    if not hmac.compare_digest(given.encode(errors="replace"), expected.encode()):
        raise Unauthorized(complaint)
