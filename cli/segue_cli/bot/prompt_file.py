"""Reads a bot's prompt.md, which lets its language model answer."""

from pathlib import Path

from segue.contracts.settings import Settings
from segue_cli.bot.folder import PROMPT
from segue_cli.bot.problems import Problem, Unreadable
from segue_cli.bot.text_file import read_text
from segue_cli.bot.yaml_file import Place


def read_prompt(folder: Path, settings: Settings) -> tuple[str, list[Problem]]:
    """The text is empty if the bot has no prompt that it can use."""
    files = sorted(file for file in folder.iterdir() if file.name.lower() in (PROMPT, f"{PROMPT}.txt"))
    if not files:
        return "", []
    place = Place(files[0], 1)
    if files[0].suffix.lower() == ".txt":
        return "", [place.warning("this file is not read", "End its name in .md.")]
    if not settings.language_model:
        return "", [place.warning("this file is not used without `language_model`", "Name a model in bot.yml.")]
    if settings.fallback:
        return "", [place.warning("this file is not used with `fallback: agent`", "Remove one of them.")]
    try:
        text = read_text(files[0], max_megabytes=1).strip()
    except Unreadable as error:
        return "", list(error.problems)
    return text, [] if text else [place.error("the prompt is empty", "Say what the shop is, and how to answer.")]
