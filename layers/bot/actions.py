"""The example shop's actions. A real shop calls its own services here; this one makes do with a few tables.

Actions return facts and the flows put them into words, so both languages share this file.
"""

import re
import zlib
from typing import Any

import refunds

from segue import Call, action

PRODUCTS: dict[str, dict[str, dict[str, Any]]] = {
    "en": {
        "P-204": {"name": "snow boots", "synonyms": ["boots", "shoes"], "price": "$89", "sizes": "36-42"},
        "P-318": {"name": "down jacket", "synonyms": ["jacket", "coat"], "price": "$149", "sizes": "S-XL"},
    },
    "zh": {
        "P-204": {"name": "雪地靴", "synonyms": ["靴子", "鞋子"], "price": "399元", "sizes": "36-42"},
        "P-318": {"name": "羽绒服", "synonyms": ["外套", "衣服"], "price": "699元", "sizes": "S-XL"},
    },
}
ORDERS = {
    "100231": {"owner": "c-1001", "product": "P-204", "status": "delivered"},
    "100245": {"owner": "c-1001", "product": "P-318", "status": "shipped"},
    "100268": {"owner": "c-1002", "product": "P-204", "status": "processing"},
}


@action(read_only=True)
def list_orders(call: Call) -> dict[str, Any]:
    choices = []
    for number, order in _own_orders(call).items():
        product = PRODUCTS[call.args["language"]][order["product"]]
        choices.append({"value": number, "label": product["name"].capitalize(), "synonyms": product["synonyms"]})
    return {"orders": choices}


@action(read_only=True)
def find_order(call: Call) -> dict[str, Any]:
    number = call.slots["order_number"]
    order = _own_orders(call).get(number) if call.customer else _guests_order(number)
    if not order:
        return {"order": None, "earlier_ticket": None}
    product = PRODUCTS[call.args["language"]][order["product"]]
    return {
        "order": {**product, "status": order["status"], "tracking_code": f"PK{number[::-1]}"},
        "earlier_ticket": refunds.ticket_for(call.sender_id, number),
    }


@action(read_only=True)
def find_product(call: Call) -> dict[str, Any]:
    return {"product": PRODUCTS[call.args["language"]][call.slots["product_id"]]}


@action
def submit_refund(call: Call) -> dict[str, Any]:
    # After a crash this runs again with the same key. Pass the key to your payment service, so that it pays once.
    ticket = f"R-{zlib.crc32(call.idempotency_key.encode()) % 100_000:05}"
    # The order may have been refunded since `find_order` looked, so the write itself must refuse a second refund.
    recorded = refunds.record_once(call.sender_id, call.slots["order_number"], ticket)
    return {"ticket": ticket} if recorded == ticket else {"earlier_ticket": recorded}


@action
def book_delivery(call: Call) -> None:
    """Send `order_number` and `delivery_day` from `call.slots` to your carrier here, with `call.idempotency_key`."""


@action
def save_rating(call: Call) -> None:
    """Store `order_number` and `rating` from `call.slots` here."""


def _own_orders(call: Call) -> dict[str, dict[str, str]]:
    # Only the shop's server can set `call.customer`. A slot or a card is the customer's own word.
    return {number: order for number, order in ORDERS.items() if order["owner"] == call.customer.get("id")}


def _guests_order(number: str) -> dict[str, str] | None:
    """Any six digits give a sample order, so that everyone can try the bot. A real shop must ask a guest for proof."""
    if not re.fullmatch("[1-9][0-9]{5}", number):
        return None
    return ORDERS.get(number) or list(ORDERS.values())[int(number) % len(ORDERS)]
