"""The chat in a terminal. Each reply runs in a thread, as it would in an execution, so typing interrupts it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from prompt_toolkit import PromptSession, print_formatted_text
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import FormattedText
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.patch_stdout import patch_stdout

from segue.contracts.base import build_validators
from segue.contracts.clock import Clock
from segue_cli.bot.folder import Bot
from segue_cli.bot.problems import count
from segue_cli.in_memory.chat import COMMANDS, Chat, Speaker, labelled

# How often the chat looks for a nudge or a notice that is due.
_TIMER_SECONDS = 0.25
_FAINT = "ansibrightblack"
# The style of a line's label, and of its text.
_STYLES = {
    "you": ("bold ansigreen", ""),
    "bot": ("bold ansicyan", ""),
    "operator": ("bold ansimagenta", ""),
    "note": (_FAINT, _FAINT),
    "fault": ("ansired", "ansired"),
}


_KEYS = KeyBindings()


@_KEYS.add("tab")
def _next_suggestion(event: KeyPressEvent) -> None:
    """By default Tab types only what the suggestions have in common, which is no reply at all."""
    if event.current_buffer.complete_state:
        event.current_buffer.complete_next()
    else:
        event.current_buffer.start_completion(select_first=True)


class _Suggestions(Completer):
    def __init__(self, chat: Chat) -> None:
        self._chat = chat

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        typed = document.text_before_cursor
        for word in COMMANDS if typed.startswith("/") else self._chat.options:
            if word.casefold().startswith(typed.casefold()):
                yield Completion(word, -len(typed))


def _line(speaker: Speaker, text: str) -> FormattedText:
    return FormattedText(zip(_STYLES[speaker], labelled(speaker, text), strict=True))


def _hint(chat: Chat) -> str:
    if chat.typing:
        return "the bot is typing; write to interrupt it"
    return "Tab picks a quick reply" if chat.options else ""


@contextmanager
def _timers_ringing(chat: Chat) -> Iterator[None]:
    stopped = threading.Event()

    def ring() -> None:
        while not stopped.wait(_TIMER_SECONDS):
            chat.stack.wait(0)

    threading.Thread(target=ring, daemon=True).start()
    try:
        yield
    finally:
        stopped.set()


def chat_in_terminal(bot: Bot, clock: Clock) -> None:
    def write(speaker: Speaker, text: str) -> None:
        print_formatted_text(_line(speaker, text))

    chat = Chat(bot, clock, write)
    build_validators()
    session: PromptSession[str] = PromptSession(
        _line("you", ""),
        placeholder=lambda: FormattedText([(_FAINT, _hint(chat))]),
        completer=_Suggestions(chat),
        key_bindings=_KEYS,
        complete_while_typing=False,
        reserve_space_for_menu=3,
        refresh_interval=0.1,
        erase_when_done=True,
    )
    write(
        "note", f"{bot.folder.name}: {count(len(bot.config.flows), 'flow')}. /help lists the commands; Ctrl-D leaves."
    )
    with patch_stdout(), suppress(EOFError, KeyboardInterrupt), _timers_ringing(chat):
        generation: int | None = chat.greet()
        while True:
            if generation is not None:
                threading.Thread(target=chat.stack.reply, args=[generation], daemon=True).start()
            generation = chat.enter(session.prompt())
