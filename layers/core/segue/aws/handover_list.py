"""The handover list, in the directory table."""

import time
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from segue.contracts.api import MAX_PAGE_ROWS, HandoversPage, PageQuery, WaitingConversation
from segue.contracts.base import digest
from segue.conversation.stored_format import Control

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

INDEX = "HandoverIndex"
NOTHING_NEWER_SEEN = "attribute_not_exists(pk) OR seq <= :seq"
# Keep the seq of an unlisted conversation for a week, so that a late stream record cannot list it again.
UNLISTED_LIFE_SECONDS = 7 * 24 * 3600


@dataclass
class DynamoHandoverList:
    dynamodb: "DynamoDBClient"
    table: str

    def update(self, sender_id: str, control: Control) -> None:
        name, seq = digest(sender_id), {"N": str(control.seq)}
        item: dict[str, Any] = {"pk": {"S": f"handover#{name}"}, "sk": {"S": "-"}, "seq": seq}
        if handover := control.handover:
            row = WaitingConversation(
                sender_id=sender_id,
                mode=control.who_has_it,
                last_activity_at=max(control.active_at, handover.since),
                **handover.model_dump(include={"since", "reason", "operator", "only_assigned", "unanswered"}),
            )
            item |= {"listed": {"S": "yes"}, "place": {"S": f"{row.since:015}-{name}"}}
            item["row"] = {"S": row.model_dump_json()}
        else:
            item["expires"] = {"N": str(int(time.time()) + UNLISTED_LIFE_SECONDS)}
        with suppress(self.dynamodb.exceptions.ConditionalCheckFailedException):
            self.dynamodb.put_item(
                TableName=self.table,
                Item=item,
                ConditionExpression=NOTHING_NEWER_SEEN,
                ExpressionAttributeValues={":seq": seq},
            )

    def page(self, query: PageQuery) -> HandoversPage:
        """Longest waiting first."""
        page = self.dynamodb.query(
            TableName=self.table,
            IndexName=INDEX,
            KeyConditionExpression="listed = :yes AND place > :after",
            ExpressionAttributeValues={":yes": {"S": "yes"}, ":after": {"S": query.after or "0"}},
            Limit=query.limit + 1,
        )
        items = page["Items"][: query.limit]
        more = items and (len(page["Items"]) > query.limit or "LastEvaluatedKey" in page)
        return HandoversPage(
            conversations=[WaitingConversation.model_validate_json(item["row"]["S"]) for item in items],
            next=items[-1]["place"]["S"] if more else None,
        )

    def waiting_since(self) -> int | None:
        """When the oldest conversation that no person has answered was listed."""
        query = PageQuery()
        while True:
            page = self.page(query)
            since = next((row.since for row in page.conversations if row.operator is None or row.only_assigned), None)
            if since is not None or page.next is None:
                return since
            query = PageQuery(after=page.next, limit=MAX_PAGE_ROWS)
