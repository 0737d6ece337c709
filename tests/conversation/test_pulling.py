"""Pulling an account's messages, page by page."""

import pytest

from segue.contracts.errors import Busy, CallFailed, Conflict, RateLimited
from segue.contracts.messenger import IncomingMessage, LateFailure, Pull, PulledPage
from segue.contracts.settings import Settings
from segue.conversation.pulling import MAX_HOLD_MS, pull_news
from segue.in_memory import MemoryCursors, Recorder, VirtualClock, memory_ports
from tests.support.scene import Crash, crash, failing

NOW, HOUR = 1_800_000_000_000, 3_600_000


def message(name, sent_at=NOW):
    """The first letter names the customer."""
    return IncomingMessage(name[0], name, sent_at)


class Account:
    """`before` maps a page's number or a message's name to a step, which runs once before it is pulled or stored."""

    def __init__(self, *pages):
        self.pages = [[message(item) if isinstance(item, str) else item for item in page] for page in pages]
        self.clock, self.recorder, self.cursors = VirtualClock(NOW), Recorder(), MemoryCursors()
        self.ports = memory_ports(Settings(), self.clock, self.recorder)
        self.before, self.asked, self.stored = {}, [], []

    def run(self):
        return pull_news(self.ports, self.cursors, self, "wecom", Pull("shop"), self.store, called_at=NOW)

    def pull(self, news, cursor):
        number = int(cursor or 0)
        self.asked.append(number)
        self.before.pop(number, list)()
        if number == len(self.pages):
            return PulledPage([], "", False)
        return PulledPage(self.pages[number], str(number + 1), number + 1 < len(self.pages))

    def store(self, item):
        name = item.reference if isinstance(item, LateFailure) else item.message_id
        self.before.pop(name, list)()
        if name not in self.stored:
            self.stored.append(name)

    @property
    def cursor(self):
        return self.cursors.get("wecom", "shop").value

    @property
    def errors(self):
        return [type(error) for _, error in self.recorder.failures]


def test_pages_are_followed_past_empty_ones_and_read_once():
    account = Account(["a1"], [], [], ["b1", LateFailure("a", "failure", "refused")])
    assert [account.run(), account.run()] == [True, True]
    assert (account.stored, account.asked, account.cursor) == (["a1", "b1", "failure"], [0, 1, 2, 3, 4], "4")


def test_a_worker_that_dies_within_a_page_loses_nothing():
    account = Account(["a1"], ["a2", "a3"])
    account.before["a3"] = crash
    with pytest.raises(Crash):
        account.run()
    assert account.cursor == "1"
    assert account.run()
    assert account.stored == ["a1", "a2", "a3"]


def test_a_slow_puller_cannot_move_the_cursor_back():
    account = Account(["a1"], ["a2"], ["a3"])
    account.before["a1"] = account.run
    assert not account.run()
    assert (account.cursor, account.stored) == ("3", ["a1", "a2", "a3"])


def test_a_long_list_is_read_in_several_runs():
    account = Account(["a1"], ["a2"], ["a3"])
    account.before = dict.fromkeys([0, 1], lambda: account.clock.sleep(8000))
    assert (account.run(), account.stored) == (False, ["a1", "a2"])
    assert (account.run(), account.asked) == (True, [0, 1, 2])


def test_a_provider_that_promises_more_and_does_not_move_is_asked_again_later():
    account = Account()
    account.pull = lambda news, cursor: PulledPage([], "same", True)
    assert (account.run(), account.cursor) == (False, "same")


def test_the_backlog_is_skipped_even_if_it_takes_several_runs():
    account = Account([message("a1", NOW - 70 * HOUR)], [message("a2", NOW - HOUR), message("b1", NOW - 20_000)])
    account.before[0] = lambda: account.clock.sleep(HOUR)
    assert [account.run(), account.run()] == [False, True]
    assert account.stored == ["b1"]


def test_the_first_message_is_kept_however_long_the_first_pull_fails():
    account = Account(["a1", message("a2", sent_at=None)])
    account.before[0] = failing(CallFailed("address not trusted"))
    with pytest.raises(CallFailed):
        account.run()
    account.clock.sleep(30 * HOUR)
    assert (account.run(), account.stored) == (True, ["a1", "a2"])


@pytest.mark.parametrize("refusal", [RateLimited("120 messages a minute", 60), Conflict("another channel")])
def test_a_refused_message_is_logged_and_holds_up_nobody(refusal):
    account = Account(["a1", "a2", "b1"], ["b2"])
    account.before["a2"] = failing(refusal)
    assert (account.run(), account.stored, account.errors) == (True, ["a1", "b1", "b2"], [type(refusal)])


def test_a_busy_conversation_gets_its_messages_later_and_in_order():
    account = Account(["a1", "a2", "b1"])
    account.before["a1"] = failing(Busy())
    assert (account.run(), account.stored) == (False, ["b1"])
    assert (account.run(), account.stored, account.errors) == (True, ["b1", "a1", "a2"], [])


def test_a_conversation_that_stays_busy_is_logged_and_passed():
    account, results = Account(["a1"], ["b1", "c1"]), []
    account.before["c1"] = failing(Busy())
    for _ in range(3):
        account.before["a1"] = failing(Busy())
        results.append((account.run(), account.cursor))
        account.clock.sleep(MAX_HOLD_MS / 2)
    assert (results, account.errors) == ([(False, None), (False, None), (False, "1")], [Busy])
    # The next page's busy conversation had a minute of its own.
    assert (account.run(), account.stored) == (True, ["b1", "c1"])


def test_a_first_job_that_starts_hours_late_still_stores_the_message_that_caused_it():
    account = Account(["a1"])
    account.clock.sleep(3 * 3_600_000)
    assert (account.run(), account.stored) == (True, ["a1"])
