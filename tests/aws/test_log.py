"""One suite for every implementation of the log."""

import pytest

from segue.aws.dynamo_log import DynamoLog
from segue.conversation.stored_format import Item
from segue.in_memory import MemoryLog
from tests.support.on_moto import create_table

ITEMS = [Item("界/1", position, f"body {position}", "me", f"key {position % 30}") for position in range(1, 32)]


class LogSuite:
    @pytest.fixture
    def filled(self, log):
        assert all(map(log.append, ITEMS))
        return log

    def test_an_unknown_sender_has_nothing(self, filled):
        assert (filled.tail("界", 4), filled.read("界", 1, 9), filled.find("界", "key 1")) == ([], [], [])

    def test_reads_go_by_position_in_either_direction(self, filled):
        assert filled.tail("界/1", 2) == [ITEMS[30], ITEMS[29]]
        assert filled.read("界/1", 9, 11) == ITEMS[8:11] == filled.read("界/1", 11, 9)[::-1]
        assert sorted(filled.find("界/1", "key 1")) == [1, 31]

    def test_a_taken_position_is_lost_except_to_the_writer_who_took_it(self, filled):
        assert not filled.append(ITEMS[0]._replace(body="other", writer="rival"))
        assert filled.append(ITEMS[0])
        assert filled.read("界/1", 1, 1) == ITEMS[:1]

    def test_a_blanked_item_has_no_content_and_keeps_its_place_and_its_message_key(self, filled):
        filled.blank(ITEMS[:30])
        assert filled.append(ITEMS[0])
        assert not filled.append(ITEMS[1]._replace(writer="slow"))
        assert [item.body for item in filled.read("界/1", 1, 31)] == [None] * 30 + ["body 31"]
        assert sorted(filled.find("界/1", "key 1")) == [1, 31]


class TestMemoryLog(LogSuite):
    @pytest.fixture
    def log(self):
        return MemoryLog()


class TestDynamoLog(LogSuite):
    @pytest.fixture
    def log(self, dynamodb, user):
        return DynamoLog(dynamodb, create_table(dynamodb, "LogTable", user))

    def test_writes_that_dynamodb_leaves_over_are_made_again(self, filled, monkeypatch):
        write = filled.dynamodb.batch_write_item

        def throttled(RequestItems):  # noqa: N803
            monkeypatch.undo()
            write(RequestItems={filled.table: RequestItems[filled.table][:1]})
            return {"UnprocessedItems": {filled.table: RequestItems[filled.table][1:]}}

        monkeypatch.setattr(filled.dynamodb, "batch_write_item", throttled)
        filled.blank(ITEMS)
        assert not any(item.body for page in filled.scan() for item in page)
