"""WebSocket connections, kept in the directory table, and the frames pushed to them."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from botocore.exceptions import ClientError, ConnectionClosedError
from pydantic_core import to_json

from segue.contracts.api import Caller
from segue.contracts.base import Json, digest

if TYPE_CHECKING:
    from mypy_boto3_apigatewaymanagementapi import ApiGatewayManagementApiClient
    from mypy_boto3_dynamodb import DynamoDBClient

# The newest connections to a conversation are served, so that opening many cannot slow its replies.
MAX_WATCHERS = 20
# API Gateway reports a new connection as gone until $connect has returned.
CONNECTING_SECONDS = 10


@dataclass
class Sockets:
    dynamodb: "DynamoDBClient"
    table: str
    gateway: Callable[[], "ApiGatewayManagementApiClient"]

    def add(self, sender_id: str, connection_id: str, caller: Caller) -> None:
        """The connection gets frames for as long as its token is valid."""
        self.dynamodb.put_item(
            TableName=self.table,
            Item={
                "pk": _watchers(sender_id),
                "sk": {"S": f"{time.time():014.3f} {connection_id}"},
                "role": {"S": caller.role},
                "expires": {"N": str(caller.expires_at // 1000)},
            },
        )

    def push(self, sender_id: str, frames: list[Json], customer_frames: list[Json]) -> None:
        page = self.dynamodb.query(
            TableName=self.table,
            KeyConditionExpression="pk = :pk",
            ExpressionAttributeValues={":pk": _watchers(sender_id)},
            ConsistentRead=True,
            ScanIndexForward=False,
            Limit=MAX_WATCHERS,
        )
        trouble = None
        # TTL deletes within days, so an expired row can still be read.
        for row in (row for row in page["Items"] if int(row["expires"]["N"]) > time.time()):
            try:
                self._post(row, customer_frames if row["role"]["S"] == "customer" else frames)
            except ClientError as error:
                trouble = error  # The other connections still get their frames.
        if trouble:
            raise trouble

    def _post(self, row: dict[str, Any], frames: list[Json]) -> None:
        since, connection_id = row["sk"]["S"].split(" ", 1)
        gateway = self.gateway()
        try:
            for frame in frames:
                post = partial(gateway.post_to_connection, ConnectionId=connection_id, Data=to_json(frame))
                try:
                    post()
                except ConnectionClosedError:
                    # Lambda drops a worker's idle connections, and this client has no retries of its own.
                    post()
        except gateway.exceptions.GoneException:
            # $disconnect may never come, so this is how a closed connection is forgotten.
            if time.time() - float(since) > CONNECTING_SECONDS:
                self.dynamodb.delete_item(TableName=self.table, Key={"pk": row["pk"], "sk": row["sk"]})


def _watchers(sender_id: str) -> Any:
    return {"S": f"watch#{digest(sender_id)}"}
