import json

import boto3
import pytest
from moto import mock_aws

from segue.in_memory import Recorder
from tests.support.on_moto import CONTEXT, create_resources, http_event, load_functions


@pytest.fixture(scope="module")
def functions(peer, tmp_path_factory):
    """Every function but the console, on moto, with the peer as the user's services."""
    layer = tmp_path_factory.mktemp("layer")
    (layer / "segue_bot").mkdir()
    (layer / "segue_bot/settings.json").write_text('{"messages_per_minute": 5, "agent_timeout_seconds": 5}')
    with mock_aws(config={"stepfunctions": {"execute_state_machine": True}}), pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(layer)
        urls = {f"{name.upper()}_URL": f"{peer.origin}/{name}" for name in ("agent", "history", "status")}
        for name, value in (create_resources() | urls).items():
            patch.setenv(name, value)
        loaded = load_functions("ingest", "api", "reply", "socket", "relay", "reporter", "recover", "messengers")
        loaded.ingest.executions = loaded.messengers.executions = Recorder()
        yield loaded


@pytest.fixture
def call(functions):
    def call(method, path, body=None, event=None, **options):
        app = functions.ingest if f"{method} {path}" in functions.ingest.api.routes else functions.api
        response = app.handler(http_event(method, path, body, **options) | (event or {}), CONTEXT)
        return response["statusCode"], json.loads(response["body"] or "null")

    return call


@pytest.fixture
def dynamodb(functions):
    return boto3.client("dynamodb")
