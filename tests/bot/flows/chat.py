"""Drives a FlowAgent as the conversation layer does, with scripted commands in place of understanding."""

import copy

import yaml

from segue.bot.agent import FlowAgent
from segue.bot.commands import Courtesy, SetSlot, StartFlow
from segue.bot.grammar import FlowConfig
from segue.contracts.agent import ActionResult, AgentRequest
from segue.contracts.dialogue import DialogueState, Turn
from segue.contracts.events import FocusedObject, UserMessage
from segue.contracts.settings import Settings


def say(text, **more):
    return {"type": "action", "action": "action_response", "args": {"text": text, **more}}


def ask(slot, text=None, **more):
    return {"id": slot, "type": "collect", "slot_name": slot, "response": {"text": text or f"{slot}?"}, **more}


def do(action, **more):
    return {"id": action, "type": "action", "action": action, **more}


def call(flow_id):
    return {"type": "call", "flow": flow_id}


def link(flow_id):
    return {"type": "link", "flow": flow_id}


def flow(*steps, confirm=False, **keys):
    """A flow whose steps follow one another, unless they say otherwise."""
    steps = [{"id": "start", "type": "start"}, *steps, {"id": "end", "type": "end"}]
    steps = [{"id": f"step{number}", **step} for number, step in enumerate(steps)]
    pairs = zip(steps, [step["id"] for step in steps[1:]] + [[]], strict=True)
    steps = [{"next": following, **step} for step, following in pairs]
    return {"description": "A flow", "confirm": confirm, "steps": steps, **keys}


def branch(condition, then, otherwise):
    return [{"if": condition, "then": then}, {"else": otherwise}]


SLOTS = yaml.safe_load(r"""
order_number: {pattern: '\d{6}'}
reason: {type: text}
sure: {type: boolean}
more: {type: boolean}
count: {type: integer}
size: {type: choice, choices: [small, large]}
""")
KNOWN_ORDER = {"condition": "slots.order_number != '000000'", "failure_response": {"text": "No such order."}}
FLOWS = {
    "refund": flow(
        ask("order_number", validation=KNOWN_ORDER),
        ask("reason"),
        ask("sure", "Refund {{ slots.order_number }}?", next=branch("slots.sure", "pay", "end")),
        do("pay"),
        say("Paid {{ slots.order_number }}: {{ slots.reason }}"),
    ),
    "track": flow(ask("order_number", "Track which?"), do("look"), say("{{ slots.order_number }} is near.")),
    "hours": flow(say("Open at 9.\n\nClosed at 5.")),
}

REFUND, TRACK, HOURS = StartFlow("refund"), StartFlow("track"), StartFlow("hours")
ORDER, OTHER_ORDER = SetSlot("order_number", "111111"), SetSlot("order_number", "222222")
REASON, YES, NO = SetSlot("reason", "too small"), SetSlot("sure", True), SetSlot("sure", False)
ANYTHING_ELSE = "Let me know if there's anything else I can help with."
OFFER = "Would you like me to pass you to a person?"


def card(id, type="order"):
    return FocusedObject(type=type, id=id)


class FakeActions:
    """Actions whose names begin with `look` are read-only."""

    def __init__(self):
        self.results, self.calls = {}, []

    def is_read_only(self, name):
        return name.startswith("look")

    def run(self, call, sender_id, idempotency_key, seconds):
        self.calls.append(copy.deepcopy(call))
        return self.results.get(call.name, ActionResult())


class Chat:
    def __init__(self, language="en", slots=None, **flows):
        self.actions = FakeActions()
        self.dialogue, self.now = DialogueState(), 0
        self.unseen, self.question_seen, self.history = [], True, []
        self.readings, self.situations, self.segments = {}, [], []
        self.deploy(FLOWS | flows, slots, language)

    def deploy(self, flows, slots=None, language="en", understand=None, **settings):
        config = FlowConfig.model_validate({"slots": SLOTS | (slots or {}), "flows": flows})
        self.agent = FlowAgent(
            config, Settings(language=language, **settings), understand or self._understand, self.actions
        )

    @property
    def task(self):
        return self.dialogue.active_task

    @property
    def paused(self):
        return [task.flow_id for task in self.dialogue.paused_tasks]

    @property
    def writes(self):
        return [call for call in self.actions.calls if not self.actions.is_read_only(call.name)]

    def after(self, *messages):
        for message in messages:
            self.send(message)
        return self

    def send(self, *burst, delivered=None, during_action=(), trigger=None):
        """Each message is a command or a card, or a list of them. Returns the texts of the whole reply."""
        waiting, held = [self._message(parts) for parts in burst], False
        while (draft := self._reply(waiting, held, None if held else trigger)).action:
            result = self.agent.perform(draft.action, "customer", "key")
            resumed = self.agent.resume(self._store(draft.dialogue), result, "customer", self.now)
            assert resumed.action is None
            self._store(resumed.dialogue)
            self.unseen, held = draft.segments + resumed.segments, True
            waiting, during_action = [*waiting[draft.consumed :], *map(self._message, during_action)], ()
        assert (trigger and not held) or all(each in draft.segments for each in self.unseen if each.kind == "outcome")
        self._store(draft.dialogue)
        self.segments, self.handoff = draft.segments, draft.handover_reason
        sent = draft.segments[:delivered]
        self.unseen = draft.segments[len(sent) :]
        self.history += [{"role": "user", "content": ""}, *({"role": "assistant", "content": s.text} for s in sent)]
        if draft.handover_reason or any(segment.kind == "question" for segment in draft.segments):
            self.question_seen = not draft.handover_reason and all(
                segment.kind != "question" for segment in self.unseen
            )
        return [segment.text for segment in draft.segments]

    def worded(self, text, *commands):
        """A message whose text matters too."""
        self.readings[text] = list(commands)
        return UserMessage(content=text, message_id="m", channel="web")

    def _message(self, parts):
        if isinstance(parts, UserMessage):
            return parts
        parts = parts if isinstance(parts, list) else [parts]
        shown = next((part for part in parts if isinstance(part, FocusedObject)), None)
        self.dialogue = self.dialogue.evolve(focused_object=shown or self.dialogue.focused_object)
        commands = [part for part in parts if part is not shown]
        # The engine looks at the words only to see that a courtesy or a question holds no doubt.
        is_courtesy, number = all(isinstance(command, Courtesy) for command in commands), len(self.readings)
        text = "" if shown and not commands else "thanks" + "!" * number if is_courtesy else f"{number}?"
        self.readings[text] = commands
        return UserMessage(content=text, message_id="m", channel="web", object=shown)

    def _understand(self, text, situation):
        self.situations.append(situation)
        return self.readings[text]

    def _reply(self, messages, held, trigger=None):
        dialogue = self.dialogue.evolve(pending_turn=Turn(turn_id="t", user_messages=messages))
        known = (self.unseen, held, self.question_seen, True, self.history.copy, self._buttons)
        return self.agent.reply(AgentRequest("customer", "r", 1, "web", dialogue, self.now, *known, trigger=trigger))

    def _buttons(self):
        return (self.segments[-1].options if self.segments else None) or []

    def _store(self, dialogue):
        self.dialogue = DialogueState.model_validate_json(dialogue.model_dump_json(exclude_none=True))
        return self.dialogue
