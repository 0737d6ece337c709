"""The template's tables, queues and secrets on moto, and its functions loaded against them."""

import importlib.util
import json
import sys
from types import SimpleNamespace
from urllib.parse import urlencode

import boto3

from segue import wiring
from segue.aws.clients import client
from segue_cli.project import ROOT
from tests.ops.template import written

RESOURCES = written()["Resources"]
API_KEY = "the-api-key"
SIGNING_SECRET = "c2lnbmluZy1zZWNyZXQtZm9yLXRlc3Rz"
CONTEXT = SimpleNamespace(aws_request_id="request")


def create_table(dynamodb, resource, name=None):
    wanted = ("AttributeDefinitions", "KeySchema", "BillingMode", "LocalSecondaryIndexes", "GlobalSecondaryIndexes")
    properties = {key: value for key, value in RESOURCES[resource]["Properties"].items() if key in wanted}
    return dynamodb.create_table(TableName=name or resource, **properties)["TableDescription"]["TableName"]


def create_resources():
    """Returns the functions' environment."""
    dynamodb, sqs, secrets = map(boto3.client, ("dynamodb", "sqs", "secretsmanager"))
    fifo = {"FifoQueue": "true"}
    values = {
        "API_KEY": API_KEY,
        "SIGNING": SIGNING_SECRET,
        "INTEGRATIONS": '{"headers": {"agent": {"x-key": "k"}}}',
        "CHANNELS": "{}",
    }
    return {
        "LOG_TABLE": create_table(dynamodb, "LogTable"),
        "DIRECTORY_TABLE": create_table(dynamodb, "DirectoryTable"),
        "CHECK_QUEUE": sqs.create_queue(QueueName="checks")["QueueUrl"],
        "REPORT_QUEUE": sqs.create_queue(QueueName="reports.fifo", Attributes=fifo)["QueueUrl"],
        "REPORT_DEAD_LETTER_QUEUE": sqs.create_queue(QueueName="dead.fifo", Attributes=fifo)["QueueUrl"],
        "PULL_QUEUE": sqs.create_queue(QueueName="pulls.fifo", Attributes=fifo)["QueueUrl"],
        "STATE_MACHINE": "machine",
        "CONNECTIONS_URL": "http://127.0.0.1:1",
        "WEBSOCKET_URL": "wss://socket.example/live",
    } | {f"{name}_SECRET": secrets.create_secret(Name=name, SecretString=text)["ARN"] for name, text in values.items()}


def load_functions(*names):
    """As at a cold start."""
    client.cache_clear()
    wiring._secret_store.cache_clear()
    apps = {}
    for name in names:
        spec = importlib.util.spec_from_file_location(f"{name}_app", ROOT / "functions" / name / "app.py")
        apps[name] = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(apps[name])
    return SimpleNamespace(**apps)


def http_event(method, path, body=None, key=API_KEY, **query):
    return {
        "rawPath": path,
        "rawQueryString": urlencode(query),
        "headers": {"authorization": f"Bearer {key}"},
        "requestContext": {"http": {"method": method}},
        "body": body if body is None or isinstance(body, str) else json.dumps(body),
    }
