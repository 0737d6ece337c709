"""Chats with a program: JSON lines in and out, with no pauses."""

import codecs
import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from pydantic import ValidationError
from pydantic_core import from_json

from segue.contracts.api import MessageRequest, TriggerRequest
from segue.contracts.base import Json, explain
from segue.contracts.errors import Refusal, TooLarge
from segue_cli.bot.folder import Bot
from segue_cli.in_memory.clocks import SkippingClock
from segue_cli.in_memory.stack import InMemoryStack, real_agent, report_failures

MAX_LINE_BYTES = 256 * 1024

# JSON allows these in a string, but many readers would end the line there.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


class _JsonChat:
    def __init__(self, bot: Bot, start: int | None) -> None:
        self._settings, self._start, self._trigger_names = bot.settings, start, bot.config.trigger_names
        self._agent, self._explainer = real_agent(bot)
        # Each has a clock of its own, or the pauses skipped for one customer would end another's session.
        self._stacks: dict[str, InMemoryStack] = {}
        self._frames: list[Json] = []

    def answer(self, line: bytes) -> Json:
        """Raises Refusal."""
        request = _request(line)
        sender_id = request.sender_id
        if sender_id not in self._stacks:
            clock = SkippingClock(self._start)
            self._stacks[sender_id] = InMemoryStack(self._settings, self._agent, clock, sender_id, self._frames.append)
        stack = self._stacks[sender_id]
        self._frames.clear()
        self._explainer.forget()
        if isinstance(request, TriggerRequest):
            stack.reply(stack.trigger(request, self._trigger_names))
        else:
            stack.reply(stack.accept(request).generation)
        state = stack.state()
        segments = [_segment(frame) for frame in self._frames if frame["type"] == "bot_message"]
        return {"segments": segments, "mode": state.mode, "dialogue": state.dialogue, **self._explainer.as_json()}


def chat_in_json(bot: Bot, start: int | None) -> int:
    # From here on, whatever an action or its subprocess prints goes to stderr.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8", newline="\n")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    sys.stdout = sys.stderr
    report_failures(lambda text: print(text, file=sys.stderr))
    chat, status = _JsonChat(bot, start), 0
    with answers:
        for line in _lines(sys.stdin.buffer):
            try:
                answer = chat.answer(line)
            except Refusal as refusal:
                answer, status = {"error": {"code": refusal.code, "message": str(refusal)}}, 1
            print(json.dumps(answer, ensure_ascii=False).translate(_LINE_BREAKS), file=answers, flush=True)
    return status


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """Each line that is not blank. Of an overlong one, only enough is kept to refuse it."""
    while line := stream.readline(MAX_LINE_BYTES + 1):
        rest = line
        while rest and not rest.endswith(b"\n"):
            rest = stream.readline(MAX_LINE_BYTES)
        if line.strip():
            yield line


def _request(line: bytes) -> MessageRequest | TriggerRequest:
    if len(line.removesuffix(b"\n")) > MAX_LINE_BYTES:
        raise TooLarge("a line must be at most 256 KB")
    line = line.removeprefix(codecs.BOM_UTF8)
    try:
        return (TriggerRequest if _is_trigger(line) else MessageRequest).model_validate_json(line)
    except ValidationError as error:
        raise Refusal(explain(error)) from None


def _is_trigger(line: bytes) -> bool:
    with suppress(ValueError):
        return isinstance(body := from_json(line), dict) and "name" in body
    return False


def _segment(frame: Json) -> Json:
    return {"text": frame["content"]} | {
        key: frame[key] for key in ("segment_id", "options", "object", "image") if key in frame
    }
