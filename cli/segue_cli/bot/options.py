"""The options by which every command names its bot."""

import argparse
import sys
from pathlib import Path

from segue_cli.bot.folder import FLOWS, KNOWLEDGE, LANGUAGES, Bot
from segue_cli.bot.loading import load_bot
from segue_cli.project import ROOT

BOT_FOLDER = Path("layers/bot")


def add_bot_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--bot", type=Path, metavar="DIR", help="the bot's folder (default: layers/bot or this one, else the example)"
    )
    parser.add_argument("--language", choices=LANGUAGES, help="overrides `language` in bot.yml")


def folder_from(args: argparse.Namespace) -> Path:
    if args.bot:
        return Path(args.bot)
    if BOT_FOLDER.is_dir():
        return BOT_FOLDER
    if Path(FLOWS).is_dir() or Path(KNOWLEDGE).is_dir():
        return Path()
    print("segue: there is no bot here, so this is the example; --bot names another", file=sys.stderr)
    return ROOT / BOT_FOLDER


def bot_from(args: argparse.Namespace, needs_flows: bool = True) -> Bot:
    return load_bot(folder_from(args), args.language, needs_flows)
