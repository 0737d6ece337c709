"""The two agents: a scripted one whose every answer can be told from the others, and the real FlowAgent."""

from dataclasses import dataclass, field
from functools import partial

from segue.bot.agent import FlowAgent
from segue.bot.commands import Cancel, CannotHandle, Courtesy, HandOver, SetSlot, StartFlow
from segue.bot.grammar import FlowConfig
from segue.contracts.agent import IDLE, ActionResult, Draft, Trigger
from segue.contracts.dialogue import TaskContext
from segue.contracts.errors import CallFailed
from segue.contracts.segments import Segment, of_kind
from tests.bot.flows.chat import ask, branch, do, flow, say

TIMEOUT_MS = 8000


@dataclass
class Asked:
    generation: int
    messages: list[str]
    history: list[dict] = field(repr=False)
    request_id: str = field(repr=False)
    session_id: str = field(repr=False)
    channel: str = field(repr=False)
    # The active task, in which the scripted agent keeps the name of its last answer.
    task: str | None
    trigger: Trigger | None
    customer: dict
    # The segments that were never delivered, those of them that were owed, and where each task and offer stood.
    unseen: list[Segment] = field(repr=False)
    owed: list[Segment] = field(repr=False)
    standing: tuple = field(repr=False)
    question_seen: bool = field(repr=False)


@dataclass
class Answered:
    draft: Draft
    # The scripted agent's name for this answer. It starts each segment id.
    name: str | None = None
    # If it streams: the draft that the agent returns. `draft` is then the reply with all of the stream in it.
    opened: Draft | None = None

    @property
    def stream(self):
        return self.opened and self.opened.stream

    def __str__(self):
        if self.stream:
            return f"stream {self.stream.name}"
        draft = self.draft
        wishes = ["then hand over"] * bool(draft.handover_reason) + (
            [f"then {draft.action.name}"] if draft.action else []
        )
        return " ".join([str([segment.text for segment in draft.segments]), *wishes])


class RemoteAgent:
    thinking_ms = 2 * TIMEOUT_MS
    streams = False

    def __init__(self, world, settings):
        self.world = world

    def reply(self, request):
        dialogue, task = request.dialogue, request.dialogue.active_task
        places = [(each.flow_id, each.step_id, each.slots.get("order")) for each in dialogue.tasks]
        asked = Asked(
            generation=request.generation,
            messages=[message.content for message in request.messages],
            history=None,
            request_id=request.request_id,
            session_id=dialogue.current_session_id,
            channel=request.channel,
            task=task and task.flow_id,
            trigger=request.trigger,
            customer=dialogue.customer,
            unseen=request.unseen,
            owed=of_kind("outcome", request.unseen) + of_kind("question", request.unseen) * dialogue.question_owed,
            standing=(dialogue.current_session_id, places, dialogue.offered_flows, dialogue.offered_person),
            question_seen=request.question_seen,
        )
        try:
            asked.history = request.history()
        except Exception as error:
            self.world.begin("agent", asked).error = error
            raise
        answer = self.world.call("agent", asked, TIMEOUT_MS, self.answer(request))
        if answer.stream:
            answer.stream.open()
        return answer.opened or answer.draft


class ScriptedAgent(RemoteAgent):
    wordings = ("hello", "hello", "hello", "bot")
    # Like an HTTP agent, it takes any name and runs no writing action.
    triggers, trigger_names = ("news",), None

    def answer(self, request):
        world, name = self.world, f"a{self.world.new_id()}"
        segments = [
            Segment(segment_id=f"{name}-{n}", text=f"{name} says part {n}.", delay_after=world.pick(0, 200, 900, 2500))
            for n in range(world.pick(0, 1, 1, 2, 2, 3, 3))
        ]
        state = request.dialogue.model_copy(update={"active_task": TaskContext(flow_id=name)}) if segments else None
        is_nudge = request.trigger is not None and request.trigger.name == IDLE
        asks = bool(segments) and not is_nudge and world.chance(0.6)
        handover_reason = "agent" if world.chance(0.2) else None
        return Answered(Draft(segments, state, handover_reason=handover_reason, may_nudge=asks), name)


_ORDER, _PAID = ask("order"), say("Paid, ticket {{ slots.ticket }}!")
_IF_SURE = ask("sure", "Order {{ slots.order }}, sure?", next=branch("slots.sure", "pay", "end"))
GREETING, NUDGE = "Welcome.", "Still there?"
_FOR_TRIGGERS = {
    "shipped": flow(say("Parcel {{ slots.order }} left."), say("Parcel {{ slots.order }} is near."), internal=True),
    "offer": flow(_IF_SURE, do("pay"), _PAID, internal=True),
    "renew": flow(do("pay"), _PAID, internal=True),
}
_FOR_CUSTOMERS = {
    "refund": flow(_ORDER, do("pay"), _PAID),
    "return": flow(_ORDER, _IF_SURE, do("pay"), _PAID),
    "quit": flow(_ORDER, do("pay"), _PAID, confirm=True),
    "swap": flow(_ORDER, do("pay"), _PAID, do("ship"), say("Sent, ticket {{ slots.ticket }}!")),
    "credit": flow(_ORDER, do("pay"), ask("sure", "Anything else on ticket {{ slots.ticket }}?")),
    "complain": flow(_ORDER, do("pay"), _PAID, do("action_handoff")),
}
_SYSTEM = {"system_chat_opened": flow(say(GREETING)), "system_idle": flow(say(NUDGE))}
REFUND_BOT = FlowConfig.model_validate(
    {
        "slots": {"order": {"pattern": r"\d+"}, "sure": {"type": "boolean"}},
        "flows": _FOR_CUSTOMERS | _FOR_TRIGGERS | _SYSTEM,
    }
)
NEED_A_YES = ("return", "quit")
OBJECTIONS = {"person": HandOver(), "eh": CannotHandle(), "cancel": Cancel(), "wait": Courtesy("wait")}
_COMMANDS = {"hello": Courtesy("greeting"), "bot": Courtesy("greeting"), **OBJECTIONS}
# Only a bot with a fallback is asked this.
OBJECTIONS = OBJECTIONS | {"why": CannotHandle()}


def understand(text, situation):
    word, number = text.split()
    if word == "yes" or (word == "ok" and situation.question_is_last):
        return [SetSlot(situation.asking or "sure", True)]
    if word == "ok":
        return [Courtesy("acknowledgement")]
    command = _COMMANDS.get(word) or OBJECTIONS.get(word)
    return [command] if command else [StartFlow(word), SetSlot("order", number)]


@dataclass
class Run:
    action: str
    order: str
    key: str
    # How it really ends, even if that is after its time limit.
    status: str = field(default="succeeded", compare=False)


class RefundAgent(RemoteAgent):
    """Each request names an order of its own, and the shop gives each idempotency key a ticket of its own."""

    wordings = (*_FOR_CUSTOMERS, *_COMMANDS, "refund", "refund", "swap", "yes", "yes", "yes", "ok")
    triggers, trigger_names = tuple(_FOR_TRIGGERS), REFUND_BOT.trigger_names

    def __init__(self, world, settings):
        super().__init__(world, settings)
        self.flows = FlowAgent(REFUND_BOT, settings, understand, self)
        self.perform, self.resume = self.flows.perform, self.flows.resume

    def answer(self, request):
        return Answered(self.flows.reply(request))

    def is_read_only(self, name):
        return False

    def run(self, call, sender_id, idempotency_key, seconds):
        run = Run(call.name, call.slots["order"], idempotency_key)
        try:
            ticket = self.world.call("action", run, seconds * 1000, answer=idempotency_key)
        except CallFailed as failure:
            if failure.status:
                run.status = "failed"
                return ActionResult(status="failed")
            late_ms = self.world.pick(500, 20_000, 100_000)
            run.status = self.world.pick("succeeded", "failed") if late_ms < 60_000 else "unknown"
            return ActionResult(status="unknown", wait=partial(self._wait, run, self.world.scheduler.now + late_ms))
        return ActionResult({"ticket": ticket})

    def _wait(self, run, ends_at, seconds):
        self.world.wait(max(0, min(round(seconds * 1000), ends_at - self.world.scheduler.now)))
        return run.status if self.world.scheduler.now >= ends_at else "unknown"
