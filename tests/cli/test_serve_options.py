"""What `segue serve` refuses before it starts anything."""

import re
from argparse import ArgumentError, ArgumentParser

import pytest

from segue_cli.commands import serve
from tests.cli.bots import run
from tests.ops.template import written


def parsed(*words):
    parser = ArgumentParser(exit_on_error=False)
    serve.configure(parser)
    return parser.parse_args(words)


def allowed_on_aws(parameter, value):
    return re.fullmatch(written()["Parameters"][parameter]["AllowedPattern"], value) is not None


@pytest.mark.parametrize("origin", ["", "*", "https://shop.example", "http://127.0.0.1:3000"])
def test_an_origin_is_taken_here_and_on_aws(origin):
    assert parsed("--allowed-origins", origin).allowed_origins == origin
    assert allowed_on_aws("AllowedOrigins", origin)


@pytest.mark.parametrize("origin", ["shop.example", "https://shop.example/", "https://Shop.example", "https://*.a.b"])
def test_an_origin_that_no_browser_sends_is_refused_here_and_on_aws(origin):
    with pytest.raises(ArgumentError, match=re.escape(origin)):
        parsed("--allowed-origins", f"https://a.example, {origin}")
    assert not allowed_on_aws("AllowedOrigins", origin)


@pytest.mark.parametrize("url", ["http://localhost:9000", "https://my_agent.example/a?b=c", "http://[::1]:80/"])
def test_a_url_is_taken(url):
    assert parsed("--agent-url", url).agent_url == url


@pytest.mark.parametrize("url", ["localhost:9000", "http://localhost:port/", "http://", "http://a b"])
def test_a_url_that_cannot_be_called_is_refused(url):
    with pytest.raises(ArgumentError, match="--agent-url"):
        parsed("--agent-url", url)


@pytest.mark.parametrize(
    ("damaged", "named"), [("data", "give another --data"), ("data/keys.json", "keys.json: Invalid JSON")]
)
def test_a_data_folder_that_cannot_be_used_is_named(tmp_path, damaged, named):
    (tmp_path / damaged).parent.mkdir(exist_ok=True)
    (tmp_path / damaged).write_text("{")
    status, _, complaint = run("serve", "--port=0", "--data", tmp_path / "data")
    assert (status, named in complaint, "Traceback" in complaint) == (1, True, False)
