"""A chat as a person has it: what the lines that they type mean, and how the conversation is shown to them."""

import json
import re
from collections.abc import Callable
from typing import Literal

from pydantic import ValidationError

from segue.contracts.api import MessageRequest, ModeRequest
from segue.contracts.base import Json, explain
from segue.contracts.clock import Clock
from segue.contracts.errors import Refusal
from segue.conversation.handover import set_mode
from segue_cli.bot.folder import Bot
from segue_cli.bot.problems import count, suggest
from segue_cli.in_memory.stack import InMemoryStack, real_agent, report_failures

Speaker = Literal["you", "bot", "operator", "note", "fault"]

CUSTOMER = "customer"
COMMANDS = {
    "/card": ("TYPE ID [TITLE]", "send a card, as in /card order 123456 Snow boots"),
    "/why": ("", "explain how the last message was understood"),
    "/state": ("", "show the mode, the tasks and their slots"),
    "/operator": ("TEXT", "write as a person, taking the conversation over"),
    "/bot": ("", "hand the conversation back to the bot"),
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
        self.typing = False
        self.options: list[str] = []
        self.stack = self._new_stack()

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
        ports = self.stack.ports
        match name, rest.split(maxsplit=2):
            case "/card", [kind, card_id, *title]:
                return self._send(object={"type": kind, "id": card_id, "title": "".join(title) or None})
            case "/why", []:
                self._say("note", self._explainer.in_words())
            case "/state", []:
                state = self.stack.state()
                self._say("note", json.dumps({"mode": state.mode, **state.dialogue}, ensure_ascii=False, indent=2))
            case "/operator", [_, *_]:
                self.stack.write_as_person(rest)
            case "/bot", []:
                set_mode(ports, ModeRequest(sender_id=CUSTOMER, mode="BOT_ACTIVE"))
            case "/restart", []:
                self.stack, self.typing, self.options = self._new_stack(), False, []
                self._explainer.forget()
                self._say("note", "A new conversation.")
            case "/help", _:
                lines = [f"{f'{name} {usage}':<23}{meaning}" for name, (usage, meaning) in COMMANDS.items()]
                self._say("note", "\n".join(lines))
            case "/quit", _:
                raise EOFError
            case _:
                usage = (
                    f"Write: {name} {COMMANDS[name][0]}"
                    if name in COMMANDS
                    else "Unknown command. " + suggest(name, COMMANDS)
                )
                raise Refusal(usage)
        return None

    def _send(self, **content: object) -> int:
        generation = self.stack.accept(MessageRequest.model_validate({"sender_id": CUSTOMER, **content})).generation
        self._explainer.forget()
        if self.stack.state().mode == "HUMAN_ACTIVE":
            self._say("note", "A person has the conversation, so the bot is silent. /bot hands it back.")
        return generation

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
