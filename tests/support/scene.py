"""One conversation on the real use cases, in memory, where a test can step in just before any piece of I/O."""

from collections import defaultdict
from itertools import pairwise
from types import SimpleNamespace

from segue.contracts.agent import ActionCall, ActionResult, Draft
from segue.contracts.api import EventsQuery, HumanMessageRequest, MessageRequest, ModeRequest, Sender, TriggerRequest
from segue.contracts.dialogue import TaskContext
from segue.contracts.segments import Segment
from segue.contracts.settings import Settings
from segue.contracts.streams import Written
from segue.conversation import erasure, handover, reads
from segue.conversation.ingest import accept_message, accept_trigger
from segue.conversation.jobs import Check, timer_checks
from segue.conversation.listeners import watch
from segue.conversation.recovery import recover
from segue.conversation.reply import advance
from segue.conversation.writer import ConversationWriter
from segue.http.tokens import TOKEN_LIFE_MS
from segue.in_memory import MemoryHandoverList, Recorder, VirtualClock, memory_ports
from segue.reporting.relay import relay

SENDER = "customer"


class Crash(BaseException):
    """The worker dies here."""


def crash():
    raise Crash


def failing(error):
    def fail():
        raise error

    return fail


def draft(*texts, pause=1000, **fields):
    return Draft([Segment(text=text, segment_id=text, delay_after=pause) for text in texts], **fields)


class ScriptedStream:
    """Gives each part that many milliseconds after the one before. A part is a text, a Written, an error or a step."""

    def __init__(self, clock, *script):
        self.clock, self.script, self.closed_at = clock, list(script), None
        self.last_at = clock.now()

    def take(self, seconds):
        until = self.clock.now() + max(0, round(seconds * 1000))
        if not self.script or self.last_at + self.script[0][0] > until:
            self.clock.sleep(until - self.clock.now())
            return None
        delay, part = self.script.pop(0)
        self.last_at += delay
        self.clock.sleep(self.last_at - self.clock.now())
        if isinstance(part, Exception):
            raise part
        if callable(part):
            part()
            return self.take((until - self.clock.now()) / 1000)
        return Written([Segment(text=part, segment_id=part, delay_after=0)]) if isinstance(part, str) else part

    def close(self):
        self.closed_at = self.closed_at or self.clock.now()


class Scene:
    """`replies` maps a message to its draft. "refund" leads to a writing action; anything else is echoed."""

    def __init__(self, channel="web", replies=None, **settings):
        self.channel, self.replies = channel, replies or {}
        self.clock, self.recorder = VirtualClock(1_800_000_000_000), Recorder()
        self.ports = memory_ports(Settings(**settings), self.clock, self.recorder)
        self.handover_list = MemoryHandoverList()
        self.requests, self.histories, self.action_keys = [], [], []
        # What the next actions return, the slots that they get, and each try to send, with its time.
        self.results, self.slots, self.tried, self._refused = [], {}, [], {}
        self._steps = defaultdict(list)
        for name, port in [("append", self.ports.log), ("find", self.ports.log)]:
            setattr(port, name, self._hooked(name, getattr(port, name)))
        self.recorder.send = self._send
        self.recorder.start = self._hooked("start", self.recorder.start)

    def before(self, io, *steps):
        """Runs one step before each of the next calls of `io`. None lets a call pass."""
        self._steps[io] += steps

    def refuse(self, word, failure):
        """Fails every send whose text holds the word."""
        self._refused[word] = failure

    def _send(self, body, seconds):
        self.tried.append((self.clock.now(), body))
        self._step("send")
        for word, failure in self._refused.items():
            if word in body.get("text", ""):
                raise failure
        self.recorder.sent.append(body)

    def _step(self, io):
        if self._steps[io] and (step := self._steps[io].pop(0)):
            step()

    def _hooked(self, io, call):
        def hooked(*args):
            self._step(io)
            return call(*args)

        return hooked

    # The agent.

    def reply(self, request):
        self.requests.append(request)
        self.histories.append([message["content"] for message in request.history()])
        self._step("agent")
        if request.trigger:
            return self.replies.get(request.trigger.name) or draft(f"news:{request.trigger.name}")
        texts = [message.content for message in request.messages]
        if "refund" in texts:
            dialogue = request.dialogue.evolve(active_task=TaskContext(flow_id="refund"))
            return Draft(
                [], dialogue, action=ActionCall(name="refund", slots=self.slots), consumed=texts.index("refund") + 1
            )
        return self.replies.get(texts[-1]) or draft("re:" + "+".join(texts)) if texts else Draft([])

    def perform(self, call, sender_id, idempotency_key):
        self.action_keys.append(idempotency_key)
        self._step("action")
        return self.results.pop(0) if self.results else ActionResult()

    def resume(self, dialogue, result, sender_id, now):
        self._step("resume")
        text = "refunded" if result.status == "succeeded" else "can't confirm"
        return Draft([Segment(text=text, kind="outcome")], dialogue.evolve(active_task=None))

    # What happens.

    def say(self, text, by_customer_token=False, **fields):
        request = MessageRequest(sender_id=SENDER, text=text, channel=self.channel, **fields)
        return accept_message(self.ports, self.recorder, request, by_customer_token=by_customer_token)

    def trigger(self, name, names=None, **fields):
        request = TriggerRequest(sender_id=SENDER, name=name, **{"channel": self.channel, **fields})
        return accept_trigger(self.ports, self.recorder, request, names)

    def ring_timers(self):
        """Delivers the check of each running timer, and runs the reply that it starts."""
        control = ConversationWriter(self.ports, SENDER).decide(lambda change: change.control)
        for check in timer_checks(SENDER, control, started_at=range(10**6)):
            self.recover(check)
        self.run()

    def step(self, generation=None):
        """One state of an execution: Respond or Deliver, and the Wait after it."""
        generation = self.state().generation if generation is None else generation
        progress = advance(self.ports, self, SENDER, generation, woken=True)
        self.clock.sleep(progress.wake_at - self.clock.now())
        return progress.status

    def respond(self):
        return advance(self.ports, self, SENDER, self.state().generation)

    def run(self, generation=None):
        generation = self.state().generation if generation is None else generation
        while (status := self.step(generation)) == "waiting":
            pass
        return status

    def turn(self, text, **fields):
        accepted = self.say(text, **fields)
        self.run(accepted.generation)
        return accepted

    def mode(self, mode, **fields):
        handover.set_mode(self.ports, ModeRequest(sender_id=SENDER, mode=mode, **fields))

    def person(self, text, **fields):
        return handover.send_human_message(self.ports, HumanMessageRequest(sender_id=SENDER, text=text, **fields))

    def erase(self):
        erasure.erase(self.ports, self.handover_list, SENDER)

    def connect(self):
        watch(self.ports, SENDER, self.clock.now() + TOKEN_LIFE_MS)

    def check(self, generation=1, sweep=False):
        return self.recover(Check(sender_id=SENDER, generation=generation, sweep=sweep))

    def recover(self, check):
        """Returns the seconds until the next look, or None."""
        return recover(self.ports, self.recorder, check, thinking_ms=60_000)

    def wait(self, seconds):
        self.clock.sleep(seconds * 1000)

    # What can be seen.

    def state(self):
        return reads.read_state(self.ports, Sender(sender_id=SENDER))

    def events(self, kind=None, as_customer=False):
        events = reads.read_events(
            self.ports, EventsQuery(sender_id=SENDER, limit=1000), as_customer=as_customer
        ).events
        return [event for event in events if kind in (None, event["type"])]

    def transcript(self):
        return [_LINES[event["type"]].format(**event) for event in self.events() if event["type"] in _LINES]

    def sent(self):
        return [body.get("text", "...") for body in self.recorder.sent]

    def gaps_between_sends(self):
        return [later - earlier for (earlier, _), (later, _) in pairwise(self.tried)]

    def relayed(self, items=None):
        """The jobs that the relay queues for these commits, or for all."""
        queued = SimpleNamespace()
        queues = SimpleNamespace(send=lambda reports, checks: vars(queued).update(reports=reports, checks=checks))
        relay(items or self.ports.log.items[SENDER], ["history", "status"], queues, self.handover_list)
        return queued

    def listed(self):
        self.relayed()
        control = self.handover_list.controls.get(SENDER)
        return control and control.handover

    def pushed(self):
        return [frame["content"] for frame in self.recorder.frames if "content" in frame]

    def measured(self, name):
        return [value for measure, value in self.recorder.measures if measure == name]


_LINES = {
    "user_message": "> {content}",
    "bot_message": "< {content}",
    "human_message": "person: {content}",
    "interrupted": "cut after {interrupted_at}, dropped {dropped}",
    "delivery_failed": "failed {segment_id}, dropped {dropped}",
    "mode_changed": "{mode}",
    "conversation_erased": "erased",
}
