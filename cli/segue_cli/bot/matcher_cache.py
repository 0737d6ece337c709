"""Keeps a large bot's trained matcher between runs, since hundreds of flows take seconds to train."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from segue.bot import understanding
from segue.bot.understanding.matcher import Matcher
from segue.contracts.base import digest
from segue_cli.bot.folder import Bot

# Fewer train in about the time that a command takes to start.
MIN_EXAMPLES = 500


def matcher_for(bot: Bot) -> Matcher:
    if sum(len(flow.examples) for flow in bot.config.flows.values()) < MIN_EXAMPLES:
        return Matcher.train(bot.config)
    # One file for each bot, so that editing it does not fill the disk.
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "segue"
    file, stamp = cache / f"matcher-{digest(str(bot.folder), bot.settings.language)}", _stamp(bot)
    with suppress(OSError, ValueError):
        if (kept := file.read_bytes()).startswith(stamp):
            return Matcher.loads(kept.removeprefix(stamp))
    matcher = Matcher.train(bot.config)
    with suppress(OSError):
        cache.mkdir(parents=True, exist_ok=True)
        partial = file.with_suffix(f".{os.getpid()}")
        partial.write_bytes(stamp + matcher.dumps())
        partial.replace(file)
    return matcher


def _stamp(bot: Bot) -> bytes:
    """Covers all that training reads: the flows less their steps, and its own code and phrases."""
    stamp = hashlib.sha256(bot.config.model_dump_json(exclude={"flows": {"__all__": {"steps"}}}).encode())
    for file in sorted(Path(understanding.__file__).parent.rglob("*")):
        if file.suffix in (".py", ".json"):
            stamp.update(file.read_bytes())
    return stamp.digest()
