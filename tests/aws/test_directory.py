"""The handover list and WebSocket connections."""

import json
import time
from unittest.mock import Mock

import boto3
import pytest
from botocore.exceptions import ConnectionClosedError
from botocore.stub import Stubber

from segue.aws.handover_list import DynamoHandoverList
from segue.aws.sockets import Sockets
from segue.contracts.api import Caller, PageQuery
from segue.conversation.stored_format import Control, Handover
from tests.support.on_moto import create_table


@pytest.fixture
def table(dynamodb, user):
    return create_table(dynamodb, "DirectoryTable", user)


def handed_over(seq, since=1):
    return Control(seq=seq, handover=Handover(since=since, reason="api", active_at=since))


def test_an_older_record_cannot_put_a_conversation_back_on_the_list(dynamodb, table):
    handover_list = DynamoHandoverList(dynamodb, table)
    handover_list.update("a", Control(seq=20))
    handover_list.update("a", handed_over(seq=10))
    assert handover_list.page(PageQuery()).conversations == []


def test_the_list_is_paged_longest_waiting_first(dynamodb, table):
    handover_list = DynamoHandoverList(dynamodb, table)
    for sender, since in [("late", 1000), ("early", 5), ("middle", 900)]:
        handover_list.update(sender, handed_over(10, since))
    first = handover_list.page(PageQuery(limit=2))
    second = handover_list.page(PageQuery(limit=1, after=first.next))
    assert [row.sender_id for row in first.conversations + second.conversations] == ["early", "middle", "late"]
    assert second.next is None


def test_a_conversation_that_was_taken_and_not_answered_still_counts_as_waiting(dynamodb, table):
    handover_list = DynamoHandoverList(dynamodb, table)
    for since, only_assigned in [(5, False), (7, True)]:
        row = Handover(since=since, reason="api", active_at=since, operator="desk-1", only_assigned=only_assigned)
        handover_list.update(str(since), Control(seq=10, handover=row))
    assert handover_list.waiting_since() == 7


def test_frames_reach_live_connections_as_their_tokens_allow(dynamodb, table, monkeypatch):
    gateway = boto3.client("apigatewaymanagementapi", endpoint_url="http://127.0.0.1:1")
    sockets, now = Sockets(dynamodb, table, lambda: gateway), time.time()
    connections = [
        ("gone", "operator", 60),
        ("expired", "operator", -1),
        ("phone", "customer", 60),
        ("new", "operator", 60),
    ]
    for age, (connection_id, role, life) in zip((30, 20, 15, 1), connections, strict=True):
        with monkeypatch.context() as patch:
            patch.setattr("segue.aws.sockets.time.time", lambda age=age: now - age)
            sockets.add("sender", connection_id, Caller(role, "name", int(now + life) * 1000))
    hidden = json.dumps({"type": "hidden", "seq": 2, "prev_seq": 1}, separators=(",", ":")).encode()
    with Stubber(gateway) as stub:
        stub.add_client_error("post_to_connection", "GoneException")
        stub.add_response("post_to_connection", {}, {"ConnectionId": "phone", "Data": hidden})
        stub.add_client_error("post_to_connection", "GoneException")
        sockets.push("sender", [{"type": "interrupted", "seq": 2, "prev_seq": 1}], [json.loads(hidden)])
        stub.assert_no_pending_responses()
    left = {item["sk"]["S"].split()[1] for item in dynamodb.scan(TableName=table)["Items"]}
    assert left == {"expired", "phone", "new"}


def test_a_frame_outlives_an_idle_connection_that_lambda_dropped(dynamodb, table):
    gateway = boto3.client("apigatewaymanagementapi", endpoint_url="http://127.0.0.1:1")
    gateway.post_to_connection = Mock(side_effect=[ConnectionClosedError(endpoint_url=""), {}])
    sockets = Sockets(dynamodb, table, lambda: gateway)
    sockets.add("sender", "phone", Caller("customer", "sender", int(time.time() + 60) * 1000))
    sockets.push("sender", [], [{"type": "typing"}])
    assert [call.kwargs["Data"] for call in gateway.post_to_connection.mock_calls] == [b'{"type":"typing"}'] * 2
