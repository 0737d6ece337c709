"""Serves the HTTP API: identifies the caller, validates the request, runs its route, and formats any error."""

from base64 import b64decode
from codecs import BOM_UTF8
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar
from urllib.parse import parse_qsl

from pydantic import ValidationError
from pydantic_core import to_json

from segue.contracts.api import Caller, Role
from segue.contracts.base import Json, Model, explain
from segue.contracts.errors import Forbidden, NotFound, RateLimited, Refusal, TooLarge
from segue.http.tokens import Tokens

MAX_BODY_BYTES = 256 * 1024
HEADERS = {"content-type": "application/json; charset=utf-8", "cache-control": "no-store"}

R = TypeVar("R", bound=Model)
Run = Callable[[Caller, R], Model | None]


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
        headers = HEADERS
        try:
            status, body = self._answer(key, event)
        except Refusal as refusal:
            status, body = refusal.status, _error(refusal.code, str(refusal), **refusal.details)
            if isinstance(refusal, RateLimited):
                headers = HEADERS | {"retry-after": str(refusal.seconds)}
        except Exception as error:
            self._monitor.failed("request", error)
            status, body = 500, _error("internal_error", "the request failed on our side; it is safe to send it again")
        self._monitor.ended("request", route=key if key in self.routes else None, status=status)
        return {"statusCode": status, "headers": headers, "body": body}

    def _answer(self, key: str, event: Json) -> tuple[int, str]:
        if not (route := self.routes.get(key)):
            raise NotFound("there is no such call; check the method and the path")
        scheme, _, credential = event["headers"].get("authorization", "").partition(" ")
        caller = self._tokens.identify(credential.strip() if scheme.lower() == "bearer" else "")
        if caller.role not in ("key", *route.tokens):
            raise Forbidden(f"Authorization: this call is closed to {caller.role} tokens")
        answer = route.run(caller, _parse(event, route.request))
        return route.status, answer.model_dump_json() if answer else ""


def _parse(event: Json, request: type[R]) -> R:
    try:
        if event["requestContext"]["http"]["method"] == "POST":
            return request.model_validate_json(_body(event))
        return request.model_validate(_query(event["rawQueryString"]))
    except ValidationError as error:
        raise Refusal(explain(error, whole="body")) from None


def _body(event: Json) -> bytes:
    text = event.get("body") or ""
    body = b64decode(text) if event.get("isBase64Encoded") else text.encode()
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
