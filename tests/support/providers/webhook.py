"""A stand-in for an owner's ChannelUrl, written as docs/connecting.md asks: it drops a repeated `delivery_id`."""

import json

from tests.support.providers.base import Provider, Shown


class Webhook(Provider):
    name = "webhook"

    def __init__(self):
        super().__init__()
        self.secrets, self._delivered = {"token": "channel-token"}, set()

    def sender_id(self, user):
        return user

    def answer(self, request):
        body, trouble = json.loads(request.body), self.next_trouble()
        if trouble in ("throttled", "refused"):
            return (429, {}, {"retry-after": "1"}) if trouble == "throttled" else (403, {})
        if body["delivery_id"] not in self._delivered:
            self._delivered.add(body["delivery_id"])
            self.screens[body["sender_id"]].append(drawn(body["text"], body))
        return None if trouble == "unknown" else (200, {})


def drawn(text, message):
    """What a client that can show everything makes of a message."""
    card = message.get("object") or {}
    facts = [f"{name}: {value}" for name, value in (card.get("attributes") or {}).items()]
    lines = filter(None, [text, card.get("title"), *facts])
    return Shown("\n".join(lines), {label: label for label in message.get("options") or []}, message.get("image"))
