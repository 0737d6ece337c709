"""Serves the widget and the console: the files in static/, which hold no data and no secret.

This package is separate from `segue` and imports only the standard library, so that its function starts quickly.
"""

import gzip
import hashlib
import html
import json
import re
from base64 import b64encode
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

STATIC = Path(__file__).with_name("static")
TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    # A bot's images may be on any host. The desk shows a customer's photo as a blob.
    "img-src 'self' http: https: blob:",
    "connect-src 'self' {socket_origin}",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
)
HEADERS = {
    "cross-origin-opener-policy": "same-origin",
    # Shops load the widget from their own origins.
    "cross-origin-resource-policy": "cross-origin",
    "permissions-policy": "camera=(), geolocation=(), microphone=()",
    "referrer-policy": "no-referrer",
    "strict-transport-security": "max-age=31536000",
    "x-content-type-options": "nosniff",
    # API Gateway adds CORS headers that depend on the origin.
    "vary": "accept-encoding, origin",
}


class Content(NamedTuple):
    text: str
    zipped: str
    headers: dict[str, str]


class Console:
    """A file in the folder `own_files` is served in place of Segue's file of the same name. The folder is optional."""

    def __init__(self, websocket_url: str, own_files: Path) -> None:
        self._websocket_url = websocket_url
        policy = "; ".join(POLICY).format(socket_origin=urlsplit(websocket_url)._replace(path="").geturl())
        self._headers = HEADERS | {"content-security-policy": policy}
        # A request only ever picks from this table, so no path can lead out of the folders.
        self._files = {
            f"/{file.relative_to(folder).as_posix()}".removesuffix("index.html"): file
            for folder in (STATIC, own_files)
            for file in folder.rglob("*")
            if file.suffix in TYPES
        }
        self._loaded: dict[Path, Content] = {}

    def handle(self, event: dict[str, Any], context: object) -> dict[str, Any]:
        file = self._files.get(event["rawPath"])
        response = _serve(self._load(file), event["headers"]) if file else self._not_found()
        line = {"level": "INFO", "message": "request", "file": file and file.name, "status": response["statusCode"]}
        print(json.dumps(line, separators=(",", ":")))
        return response

    def _not_found(self) -> dict[str, Any]:
        body = json.dumps({"error": {"code": "not_found", "message": "there is no such file"}})
        return {"statusCode": 404, "headers": self._headers | {"content-type": "application/json"}, "body": body}

    def _load(self, file: Path) -> Content:
        if file not in self._loaded:
            text = file.read_text(encoding="utf-8").replace("{{WEBSOCKET_URL}}", html.escape(self._websocket_url))
            headers = self._headers | {
                "content-type": f"{TYPES[file.suffix]}; charset=utf-8",
                # Names carry no version, so a deployment reaches every browser within this time.
                "cache-control": "no-cache" if file.suffix == ".html" else "public, max-age=300",
                "etag": f'W/"{hashlib.sha256(text.encode()).hexdigest()[:24]}"',
            }
            self._loaded[file] = Content(text, b64encode(gzip.compress(text.encode(), mtime=0)).decode(), headers)
        return self._loaded[file]


def _serve(content: Content, request: dict[str, str]) -> dict[str, Any]:
    if content.headers["etag"].removeprefix("W/") in request.get("if-none-match", ""):
        return {"statusCode": 304, "headers": content.headers}
    if re.search(r"\bgzip\b(?!\s*;\s*q=0(?:\.0*)?\s*(?:,|$))", request.get("accept-encoding", "")):
        headers = content.headers | {"content-encoding": "gzip"}
        return {"statusCode": 200, "headers": headers, "body": content.zipped, "isBase64Encoded": True}
    return {"statusCode": 200, "headers": content.headers, "body": content.text}
