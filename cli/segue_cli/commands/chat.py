"""`segue chat`: talks to a bot with no stack, in a terminal or through pipes."""

import argparse
import sys
from contextlib import redirect_stdout, suppress
from datetime import datetime

from segue_cli.bot.folder import Bot
from segue_cli.bot.options import add_bot_options, bot_from
from segue_cli.errors import CommandError
from segue_cli.in_memory.chat import Chat, Speaker, labelled
from segue_cli.in_memory.clocks import RunningClock, SkippingClock, read_time, start_time
from segue_cli.in_memory.json_chat import chat_in_json


def configure(parser: argparse.ArgumentParser) -> None:
    add_bot_options(parser)
    parser.add_argument(
        "--json", action="store_true", help="read one message or trigger a line, and write one answer a line"
    )
    parser.add_argument(
        "--now", type=_time, metavar="ISO_TIME", help="start the clock here; with no offset, in the bot's timezone"
    )


def _time(text: str) -> datetime:
    try:
        return read_time(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"cannot be `{text[:60]}`: {error}") from None


def run(args: argparse.Namespace) -> int:
    bot = bot_from(args)
    start = start_time(args.now, bot.settings.timezone)
    if args.json:
        return chat_in_json(bot, start)
    if sys.stdin.isatty() and sys.stdout.isatty():
        from segue_cli.in_memory.terminal import chat_in_terminal

        chat_in_terminal(bot, RunningClock(start))
    else:
        _print_transcript(bot, start)
    return 0


def _print_transcript(bot: Bot, start: int | None) -> None:
    """Each line of the input gets its whole reply, with no pauses. What actions print goes to stderr."""
    transcript = sys.stdout

    def write(speaker: Speaker, text: str) -> None:
        print(*labelled(speaker, text), sep="", file=sys.stderr if speaker == "fault" else transcript, flush=True)

    chat = Chat(bot, SkippingClock(start), write)
    with redirect_stdout(sys.stderr), suppress(EOFError):
        for number, line in enumerate(sys.stdin.buffer, 1):
            try:
                generation = chat.enter(line.decode("utf-8-sig"))
            except UnicodeDecodeError:
                raise CommandError(f"line {number} of the input is not UTF-8 text") from None
            if generation is not None:
                chat.stack.reply(generation)
