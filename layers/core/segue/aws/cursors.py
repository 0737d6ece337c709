"""How far each messenger account's messages have been pulled, in the directory table."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from segue.contracts.base import digest
from segue.conversation.pulling import Cursor

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

IS_NEWER = "attribute_not_exists(pk) OR seq < :seq"


@dataclass
class DynamoCursors:
    dynamodb: "DynamoDBClient"
    table: str

    def get(self, channel: str, account: str) -> Cursor | None:
        item = self.dynamodb.get_item(TableName=self.table, Key=_key(channel, account), ConsistentRead=True).get("Item")
        return Cursor.model_validate_json(item["row"]["S"]) if item else None

    def put(self, channel: str, account: str, cursor: Cursor) -> bool:
        seq = {"N": str(cursor.version)}
        try:
            self.dynamodb.put_item(
                TableName=self.table,
                Item=_key(channel, account) | {"seq": seq, "row": {"S": cursor.model_dump_json()}},
                ConditionExpression=IS_NEWER,
                ExpressionAttributeValues={":seq": seq},
            )
        except self.dynamodb.exceptions.ConditionalCheckFailedException:
            return False
        return True


def _key(channel: str, account: str) -> dict[str, Any]:
    return {"pk": {"S": f"cursor#{digest(channel, account)}"}, "sk": {"S": "-"}}
