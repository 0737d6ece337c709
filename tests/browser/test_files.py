"""The console function, called as API Gateway calls it. These need no browser."""

import gzip
import json
import runpy
from base64 import b64decode
from pathlib import Path

import pytest

from segue_console import STATIC

APP = Path(__file__).parents[2] / "functions/console/app.py"


@pytest.fixture
def get(monkeypatch):
    monkeypatch.setenv("WEBSOCKET_URL", "wss://sockets.example/live")
    handler = runpy.run_path(str(APP))["handler"]
    return lambda path, headers=None: handler({"rawPath": path, "headers": headers or {}}, None)


def test_the_page_may_reach_only_its_own_origin_its_socket_and_images(get):
    page = get("/")
    policy = page["headers"]["content-security-policy"].split("; ")
    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy)
    assert "connect-src 'self' wss://sockets.example" in policy
    assert "img-src 'self' http: https: blob:" in policy
    assert page["headers"]["x-content-type-options"] == "nosniff"
    assert 'content="wss://sockets.example/live"' in page["body"]


@pytest.mark.parametrize(
    ("accepted", "zipped"),
    [("gzip, deflate, br", True), ("br;q=1, gzip;q=0.5", True), ("identity", False), ("gzip;q=0, br", False)],
)
def test_files_are_zipped_for_clients_that_accept_it(get, accepted, zipped):
    answer = get("/assets/words.js", {"accept-encoding": accepted})
    assert ("content-encoding" in answer["headers"]) == zipped
    text = gzip.decompress(b64decode(answer["body"])).decode() if zipped else answer["body"]
    assert text == (STATIC / "assets/words.js").read_text(encoding="utf-8")


def test_an_unchanged_file_is_not_sent_again(get):
    cached = {"if-none-match": get("/widget.js")["headers"]["etag"]}
    assert get("/widget.js", cached)["statusCode"] == 304
    assert get("/assets/chat.js", cached)["statusCode"] == 200


@pytest.mark.parametrize(
    "path", ["/assets/../../app.py", "/assets/%2e%2e%2fapp.py", "/app.py", "/assets/", "/assets/x.js"]
)
def test_nothing_else_is_served_or_logged(get, path, capsys):
    assert get(path)["statusCode"] == 404
    assert json.loads(capsys.readouterr().out) == {"level": "INFO", "message": "request", "file": None, "status": 404}
