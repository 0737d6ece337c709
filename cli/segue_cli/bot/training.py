"""Trains a bot's matcher and indexes its articles. A large bot's results are kept, since they take seconds to make."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import segue.bot
from segue.bot.knowledge.help_centre import HelpCentre
from segue.bot.understanding.matcher import Matcher
from segue.contracts.base import digest
from segue_cli.bot.folder import Bot
from segue_cli.cache import cache_folder

if TYPE_CHECKING:
    from segue.bot.encoder.model import Encoder

# Fewer examples or passages take about as long as a command takes to start.
MIN_TEXTS = 500


def train(bot: Bot, encoder: "Encoder | None") -> tuple[Matcher, HelpCentre]:
    def kept(name: str, size: int, source: str, make: Callable[[], Matcher | HelpCentre]) -> bytes:
        if size < MIN_TEXTS:
            return make().dumps()
        # One file for each bot, so that editing it does not fill the disk.
        file = cache_folder() / f"{name}-{digest(str(bot.folder), bot.settings.language)}"
        return _read_or_make(file, _stamp(f"{encoder and encoder.folder} {source}"), lambda: make().dumps())

    examples = sum(len(flow.examples) for flow in bot.config.flows.values())
    flows = bot.config.model_dump_json(exclude={"flows": {"__all__": {"steps"}}})
    matcher = kept("matcher", examples, flows, lambda: Matcher.train(bot.config, encoder))
    passages = sum(len(article.passages) for article in bot.articles)
    help_centre = kept("help-centre", passages, repr(bot.articles), lambda: HelpCentre.index(bot.articles, encoder))
    return Matcher.loads(matcher, encoder), HelpCentre.loads(help_centre, encoder)


def _read_or_make(file: Path, stamp: bytes, make: Callable[[], bytes]) -> bytes:
    """The file holds the stamp, a checksum of the data, and the data."""
    with suppress(OSError):
        stored = file.read_bytes()
        data = stored[2 * len(stamp) :]
        if stored.startswith(stamp + hashlib.sha256(data).digest()):
            return data
    data = make()
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        partial = file.with_suffix(f".{os.getpid()}")
        partial.write_bytes(stamp + hashlib.sha256(data).digest() + data)
        partial.replace(file)
    return data


def _stamp(source: str) -> bytes:
    """Covers all that training reads: the source, and its own code and phrases."""
    stamp = hashlib.sha256(source.encode())
    for file in sorted(Path(segue.bot.__file__).parent.rglob("*")):
        if file.suffix in (".py", ".json"):
            stamp.update(file.read_bytes())
    return stamp.digest()
