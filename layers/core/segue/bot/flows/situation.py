"""Where the dialogue stands, as understanding needs to know it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from segue.bot.commands import GO_AHEAD, Command, Courtesy, HandOver, Situation, StartFlow
from segue.bot.flows import answers, choices, interpreter
from segue.bot.flows.catalog import Catalog
from segue.bot.flows.reply import Reply
from segue.bot.flows.runner import Runner
from segue.bot.flows.templates import FlowFault
from segue.bot.values import Locale
from segue.contracts.events import UserMessage

Understand = Callable[[str, Situation], list[Command]]


def open_slot(catalog: Catalog, reply: Reply) -> str | None:
    """The slot that the open question asks for. An open offer is asked in its place."""
    task = reply.task
    return answers.asking(task, catalog[task.flow_id]) if task and not reply.dialogue.is_offering else None


def has_question(catalog: Catalog, reply: Reply) -> bool:
    return reply.dialogue.is_offering or open_slot(catalog, reply) is not None


def question_seen(catalog: Catalog, reply: Reply) -> bool:
    """True if the open question had reached the customer, or if there is none."""
    if reply.dialogue.is_offering:
        return reply.seen.offer
    return reply.task is None or open_slot(catalog, reply) is None or reply.task.flow_id == reply.seen.flow_id


@dataclass(frozen=True)
class Reader:
    """Has the messages of one turn understood."""

    runner: Runner
    understand: Understand
    locale: Locale
    # Reads the quick replies of the last message that the customer got.
    buttons: Callable[[], list[str]]
    # Reads the delivered messages. They include the whole burst but its last message.
    history: Callable[[], list[dict[str, str]]]
    burst: list[UserMessage]
    began: float = field(default_factory=time.monotonic)

    @property
    def catalog(self) -> Catalog:
        return self.runner.catalog

    def commands(self, message: UserMessage, situation: Situation) -> list[Command]:
        if not message.content.strip():
            return []
        if message.old_button:
            return self._old_button(message.content, situation)
        history, spent = partial(self._history_before, message), time.monotonic() - self.began
        where = replace(situation, history=history, is_followed=message is not self.burst[-1], seconds_spent=spent)
        return self.understand(message.content, where)

    def _old_button(self, label: str, situation: Situation) -> list[Command]:
        """It answers no question. But a menu's button, which names a flow or asks for a person, still does that."""
        first, *_ = self.understand(label, Situation(locale=self.locale, may_request=situation.may_request))
        names_flow = isinstance(first, StartFlow) and self.catalog[first.flow_id].is_example(label)
        return [first if names_flow or first == HandOver() else Courtesy("old_button")]

    def situation(self, reply: Reply) -> Situation:
        catalog, dialogue, task = self.catalog, reply.dialogue, reply.task
        asking = open_slot(catalog, reply)
        names = [catalog[flow_id].name for flow_id in dialogue.offered_flows]
        names += [title for _, title in dialogue.offered_articles]
        question, options = self._question(reply, asking)
        slot_at = catalog[task.flow_id].slot_at if task else {}
        return Situation(
            task=task,
            locale=self.locale,
            paused=dialogue.paused_tasks,
            asking=asking,
            question=question,
            options=options,
            buttons=self.buttons,
            answered=[slot_at[step_id] for step_id in task.trail if step_id in slot_at] if task else [],
            current_slots=choices.current_slots(task, catalog[task.flow_id], self.runner.names) if task else {},
            may_request=partial(self.runner.may_request, dialogue),
            unclear=dialogue.unclear,
            offered_flows=list(dialogue.offered_flows),
            offered_articles=[path for path, _ in dialogue.offered_articles],
            offered_names=names,
            offered_person=dialogue.offered_person,
            question_seen=question_seen(catalog, reply),
            # An "ok" that follows "maybe later" does not settle what that message left open.
            question_is_last=reply.seen.is_last and (dialogue.is_offering or not dialogue.failures),
        )

    def _history_before(self, message: UserMessage) -> list[dict[str, str]]:
        history = self.history()
        later = next(count for count, each in enumerate(reversed(self.burst)) if each is message)
        positions = [at for at, each in enumerate(history) if each["role"] == "user"]
        return history[: min(positions[-later:], default=0)] if later else history

    def _question(self, reply: Reply, asking: str | None) -> tuple[str, list[str]]:
        """The open question's words and quick replies. For any but a flow's own question, those last delivered."""
        if reply.task and asking not in (None, GO_AHEAD):
            with suppress(FlowFault):
                response = interpreter.question(reply.task, self.catalog[reply.task.flow_id], self.runner.names) or {}
                return response.get("text", ""), [label for label in response.get("options", []) if label.strip()]
        # Once this turn has said or asked something new, the buttons on the customer's screen are not its own.
        return "", self.buttons() if question_seen(self.catalog, reply) and not reply.said else []
