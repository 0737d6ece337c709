"""The example shop's actions. A real shop calls its own services here; this one makes do with a few tables.

Actions return facts and the flows put them into words, so both languages share this file.
"""

import zlib
from typing import Any

import refunds

from segue import Call, action

PRODUCTS = {
    "P-204": {"name": {"en": "snow boots", "zh": "雪地靴"}, "price": {"en": "$89", "zh": "399元"}, "sizes": "36-42"},
    "P-318": {"name": {"en": "down jacket", "zh": "羽绒服"}, "price": {"en": "$149", "zh": "699元"}, "sizes": "S-XL"},
}
CODES = {"boots": "P-204", "雪地靴": "P-204", "jacket": "P-318", "羽绒服": "P-318"}
ORDERS = {
    "100231": ("P-204", "delivered"),
    "100245": ("P-318", "shipped"),
    "100268": ("P-204", "processing"),
}


@action(read_only=True)
def find_order(call: Call) -> dict[str, Any]:
    number = call.slots["order_number"]
    if len(number) != 6 or number.startswith("0"):
        return {"order": None, "earlier_ticket": None}
    # Any other number stands for one of the sample orders, so that there is always something to try.
    product, status = ORDERS.get(number) or list(ORDERS.values())[int(number) % len(ORDERS)]
    order = {**PRODUCTS[product], "status": status, "tracking_code": f"PK{number[::-1]}"}
    return {"order": order, "earlier_ticket": refunds.ticket_for(call.sender_id, number)}


@action(read_only=True)
def find_product(call: Call) -> dict[str, Any]:
    wanted = call.slots["product_id"]
    return {"product": PRODUCTS[CODES.get(wanted, wanted)]}


@action
def submit_refund(call: Call) -> dict[str, Any]:
    # After a crash this runs again with the same key. Pass the key to your payment service, so that it pays once.
    ticket = f"R-{zlib.crc32(call.idempotency_key.encode()) % 100_000:05}"
    # The order may have been refunded since `find_order` looked, so the write itself must refuse a second refund.
    recorded = refunds.record_once(call.sender_id, call.slots["order_number"], ticket)
    return {"ticket": ticket} if recorded == ticket else {"earlier_ticket": recorded}
