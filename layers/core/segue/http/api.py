"""Serves the HTTP API: identifies the caller, validates the request, runs its route, and formats any error."""

from base64 import b64decode, b64encode
from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar
from urllib.parse import parse_qsl

from pydantic import ValidationError
from pydantic_core import to_json

from segue.contracts.api import Caller, Role
from segue.contracts.base import Json, Model, explain
from segue.contracts.errors import Forbidden, NotFound, NotSetUp, RateLimited, Refusal, TooLarge
from segue.contracts.messenger import Download, WebhookCall
from segue.http.tokens import Tokens

MAX_BODY_BYTES = 256 * 1024
HEADERS = {"content-type": "application/json; charset=utf-8", "cache-control": "no-store"}

R = TypeVar("R", bound=Model)
Run = Callable[[Caller, R], Model | Download | None]


@dataclass
class Route:
    request: type[Model]
    answer: type[Model] | None
    status: int
    # The API key may do everything; these tokens may use the route too.
    tokens: tuple[Role, ...]
    run: Run[Any]


class RequestLog(Protocol):
    def failed(self, what: str, error: Exception) -> None: ...

    def ended(self, what: str, **fields: object) -> None: ...


class Api:
    def __init__(self, tokens: Tokens, monitor: RequestLog) -> None:
        self._tokens, self._monitor = tokens, monitor
        self.routes: dict[str, Route] = {}

    def route(
        self,
        key: str,
        request: type[R],
        answer: type[Model] | None,
        *,
        status: int = 200,
        tokens: tuple[Role, ...] = (),
    ) -> Callable[[Run[R]], Run[R]]:
        def register(run: Run[R]) -> Run[R]:
            self.routes[key] = Route(request, answer, status, tokens, run)
            return run

        return register

    def handle(self, event: Json) -> Json:
        key = f"{event['requestContext']['http']['method']} {event['rawPath']}"
        return respond(self._monitor, key if key in self.routes else None, lambda: self._answer(key, event))

    def _answer(self, key: str, event: Json) -> Json:
        if not (route := self.routes.get(key)):
            raise NotFound("there is no such call; check the method and the path")
        scheme, _, credential = event["headers"].get("authorization", "").partition(" ")
        caller = self._tokens.identify(credential.strip() if scheme.lower() == "bearer" else "")
        if caller.role not in ("key", *route.tokens):
            raise Forbidden(f"Authorization: this call is closed to {caller.role} tokens")
        answer = route.run(caller, _parse(event, route.request))
        if isinstance(answer, Download):
            return _file(answer)
        return {"statusCode": route.status, "headers": HEADERS, "body": answer.model_dump_json() if answer else ""}


def respond(monitor: RequestLog, route: str | None, answer: Callable[[], Json]) -> Json:
    """Gives Lambda's answer to API Gateway, with any error as JSON. `route` is what the log calls it."""
    try:
        response = answer()
    except Refusal as refusal:
        wait = {"retry-after": str(refusal.seconds)} if isinstance(refusal, RateLimited) else {}
        body = _error(refusal.code, str(refusal), **refusal.details)
        response = {"statusCode": refusal.status, "headers": HEADERS | wait, "body": body}
        if isinstance(refusal, NotSetUp):
            monitor.failed("request", refusal)
    except Exception as error:
        monitor.failed("request", error)
        body = _error("internal_error", "the request failed on our side; it is safe to send it again")
        response = {"statusCode": 500, "headers": HEADERS, "body": body}
    monitor.ended("request", route=route, status=response["statusCode"])
    return response


def _file(file: Download) -> Json:
    """A customer chose its content, so no browser may run it."""
    headers = HEADERS | {
        "content-type": file.content_type
        if file.content_type.isascii() and file.content_type
        else "application/octet-stream",
        "content-disposition": "attachment",
        "content-security-policy": "sandbox",
        "x-content-type-options": "nosniff",
    }
    return {"statusCode": 200, "headers": headers, "body": b64encode(file.content).decode(), "isBase64Encoded": True}


def webhook_call(event: Json) -> WebhookCall:
    """A provider's request as it came. Lambda takes none of more than 6 MB."""
    method, query = event["requestContext"]["http"]["method"], _query(event["rawQueryString"])
    return WebhookCall(method, query, event["headers"], _raw_body(event))


def own_url(event: Json) -> str:
    """The API's address, as the caller used it."""
    host = event["headers"].get("host", "")
    return f"{'http' if host.partition(':')[0] in ('127.0.0.1', 'localhost') else 'https'}://{host}"


def _parse(event: Json, request: type[R]) -> R:
    try:
        if event["requestContext"]["http"]["method"] == "POST":
            return request.model_validate_json(_body(event))
        return request.model_validate(_query(event["rawQueryString"]))
    except ValidationError as error:
        raise Refusal(explain(error, whole="body")) from None


def _raw_body(event: Json) -> bytes:
    text = event.get("body") or ""
    return b64decode(text) if event.get("isBase64Encoded") else text.encode()


def _body(event: Json) -> bytes:
    body = _raw_body(event)
    if len(body) > MAX_BODY_BYTES:
        raise TooLarge(f"body: must be at most 256 KB ({MAX_BODY_BYTES} bytes)")
    return body.removeprefix(BOM_UTF8)


def _query(raw: str) -> dict[str, str]:
    try:
        pairs = parse_qsl(raw, errors="strict")
    except UnicodeDecodeError:
        raise Refusal("query: must be percent-encoded UTF-8") from None
    if len(query := dict(pairs)) < len(pairs):
        raise Refusal("query: each parameter may be given once")
    return query


def _error(code: str, message: str, **details: str) -> str:
    return to_json({"error": {"code": code, "message": message, **details}}).decode()
