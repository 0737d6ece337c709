"""The cursors of pulled messengers, in memory and on DynamoDB's emulators."""

from segue.aws.cursors import DynamoCursors
from segue.conversation.pulling import Cursor
from segue.in_memory import MemoryCursors
from tests.support.on_moto import create_table


def test_each_account_has_a_cursor_that_only_a_later_version_replaces(dynamodb, user):
    first, second = Cursor(starts_at=5), Cursor(starts_at=5, value="b", held_since=7, version=2)
    for cursors in (MemoryCursors(), DynamoCursors(dynamodb, create_table(dynamodb, "DirectoryTable", user))):
        assert cursors.get("wecom", "shop") is None
        writes = [first, first, second, second.evolve(value="a"), first]
        assert [cursors.put("wecom", "shop", cursor) for cursor in writes] == [True, False, True, False, False]
        assert cursors.get("wecom", "shop") == second
        assert cursors.get("wecom", "other") is cursors.get("other", "shop") is None
