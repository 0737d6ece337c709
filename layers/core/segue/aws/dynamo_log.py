"""The log in DynamoDB. Its one write is a put on a free position."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from botocore.exceptions import ClientError

from segue.conversation.stored_format import Item

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

MESSAGE_INDEX = "MessageIndex"
POSITION_IS_FREE = "attribute_not_exists(sender_id)"
# Wait a day before deleting, so that a slow writer cannot reuse the position.
BLANK_LIFE_SECONDS = 24 * 3600
# A message's key stays for a week, so that a provider's retry cannot bring the erased text back.
MESSAGE_KEY_LIFE_SECONDS = 7 * 24 * 3600
MAX_BATCH = 25


@dataclass
class DynamoLog:
    dynamodb: "DynamoDBClient"
    table: str

    def tail(self, sender_id: str, count: int) -> list[Item]:
        return self._query("", {":sender": {"S": sender_id}}, ScanIndexForward=False, Limit=count)

    def read(self, sender_id: str, start: int, stop: int) -> list[Item]:
        low, high = sorted((start, stop))
        return self._query(
            " AND #position BETWEEN :low AND :high",
            {":sender": {"S": sender_id}, ":low": {"N": str(low)}, ":high": {"N": str(high)}},
            ExpressionAttributeNames={"#position": "position"},
            ScanIndexForward=start <= stop,
        )

    def find(self, sender_id: str, message_key: str) -> list[int]:
        values = {":sender": {"S": sender_id}, ":key": {"S": message_key}}
        return [item.position for item in self._query(" AND message_key = :key", values, IndexName=MESSAGE_INDEX)]

    def append(self, item: Item) -> bool:
        try:
            self.dynamodb.put_item(
                TableName=self.table,
                Item=encode(item),
                ConditionExpression=POSITION_IS_FREE,
                ReturnValuesOnConditionCheckFailure="ALL_OLD",
            )
        except ClientError as error:
            if error.response["Error"]["Code"] != "ConditionalCheckFailedException":
                raise
            # If a response is lost, the SDK repeats the put. The item in the way is then this writer's own.
            response: Mapping[str, Any] = error.response
            return decode(response["Item"]).writer == item.writer
        return True

    def blank(self, items: list[Item]) -> None:
        self.put_all([encode(item._replace(body=None)) | _expiry(item) for item in items])

    def put_all(self, images: list[dict[str, Any]]) -> None:
        while images:
            batch, images = images[:MAX_BATCH], images[MAX_BATCH:]
            answer = self.dynamodb.batch_write_item(
                RequestItems={self.table: [{"PutRequest": {"Item": image}} for image in batch]}
            )
            if left := answer.get("UnprocessedItems", {}).get(self.table):
                images += [request["PutRequest"]["Item"] for request in left]
                time.sleep(0.1)

    def scan(self) -> Iterator[list[Item]]:
        """The whole table, a page at a time."""
        for page in self.dynamodb.get_paginator("scan").paginate(TableName=self.table, ConsistentRead=True):
            yield [decode(image) for image in page["Items"]]

    def _query(self, condition: str, values: dict[str, Any], **options: Any) -> list[Item]:
        page = self.dynamodb.query(
            TableName=self.table,
            KeyConditionExpression="sender_id = :sender" + condition,
            ExpressionAttributeValues=values,
            ConsistentRead=True,
            **options,
        )
        return [decode(image) for image in page["Items"]]


def _expiry(item: Item) -> dict[str, Any]:
    life = MESSAGE_KEY_LIFE_SECONDS if item.message_key else BLANK_LIFE_SECONDS
    return {"expires": {"N": str(int(time.time()) + life)}}


def encode(item: Item) -> dict[str, Any]:
    texts = {name: {"S": value} for name, value in item._asdict().items() if isinstance(value, str)}
    return texts | {"position": {"N": str(item.position)}}


def decode(image: Mapping[str, Any]) -> Item:
    body, writer, key = (image[name]["S"] if name in image else None for name in ("body", "writer", "message_key"))
    return Item(image["sender_id"]["S"], int(image["position"]["N"]), body, writer or "", key)
