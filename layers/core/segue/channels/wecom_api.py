"""Calls to WeCom's API, with its access token. A failure is usually an `errcode` in an answer with status 200."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import urlencode

from urllib3 import encode_multipart_formdata

from segue.contracts.base import Json
from segue.contracts.errors import CallFailed, TooLarge
from segue.http.provider_call import ProviderAnswer, call_api, call_provider

SYSTEM_BUSY, UNTRUSTED_ADDRESS, STALE_CALLBACK_TOKEN, REPEATED_MESSAGE = -1, 60020, 95007, 95033
STALE_ACCESS_TOKEN = (40001, 40014, 42001)
THROTTLED = (45009, 45033)
MAX_ERROR_BYTES = 4096
# WeCom's own `errmsg` may quote the request, so it is never passed on.
MEANINGS = {
    SYSTEM_BUSY: "WeCom is busy",
    40001: "the secret is wrong",
    40007: "there is no such file, or it has expired",
    40013: "the corp_id is wrong",
    45009: "too many calls",
    45033: "too many calls at once",
    48002: "this app may not call the WeChat Customer Service API",
    48007: "this app does not manage this customer service account",
    UNTRUSTED_ADDRESS: "this IP address is not among the app's trusted IPs; add the stack's fixed address there",
    95000: "there is no such customer service account",
    95001: "five messages were already sent since the customer last wrote",
    95002: "the customer last wrote more than 48 hours ago",
    95013: "the session has ended; the customer must write again",
    95018: "the API cannot send to a session that is with staff in WeCom's own app, is queued for them, or has ended",
}


class WeComError(CallFailed):
    def __init__(self, code: int) -> None:
        reason = f"WeCom error {code}" + (f": {MEANINGS[code]}" if code in MEANINGS else "")
        super().__init__(reason, retryable=code == SYSTEM_BUSY, busy=code in THROTTLED)
        self.code = code


@dataclass
class WeComApi:
    """Each `deadline` is a `time.monotonic()`. Every call raises CallFailed."""

    url: str
    corp_id: str
    secret: str = field(repr=False)
    # Kept until WeCom refuses it. All workers are given the same token, so fetching one harms no other worker.
    _token: str = field(default="", repr=False)

    def post(self, path: str, body: Json, deadline: float) -> Json:
        def post(token: str) -> ProviderAnswer:
            return _request("POST", self._address(path, access_token=token), deadline, body)

        if (result := self._with_token(post, deadline).json).get("errcode") != 0:
            raise CallFailed("WeCom's answer cannot be read", retryable=True)
        return result

    def upload_image(self, name: str, content: bytes, deadline: float) -> str:
        """Returns the media id."""
        form, content_type = encode_multipart_formdata({"media": (name, content)})

        def upload(token: str) -> ProviderAnswer:
            url = self._address("media/upload", access_token=token, type="image")
            return _request("POST", url, deadline, form, {"content-type": content_type})

        return _required(self._with_token(upload, deadline), "media_id")

    def download(self, media_id: str, max_bytes: int, deadline: float) -> ProviderAnswer:
        """Also raises TooLarge."""

        def get(token: str) -> ProviderAnswer:
            url = self._address("media/get", access_token=token, media_id=media_id)
            # Leave room for an error, however small the limit is.
            answer = call_provider("GET", url, seconds=_left(deadline), max_bytes=max(max_bytes, MAX_ERROR_BYTES))
            is_file = answer.status == 200 and not answer.content_type.startswith(("application/json", "text/"))
            return answer if is_file else _checked(answer)

        if len((answer := self._with_token(get, deadline)).content) > max_bytes:
            raise TooLarge(f"the file is larger than {max_bytes} bytes")
        return answer

    def _with_token(self, call: Callable[[str], ProviderAnswer], deadline: float) -> ProviderAnswer:
        token = self._token or self._fetch_token(deadline)
        try:
            return call(token)
        except WeComError as error:
            if error.code not in STALE_ACCESS_TOKEN:
                raise
        return call(self._fetch_token(deadline))

    def _fetch_token(self, deadline: float) -> str:
        url = self._address("gettoken", corpid=self.corp_id, corpsecret=self.secret)
        try:
            self._token = _required(_request("GET", url, deadline), "access_token")
        except CallFailed as failure:
            # Whatever happened to this call, the one that needed the token was not made.
            reason = f"no access token: {failure.reason}"
            raise CallFailed(reason, busy=failure.retryable, retry_after_ms=failure.retry_after_ms) from None
        return self._token

    def _address(self, path: str, **query: str) -> str:
        return f"{self.url}/cgi-bin/{path}?{urlencode(query)}"


def _request(
    method: str, url: str, deadline: float, body: Json | bytes = b"", headers: Json | None = None
) -> ProviderAnswer:
    return _checked(call_api("WeCom", method, url, body, _left(deadline), headers))


def _checked(answer: ProviderAnswer) -> ProviderAnswer:
    if (status := answer.status) != 200:
        raise CallFailed(
            f"WeCom answered HTTP {status}",
            retryable=status == 408 or status >= 500,
            busy=status == 429,
            status=status,
            retry_after_ms=answer.retry_after_ms,
        )
    if isinstance(code := answer.json.get("errcode"), int) and code:
        raise WeComError(code)
    return answer


def _left(deadline: float) -> float:
    return deadline - time.monotonic()


def _required(answer: ProviderAnswer, name: str) -> str:
    if not (value := answer.json.get(name)):
        raise CallFailed(f"WeCom's answer has no {name}", retryable=True)
    return str(value)
