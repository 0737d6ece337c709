"""A stand-in for Telegram's Bot API, with its limits. It has no window, no quota and no late failures."""

import json
import time
from dataclasses import replace
from itertools import count

from segue.contracts.messenger import WebhookCall
from tests.support.providers.base import Provider, Shown

BOT_ID = 4200
TOKEN, SECRET_TOKEN = f"{BOT_ID}:AAtelegram-bot_token", "telegram-webhook_secret"
SECRET_HEADER = "x-telegram-bot-api-secret-token"
BOT = {"id": BOT_ID, "is_bot": True, "first_name": "Shop", "username": "shop_bot"}


def ok(result):
    return 200, {"ok": True, "result": result}


def error(status, description, **more):
    return status, {"ok": False, "error_code": status, "description": description, **more}


def length(text):
    return len(text.encode("utf-16-le")) // 2


class Telegram(Provider):
    name = "telegram"

    def __init__(self):
        super().__init__()
        self.secrets = {"token": TOKEN, "secret_token": SECRET_TOKEN, "api_url": self.url}
        self.files, self.webhook, self.typing = {}, None, []
        # The images that Telegram cannot fetch.
        self.broken_images = set()
        self._numbers = count(1000)

    # The API.

    def answer(self, request):
        root, _, rest = request.path.partition(f"bot{TOKEN}/")
        if root == "/file/":
            content = self.files.get(rest.removeprefix("photos/").removesuffix(".jpg"))
            return (200, content, {"content-type": "application/octet-stream"}) if content else error(404, "Not Found")
        if root != "/":
            return error(401, "Unauthorized")
        methods = {
            "sendMessage": self._send,
            "sendPhoto": self._send,
            "sendChatAction": self._show_typing,
            "getFile": self._get_file,
            "getMe": lambda _: ok(BOT),
            "setWebhook": self._set_webhook,
        }
        return methods[rest](json.loads(request.body)) if rest in methods else error(404, "Not Found")

    def _send(self, body):
        buttons = [button for row in body.get("reply_markup", {}).get("inline_keyboard", []) for button in row]
        text, photo = body.get("caption" if "photo" in body else "text", ""), body.get("photo")
        faults = {
            "message text is empty": not (photo or text.strip()),
            "message is too long": length(text) > 4096,
            "message caption is too long": photo and length(text) > 1024,
            "reply markup is too long": len(buttons) > 100,
            "BUTTON_DATA_INVALID": any(not 1 <= len(button["callback_data"].encode()) <= 64 for button in buttons),
            "failed to get HTTP URL content": photo in self.broken_images,
        }
        if fault := next((fault for fault, found in faults.items() if found), None):
            return error(400, f"Bad Request: {fault}")
        trouble = self.next_trouble()
        if trouble == "throttled":
            return error(429, "Too Many Requests: retry after 1", parameters={"retry_after": 1})
        if trouble == "refused":
            return error(403, "Forbidden: bot was blocked by the user")
        user, number = str(body["chat_id"]), next(self._numbers)
        ids = {button["text"]: button["callback_data"] for button in buttons}
        self.screens[user].append(Shown(text, ids, photo, str(number)))
        return None if trouble == "unknown" else ok(self.message(user, message_id=number, **{"from": BOT}))

    def _show_typing(self, body):
        self.typing.append(str(body["chat_id"]))
        return ok(True)

    def _get_file(self, body):
        if (file_id := body["file_id"]) not in self.files:
            return error(400, "Bad Request: invalid file_id")
        if (size := len(self.files[file_id])) > 20 * 1024 * 1024:
            return error(400, "Bad Request: file is too big")
        return ok({"file_id": file_id, "file_unique_id": "u", "file_size": size, "file_path": f"photos/{file_id}.jpg"})

    def _set_webhook(self, body):
        if not body["url"].startswith("https://"):
            return error(400, "Bad Request: bad webhook: An HTTPS URL must be provided for webhook")
        self.webhook = body
        return ok(True)

    # The customer.

    def sender_id(self, user):
        return f"telegram:{BOT_ID}:{user}"

    def writes(self, user, text, *, message_id=None, sent_at=None):
        return self.update(message=self.message(user, message_id=message_id, sent_at=sent_at, text=text))

    def taps(self, user, shown, label, *, message_id=None, sent_at=None):
        """Telegram does not say when a tap was made."""
        rows = [[{"text": text, "callback_data": data}] for text, data in shown.buttons.items()]
        content = {"from": BOT, "text": shown.text, "reply_markup": {"inline_keyboard": rows}}
        tap = {
            "id": str(message_id or next(self._numbers)),
            "from": self._person(user),
            "chat_instance": "1",
            "message": self.message(user, message_id=shown.reference, **content),
            "data": shown.buttons[label],
        }
        return self.update(callback_query=tap)

    def sends_photo(self, user, content, caption=None, **keywords):
        file_id = f"AgAC-{next(self._numbers)}"
        self.files |= {f"{file_id}-small": b"thumbnail", file_id: content}
        sizes = [
            {"file_id": name, "file_unique_id": name, "width": width, "height": width}
            for name, width in [(f"{file_id}-small", 90), (file_id, 1280)]
        ]
        content = {"photo": sizes} | ({"caption": caption} if caption else {})
        return self.update(message=self.message(user, **keywords, **content))

    def fails_late(self, user, shown):
        return None

    def forged(self, call):
        return replace(call, headers={**call.headers, SECRET_HEADER: "guessed"})

    def message(self, user, *, message_id=None, sent_at=None, **content):
        return {
            "message_id": int(message_id or next(self._numbers)),
            "date": int(sent_at or time.time()),
            "chat": {"id": int(user), "type": "private"},
            "from": self._person(user),
            **content,
        }

    def update(self, **content):
        return self.posts(json.dumps({"update_id": next(self._numbers), **content}).encode())

    def posts(self, body):
        return WebhookCall("POST", {}, {"content-type": "application/json", SECRET_HEADER: SECRET_TOKEN}, body)

    def _person(self, user):
        return {"id": int(user), "is_bot": False, "first_name": "Kim"}
