"""Keeps conversations between runs, by copying the log table's stream into SQLite and loading it into the next stack.

The emulator's own persistence writes only at a clean exit, and skips stream records after a restart.
"""

import json
import sqlite3
import time
from pathlib import Path

from segue.aws.dynamo_log import decode
from segue.aws.executions import StepFunctions
from segue.conversation.jobs import Check, timer_checks
from segue.conversation.stored_format import Commit
from segue.reporting.relay import relay
from segue_cli.errors import CommandError
from segue_cli.stack import Stack

# A commit this old has been through the relay, so if the queues are empty it has been reported.
RELAY_LAG_SECONDS = 30

_SCHEMA = """
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS items (
    sender_id TEXT, position INTEGER, image TEXT, saved_at REAL, reported INTEGER DEFAULT 0,
    PRIMARY KEY (sender_id, position)
);
CREATE INDEX IF NOT EXISTS unreported ON items (saved_at) WHERE NOT reported;
"""


class Journal:
    def __init__(self, stack: Stack, file: Path) -> None:
        self._stack = stack
        try:
            self._db = sqlite3.connect(file, check_same_thread=False)
            self._db.executescript(_SCHEMA)
        except sqlite3.DatabaseError as error:
            raise CommandError(f"{file}: {error}; remove it, or give another --data") from None
        self._iterators: list[str] = []

    def restore(self) -> None:
        """Loads the table behind the relay's back, or it would report every old event again."""
        stack, lambdas = self._stack, self._stack.client("lambda")
        relay_name = stack.resources["RelayFunction"]
        [mapping] = lambdas.list_event_source_mappings(FunctionName=relay_name)["EventSourceMappings"]
        lambdas.delete_event_source_mapping(UUID=mapping["UUID"])
        with self._db:
            self._db.execute("DELETE FROM items WHERE json_extract(image, '$.expires.N') < ?", (str(int(time.time())),))
        stack.log.put_all([json.loads(image) for (image,) in self._db.execute("SELECT image FROM items")])
        accepted = lambdas.meta.service_model.shape_for("CreateEventSourceMappingRequest").members
        same = {name: value for name, value in mapping.items() if name in accepted}
        lambdas.create_event_source_mapping(**same | {"FunctionName": relay_name, "StartingPosition": "LATEST"})
        streams, arn = stack.client("dynamodbstreams"), mapping["EventSourceArn"]
        self._iterators = [
            streams.get_shard_iterator(StreamArn=arn, ShardId=shard["ShardId"], ShardIteratorType="LATEST")[
                "ShardIterator"
            ]
            for shard in streams.describe_stream(StreamArn=arn)["StreamDescription"]["Shards"]
        ]

    def resume(self) -> None:
        """Takes up what the last run's queues and executions held."""
        stack = self._stack
        unreported = self._db.execute("SELECT image FROM items WHERE NOT reported")
        relay((decode(json.loads(image)) for (image,) in unreported), stack.services, stack.queues, stack.handover_list)
        executions = StepFunctions(stack.client("stepfunctions"), stack.resources["ReplyMachine"])
        for image, _ in self._db.execute("SELECT image, max(position) FROM items GROUP BY sender_id").fetchall():
            head = decode(json.loads(image))
            control = Commit.model_validate_json(head.body or "").control
            if control.handover:
                stack.handover_list.update(head.sender_id, control)
            stack.queues.send([], timer_checks(head.sender_id, control, started_at=range(head.position + 1)))
            if control.unfinished:
                stack.queues.send([], [Check(sender_id=head.sender_id, generation=control.generation)])
                executions.start(head.sender_id, control.generation)

    def save(self) -> None:
        """Copies all that has been committed since the last call."""
        for shard in range(len(self._iterators)):
            while self._save_page(shard):
                pass

    def note_reported(self) -> None:
        if not self._stack.waiting("ReportQueue") + self._stack.waiting("ReportDeadLetters"):
            with self._db:
                before = time.time() - RELAY_LAG_SECONDS
                self._db.execute("UPDATE items SET reported = 1 WHERE NOT reported AND saved_at < ?", (before,))

    def _save_page(self, shard: int) -> bool:
        page = self._stack.client("dynamodbstreams").get_records(ShardIterator=self._iterators[shard])
        with self._db:
            for record in page["Records"]:
                image = record["dynamodb"].get("NewImage") or record["dynamodb"]["Keys"]
                item = decode(image)
                self._db.execute("DELETE FROM items WHERE sender_id = ? AND position = ?", item[:2])
                if item.body or item.message_key:
                    row = (*item[:2], json.dumps(image, ensure_ascii=False), time.time())
                    self._db.execute("INSERT INTO items VALUES (?, ?, ?, ?, 0)", row)
        self._iterators[shard] = page["NextShardIterator"]
        return bool(page["Records"])
