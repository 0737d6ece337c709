"""A stand-in for the shop's order system. It forgets, so replace it before real money moves.

It remembers a refund only until `segue serve`, `segue chat` or `segue test` ends. On AWS each worker has a record of
its own and soon loses it, so there it does not stop a second refund.

Your order system must:

- keep each refund for good, in one place that all workers share;
- refuse a second refund of an order in the same write that records the first, as `record_once` does;
- answer a repeated idempotency key with the first result, and pay nothing more;
- check that the order is this customer's. Here refunds are kept by customer, so that everyone can try each order.
"""

import os
import sqlite3
import tempfile
from pathlib import Path

_FILE = Path(tempfile.gettempdir()) / "refunds.sqlite3" if "AWS_LAMBDA_FUNCTION_NAME" in os.environ else ":memory:"
_db = sqlite3.connect(_FILE, check_same_thread=False, isolation_level=None)
_db.execute("CREATE TABLE IF NOT EXISTS refunds (customer, order_number, ticket, PRIMARY KEY (customer, order_number))")


def ticket_for(customer: str, order_number: str) -> str | None:
    query = "SELECT ticket FROM refunds WHERE customer = ? AND order_number = ?"
    return next((str(ticket) for (ticket,) in _db.execute(query, (customer, order_number))), None)


def record_once(customer: str, order_number: str, ticket: str) -> str | None:
    """Returns the order's ticket, which is an earlier one if the order had been refunded already."""
    _db.execute("INSERT OR IGNORE INTO refunds VALUES (?, ?, ?)", (customer, order_number, ticket))
    return ticket_for(customer, order_number)
