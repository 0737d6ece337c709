"""The built-in understanding: set phrases, slot values and the matcher, with no network and no model.

What a message means depends on the question that is open, so each kind of question has a method of its own.
"""

from functools import cache, partial
from itertools import islice

from segue.bot.commands import (
    GO_AHEAD,
    Cancel,
    CannotHandle,
    Clarify,
    Command,
    Courtesy,
    HandOver,
    Repeat,
    SetSlot,
    Situation,
    StartFlow,
)
from segue.bot.grammar import FlowConfig
from segue.bot.knowledge.help_centre import HelpCentre
from segue.bot.understanding.features import stem
from segue.bot.understanding.matcher import MAX_OFFERED, Matcher
from segue.bot.understanding.phrasebook import Utterance, has_cue
from segue.bot.understanding.set_phrases import REFUSALS, STOPS, could_be_answer, is_looking_for, read_set_phrase
from segue.bot.understanding.slot_extractor import Filling, SlotExtractor, takes_prose
from segue.bot.understanding.slot_values import find_mentions, read_position, read_slot
from segue.bot.understanding.words import split_clauses
from segue.bot.understanding.yes_no import read_yes_no
from segue.contracts.base import Json

MAX_CLAUSES = 8


class Understanding:
    def __init__(self, config: FlowConfig, matcher: Matcher, help_centre: HelpCentre) -> None:
        self._matcher, self._help_centre = matcher, help_centre
        self.form = cache(partial(SlotExtractor, config))

    def understand(self, text: str, situation: Situation) -> list[Command]:
        message = Utterance(text)
        if message.asks_for_person():
            return [HandOver()]
        if commands := self._answer_offer(message, situation):
            return commands
        commands = self._in_task(message, situation) if situation.task else self._outside_task(message)
        return commands or read_set_phrase(message, situation) or [CannotHandle()]

    def _outside_task(self, message: Utterance) -> list[Command]:
        if exact := self._matcher.exact(message.text):
            return self._start(exact, message)
        if both := self._two_requests(message):
            return both
        flows = self._find_flows(message)
        if message.is_bare and message.kinds:
            return self._start(self._for_set_phrase(flows, message.kinds), message)
        if not flows:
            return self._offer_uses(message)
        clauses = _clauses(message)
        wanted = [clause for clause in clauses if not any(self.form(flow).is_declined(clause) for flow in flows)]
        if len(wanted) < len(clauses):
            rest = _joined(wanted)
            flows = () if rest.is_bare else self._find_flows(rest)
        return self._start(flows, message) or [Courtesy("acknowledgement")]

    def _two_requests(self, message: Utterance) -> list[Command]:
        """In "I want a refund, and also track my parcel" the second flow starts, and the first waits for it."""
        clauses = _clauses(message)
        cut = next((at for at, clause in enumerate(clauses) if at and has_cue("also", clause.words)), None)
        if cut is None or not any(map(self._is_request, clauses[:cut])):
            return []
        halves = _joined(clauses[:cut]), _joined(clauses[cut:])
        first, second = (self._find_flows(half) for half in halves)
        if len(first) != 1 or len(second) != 1 or first == second or self.form(first[0]).is_declined(halves[0]):
            return []
        return self._start(first, halves[0]) + self._start(second, halves[1])

    def _is_request(self, clause: Utterance) -> bool:
        return has_cue("request", clause.words) or bool(self._matcher.exact(clause.text))

    def _for_set_phrase(self, matched: tuple[str, ...], kinds: set[str]) -> tuple[str, ...]:
        """A greeting or "cancel" is no request though an example holds it, unless a flow is there for just that."""
        if kinds == {"cancel"}:
            return tuple(flow for flow in matched if "cancel" in self.form(flow).name.kinds)
        able = [flow for kind in sorted(kinds) for flow in self._matcher.small_talk.get(kind, [])]
        sole = len(able) == 1 and kinds in ({"greeting"}, {"thanks"}, {"goodbye"})
        return tuple(able if sole else (flow for flow in matched if flow in able))

    def _offer_uses(self, message: Utterance) -> list[Command]:
        """Asks what a bare value, such as an order number, is for."""
        if not any(map(str.isdigit, message.rest)):
            return []
        uses = (flow for flow in self._matcher.flow_ids if self.form(flow).is_bare_value(message))
        offered = tuple(islice(uses, MAX_OFFERED))
        return [Clarify(offered)] if offered else []

    def _answer_offer(self, message: Utterance, situation: Situation) -> list[Command]:
        offered = situation.offered_flows
        if not (offered or situation.offered_person):
            return []
        if named := self._named_among(offered, message):
            return self._start(named, message)
        if not situation.question_seen:
            return []
        if (position := read_position(message, len(offered))) is not None and offered:
            return [StartFlow(offered[position], chosen=True)]
        agreed = read_yes_no(message, okay_is_yes=situation.question_is_last)
        if agreed and situation.offered_person:
            return [HandOver()]
        if agreed:
            return [StartFlow(offered[0], chosen=True) if len(offered) == 1 else Repeat()]
        if message.is_bare and message.kinds & REFUSALS and "cancel" not in message.kinds:
            return [CannotHandle("clarification_rejected") if offered else Courtesy("acknowledgement")]
        return []

    def _named_among(self, offered: list[str], message: Utterance) -> tuple[str, ...]:
        """The offered flow whose name alone holds all that the message is about: "the refund one"."""
        names = {flow_id: self.form(flow_id).name.words for flow_id in offered}
        named = [flow_id for flow_id, name in names.items() if name == message.words]
        if not named and message.topic and not message.kinds & REFUSALS:
            topic = set(map(stem, message.topic))
            named = [flow_id for flow_id, name in names.items() if topic <= set(map(stem, name))]
        return tuple(named) if len(named) == 1 else ()

    def _in_task(self, message: Utterance, situation: Situation) -> list[Command]:
        assert situation.task
        task, asking = situation.task, situation.asking
        form = self.form(task.flow_id)
        filling = form.fill(message, task.slots, asking)
        if message.rest and not filling.values and is_looking_for(message, form.label_words):
            return [Courtesy("wait")]
        slot = form.slots.get(asking or "")
        if asking and (asking == GO_AHEAD or (slot and slot.type == "boolean")):
            return self._answer_yes_no(message, filling, situation, asking)
        if asking and slot and takes_prose(slot):
            return self._answer_freely(message, filling, situation, asking)
        if asking and slot and situation.question_seen and not (filling.values or slot.pattern):
            # "The second one" and "two" mean something only after the question.
            value = None if find_mentions(slot, message.text) else read_slot(slot, message.text)
            filling = filling if value is None else Filling({asking: value}, message)
        return self._leave_or_fill(message, filling, task.flow_id)

    def _answer_yes_no(self, message: Utterance, filling: Filling, situation: Situation, asking: str) -> list[Command]:
        assert situation.task
        task = situation.task
        restated = all(task.slots.get(name) == value for name, value in filling.values.items())
        form = self.form(task.flow_id)
        subject = form.subjects.get(asking, form.name)
        answer = read_yes_no(filling.rest, subject, okay_is_yes=situation.question_is_last) if restated else None
        if answer is None or not situation.question_seen or (not answer and message.kinds & {"cancel", "dismiss"}):
            return self._leave_or_fill(message, filling, task.flow_id)
        others = () if answer else self._clear_request(message, task.flow_id)
        return [SetSlot(asking, answer), *self._start(others, message)]

    def _answer_freely(self, message: Utterance, filling: Filling, situation: Situation, asking: str) -> list[Command]:
        assert situation.task
        task = situation.task
        form = self.form(task.flow_id)
        if not could_be_answer(message):
            return self._leave_or_fill(message, Filling({}, message), task.flow_id) if message.is_bare else []
        if others := self._clear_request(message, task.flow_id):
            return self._switch(others, message, form)
        if form.is_called_off(message):
            return [Cancel()]
        if filling.values and _is_aside(filling, form, task.slots):
            return filling.commands
        if self._matcher.exact(message.text) == (task.flow_id,) and set(message.topic) <= set(form.name.words):
            return [Repeat()]
        value = read_slot(form.slots[asking], message.text) if situation.question_seen else None
        return [CannotHandle() if value is None else SetSlot(asking, value)]

    def _leave_or_fill(self, message: Utterance, filling: Filling, active: str) -> list[Command]:
        """The values for the task, unless the message asks for another flow."""
        form, rest = self.form(active), filling.rest
        if (
            filling.values
            and set(rest.topic) <= form.label_words
            and not has_cue("request", rest.words)
            and not rest.kinds & STOPS
        ):
            return filling.commands
        if message.is_bare and not filling.values:
            return self._start(self._matcher.exact(message.text), message) if message.kinds <= {"help"} else []
        if filling.values or any(word.isdigit() for word in rest.rest):
            # An attempt to answer shares words such as "order" with other flows, and those ask for nothing.
            words = [word for word in rest.words if word not in form.label_words]
            flows = self._matcher.match(" ".join(words), clear=True) or self._clear_request(rest, active)
        else:
            flows = self._find_flows(message)
        if flows and active not in flows:
            return self._switch(flows, message, form)
        if form.is_called_off(message):
            return [Cancel()]
        return filling.commands or ([StartFlow(active)] if flows else [])

    def _find_flows(self, message: Utterance) -> tuple[str, ...]:
        """Matches the whole message, or else the last of its clauses that is clear by itself."""
        clauses = _clauses(message)
        if len(clauses) < 2:
            return self._matcher.match(message.text)
        self._matcher.read_ahead([message.text, *(clause.text for clause in clauses)])
        # In "it never came, refund please", all but the last words only say why.
        last = clauses[-1]
        demanded = tuple(flow for flow in self._matcher.match(last.text) if self.form(flow).is_demanded(last))
        found = (self._matcher.match(clause.text, clear=True) for clause in reversed(clauses))
        return demanded or self._matcher.match(message.text) or next(filter(None, found), ())

    def _clear_request(self, message: Utterance, active: str) -> tuple[str, ...]:
        """Another flow, if the message is its example or is worded as a request for it. "物流太慢了" is neither."""
        requests = (self._matcher.match(c.text) for c in _clauses(message) if has_cue("request", c.words))
        flows = self._matcher.exact(message.text) or next(filter(None, requests), ())
        return () if active in flows else flows

    def _switch(self, flows: tuple[str, ...], message: Utterance, form: SlotExtractor) -> list[Command]:
        """Starts another flow. "Never mind, where is my parcel" also ends the active one."""
        clauses = _clauses(message)
        ends = any((c.is_bare and c.kinds & {"cancel", "dismiss"}) or form.is_called_off(c) for c in clauses[:-1])
        return [Cancel(), *self._start(flows, message)] if ends else self._start(flows, message)

    def _start(self, flows: tuple[str, ...], message: Utterance) -> list[Command]:
        meant = [flow for flow in flows if not self._only_follows_up(flow, message)]
        if len(meant) == 1:
            return [StartFlow(meant[0]), *self.form(meant[0]).fill(message, {}).commands]
        return [Clarify(flows)] if flows else []

    def _only_follows_up(self, flow: str, message: Utterance) -> bool:
        """Whether the message only asks after what the flow would do again: "has my refund arrived?"."""
        if not self.form(flow).only_acts:
            return False
        clauses = _clauses(message)
        others = [clause for clause in clauses if not has_cue("progress", clause.words)]
        return len(others) < len(clauses) and flow not in self._find_flows(_joined(others))


def _clauses(message: Utterance) -> list[Utterance]:
    texts = [text for text in split_clauses(message.text[-500:]) if text.strip()][-MAX_CLAUSES:]
    return [message] if texts == [message.text] else list(map(Utterance, texts))


def _joined(clauses: list[Utterance]) -> Utterance:
    return Utterance(", ".join(clause.text for clause in clauses))


def _is_aside(filling: Filling, form: SlotExtractor, filled: Json) -> bool:
    """Whether values sent in place of free text are meant for their own slots: "sorry, it's 654321"."""
    topic = set(filling.rest.topic)
    restated = all(filled.get(name) == value for name, value in filling.values.items())
    signed = (
        filling.rest.kinds & {"correction", "apology", "no", "yes"} or topic or (restated and not filling.rest.words)
    )
    return bool(signed) and topic <= {word for name in filling.values for word in form.labels[name]}
