"""WeChat Customer Service, through WeCom. Its callback only says that there is news, which is then pulled."""

import re
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from pydantic import Field

from segue.channels import limits, wecom_cipher
from segue.channels.wecom_api import REPEATED_MESSAGE, STALE_CALLBACK_TOKEN, UNTRUSTED_ADDRESS, WeComApi, WeComError
from segue.channels.wecom_items import read_item
from segue.contracts.base import Json, Model
from segue.contracts.channel import SEND_SECONDS, OutgoingMessage, ReplyWindow
from segue.contracts.errors import CallFailed, TooLarge
from segue.contracts.messenger import Download, Messenger, Pull, PulledPage, Received, WebhookCall
from segue.contracts.plain_text import can_be_numbered, plain_text
from segue.contracts.segments import Segment
from segue.contracts.settings import ChannelSettings
from segue.http.provider_call import call_provider

MAX_TEXT_BYTES, MAX_MENU_TEXT_BYTES, MAX_LABEL_BYTES, MAX_MENU_ITEMS = 2048, 1024, 128, 10
WINDOW = ReplyWindow(hours=48, messages=5)
# One of the five messages is left for a person.
MAX_SEGMENTS = 4
# WeCom takes 10 MB, but that would seldom fit the time.
MAX_IMAGE_BYTES = 2 * 1024 * 1024
# WeCom takes only these formats. Each is known by its first bytes.
IMAGE_NAMES = {b"\xff\xd8\xff": "image.jpg", b"\x89PNG": "image.png"}
# The part of SEND_SECONDS for fetching and uploading an image.
IMAGE_SECONDS = 3
CALL_SECONDS = 10
# Small enough to be stored in a few seconds.
PAGE_ITEMS = 50

# The API holds the access token, so a worker keeps it.
_shared_api = lru_cache(maxsize=1)(WeComApi)


class Secrets(Model):
    corp_id: str = Field(min_length=1)
    secret: str = Field(min_length=1, repr=False)
    token: str = Field(min_length=1, repr=False)
    aes_key: str = Field(pattern=r"^[A-Za-z0-9+/]{43}$", repr=False)
    api_url: str = Field(default="https://qyapi.weixin.qq.com", pattern=r"^https?://")


def open_messenger(secrets: Secrets, own: ChannelSettings) -> Messenger:
    api = _shared_api(secrets.api_url.rstrip("/"), secrets.corp_id, secrets.secret)
    return WeCom(secrets, api, limits.in_bytes(own, MAX_TEXT_BYTES, MAX_SEGMENTS))


@dataclass
class WeCom:
    secrets: Secrets
    api: WeComApi
    limits: ChannelSettings
    window: ReplyWindow | None = WINDOW
    drops_repeats = True
    clients_read_log = False

    def require_ready(self) -> None:
        pass

    def receive(self, call: WebhookCall) -> Received:
        if call.method == "GET":
            # A "+" that was not escaped in the query has become a space.
            return Received(answer=self._open(call, call.query.get("echostr", "").replace(" ", "+")))
        event = self._open(call, _element(call.body.decode(errors="replace"), "Encrypt"))
        if _element(event, "Event") != "kf_msg_or_event":
            return Received()
        return Received([Pull(account=_element(event, "OpenKfId"), token=_element(event, "Token"))])

    def pull(self, news: Pull, cursor: str | None) -> PulledPage:
        asked = {"open_kfid": news.account, "token": news.token, "cursor": cursor, "limit": PAGE_ITEMS}
        try:
            page = self.api.post("kf/sync_msg", {k: v for k, v in asked.items() if v}, _after(CALL_SECONDS))
        except WeComError as error:
            if error.code != STALE_CALLBACK_TOKEN or not news.token:
                raise
            # The token lasts ten minutes. WeCom allows a few calls without one.
            return self.pull(Pull(news.account), cursor)
        items = [item for entry in page.get("msg_list") or [] if (item := read_item(entry))]
        return PulledPage(items, page.get("next_cursor") or cursor or "", bool(page.get("has_more")))

    def send(self, message: OutgoingMessage) -> None:
        deadline = _after(SEND_SECONDS)
        if not (ids := re.fullmatch(r"wecom:([^:]+):(.+)", message.sender_id)):
            raise CallFailed("the sender_id is not wecom:OPEN_KFID:EXTERNAL_USERID")
        kind, content = self._render(message)
        body = {"open_kfid": ids[1], "touser": ids[2], "msgid": message.reference, "msgtype": kind, kind: content}
        try:
            self.api.post("kf/send_msg", body, deadline)
        except WeComError as error:
            if error.code != REPEATED_MESSAGE:
                raise

    def numbers_options(self, segment: Segment) -> bool:
        return can_be_numbered(segment) and not _fits_menu(segment)

    def show_typing(self, sender_id: str, newest_message_id: Callable[[], str | None]) -> bool:
        return False

    def download(self, media_id: str, max_bytes: int) -> Download:
        answer = self.api.download(media_id, max_bytes, _after(CALL_SECONDS))
        return Download(answer.content_type or "application/octet-stream", answer.content)

    def connect(self, webhook_url: str) -> str:
        try:
            listed = self.api.post("kf/account/list", {"offset": 0, "limit": 100}, _after(CALL_SECONDS))
            names = ", ".join(str(account.get("name")) for account in listed.get("account_list") or [])
            accounts = f"Its customer service accounts: {names or 'none yet'}."
        except WeComError as error:
            if error.code != UNTRUSTED_ADDRESS:
                raise
            accounts = "Its accounts were not checked, because this computer's IP address is not trusted (error 60020)."
        return (
            f"WeCom accepts the corp_id and secret. {accounts}\n"
            "In WeCom's admin console, open the app and:\n"
            f"1. Set its URL for receiving messages (接收消息) to {webhook_url}, with the same token and aes_key.\n"
            "2. Add the stack's fixed outgoing address to its trusted IPs (企业可信IP)."
        )

    def _open(self, call: WebhookCall, encrypted: str) -> str:
        wecom_cipher.verify(self.secrets.token, call.query, encrypted)
        return wecom_cipher.decrypt(self.secrets.aes_key, self.secrets.corp_id, encrypted)

    def _render(self, message: OutgoingMessage) -> tuple[str, Json]:
        segment = message.segment
        if _fits_menu(segment):
            items = [
                {"type": "click", "click": {"id": f"{message.reference}_{number}", "content": label}}
                for number, label in enumerate(segment.options or [])
            ]
            head = plain_text(segment, with_options=False)
            return "msgmenu", {"list": items} | ({"head_content": head} if head else {})
        if segment.image and not plain_text(segment, with_image=False) and (media_id := self._upload(segment.image)):
            return "image", {"media_id": media_id}
        return "text", {"content": plain_text(segment).encode()[:MAX_TEXT_BYTES].decode(errors="ignore")}

    def _upload(self, url: str) -> str | None:
        """Returns the image's media id, or None if it must go as a link."""
        # This runs inside the owner's network, whose private services often use plain HTTP. A local stack may use it.
        if not url.startswith("https:") and self.api.url.startswith("https:"):
            return None
        deadline = _after(IMAGE_SECONDS)
        try:
            image = call_provider("GET", url, seconds=IMAGE_SECONDS, max_bytes=MAX_IMAGE_BYTES)
            name = next((name for start, name in IMAGE_NAMES.items() if image.content.startswith(start)), None)
            return self.api.upload_image(name, image.content, deadline) if name and image.status == 200 else None
        except (CallFailed, TooLarge):
            return None


def _fits_menu(segment: Segment) -> bool:
    return (
        limits.fit_buttons(segment.options or [], MAX_MENU_ITEMS, MAX_LABEL_BYTES, lambda label: len(label.encode()))
        and len(plain_text(segment, with_options=False).encode()) <= MAX_MENU_TEXT_BYTES
    )


def _element(xml: str, name: str) -> str:
    """The text of an element that holds one word. No XML parser is used, so no entity can be expanded."""
    found = re.search(rf"<{name}>\s*(?:<!\[CDATA\[)?([^<\]\s]*)", xml)
    return found[1] if found else ""


def _after(seconds: float) -> float:
    return time.monotonic() + seconds
