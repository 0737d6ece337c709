"""Shows a bot's author how the last message was understood: as JSON for a program, and in plain words for `/why`."""

import json
import re
from typing import NamedTuple

from segue.bot.commands import (
    GO_AHEAD,
    Cancel,
    CannotHandle,
    Clarify,
    Command,
    Courtesy,
    HandOver,
    OfferArticles,
    Quote,
    Repeat,
    Resume,
    SetSlot,
    Situation,
    StartFlow,
)
from segue.bot.flows.situation import Understand
from segue.bot.understanding.matcher import Matcher
from segue.contracts.base import Json

CANDIDATES = 3

_SENTENCES: dict[type, str] = {
    Cancel: "It cancels the task.",
    Resume: "It goes back to the paused task.",
    Repeat: "It has the bot say its last words again.",
    HandOver: "It asks for a person.",
}
_REASONS = {
    None: "It was not understood.",
    "not_supported": "It asks for something that the bot does not do.",
    "clarification_rejected": "It turns down the flows that were offered.",
    "no_relevant_answer": "No flow or article answers it.",
}
PROBLEMS = {
    "am_or_pm": "the time could be in the morning or the evening",
    "invalid": "the value cannot exist",
    "not_whole": "the number is not whole",
    "range": "it gives a range, not one value",
    "unclear": "the value has two readings, or could be read only in part",
    "which_currency": "the currency is not clear",
    "which_date": "it could mean more than one day",
    "negated": "the value is negated",
    "questioned": "it is a question",
    "unexplained": "the rest of the message leaves doubt about the value",
    "several": "it gives more than one value",
    "declined": "the customer declines to answer",
    "unclear_correction": "it corrects something, but the new value could not be read",
}


class _Reading(NamedTuple):
    text: str
    situation: Situation
    commands: list[Command]


class Explainer:
    """Watches an agent's understanding, and keeps what it made of the last message."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self._last: _Reading | None = None

    def watch(self, understand: Understand) -> Understand:
        def watched(text: str, situation: Situation) -> list[Command]:
            commands = understand(text, situation)
            self._last = _Reading(text, situation, commands)
            return commands

        return watched

    def forget(self) -> None:
        """Call it for each new message. Some are never read, such as a card or a message to a person."""
        self._last = None

    def as_json(self) -> Json:
        text, situation, commands = self._last or _Reading("", Situation(), [])
        # To score a plain answer would take one more pass of the encoder, which costs more than reading it did.
        only_answers = all(isinstance(command, SetSlot) for command in commands)
        candidates = [] if only_answers else self._matcher.rank(text, CANDIDATES)
        return {
            "sources": [path for command in commands for path in _sources(command)],
            "understood": {
                "asking": situation.asking,
                "commands": list(map(_as_json, commands)),
                "candidates": [
                    {"flow_id": flow_id, "score": score} | ({} if situation.may_request(flow_id) else {"closed": True})
                    for flow_id, score in candidates
                ],
            },
        }

    def in_words(self) -> str:
        if not self._last:
            return "Nothing to explain: the bot has not read the last message, or it had no text."
        text, situation, commands = self._last
        asking, candidates = situation.asking, self._matcher.rank(text, CANDIDATES)
        closed = [flow_id for flow_id, _ in candidates if not situation.may_request(flow_id)]
        question = "whether to go ahead" if asking == GO_AHEAD else f"for `{asking}`"
        lines = [f"Message: {text}", *([f"The bot had asked {question}."] if asking else [])]
        for command in commands:
            if closed and closed[0] == candidates[0][0] and command == CannotHandle("not_supported"):
                lines.append(f"It asks for the flow `{closed[0]}`, which is closed because its `if` does not hold.")
            else:
                lines.append(_in_words(command))
        if candidates:
            scores = ", ".join(f"{each} {score:z.2f}{' (closed)' * (each in closed)}" for each, score in candidates)
            lines.append(f"Nearest flows: {scores}. An example scores about 1, and unrelated text about 0.")
        return "\n".join(lines)


def _sources(command: Command) -> list[str]:
    if isinstance(command, Quote):
        return [article.path for article in (command.article, *command.others)]
    return [article.path for article in command.articles] if isinstance(command, OfferArticles) else []


def _as_json(command: Command) -> Json:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", type(command).__name__).lower()
    # Articles are named in `sources`.
    return {"command": name, **({} if _sources(command) else vars(command))}


def _in_words(command: Command) -> str:
    match command:
        case StartFlow(flow_id, chosen):
            return f"It {'picks' if chosen else 'asks for'} the flow `{flow_id}`."
        case SetSlot(name, value) if name == GO_AHEAD:
            return "It agrees to go ahead." if value else "It does not agree to go ahead."
        case SetSlot(name, None):
            return f"It empties `{name}`."
        case SetSlot(name, value):
            return f"It gives `{name}` the value {json.dumps(value, ensure_ascii=False)}."
        case Clarify(flow_ids):
            return f"It may ask for {' or '.join(f'`{flow_id}`' for flow_id in flow_ids)}, so the bot asks."
        case Courtesy(kind):
            return f"It is small talk: {kind}."
        case Quote(article):
            return f"The article {article.path} answers it."
        case OfferArticles():
            return f"No article surely answers it, so the bot offers {', '.join(_sources(command))}."
        case CannotHandle(reason, problem):
            return f"No value was taken: {PROBLEMS.get(problem, problem)}." if problem else _REASONS[reason]
    return _SENTENCES[type(command)]
