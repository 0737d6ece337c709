"""Stands in for the shop's own record of refunds. Replace it with your database or payment service.

The workers of `segue serve` share one file. On AWS each worker would have a file of its own, and would lose it.
In `segue chat` and `segue test` the record is in memory. It is kept by customer, so that everyone can try each order.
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
