"""A stand-in for WeChat Customer Service. wechatpy signs and encrypts its callbacks."""

import json
import re
import time
from dataclasses import replace
from email import message_from_bytes
from itertools import count
from threading import RLock
from xml.etree import ElementTree

from wechatpy.enterprise.crypto import WeChatCrypto

from segue.contracts.messenger import WebhookCall
from tests.support.providers.base import Provider, Shown

CORP_ID, ACCOUNT = "ww0123456789abcdef", "wkShop-1_a"
PNG = b"\x89PNG\r\n\x1a\n a picture"
HOUR = 3600


def error(code):
    return 200, {"errcode": code, "errmsg": "refused, hint: [1], from ip: 192.0.2.1"}


def ok(**fields):
    return 200, {"errcode": 0, "errmsg": "ok", **fields}


def fits(text, most):
    return 0 < len(text.encode()) <= most


class WeCom(Provider):
    name = "wecom"

    def __init__(self):
        super().__init__()
        self.secrets = {
            "corp_id": CORP_ID,
            "secret": "wecom-app-secret",
            "token": "wecomCallbackToken",
            "aes_key": "abcdefghijklmnopqrstuvwxyz0123456789ABCDEFG",
            "api_url": self.url,
        }
        self.access_token, self.trusts_caller = f"access-{self.server_port}", True
        # What `kf/sync_msg` lists, and the callbacks' tokens that have not expired.
        self.entries, self.callback_tokens = [], set()
        # The users whose session is with staff in WeCom's own app.
        self.with_staff = set()
        # The shop's own files, by path. The adapter fetches an image before it uploads it.
        self.files, self.image_url = {"/picture.png": PNG}, f"{self.url}/picture.png"
        self.media, self._accepted, self._numbers, self._lock = {}, set(), count(1), RLock()
        # By user: when they last wrote, and how many messages they were sent since.
        self._wrote_at, self._sent = {}, {}

    def sender_id(self, user):
        return f"wecom:{ACCOUNT}:wm{user}"

    def writes(self, user, text, **details):
        return self.sends(user, "text", {"content": text}, **details)

    def taps(self, user, shown, label, **details):
        return self.sends(user, "text", {"content": label, "menu_id": shown.buttons[label]}, **details)

    def sends_photo(self, user, content, caption=""):
        """WeChat has no captions, so a caption follows as a message of its own."""
        call = self.sends(user, "image", {"media_id": self._keep(content)})
        return self.writes(user, caption) if caption else call

    def sends(self, user, kind, content, *, message_id=None, sent_at=None):
        with self._lock:
            sent_at = int(sent_at or time.time())
            entry = {"msgid": str(message_id or f"in-{next(self._numbers)}"), "send_time": sent_at, "origin": 3}
            if all(entry["msgid"] != other.get("msgid") for other in self.entries):
                self._wrote_at[str(user)], self._sent[str(user)] = max(sent_at, self._wrote_at.get(str(user), 0)), 0
            return self.announces(entry | self._customer(user) | {"msgtype": kind, kind: content})

    def fails_late(self, user, shown, fail_type=10):
        event = {"event_type": "msg_send_fail", "fail_msgid": shown.reference, "fail_type": fail_type}
        entry = {"msgid": f"event-{next(self._numbers)}", "send_time": int(time.time()), "origin": 4}
        return self.announces(entry | {"msgtype": "event", "event": event | self._customer(user)})

    def announces(self, *entries):
        token = f"ENC{next(self._numbers)}"
        self.entries += entries
        self.callback_tokens.add(token)
        fields = {"ToUserName": CORP_ID, "MsgType": "event", "Event": "kf_msg_or_event", "Token": token}
        xml = "".join(f"<{k}><![CDATA[{v}]]></{k}>" for k, v in (fields | {"OpenKfId": ACCOUNT}).items())
        return self.callback(f"<xml><CreateTime>{int(time.time())}</CreateTime>{xml}</xml>")

    def callback(self, plain, **other_secrets):
        query, encrypted = self._seal(plain, **other_secrets)
        body = f"<xml><ToUserName><![CDATA[{CORP_ID}]]></ToUserName><Encrypt><![CDATA[{encrypted}]]></Encrypt></xml>"
        return WebhookCall("POST", query, {"content-type": "text/xml"}, body.encode())

    def handshake(self, echo):
        query, encrypted = self._seal(echo)
        return WebhookCall("GET", query | {"echostr": encrypted}, {}, b"")

    def forged(self, call):
        return replace(call, query={**call.query, "msg_signature": "0" * 40})

    def answer(self, request):
        if not request.path.startswith("/cgi-bin/"):
            return (200, self.files[request.path]) if request.path in self.files else (404, b"")
        path = request.path.removeprefix("/cgi-bin/")
        if path == "gettoken":
            return self._token(request.query)
        if request.query.get("access_token") != self.access_token:
            return error(42001)
        if not self.trusts_caller:
            return error(60020)
        with self._lock:
            match request.method, path:
                case "POST", "kf/send_msg":
                    return self._send(json.loads(request.body))
                case "POST", "kf/sync_msg":
                    return self._sync(json.loads(request.body))
                case "POST", "kf/account/list":
                    return ok(account_list=[{"open_kfid": ACCOUNT, "name": "小店客服"}])
                case "POST", "media/upload":
                    return self._upload(request)
                case "GET", "media/get":
                    content = self.media.get(request.query["media_id"])
                    return error(40007) if content is None else (200, content, {"content-type": "image/jpeg"})
        return 404, b""

    def _token(self, query):
        if query.get("corpid") != CORP_ID:
            return error(40013)
        if query.get("corpsecret") != self.secrets["secret"]:
            return error(40001)
        return ok(access_token=self.access_token, expires_in=7200)

    def _sync(self, body):
        if "token" in body and body["token"] not in self.callback_tokens:
            return error(95007)
        if body.get("open_kfid") != ACCOUNT:
            return error(95000)
        start = int(body.get("cursor", "at-0").removeprefix("at-"))
        page = self.entries[start : start + min(body.get("limit", 1000), 1000)]
        end = start + len(page)
        return ok(msg_list=page, next_cursor=f"at-{end}", has_more=int(end < len(self.entries)))

    def _upload(self, request):
        form = message_from_bytes(f"content-type: {request.headers['content-type']}\r\n\r\n".encode() + request.body)
        (part,) = form.get_payload()
        content = part.get_payload(decode=True)
        if part.get_param("name", header="content-disposition") != "media" or request.query["type"] != "image":
            return error(41005)
        if not part.get_filename().endswith((".jpg", ".png")) or not 5 < len(content) <= 10 * 1024 * 1024:
            return error(40009)
        return ok(type="image", media_id=self._keep(content))

    def _send(self, body):
        trouble, user = self.next_trouble(), body["touser"].removeprefix("wm")
        if trouble in ("throttled", "refused"):
            return error(45009 if trouble == "throttled" else 95018)
        if code := self._refusal(user, body):
            return error(code)
        if not (shown := self._show(body["msgtype"], body[body["msgtype"]])):
            return error(40058)
        self._accepted.add(body["msgid"])
        self._sent[user] += 1
        self.screens[user].append(replace(shown, reference=body["msgid"]))
        return None if trouble == "unknown" else ok(msgid=body["msgid"])

    def _refusal(self, user, body):
        reasons = {
            95000: body["open_kfid"] != ACCOUNT,
            40058: not re.fullmatch(r"[0-9A-Za-z_-]{1,32}", body["msgid"]),
            95033: body["msgid"] in self._accepted,
            95018: user in self.with_staff,
            95002: time.time() - self._wrote_at.get(user, 0) > 48 * HOUR,
            95001: self._sent.get(user, 0) >= 5,
        }
        return next((code for code, applies in reasons.items() if applies), None)

    def _show(self, kind, content):
        """None if the message is beyond WeCom's limits."""
        if kind == "text" and fits(content["content"], 2048):
            return Shown(content["content"])
        if kind == "image" and content["media_id"] in self.media:
            path = next((path for path, file in self.files.items() if file == self.media[content["media_id"]]), "")
            return Shown("", image=self.url + path)
        if kind == "msgmenu":
            head, items = content.get("head_content", ""), [item[item["type"]] for item in content["list"]]
            items_fit = all(fits(item["id"], 64) and fits(item["content"], 128) for item in items)
            if len(head.encode()) <= 1024 and 0 < len(items) <= 10 and items_fit:
                return Shown(head, {item["content"]: item["id"] for item in items})
        return None

    def _customer(self, user):
        return {"open_kfid": ACCOUNT, "external_userid": f"wm{user}"}

    def _keep(self, content):
        media_id = f"media-{next(self._numbers)}"
        self.media[media_id] = content
        return media_id

    def _seal(self, plain, **other_secrets):
        secrets = self.secrets | other_secrets
        crypto = WeChatCrypto(secrets["token"], secrets["aes_key"], secrets["corp_id"])
        sealed = ElementTree.fromstring(crypto.encrypt_message(plain, nonce=str(next(self._numbers))))
        names = {"msg_signature": "MsgSignature", "timestamp": "TimeStamp", "nonce": "Nonce"}
        return {name: sealed.findtext(element) for name, element in names.items()}, sealed.findtext("Encrypt")
