"""Telegram's Bot API, for private chats. docs/telegram.md has the set-up.

Every address of the API holds the bot's token, and an error's description may quote what was sent. So a failure's
reason is always in our own words.
"""

import mimetypes
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import quote

from pydantic import Field
from pydantic_core import from_json, to_json

from segue.channels.limits import characters, cut, fit_buttons, in_characters
from segue.channels.verify import require_equal
from segue.channels.webhook import TYPING_SECONDS
from segue.contracts.base import Json, Model
from segue.contracts.channel import SEND_SECONDS, OutgoingMessage, ReplyWindow
from segue.contracts.errors import CallFailed, TooLarge
from segue.contracts.messenger import (
    Download,
    IncomingMessage,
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

MAX_TEXT, MAX_CAPTION, MAX_BUTTON_DATA_BYTES = 4096, 1024, 64
# Telegram publishes no limit on a keyboard. It refuses a large one, and its apps cut a long label.
MAX_BUTTONS, MAX_LABEL = 20, 64
CALL_SECONDS = 10
# Telegram's app sends /start when a customer opens the chat. The bot reads this instead: a greeting in any language.
GREETING = "👋"

_START = re.compile(r"/start(?:@\w+)?(?: +(?P<payload>[\w-]{1,64}))?")
_DATA_WITH_LABEL = re.compile(r"[0-9a-f]{24}:(.+)", re.DOTALL)
# An animation also comes as a document, so the first match counts.
_MEDIA_TYPES = {
    "photo": "image",
    "voice": "audio",
    "audio": "audio",
    "video": "video",
    "video_note": "video",
    "animation": "video",
    "sticker": "image",
    "document": "file",
}
# Words of an error's description, and what to tell the owner.
_REASONS = {
    "blocked": "the customer has blocked the bot",
    "deactivated": "the customer's account is deleted",
    "chat not found": "the customer has never opened a chat with the bot",
    "can't initiate": "the customer has never opened a chat with the bot",
    "unauthorized": "the token is wrong or revoked",
    "bad webhook": "the address must be public HTTPS, on port 443, 80, 88 or 8443",
    "too many requests": "too many requests",
    "file is too big": "a bot cannot fetch a file over 20 MB",
    "file_id": "the file is not available",
}


class Secrets(Model):
    token: str = Field(pattern=r"^[0-9]+:[A-Za-z0-9_-]+$", repr=False)
    secret_token: str = Field(pattern=r"^[A-Za-z0-9_-]{1,256}$", repr=False)
    api_url: str = Field(default="https://api.telegram.org", pattern=r"^https?://")


def open_messenger(secrets: Secrets, own: ChannelSettings) -> Messenger:
    return Telegram(secrets, in_characters(own, MAX_TEXT))


@dataclass
class Telegram:
    secrets: Secrets
    limits: ChannelSettings
    window: ReplyWindow | None = None
    drops_repeats = False
    clients_read_log = False

    def require_ready(self) -> None:
        pass

    def receive(self, call: WebhookCall) -> Received:
        given = call.headers.get("x-telegram-bot-api-secret-token", "")
        require_equal(given, self.secrets.secret_token, "X-Telegram-Bot-Api-Secret-Token: wrong or missing")
        # Telegram holds back a chat's later updates until this one is accepted, so one that cannot be read is dropped.
        with suppress(ValueError, OverflowError, LookupError, TypeError, AttributeError):
            update = from_json(call.body)
            if tap := update.get("callback_query"):
                # Telegram runs a method that is given as the webhook's answer. This one stops the button's spinner.
                answer = to_json({"method": "answerCallbackQuery", "callback_query_id": tap["id"]}).decode()
                items = [_read_tap(self._prefix, tap)] if _is_private(tap.get("message")) else []
                return Received(items, answer, "application/json")
            if _is_private(update.get("message")):
                item = _read_message(self._prefix, update["message"])
                return Received([item] if item.text or item.attachments else [])
        return Received()

    def send(self, message: OutgoingMessage) -> None:
        segment, deadline = message.segment, time.monotonic() + SEND_SECONDS
        body: Json = {"chat_id": self._chat_id(message.sender_id)}
        if has_buttons := _has_buttons(segment):
            body["reply_markup"] = _keyboard(message)
        caption = plain_text(segment, with_image=False, with_options=not has_buttons)
        if segment.image and characters(caption) <= MAX_CAPTION:
            try:
                self._call("sendPhoto", {**body, "photo": segment.image, "caption": caption}, SEND_SECONDS)
                return
            except CallFailed as failure:
                # After a 400 nothing was shown. Telegram could not use the image, so it goes as a link.
                if failure.status != 400:
                    raise
        text = _cut(plain_text(segment, with_options=not has_buttons))
        self._call("sendMessage", {**body, "text": text}, deadline - time.monotonic())

    def numbers_options(self, segment: Segment) -> bool:
        return can_be_numbered(segment) and not _has_buttons(segment)

    def show_typing(self, sender_id: str, newest_message_id: Callable[[], str | None]) -> bool:
        if self.limits.typing:
            with suppress(CallFailed):
                self._call("sendChatAction", {"chat_id": self._chat_id(sender_id), "action": "typing"}, TYPING_SECONDS)
        return self.limits.typing

    def download(self, media_id: str, max_bytes: int) -> Download:
        file = self._call("getFile", {"file_id": media_id}, CALL_SECONDS).get("result", {})
        if file.get("file_size", 0) > max_bytes:
            raise TooLarge(f"the file is larger than {max_bytes} bytes")
        path = quote(file.get("file_path", ""))
        answer = call_provider("GET", self._url("file/bot", path), seconds=CALL_SECONDS, max_bytes=max_bytes)
        if answer.status != 200:
            raise _failure(answer)
        # Telegram may serve any file as application/octet-stream, so its name says more.
        return Download(mimetypes.guess_type(path)[0] or answer.content_type, answer.content)

    def connect(self, webhook_url: str) -> str:
        bot = self._call("getMe", {}, CALL_SECONDS).get("result", {})
        updates = ["message", "callback_query"]
        webhook = {"url": webhook_url, "secret_token": self.secrets.secret_token, "allowed_updates": updates}
        self._call("setWebhook", webhook, CALL_SECONDS)
        return f"Telegram now sends its messages to {webhook_url}\nTry it: https://t.me/{bot.get('username')}"

    @property
    def _prefix(self) -> str:
        return f"telegram:{self.secrets.token.partition(':')[0]}:"

    def _chat_id(self, sender_id: str) -> int:
        if not (found := re.fullmatch(f"{self._prefix}([0-9]+)", sender_id)):
            raise CallFailed(f"sender_id must be {self._prefix}CHAT_ID for this bot")
        return int(found[1])

    def _url(self, root: str, path: str) -> str:
        return f"{self.secrets.api_url.rstrip('/')}/{root}{self.secrets.token}/{path}"

    def _call(self, method: str, body: Json, seconds: float) -> Json:
        answer = call_api("Telegram", "POST", self._url("bot", method), body, seconds)
        if not (result := answer.json).get("ok"):
            raise _failure(answer)
        return result


def _failure(answer: ProviderAnswer) -> CallFailed:
    status, description = answer.status, str(answer.json.get("description")).lower()
    reason = next((f": {reason}" for words, reason in _REASONS.items() if words in description), "")
    match answer.json:
        case {"parameters": {"retry_after": int(seconds)}}:
            wait_ms = 1000 * seconds
        case _:
            wait_ms = answer.retry_after_ms
    return CallFailed(
        f"Telegram answered HTTP {status}{reason}",
        # A 2xx that cannot be read may stand for a message that was sent.
        retryable=status == 408 or not 300 <= status < 500,
        busy=status == 429,
        status=status,
        retry_after_ms=wait_ms,
    )


def _is_private(message: Json | None) -> bool:
    return message is not None and message["chat"]["type"] == "private"


def _read_message(prefix: str, message: Json) -> IncomingMessage:
    text, metadata = message.get("text") or message.get("caption") or "", _profile(message)
    if start := _START.fullmatch(text):
        text = GREETING
        metadata |= {"start": start["payload"]} if start["payload"] else {}
    elif contact := message.get("contact"):
        text = f"{_name(contact)}\n{contact['phone_number']}"
    return IncomingMessage(
        sender_id=f"{prefix}{int(message['chat']['id'])}",
        message_id=str(message["message_id"]),
        sent_at=1000 * int(message["date"]),
        text=text,
        attachments=_attachments(message),
        metadata=metadata or None,
    )


def _attachments(message: Json) -> list[MediaFile | Location]:
    if place := message.get("location"):
        # A venue comes with a location too.
        venue = message.get("venue")
        name = f"{venue['title']}, {venue['address']}" if venue else None
        return [Location(float(place["latitude"]), float(place["longitude"]), name)]
    for field, kind in _MEDIA_TYPES.items():
        if file := message.get(field):
            if field == "photo":
                file = max(file, key=lambda size: size["width"])
            elif file.get("is_video") or file.get("is_animated"):
                kind = "video" if file.get("is_video") else "file"
            return [MediaFile(kind, file["file_id"], file.get("file_name"))]
    return []


def _read_tap(prefix: str, tap: Json) -> IncomingMessage:
    data, message = tap["data"], tap["message"]
    rows = message.get("reply_markup", {}).get("inline_keyboard", [])
    labels = {button.get("callback_data"): button["text"] for row in rows for button in row}
    label = found[1] if (found := _DATA_WITH_LABEL.fullmatch(data)) else labels.get(data)
    return IncomingMessage(
        sender_id=f"{prefix}{int(message['chat']['id'])}",
        message_id=f"tap:{tap['id']}",
        # The message's date is that of the question, not of the tap.
        sent_at=None,
        # A deleted message comes without its buttons. Such a tap answers nothing, but it still gets a reply.
        text=label or "…",
        tapped=data[:24] if label else "unknown",
        metadata=_profile(tap) or None,
    )


def _profile(sent: Json) -> Json:
    user = sent.get("from", {})
    known = {"name": _name(user), "username": user.get("username"), "language": user.get("language_code")}
    return {name: value for name, value in known.items() if value}


def _name(person: Json) -> str:
    return f"{person.get('first_name', '')} {person.get('last_name', '')}".strip()


def _has_buttons(segment: Segment) -> bool:
    """Buttons need a message to hang from, so a segment with only options is written out."""
    return fit_buttons(segment.options or [], MAX_BUTTONS, MAX_LABEL) and bool(plain_text(segment, with_options=False))


def _keyboard(message: OutgoingMessage) -> Json:
    """A button's data holds its label if there is room, and otherwise its position."""
    rows = []
    for position, label in enumerate(message.segment.options or []):
        data = f"{message.reference}:{label}"
        fits = len(data.encode()) <= MAX_BUTTON_DATA_BYTES
        rows.append([{"text": label, "callback_data": data if fits else f"{message.reference}#{position}"}])
    return {"inline_keyboard": rows}


def _cut(text: str) -> str:
    return text if characters(text) <= MAX_TEXT else cut(text, MAX_TEXT - 1) + "…"
