"""Workers, their clocks, and the faults that strike them. Every I/O passes through here and lets other tasks run."""

from itertools import count
from random import Random

from segue.contracts.errors import CallFailed, Refusal
from tests.simulation.record import Call, Record, Worker
from tests.simulation.scheduler import Restless, Scheduler

STREAM_FAULTS = {"stream breaks": 0.4, "stream goes silent": 0.5, "stream never ends": 0.25}
# The chance of each fault, at each place where it can strike. A schedule turns on only some, so none hides the rest.
FAULTS = {
    "crash": 0.015,
    "aws error": 0.01,
    "stall": 0.015,
    "crash in a call": 0.3,
    "stall after a call": 0.3,
    "lost put response": 0.2,
    "short page": 0.7,
    "lost execution": 0.3,
    "duplicate execution": 0.4,
    "skew": 0.7,
    "slow call": 0.3,
    "call timed out": 0.3,
    "call refused": 0.3,
    "channel busy": 0.2,
    "outcome refused": 0.3,
    "stream disorder": 0.6,
    "check backlog": 0.5,
    "report outage": 0.3,
    "report refused": 0.3,
    "crash in a stream": 0.2,
    **STREAM_FAULTS,
}
# Seeds take these in turn, so a search can keep to one. "scripted" and "flows" have that agent, messages and staff.
THEMES = ("scripted", "scripted", "flows", "triggers", "triggers", "nudges", "customer", "office", "mixed", "mixed")
THEMES += ("streams", "fallback")
MAX_SKEW_MS = 1000
MAX_IDS = 10_000
# The longer ones outlast a send's lease and an action's.
STALLS_MS = (400, 3000, 12_000, 24_000)


class Crash(BaseException):
    """The worker is gone. No handler in the product can catch this."""


class AwsError(Exception):
    """The SDK gave up. The request may have landed."""


class World:
    def __init__(self, seed):
        self.random, self.theme = Random(seed), THEMES[seed % len(THEMES)]
        self.scheduler, self.record = Scheduler(), Record()
        share = self.pick(0, 0.15, 0.3, 0.3, 0.6)
        self.faults = {name: chance for name, chance in FAULTS.items() if self.chance(share)}
        if self.theme in ("streams", "fallback") and self.chance(0.4):
            # The oracles that measure time can judge only a schedule in which little else goes wrong.
            name = self.pick("crash in a stream", "duplicate execution", "slow call", *STREAM_FAULTS)
            self.faults = {name: FAULTS[name]}
        self.worker = None
        # Tasks to start during the next call to the outside, which is where races are.
        self.cued = []
        self._latency = self.pick(5, 20, 80)
        self._numbers = count(1)

    def chance(self, probability):
        return self.random.random() < probability

    def has(self, theme):
        share = {"mixed": 0.6, "streams": 0.25, "fallback": 0.25}.get(self.theme)
        return self.theme == theme or bool(share and self.chance(share))

    def up_to(self, limit):
        return int(self.random.random() * limit)

    def pick(self, *choices):
        return choices[self.up_to(len(choices))]

    def new_id(self):
        # Every decision takes an id, so this also ends a loop that does no I/O.
        if (number := next(self._numbers)) > MAX_IDS:
            raise Restless(f"still deciding after {MAX_IDS} ids")
        return str(number)

    def note(self, what, detail=None):
        self.record.lines.append((self.scheduler.now, self.worker.name if self.worker else "", what, detail))

    def strikes(self, fault):
        if fault not in self.faults or self.random.random() >= self.faults[fault]:
            return False
        self.record.faults.add(fault)
        self.note("FAULT", fault)
        return True

    def spawn(self, task, *arguments, after=0):
        def begin():
            self.worker = None
            task(*arguments)

        self.scheduler.spawn(begin, after=after)

    def invoke(self, name, timeout_ms, function, generation=None):
        """Runs `function` as Lambda would. Returns its result, or the error that ended it."""
        worker = self.worker = Worker(f"{name}-{self.new_id()}", 0, self.scheduler.now + timeout_ms, generation)
        worker.woke = len(self.record.puts)
        self.record.workers.append(worker)
        if self.strikes("skew"):
            worker.skew = self.up_to(2 * MAX_SKEW_MS) - MAX_SKEW_MS
        try:
            return function()
        except (Crash, AwsError, Refusal) as error:
            worker.troubled |= not isinstance(error, Refusal)
            self.note("ends with", repr(error))
            return error
        finally:
            self.worker = None

    def wait(self, milliseconds):
        worker = self.worker
        left = worker.deadline - self.scheduler.now if worker else milliseconds
        self.scheduler.wait(min(milliseconds, left))
        self.worker = worker
        if milliseconds > left:
            raise Crash("timed out")

    def hop(self):
        """A request's way to AWS, or its answer's way back."""
        self.wait(1 + int(self.random.random() * self._latency))
        if self.faults:
            self.mishap("stall", "crash")
            if self.strikes("aws error"):
                self.worker.troubled = True
                raise AwsError

    def begin(self, kind, request):
        worker = self.worker
        call = Call(worker, request, self.scheduler.now, worker.seen, max(worker.seen, worker.woke))
        self.record.calls.setdefault(kind, []).append(call)
        worker.idle_sleeps = 0
        self.note(kind, request)
        return call

    def call(self, kind, request, timeout_ms, answer=None, error=None):
        """Calls one of the user's services. The request may land although the caller hears that it failed."""
        call = self.begin(kind, request)
        if self.cued:
            self.spawn(self.cued.pop(), after=self.up_to(60))
        took = self.up_to(timeout_ms if self.strikes("slow call") else 200)
        if error:
            call.error = error
        elif self.strikes("call timed out"):
            took, call.error = timeout_ms, CallFailed("timed out", retryable=True)
        elif self.strikes("call refused"):
            status = self.pick(400, 500)
            call.error = CallFailed(f"HTTP {status}", retryable=status == 500, status=status)
        self.wait(took)
        call.ended, call.answer = self.scheduler.now, None if call.error else answer
        self.note(f"{kind} ends", call.error or answer)
        self.mishap("stall after a call", "crash in a call")
        self.worker.woke = len(self.record.puts)
        if call.error:
            raise call.error
        return answer

    def now(self):
        return self.scheduler.now + self.worker.skew

    def sleep(self, milliseconds):
        """A worker that polls an unchanged log oversleeps more each time, or polls would be most of the work."""
        worker = self.worker
        idle = milliseconds <= 200 and worker.woke == len(self.record.puts)
        worker.idle_sleeps = worker.idle_sleeps + 1 if idle else 0
        self.wait(max(0, round(milliseconds)) + 500 * max(0, worker.idle_sleeps - 2))
        worker.woke = len(self.record.puts)

    def mishap(self, stall, crash):
        if self.strikes(stall):
            self.worker.troubled = True
            self.wait(self.pick(*STALLS_MS))
        if self.strikes(crash):
            raise Crash
