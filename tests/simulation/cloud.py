"""What AWS does around the use cases: the state machine, the stream and the queues, with template.yaml's settings."""

from functools import partial

from segue.channels.registry import channel_registry
from segue.contracts.errors import CallFailed
from segue.conversation.listeners import commit_listeners
from segue.conversation.ports import Ports
from segue.conversation.recovery import recover
from segue.conversation.reply import Progress, advance
from segue.reporting.message_reporter import Outcome, Queued, forward
from segue.reporting.relay import relay
from tests.simulation.ports import Outlets, RemoteHandoverList, RemoteLog

FUNCTION_MS = 29_000
REPLY_FUNCTION_MS = 180_000
EXECUTION_MS = 300_000
TASK_RETRIES = 2
VISIBILITY_MS = 180_000
CHECK_DELAY_MS = 10_000
CHECK_RECEIVES = 200
# Long enough for a stalled reply to be given up.
BACKLOG_MS = 11 * 60_000
REPORT_RECEIVES = 30
REPORT_BATCH = 10
OUTAGES_MS = (1000, 1000, 3000, 3000, 10_000, 20_000, 100_000, 3_600_000)
SERVICES = ("history", "status")


class Cloud:
    def __init__(self, world, settings, agent):
        self.world, self.agent = world, agent
        self.outlets = outlets = Outlets(world)
        log = RemoteLog(world, self._stream)
        channels, listeners = channel_registry(settings, outlets.send), commit_listeners(world, outlets, outlets)
        self.ports = Ports(settings, log, world, world.new_id, channels, listeners, outlets)
        self.handover_list = RemoteHandoverList(world)
        self.services = ReportServices(world)
        # Reports cost a third of a schedule and touch nothing else, so most stacks have no URL for them.
        self.reported_to = world.pick((), (), SERVICES)
        self._records = []
        self._lines = {service: [] for service in SERVICES}

    def start(self, sender_id, generation):
        world = self.world
        world.hop()
        if not world.strikes("lost execution"):
            world.spawn(self._execute, sender_id, generation, after=world.up_to(100))
        if world.strikes("duplicate execution"):
            world.spawn(self._execute, sender_id, generation, after=world.up_to(world.pick(100, 3000, 30_000)))
        world.hop()

    def send(self, reports, checks):
        world = self.world
        world.hop()
        for check in checks:
            world.spawn(self._check, check, after=0 if check.sweep else CHECK_DELAY_MS)
        world.hop()
        self._enqueue(reports)

    def redrive(self):
        self.services.accepts_all = True
        self._enqueue(self.world.record.dead_letters)

    def _execute(self, sender_id, generation):
        world, woken, failures = self.world, False, 0
        cut_off = world.scheduler.now + EXECUTION_MS
        while world.scheduler.now < cut_off and failures <= TASK_RETRIES:
            step = partial(advance, self.ports, self.agent, sender_id, generation, woken=woken)
            progress = world.invoke(f"reply{generation}", REPLY_FUNCTION_MS, step, generation)
            if not isinstance(progress, Progress):
                world.wait(1000 << failures)
                failures += 1
            elif progress.status == "waiting":
                world.wait(max(0, progress.wake_at - world.scheduler.now) + 20 + world.up_to(200))
                woken, failures = True, 0
            else:
                return

    def _stream(self, item):
        if not self._records:
            self.world.spawn(self._relay, after=self.world.pick(100, 1000, 5000, 5000, 15_000))
        self._records.append(item)

    def _relay(self):
        world, batch, self._records = self.world, self._records, []
        if world.strikes("stream disorder"):
            world.random.shuffle(batch)
            cut = world.up_to(len(batch) + 1)
            # The late part may overlap the early one, so some records come twice.
            world.spawn(self._relay_batch, batch[world.up_to(cut + 1) :], after=world.up_to(40_000))
            batch = batch[:cut]
        self._relay_batch(batch)

    def _relay_batch(self, batch):
        step = partial(relay, batch, self.reported_to, self, self.handover_list)
        while batch and not isinstance(self.world.invoke("relay", FUNCTION_MS, step), int):
            self.world.wait(1000)

    def _check(self, check):
        step = partial(recover, self.ports, self, check, self.agent.thinking_ms)
        if self.world.strikes("check backlog"):
            self.world.wait(BACKLOG_MS)
        for _ in range(CHECK_RECEIVES):
            again = self.world.invoke("recover", FUNCTION_MS, step)
            if again is None:
                return
            self.world.wait(again * 1000 if isinstance(again, int) else VISIBILITY_MS)

    def _enqueue(self, reports):
        for report in reports:
            line = self._lines[report.service]
            if not line:
                self.world.spawn(self._report, report.service, line, after=self.world.up_to(500))
            line.append(Queued(report, 0))

    def _report(self, service, line):
        world, dead_letters = self.world, self.world.record.dead_letters
        while line:
            if line[0].tries == REPORT_RECEIVES:
                dead_letters.append(line.pop(0).report)
                continue
            batch = line[:REPORT_BATCH]
            for queued in batch:
                queued.tries += 1
            step = partial(forward, self.ports, partial(self.services.post, service), batch)
            outcome = world.invoke("reporter", FUNCTION_MS, step)
            if not isinstance(outcome, Outcome):
                outcome = Outcome(pause_seconds=VISIBILITY_MS // 1000)
            dead_letters += outcome.parked
            del line[: outcome.done]
            if line:
                world.wait(outcome.pause_seconds * 1000)


class ReportServices:
    """The history and status services. They go down for up to an hour, and history may refuse one event for good."""

    def __init__(self, world):
        self.world = world
        self.down_until = 0
        self.refused_seq = None
        self.accepts_all = False

    def post(self, service, body, webhook_id):
        world = self.world
        call, seqs = world.begin(service, body), [event["seq"] for event in body.get("events", ())]
        if not self.down_until and world.strikes("report outage"):
            self.down_until = world.scheduler.now + world.pick(*OUTAGES_MS)
        if seqs and self.refused_seq is None and world.strikes("report refused"):
            self.refused_seq = world.pick(*seqs)
        world.wait(world.up_to(100))
        world.worker.woke = len(world.record.puts)
        if world.scheduler.now < self.down_until:
            call.error = CallFailed("HTTP 503", retryable=True, status=503)
        elif self.refused_seq in seqs and not self.accepts_all:
            call.error = CallFailed("HTTP 422", status=422)
        if call.error:
            world.note(f"{service} ends", call.error)
            raise call.error
