"""WhatsApp, through Meta's Cloud API. docs/whatsapp.md has the set-up and the limits.

A customer has a user id, such as US.1349, and a phone number. WhatsApp always gives the user id, but it can begin or
stop giving the phone number at any time. So the user id names the conversation, and the phone only if there is none.
"""

import hmac
import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlencode

from pydantic import Field

from segue.channels.limits import characters, cut, fit_buttons, in_characters
from segue.channels.verify import require_equal
from segue.channels.webhook import TYPING_SECONDS
from segue.contracts.base import Json, Model
from segue.contracts.channel import SEND_SECONDS, OutgoingMessage, ReplyWindow
from segue.contracts.errors import CallFailed
from segue.contracts.messenger import (
    Download,
    IncomingMessage,
    LateFailure,
    Location,
    MediaFile,
    Messenger,
    Received,
    WebhookCall,
)
from segue.contracts.plain_text import can_be_numbered, plain_text
from segue.contracts.segments import Segment
from segue.contracts.settings import ChannelSettings
from segue.http.provider_call import ProviderAnswer, call_api, call_provider

API_VERSION = "v26.0"
MEDIA_HOST = "https://lookaside.fbsbx.com"
WINDOW = ReplyWindow(hours=24)
MAX_TEXT = 4096
# For a caption, and for the text above buttons or a list.
MAX_SHORT_TEXT = 1024
# For each native form: how many options it takes, and how long a label may be.
OPTION_LIMITS = {"button": (3, 20), "list": (10, 24)}
DOWNLOAD_SECONDS = 10
CONNECT_SECONDS = 30

_SENDER_ID = re.compile(r"whatsapp:([0-9]+):([0-9]+|[A-Z]{2}\.[A-Za-z0-9.]+)")
# WhatsApp shows no other kind of image, and it says so only after it has accepted the message.
_JPEG_OR_PNG = re.compile(r"[^?#]+\.(jpe?g|png)([?#]|$)", re.IGNORECASE)
# WhatsApp refuses a button whose label could be read as formatted text.
_MARKUP = re.compile(r"([*_~`]).+\1")
_MEDIA_TYPES = {"image": "image", "sticker": "image", "audio": "audio", "video": "video", "document": "file"}

# Error codes that mean "too fast", although they come with HTTP 400. Each has its shortest pause, in milliseconds.
_THROTTLING = {4: 1000, 80007: 1000, 130429: 1000, 131056: 6000}
# WhatsApp itself does not know what went wrong.
_UNCLEAR = {1, 2, 131000, 131016}
_BAD_IMAGE = {100, 131009, 131053}
# WhatsApp's own explanations are not passed on, because they can quote a token, a phone number or a text.
_REASONS = {
    **dict.fromkeys(_THROTTLING, "too many messages or calls"),
    **dict.fromkeys((0, 190), "the access token is wrong or has expired"),
    **dict.fromkeys((3, 10, 200, 131005), "the access token lacks a permission for this account"),
    **dict.fromkeys((368, 131031, 131048), "Meta has restricted the account"),
    2200: "the webhook address did not answer Meta's check; is it public, and does it have this verify_token?",
    131026: "the customer cannot receive the message",
    131030: "the customer is not on the test number's list of recipients",
    131042: "the account's payment method does not work",
    131047: "more than 24 hours have passed since the customer's last message",
    131053: "the image cannot be used; it must be a public JPEG or PNG of at most 5 MB",
}


class Secrets(Model):
    token: str = Field(pattern=r"^[!-~]+$", repr=False)
    app_secret: str = Field(pattern=r"^[!-~]+$", repr=False)
    verify_token: str = Field(min_length=1, repr=False)
    api_url: str = Field(default="https://graph.facebook.com", pattern=r"^https?://")


def open_messenger(secrets: Secrets, own: ChannelSettings) -> Messenger:
    return WhatsApp(secrets.evolve(api_url=secrets.api_url.rstrip("/")), in_characters(own, MAX_TEXT))


@dataclass
class WhatsApp:
    secrets: Secrets
    limits: ChannelSettings
    window: ReplyWindow | None = WINDOW
    drops_repeats = False
    clients_read_log = False

    def require_ready(self) -> None:
        pass

    def receive(self, call: WebhookCall) -> Received:
        if call.method == "GET":
            given = call.query.get("hub.verify_token", "")
            require_equal(given, self.secrets.verify_token, "hub.verify_token is missing or wrong")
            return Received(answer=call.query.get("hub.challenge", ""))
        signature = "sha256=" + hmac.new(self.secrets.app_secret.encode(), call.body, "sha256").hexdigest()
        require_equal(call.headers.get("x-hub-signature-256", ""), signature, "X-Hub-Signature-256 is missing or wrong")
        try:
            body = json.loads(call.body)
        except (ValueError, RecursionError):
            return Received()
        # Failures come first: a customer's answer must not count for a question that they never saw.
        return Received(sorted(_items(body), key=lambda item: getattr(item, "sent_at", None) or 0))

    def send(self, message: OutgoingMessage) -> None:
        if not (address := _SENDER_ID.fullmatch(message.sender_id)):
            raise CallFailed("the sender_id is not of the form whatsapp:PHONE_NUMBER_ID:CUSTOMER")
        account, customer = address.groups()
        deadline = time.monotonic() + SEND_SECONDS

        def post(image: str | None) -> ProviderAnswer:
            kind, content = _render(message.segment, message.reference, image)
            body = {
                "messaging_product": "whatsapp",
                "recipient_type": "individual",
                "to" if customer.isdigit() else "recipient": customer,
                # A failed status may name the customer by their other id, so it must bring this one back.
                "biz_opaque_callback_data": f"{message.reference}:{customer}",
                "type": kind,
                kind: content,
            }
            return self._call("POST", f"{account}/messages", body, deadline - time.monotonic())

        answer = post(image := _native_image(message.segment))
        if image and answer.status == 400 and _error_code(answer.json.get("error")) in _BAD_IMAGE:
            answer = post(None)
        _checked(answer)

    def numbers_options(self, segment: Segment) -> bool:
        return can_be_numbered(segment) and not _native_options(segment)

    def show_typing(self, sender_id: str, newest_message_id: Callable[[], str | None]) -> bool:
        if not (self.limits.typing and (address := _SENDER_ID.fullmatch(sender_id))):
            return False
        if not (message_id := newest_message_id()):
            return False
        body = {"status": "read", "message_id": message_id, "typing_indicator": {"type": "text"}}
        with suppress(CallFailed):
            self._call("POST", f"{address[1]}/messages", {"messaging_product": "whatsapp", **body}, TYPING_SECONDS)
        return True

    def download(self, media_id: str, max_bytes: int) -> Download:
        if not re.fullmatch("[0-9]+", media_id):
            raise CallFailed("WhatsApp has no such file", status=404)
        deadline = time.monotonic() + DOWNLOAD_SECONDS
        about = _checked(self._call("GET", media_id, b"", DOWNLOAD_SECONDS)).json
        url = str(about.get("url"))
        if not url.startswith((f"{MEDIA_HOST}/", f"{self.secrets.api_url}/")):
            raise CallFailed("WhatsApp named a host for the file that is not its own")
        headers, seconds = _bearer(self.secrets.token), deadline - time.monotonic()
        file = _checked(call_provider("GET", url, seconds=seconds, headers=headers, max_bytes=max_bytes))
        return Download(str(about.get("mime_type") or file.content_type), file.content)

    def connect(self, webhook_url: str) -> str:
        app = _checked(self._call("GET", "app", b"", CONNECT_SECONDS)).json
        if not (app_id := str(app.get("id"))).isdigit():
            raise CallFailed("WhatsApp did not say which app the access token belongs to")
        query = {"object": "whatsapp_business_account", "fields": "messages", "callback_url": webhook_url}
        path = f"{app_id}/subscriptions?{urlencode(query | {'verify_token': self.secrets.verify_token})}"
        answer = self._call("POST", path, b"", CONNECT_SECONDS, token=f"{app_id}|{self.secrets.app_secret}")
        if _error_code(answer.json.get("error")) == 190:
            raise CallFailed(f"the app_secret is not that of app {app_id}, which the access token belongs to")
        _checked(answer)
        return (
            f"Meta now sends the WhatsApp messages of the app {app.get('name', app_id)} to {webhook_url}\n"
            "If none arrive, publish the app and subscribe it to your WhatsApp Business Account: see docs/whatsapp.md."
        )

    def _call(self, method: str, path: str, body: Json | bytes, seconds: float, token: str = "") -> ProviderAnswer:
        url = f"{self.secrets.api_url}/{API_VERSION}/{path}"
        return call_api("WhatsApp", method, url, body, seconds, _bearer(token or self.secrets.token))


def _bearer(token: str) -> dict[str, str]:
    return {"authorization": f"Bearer {token}"}


def _checked(answer: ProviderAnswer) -> ProviderAnswer:
    if 200 <= (status := answer.status) < 300:
        return answer
    code = _error_code(answer.json.get("error"))
    raise CallFailed(
        f"WhatsApp answered HTTP {status}" if code is None else _reason(code),
        retryable=status >= 500 or status == 408 or code in _UNCLEAR,
        busy=status < 500 and (status == 429 or code in _THROTTLING),
        status=status,
        retry_after_ms=max(answer.retry_after_ms, _THROTTLING.get(code or 0, 0)),
    )


def _error_code(error: object) -> int | None:
    return error["code"] if isinstance(error, dict) and isinstance(error.get("code"), int) else None


def _reason(code: int) -> str:
    return f"WhatsApp error {code}" + (f": {_REASONS[code]}" if code in _REASONS else "")


def _native_options(segment: Segment) -> str | None:
    """The form that can show the options, if any. It leaves room for the image's link, in case that is refused."""
    labels = segment.options or []
    if not labels or any(map(_MARKUP.search, labels)):
        return None
    if not 0 < characters(plain_text(segment, with_options=False)) <= MAX_SHORT_TEXT:
        return None
    return next((form for form, (most, longest) in OPTION_LIMITS.items() if fit_buttons(labels, most, longest)), None)


def _native_image(segment: Segment) -> str | None:
    """The image, unless it must go as a link in the text."""
    form = _native_options(segment)
    text = plain_text(segment, with_image=False, with_options=not form)
    fits = (form == "button" and bool(text)) if form else characters(text) <= MAX_SHORT_TEXT
    return segment.image if fits and _JPEG_OR_PNG.match(segment.image or "") else None


def _render(segment: Segment, reference: str, image: str | None) -> tuple[str, Json]:
    """The message's type and its content."""
    form = _native_options(segment)
    text = plain_text(segment, with_image=not image, with_options=not form)
    if not form:
        if image:
            return "image", {"link": image, **({"caption": text} if text else {})}
        return "text", {"body": cut(text, MAX_TEXT), "preview_url": bool(segment.image)}
    options = [{"id": f"{reference}:{n}", "title": label} for n, label in enumerate(segment.options or [])]
    action: Json = {"buttons": [{"type": "reply", "reply": option} for option in options]}
    if form == "list":
        opener = "请选择" if re.search("[\u4e00-\u9fff]", segment.text) else "Choose"
        action = {"button": opener, "sections": [{"title": opener, "rows": options}]}
    header = {"header": {"type": "image", "image": {"link": image}}} if image else {}
    return "interactive", {"type": form, **header, "body": {"text": text}, "action": action}


def _items(body: object) -> Iterator[IncomingMessage | LateFailure]:
    for change in (change for entry in _objects(body, "entry") for change in _objects(entry, "changes")):
        match change:
            case {"field": "messages", "value": {"metadata": {"phone_number_id": str(account)}} as value}:
                yield from filter(None, (_failure(account, each) for each in _objects(value, "statuses")))
                contacts = _objects(value, "contacts")
                yield from filter(None, (_message(account, each, contacts) for each in _objects(value, "messages")))


def _objects(parent: object, name: str) -> list[Json]:
    found = parent.get(name) if isinstance(parent, dict) else None
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []


def _text(parent: object, name: str) -> str:
    found = parent.get(name) if isinstance(parent, dict) else None
    # JSON can hold half of an emoji, which cannot be stored.
    return found.encode(errors="replace").decode() if isinstance(found, str) else ""


def _failure(account: str, status: Json) -> LateFailure | None:
    reference, _, customer = _text(status, "biz_opaque_callback_data").partition(":")
    sender_id = f"whatsapp:{account}:{customer}"
    # Other programs can send from the same number, with callback data of their own.
    is_ours = re.fullmatch("[0-9a-f]{24}", reference) and _SENDER_ID.fullmatch(sender_id)
    if status.get("status") != "failed" or not is_ours:
        return None
    code = _error_code(next(iter(_objects(status, "errors")), None))
    return LateFailure(sender_id, reference, "WhatsApp gave no reason" if code is None else _reason(code))


def _message(account: str, message: Json, contacts: list[Json]) -> IncomingMessage | None:
    user_id, phone = _text(message, "from_user_id"), _text(message, "from")
    ids = {user_id, phone} - {""}
    contact = next((each for each in contacts if ids & {_text(each, "user_id"), _text(each, "wa_id")}), {})
    user_id, phone = user_id or _text(contact, "user_id"), phone or _text(contact, "wa_id")
    sender_id, message_id, content = f"whatsapp:{account}:{user_id or phone}", _text(message, "id"), _content(message)
    if message.get("group_id") or not (content and message_id and _SENDER_ID.fullmatch(sender_id)):
        return None
    seconds, profile = str(message.get("timestamp")), contact.get("profile")
    sent_at = 1000 * int(seconds) if re.fullmatch("[0-9]{1,11}", seconds) else None
    about = {"name": _text(profile, "name"), "username": _text(profile, "username"), "phone": phone}
    metadata = {name: value for name, value in about.items() if value} or None
    return IncomingMessage(sender_id, message_id, sent_at, metadata=metadata, **content)


def _content(message: Json) -> Json | None:
    kind = _text(message, "type")
    match kind, (part := message.get(kind)):
        case "text", _ if text := _text(part, "body"):
            return {"text": text}
        case "interactive", {"button_reply": tap} | {"list_reply": tap} if label := _text(tap, "title"):
            return {"text": label, "tapped": _text(tap, "id").partition(":")[0] or "unknown"}
        case "button", _ if label := _text(part, "text"):
            # Segue sends no templates, so this button belongs to none of its questions.
            return {"text": label, "tapped": "template"}
        case "location", {"latitude": int() | float() as latitude, "longitude": int() | float() as longitude}:
            name = ", ".join(filter(None, [_text(part, "name"), _text(part, "address")]))
            if abs(latitude) <= 90 and abs(longitude) <= 180:
                return {"attachments": [Location(latitude, longitude, name or None)]}
        case _ if kind in _MEDIA_TYPES and (media_id := _text(part, "id")):
            file = MediaFile(_MEDIA_TYPES[kind], media_id, _text(part, "filename") or None)
            return {"text": _text(part, "caption"), "attachments": [file]}
    return None
