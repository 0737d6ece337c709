"""The in-memory ports, put at the far end of a network."""

from segue.contracts.errors import CallFailed
from segue.in_memory import MemoryHandoverList, MemoryLog
from tests.simulation.record import Put
from tests.simulation.scheduler import Restless
from tests.simulation.world import AwsError

MAX_PUTS = 400
BUSY_MS = (1000, 1000, 5000, 30_000, 150_000)


class RemoteLog:
    def __init__(self, world, on_insert):
        self.world, self.table, self._on_insert = world, MemoryLog(), on_insert

    def tail(self, sender_id, count):
        self.world.hop()
        items = self.table.tail(sender_id, count)
        self.world.worker.seen = len(self.world.record.puts)
        self.world.hop()
        return self._page(items)

    def read(self, sender_id, start, stop):
        return self._page(self._request(self.table.read, sender_id, start, stop))

    def find(self, sender_id, message_key):
        return self._request(self.table.find, sender_id, message_key)

    def blank(self, items):
        self._request(self.table.blank, items)

    def append(self, item):
        stored = self._request(self._put, item)
        if stored and self.world.strikes("lost put response"):
            stored = self._request(self._put, item)
        return stored

    def _put(self, item):
        world, puts = self.world, self.world.record.puts
        if len(puts) > MAX_PUTS:
            raise Restless(f"still writing after {MAX_PUTS} puts")
        stored = self.table.append(item)
        if len(self.table.items[item.sender_id]) > len(puts):
            puts.append(Put(world.scheduler.now, item, world.worker))
            world.worker.seen = len(puts)
            world.note("puts", item)
            self._on_insert(item)
        elif not stored:
            world.note("loses position", item.position)
        return stored

    def _page(self, items):
        """Large items end a page early."""
        return items[:1] if len(items) > 1 and self.world.strikes("short page") else items

    def _request(self, operation, *arguments):
        self.world.hop()
        result = operation(*arguments)
        self.world.hop()
        return result


class RemoteHandoverList:
    def __init__(self, world):
        self.world, self.table = world, MemoryHandoverList()

    def update(self, sender_id, control):
        self.world.hop()
        self.table.update(sender_id, control)
        self.world.hop()


class Outlets:
    """The webhook channel, the WebSocket and the monitor."""

    def __init__(self, world):
        self.world = world
        self.busy_until, self.refuses_outcomes = 0, None

    def send(self, body, seconds):
        if body["type"] == "typing":
            self.world.call("typing", None, round(seconds * 1000))
        else:
            self.world.call("send", body, seconds * 1000, answer="ok", error=self._trouble(body["text"]))

    def _trouble(self, text):
        """The channel may be busy for a while, and may refuse every text that names a ticket, for good."""
        world = self.world
        if not self.busy_until and world.strikes("channel busy"):
            self.busy_until = world.scheduler.now + world.pick(*BUSY_MS)
        if (left := self.busy_until - world.scheduler.now) > 0:
            return CallFailed("HTTP 503", busy=True, status=503, retry_after_ms=world.pick(0, 0, left))
        if "ticket" in text and self.refuses_outcomes is None:
            self.refuses_outcomes = world.strikes("outcome refused")
        return (
            CallFailed("HTTP 500", retryable=True, status=500) if "ticket" in text and self.refuses_outcomes else None
        )

    def push(self, sender_id, frames, customer_frames):
        self.world.record.pushed.update(frame["seq"] for frame in frames if "seq" in frame)
        self.world.record.customer_frames += customer_frames
        self.world.hop()

    def committed(self, commit):
        pass

    def measure(self, values):
        if "stalled_reply_count" in values:
            self.world.record.stalls.append(self.world.scheduler.now)

    def failed(self, what, error):
        if not isinstance(error, CallFailed | AwsError):
            # The product would carry on, but no fault that is injected here explains this.
            self.world.note(f"{what} raised", error)
            self.world.record.faults.add("bug")
