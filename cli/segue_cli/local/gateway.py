"""Filters every request to the emulator. Without this filter, any web page could make the emulator run code."""

import json
from asyncio import Semaphore
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from typing import Any

from segue_cli.local.layout import HTTP_API_ID, SOCKET_API_ID, SOCKET_STAGE, WARM_WORKERS

Message = dict[str, Any]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Any, Send], Awaitable[None]]

_LOOPBACK_NAMES = (b"127.0.0.1", b"localhost")


class LocalGateway:
    """The public port leads to the stack's two APIs and nowhere else. The AWS port is closed to browsers."""

    def __init__(self, emulator: App, public_port: int, allowed_origins: list[str]) -> None:
        self._emulator, self._public_port = emulator, public_port
        self._origins = {origin.encode() for origin in allowed_origins}
        self._workers = {function: Semaphore(count) for function, count in WARM_WORKERS.items()}
        self.ready = False
        # While closing, only the journal's reads are served, so that nothing is committed after the last save.
        self.closing = False

    async def __call__(self, scope: Message, receive: Any, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._emulator(scope, receive, send)
        headers = dict(scope["headers"])
        public = scope["server"][1] == self._public_port
        # Stops DNS rebinding: a site whose name resolves to 127.0.0.1 still sends its own name as the Host.
        if headers.get(b"host", b"").partition(b":")[0] not in _LOOPBACK_NAMES:
            return await _refuse(scope, send, 403, "Host: must be 127.0.0.1 or localhost")
        if not public and (b"origin" in headers or b"sec-fetch-site" in headers):
            return await _refuse(scope, send, 403, "the emulator's own port is closed to browsers")
        from_journal = not public and headers.get(b"x-amz-target", b"").startswith(b"DynamoDBStreams")
        if (self.closing and not from_journal) or (public and not self.ready):
            return await _refuse(scope, send, 503, "the stack is starting or stopping")
        if public:
            async with self._wait_for_worker(scope):
                return await self._to_api(scope, receive, send, headers.get(b"origin"))
        return await self._emulator(scope, receive, send)

    def _wait_for_worker(self, scope: Message) -> AbstractAsyncContextManager[None]:
        """Makes short calls wait for a warm worker. Otherwise each starts a new worker, which overloads a laptop."""
        if scope["type"] == "websocket" or scope["path"].startswith(
            ("/v1/human-messages", "/v1/channels/", "/v1/media")
        ):
            return nullcontext()
        if scope["path"] in ("/v1/messages", "/v1/triggers"):
            return self._workers["IngestFunction"]
        return self._workers["ApiFunction" if scope["path"].startswith("/v1/") else "ConsoleFunction"]

    async def _to_api(self, scope: Message, receive: Any, send: Send, origin: bytes | None) -> None:
        allowed = origin is not None and (origin in self._origins or b"*" in self._origins)

        async def without_wildcard_cors(message: Message) -> None:
            if message["type"] == "http.response.start" and not allowed:
                kept = [pair for pair in message["headers"] if not pair[0].lower().startswith(b"access-control-")]
                message = {**message, "headers": kept}
            await send(message)

        if scope["type"] == "websocket":
            path = f"/_aws/execute-api/{SOCKET_API_ID}/{SOCKET_STAGE}"
            raw_path = path.encode()
        else:
            prefix = f"/_aws/execute-api/{HTTP_API_ID}/$default"
            path, raw_path = prefix + scope["path"], prefix.encode() + scope["raw_path"]
        # Remove the content type, so that the emulator passes the body unchanged and does not replace invalid UTF-8.
        headers = [pair for pair in scope["headers"] if pair[0] != b"content-type"]
        request = {**scope, "path": path, "raw_path": raw_path, "headers": headers}
        await self._emulator(request, receive, without_wildcard_cors)


async def _refuse(scope: Message, send: Send, status: int, reason: str) -> None:
    if scope["type"] == "websocket":
        return await send({"type": "websocket.close"})
    body = json.dumps({"error": {"code": "forbidden" if status == 403 else "busy", "message": reason}}).encode()
    await send({"type": "http.response.start", "status": status, "headers": [(b"content-type", b"application/json")]})
    return await send({"type": "http.response.body", "body": body})
