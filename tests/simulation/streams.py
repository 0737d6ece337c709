"""Agents that stream: the scripted one, and the real FlowAgent with a fallback that streams."""

from dataclasses import replace
from itertools import accumulate

from segue.bot.agent import FlowAgent
from segue.bot.flows.fallback import Fallback
from segue.contracts.agent import IDLE, Draft
from segue.contracts.dialogue import TaskContext
from segue.contracts.errors import CallFailed
from segue.contracts.segments import Segment
from segue.contracts.streams import Written
from tests.simulation.agents import REFUND_BOT, TIMEOUT_MS, Answered, RefundAgent, ScriptedAgent, understand

STREAM_MS = 120_000
# The longest is a little under the agent's time-out.
GAPS_MS = (1, 50, 50, 400, 400, 2000, 2000, TIMEOUT_MS - 1500)


class SimulatedStream:
    """Gives each part of its script at its time, and notes what its worker did with it."""

    def __init__(self, world, name, script, repeats):
        self.world, self.name, self.repeats = world, name, repeats
        self._gaps, self.parts = [gap for gap, _ in script], [part for _, part in script]
        # When each part comes; and for each that was taken, how long the log was by then.
        self.times, self.taken = [], []
        self.opened_at = self.closed_at = None

    def open(self):
        self.opened_at = self.world.scheduler.now
        self.times = list(accumulate(self._gaps, initial=self.opened_at))[1:]

    def take(self, seconds):
        world, index, waits_ms = self.world, len(self.taken), round(seconds * 1000)
        if self.closed_at:
            raise AssertionError("read after it was closed")
        left = self.times[index] - world.scheduler.now if index < len(self.times) else float("inf")
        if waits_ms and left > 0:
            if world.cued and world.chance(0.3):
                world.spawn(world.cued.pop(), after=world.up_to(min(left, waits_ms) + 60))
            world.wait(min(left, waits_ms))
            world.worker.woke = len(world.record.puts)
        if left > waits_ms:
            return None
        part = self.parts[index]
        world.note("stream gives", part if isinstance(part, Exception) else _shown(part))
        world.mishap("stall", "crash in a stream")
        self.taken.append(len(world.record.puts))
        if isinstance(part, Exception):
            raise part
        return part

    def close(self):
        self.closed_at = self.closed_at or self.world.scheduler.now
        self.world.note("closes the stream")

    def new_segments(self, count=None):
        """Those of its first parts, each with its time. Blank ones and repeats are left out."""
        return [
            (time, segment)
            for time, part in zip(self.times[:count], self.parts, strict=False)
            if isinstance(part, Written)
            for segment in part.segments
            if segment.text.startswith(f"{self.name} ")
        ]

    def written(self):
        """All that it has to say, as if it ended well."""
        parts = [part for part in self.parts if isinstance(part, Written)]
        segments = [each for part in parts for each in part.segments if each.text.startswith(f"{self.name} ")]
        reason = "agent" if any(part.handover_reason for part in parts) else None
        return Written(segments, True, reason, any(part.may_nudge for part in parts))

    @property
    def ends(self):
        return bool(self.parts) and isinstance(self.parts[-1], Written) and self.parts[-1].ended


def _shown(part):
    return [segment.text for segment in part.segments] + ["handoff"] * bool(part.handover_reason) + ["end"] * part.ended


class Writer:
    """Makes up streams. Like a model, it may begin by saying again what the interrupted reply had said."""

    def __init__(self, world, mark):
        self.world, self.mark = world, mark

    def stream(self, request):
        world, name = self.world, f"a{self.world.new_id()}"
        # What is owed is read whole, so all of it must come within the agent's time-out.
        is_brisk = (request.trigger or request.unseen) and not world.strikes("slow call")
        never_ends = world.strikes("stream never ends")
        count = world.pick(1, 2, 2, 3, 3, 4, 5, 5 if is_brisk or world.chance(0.7) else 24)
        has_ids, has_pauses = world.chance(0.7), world.chance(0.7)
        repeats = self._delivered(request) if world.chance(0.7) else []
        parts = [Written([segment]) for segment in repeats]
        for number in range(60 if never_ends else count):
            segment = Segment(
                text=f"{name} says part {number}{self.mark}" + world.pick("", "", "", f" It goes on, {name} {number}."),
                segment_id=f"{name}-{number}" if has_ids else "",
                delay_after=world.pick(0, 0, 200, 900, 2500) if has_pauses else None,
            )
            parts.append(Written([segment]))
        gaps = (50,) if is_brisk else GAPS_MS[:5] if count > 5 else GAPS_MS
        script = [(5000 if never_ends else world.up_to(world.pick(*gaps)), part) for part in parts]
        for extra, chance in ((Written([Segment(text=" ")]), 0.2), (Written(handover_reason="agent"), 0.2)):
            while world.chance(chance):
                script.insert(world.up_to(len(script) + 1), (world.up_to(50), extra))
        may_nudge = world.chance(0.6) and not (request.trigger and request.trigger.name == IDLE)
        script.append((world.up_to(world.pick(*gaps)), Written(ended=True, may_nudge=may_nudge)))
        return SimulatedStream(world, name, self._spoiled(script), repeats)

    def _spoiled(self, script):
        world = self.world
        if world.strikes("stream breaks"):
            failure = CallFailed("connection lost", retryable=world.chance(0.7))
            return [*script[: world.up_to(len(script))], (world.up_to(2000), failure)]
        if world.strikes("stream goes silent"):
            # Blank lines are no sign of life.
            blanks = [(300, Written([Segment(text="")]))] * world.pick(0, 0, 100)
            return script[: world.up_to(len(script))] + blanks
        return script

    def _delivered(self, request):
        """The segments with ids that the customer got from the stream that this request's message has cut."""
        record = self.world.record
        if (
            request.trigger
            or record.control().mode != "INTERRUPTED"
            or record.control().generation != request.generation
        ):
            return []
        events = [event for event in record.events() if event["generation"] >= request.generation - 1]
        said = "".join(event["content"] for event in events if event["type"] == "bot_message")
        replies = {event["request_id"] for event in events if event["type"] == "bot_message"}
        earlier = [
            call
            for call in record.of("agent")
            if call.request.generation == request.generation - 1 and call.request.channel == request.channel
        ]
        last = max(earlier, key=lambda call: call.seen, default=None)
        if not (last and last.answer and last.answer.stream and replies == {last.request.request_id}):
            return []
        was_cut = any(event["type"] == "interrupted" and event["position"] > last.seen for event in events)
        return [
            each for each in last.answer.stream.written().segments if was_cut and each.segment_id and each.text in said
        ]


def _answered(draft, name=None):
    written = draft.stream.written()
    # After a flow's question, it is the flow that decides on a nudge.
    return Answered(draft.completed(replace(written, may_nudge=written.may_nudge and not draft.ending)), name, draft)


class StreamingAgent(ScriptedAgent):
    streams = True

    def answer(self, request):
        if self.world.chance(0.1):
            return super().answer(request)
        stream = Writer(self.world, ".").stream(request)
        state = request.dialogue.evolve(active_task=TaskContext(flow_id=stream.name))
        return _answered(Draft([], state if stream.written().segments else None, stream=stream), stream.name)


class _Model:
    """Its segments are questions, so that a "yes" to one of them is no yes to the flow's."""

    def __init__(self, world):
        self.writer = Writer(world, "?")

    def reply(self, request):
        return Draft([], stream=self.writer.stream(request))


class FallingBackAgent(RefundAgent):
    """The flows leave "why" to the fallback."""

    wordings = (*RefundAgent.wordings, *["why"] * 12)
    streams = True

    def __init__(self, world, settings):
        super().__init__(world, settings)
        fallback = Fallback(_Model(world), reads_articles=False, is_alone=False)
        self.flows = FlowAgent(REFUND_BOT, settings, understand, self, fallback)

    def answer(self, request):
        draft = self.flows.reply(request)
        return _answered(draft) if draft.stream else Answered(draft)
