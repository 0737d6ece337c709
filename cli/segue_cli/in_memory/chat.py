"""A chat as a person has it: what the lines that they type mean, and how the conversation is shown to them."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Literal

from pydantic import ValidationError
from pydantic_core import from_json

from segue.contracts.agent import CHAT_OPENED
from segue.contracts.api import MessageRequest, TokenRequest, TriggerRequest
from segue.contracts.base import Json, explain
from segue.contracts.clock import Clock
from segue.contracts.errors import Conflict, Refusal
from segue_cli.bot.folder import Bot
from segue_cli.bot.problems import count, suggest
from segue_cli.in_memory.stack import InMemoryStack, real_agent, report_failures

Speaker = Literal["you", "bot", "operator", "note", "fault"]

CUSTOMER = "customer"
COMMANDS = {
    "/card": ("TYPE ID [TITLE]", "send a card, as in /card order 123456 Snow boots"),
    "/customer": ("JSON", 'say who the customer is, as in /customer {"name": "Ann"}; {} signs out'),
    "/trigger": ("NAME [JSON]", "have the bot speak first, with a flow's id and its slots"),
    "/why": ("", "explain how the last message was understood"),
    "/state": ("", "show the mode, the tasks and their slots"),
    "/operator": ("TEXT", "write as a person, taking the conversation over"),
    "/bot": ("[close]", "hand the conversation back to the bot; `close` also ends its tasks"),
    "/restart": ("", "start a new conversation"),
    "/help": ("", "show this list"),
    "/quit": ("", "leave; so does Ctrl-D"),
}

# A terminal would obey these, and a reply may repeat anything that was typed or looked up.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


class Chat:
    def __init__(self, bot: Bot, clock: Clock, write: Callable[[Speaker, str], None]) -> None:
        self._settings, self._clock, self._say = bot.settings, clock, write
        self._agent, self._explainer = real_agent(bot)
        report_failures(lambda text: self._say("fault", text))
        self._trigger_names = bot.config.trigger_names
        self._customer: Json = {}
        self.typing = False
        self.options: list[str] = []
        self.stack = self._new_stack()

    def greet(self) -> int:
        """Does what the web chat does when it opens. Returns the generation that now needs a reply."""
        return self.stack.trigger(TriggerRequest(sender_id=CUSTOMER, name=CHAT_OPENED), self._trigger_names)

    def enter(self, line: str) -> int | None:
        """Acts on a typed line, and returns the generation that now needs a reply. Raises EOFError on /quit."""
        if not (line := line.strip()):
            return None
        self._say("you", line)
        try:
            if re.match(r"/[a-z]+(\s|$)", line):
                name, *rest = line.split(maxsplit=1)
                return self._command(name, "".join(rest).strip())
            return self._send(text=line)
        except ValidationError as error:
            self._say("fault", explain(error))
        except Refusal as refusal:
            self._say("fault", str(refusal))
        return None

    def _command(self, name: str, rest: str) -> int | None:
        match name, rest.split(maxsplit=2):
            case "/card", [kind, card_id, *title]:
                return self._send(object={"type": kind, "id": card_id, "title": "".join(title) or None})
            case "/customer", [_, *_]:
                self._sign_in(_json_object(rest))
            case "/trigger", [flow_id, *slots]:
                return self._trigger(flow_id, _json_object(rest.removeprefix(flow_id)) if slots else None)
            case "/operator", [_, *_]:
                self.stack.write_as_person(rest)
            case "/bot", [] | ["close"]:
                self.stack.hand_back(close_tasks=bool(rest))
            case "/restart", []:
                return self._restart()
            case "/quit", _:
                raise EOFError
            case _:
                self._say("note", self._information(name, rest))
        return None

    def _information(self, name: str, rest: str) -> str:
        """The answer to a command that changes nothing. Raises Refusal for any other."""
        match name, rest:
            case "/why", "":
                return self._explainer.in_words()
            case "/state", "":
                state = self.stack.state()
                return json.dumps({"mode": state.mode, **state.dialogue}, ensure_ascii=False, indent=2)
            case "/help", _:
                return "\n".join(f"{f'{name} {usage}':<23}{meaning}" for name, (usage, meaning) in COMMANDS.items())
        if name in COMMANDS:
            raise Refusal(f"Write: {name} {COMMANDS[name][0]}")
        raise Refusal(f"Unknown command. {suggest(name, COMMANDS)}")

    def _restart(self) -> int:
        self.stack, self.typing, self.options = self._new_stack(), False, []
        self._explainer.forget()
        self._say("note", "A new conversation.")
        if self._customer:
            self._sign_in(self._customer)
        return self.greet()

    def _send(self, **content: object) -> int:
        generation = self.stack.accept(MessageRequest.model_validate({"sender_id": CUSTOMER, **content})).generation
        self._explainer.forget()
        if self.stack.state().mode == "HUMAN_ACTIVE":
            self._say("note", "A person has the conversation, so the bot is silent. /bot hands it back.")
        return generation

    def _sign_in(self, customer: Json) -> None:
        # It has the limits of a real token's customer.
        TokenRequest(sender_id=CUSTOMER, customer=customer)
        self.stack.sign_in(customer)
        self._customer = customer
        self._say("note", "The customer is signed in." if customer else "The customer is signed out.")

    def _trigger(self, name: str, slots: Json | None) -> int:
        if name not in self._trigger_names:
            raise Refusal(f"Unknown trigger. {suggest(name, self._trigger_names)}")
        try:
            return self.stack.trigger(TriggerRequest(sender_id=CUSTOMER, name=name, slots=slots), self._trigger_names)
        except Conflict:
            raise Refusal("A trigger is refused while a person has the conversation. /bot hands it back.") from None

    def _new_stack(self) -> InMemoryStack:
        def show(frame: Json) -> None:
            # A reply may still be running in the conversation before a restart.
            if stack is self.stack:
                self._show(frame)

        stack = InMemoryStack(self._settings, self._agent, self._clock, CUSTOMER, show)
        return stack

    def _show(self, frame: Json) -> None:
        self.typing = frame["type"] == "typing"
        match frame["type"]:
            case "user_message":
                self.options = []
            case "bot_message":
                self.options = frame.get("options", [])
                self._say("bot", bot_message(frame))
            case "human_message":
                self._say("operator", frame["content"])
            case "interrupted":
                self._say("note", f"Interrupted: {count(len(frame['dropped']), 'segment')} not sent.")
            case "mode_changed" if frame["mode"] == "HUMAN_ACTIVE":
                self._say("note", "Handed over. /operator TEXT answers as a person, and /bot hands back.")
            case "mode_changed":
                self._say("note", "The bot has the conversation again.")
            case "follow_up" if frame["status"] == "open":
                when = " when the office opens" if self._settings.closed_office(self._clock.now()) else ""
                self._say("note", f"Listed for a person to follow up{when} ({frame['reason']}). The bot goes on.")


def _json_object(text: str) -> Json:
    with suppress(ValueError):
        if isinstance(value := from_json(text, allow_inf_nan=False), dict):
            return value
    raise Refusal('Write a JSON object, with double quotes: {"name": "Ann"}')


def bot_message(frame: Json) -> str:
    """Its text, and then a line each for its image, its card and its buttons."""
    lines = [frame["content"]]
    if image := frame.get("image"):
        lines.append(f"[image {image}]")
    if card := frame.get("object"):
        attributes = card.get("attributes") and json.dumps(card["attributes"], ensure_ascii=False)
        lines.append(" ".join(filter(None, [f"[{card['type']} {card['id']}]", card.get("title"), attributes])))
    lines.append("  ".join(f"[{option}]" for option in frame.get("options", [])))
    return "\n".join(filter(None, lines))


def labelled(speaker: Speaker, text: str) -> tuple[str, str]:
    """The label of a transcript's line, and the text with its further lines lined up after it."""
    label = {"note": "   · ", "fault": "   ! "}.get(speaker, f"{speaker}> ")
    printable = _CONTROLS.sub(lambda control: ascii(control[0])[1:-1], text)
    return label, printable.replace("\n", "\n" + " " * len(label))
