"""A stand-in for WhatsApp's Cloud API. The customer `user` has that phone number, and the user id US.`user`."""

import hmac
import json
import time
from collections import defaultdict
from dataclasses import replace
from itertools import count
from uuid import uuid4

from segue.contracts.messenger import WebhookCall
from tests.support.providers.base import Provider, Shown

ACCOUNT, APP = "1077", "2088"
WINDOW_SECONDS = 24 * 3600
# One customer may get a burst of 45 messages, and then one every 6 seconds.
BURST, PAIR_SECONDS = 45, 6


class Refused(Exception):
    def __init__(self, code, status=400):
        self.answer = status, {"error": {"message": f"(#{code})", "type": "OAuthException", "code": code}}


class WhatsApp(Provider):
    name = "whatsapp"

    def __init__(self):
        super().__init__()
        self.secrets = {
            "token": "EAAtoken",
            "app_secret": "app-secret",
            "verify_token": "verify-token",
            "api_url": self.url,
        }
        self.webhook_url = None
        self.files, self.broken_images = {}, set()
        # The ids of the messages under which "typing" was shown.
        self.typing = []
        # The failures that WhatsApp would now report, each a WebhookCall.
        self.reports = []
        self._wrote_at, self._message_ids, self._paid_until = defaultdict(int), set(), defaultdict(int)
        self._media_ids, self._types = count(9001), defaultdict(lambda: "image/jpeg")

    def sender_id(self, user):
        return f"whatsapp:{ACCOUNT}:US.{user}"

    def writes(self, user, text, **given):
        return self.sends(user, "text", {"body": text}, **given)

    def taps(self, user, shown, label, **given):
        is_list = len(shown.buttons) > 3 or any(length(each) > 20 for each in shown.buttons)
        kind = "list_reply" if is_list else "button_reply"
        reply = {"type": kind, kind: {"id": shown.buttons[label], "title": label}}
        return self.sends(user, "interactive", reply, context={"from": "15550100", "id": "wamid.asked"}, **given)

    def sends_photo(self, user, content, caption="", **given):
        self.files[media_id := str(next(self._media_ids))] = content
        photo = {"id": media_id, "mime_type": "image/jpeg", "sha256": "0" * 64}
        return self.sends(user, "image", photo | ({"caption": caption} if caption else {}), **given)

    def sends_document(self, user, content, filename, mime_type):
        self.files[media_id := str(next(self._media_ids))], self._types[media_id] = content, mime_type
        return self.sends(user, "document", {"id": media_id, "mime_type": mime_type, "filename": filename})

    def sends(self, user, kind, content, **given):
        return self.webhook(contacts=[self.contact(user)], messages=[self.message(user, kind, content, **given)])

    def fails_late(self, user, shown, code=131026):
        status = {
            "id": f"wamid.{uuid4().hex}",
            "status": "failed",
            "timestamp": str(int(time.time())),
            "recipient_user_id": f"US.{user}",
            "biz_opaque_callback_data": shown.reference,
            "errors": [{"code": code, "title": "Failed", "message": "Failed", "error_data": {"details": "Failed"}}],
        }
        return self.webhook(contacts=[self.contact(user)], statuses=[status])

    def forged(self, call):
        return replace(call, headers=self.signed(call.body, "another-secret").headers)

    def contact(self, user):
        return {"profile": {"name": "Kim"}, "wa_id": str(user), "user_id": f"US.{user}"}

    def message(self, user, kind, content, *, message_id=None, sent_at=None, **more):
        message_id, sent_at = f"wamid.{message_id or uuid4().hex}", int(sent_at or time.time())
        self._message_ids.add(message_id)
        self._wrote_at[str(user)] = max(self._wrote_at[str(user)], sent_at)
        sender = {"from": str(user), "from_user_id": f"US.{user}"}
        return {**sender, "id": message_id, "timestamp": str(sent_at), "type": kind, kind: content, **more}

    def webhook(self, field="messages", **value):
        metadata = {"display_phone_number": "15550100", "phone_number_id": ACCOUNT}
        change = {"field": field, "value": {"messaging_product": "whatsapp", "metadata": metadata, **value}}
        body = {"object": "whatsapp_business_account", "entry": [{"id": "3099", "changes": [change]}]}
        return self.signed(json.dumps(body).encode())

    def signed(self, body, secret=None):
        signature = hmac.new((secret or self.secrets["app_secret"]).encode(), body, "sha256").hexdigest()
        headers = {"content-type": "application/json", "x-hub-signature-256": f"sha256={signature}"}
        return WebhookCall("POST", {}, headers, body)

    def answer(self, request):
        try:
            return self._route(request)
        except Refused as refusal:
            return refusal.answer
        except KeyError:
            return Refused(100).answer

    def _route(self, request):
        _, _, *path = request.path.split("/")
        token = f"{APP}|{self.secrets['app_secret']}" if path == [APP, "subscriptions"] else self.secrets["token"]
        if request.headers.get("authorization") != f"Bearer {token}":
            raise Refused(190, 401)
        match request.method, path:
            case "POST", [account, "messages"] if account == ACCOUNT:
                body = json.loads(request.body)
                require(body["messaging_product"] == "whatsapp")
                return self._show_typing(body) if "status" in body else self._send(body)
            case "POST", [app, "subscriptions"] if app == APP:
                require(request.query["verify_token"] == self.secrets["verify_token"], 2200)
                self.webhook_url = request.query["callback_url"]
                return 200, {"success": True}
            case "GET", ["app"]:
                return 200, {"id": APP, "name": "Shop"}
            case "GET", ["attachments"]:
                return 200, self.files[request.query["mid"]], {"content-type": self._types[request.query["mid"]]}
            case "GET", [media_id]:
                url, size = f"{self.url}/whatsapp_business/attachments?mid={media_id}", len(self.files[media_id])
                return 200, {"id": media_id, "url": url, "mime_type": self._types[media_id], "file_size": size}
        raise Refused(100)

    def _show_typing(self, body):
        require(body["message_id"] in self._message_ids and body["typing_indicator"] == {"type": "text"})
        self.typing.append(body["message_id"])
        return 200, {"success": True}

    def _send(self, body):
        user = body["to"] if "to" in body else body["recipient"].removeprefix("US.")
        require(user.isdigit() and user != body.get("recipient"))
        shown, trouble, now = read_message(body), self.next_trouble(), time.time()
        require(shown.image not in self.broken_images, 131053)
        require(trouble != "refused", 131030)
        require(trouble != "throttled", 130429)
        require(self._paid_until[user] - now <= (BURST - 1) * PAIR_SECONDS, 131056)
        self._paid_until[user] = max(self._paid_until[user], now) + PAIR_SECONDS
        if now - self._wrote_at[user] > WINDOW_SECONDS:
            self.reports.append(self.fails_late(user, shown, 131047))
        else:
            self.screens[user].append(shown)
        accepted = {"messaging_product": "whatsapp", "messages": [{"id": f"wamid.{uuid4().hex}"}]}
        return None if trouble == "unknown" else (200, accepted)


def read_message(body):
    content, reference = body[body["type"]], body.get("biz_opaque_callback_data")
    require(len(reference or "") <= 512)
    if body["type"] == "text":
        return Shown(within(content["body"], 4096), reference=reference)
    if body["type"] == "image":
        caption = within(content["caption"], 1024) if "caption" in content else ""
        return Shown(caption, image=content["link"], reference=reference)
    action, image = content["action"], content["header"]["image"]["link"] if "header" in content else None
    if content["type"] == "button":
        options, most, title_size, id_size = [each["reply"] for each in action["buttons"]], 3, 20, 256
    else:
        require(within(action["button"], 20) and not image)
        options, most, title_size, id_size = [row for each in action["sections"] for row in each["rows"]], 10, 24, 200
    buttons = {within(each["title"], title_size): within(each["id"], id_size) for each in options}
    require(0 < len(options) == len(set(buttons.values())) <= most, 131009)
    require(not any(title.count("*") > 1 for title in buttons), 131009)
    return Shown(within(content["body"]["text"], 1024), buttons, image, reference)


def length(text):
    return len(text.encode("utf-16-le")) // 2


def within(text, limit):
    require(text.strip() and length(text) <= limit, 131009)
    return text


def require(condition, code=100):
    if not condition:
        raise Refused(code)
