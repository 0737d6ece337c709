"""Writes a bot as it goes into its Lambda layer. `segue.bot.package` reads it back."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from segue.bot import package as bot_package
from segue.contracts.settings import BOT_PACKAGE, SETTINGS_FILE, TRIGGERS_FILE
from segue_cli.bot.folder import FLOWS, KNOWLEDGE, TESTS, Bot
from segue_cli.bot.training import train

if TYPE_CHECKING:
    from segue.bot.encoder.model import Encoder

_NEVER_PACKED = (".*", "*.env", "*~", "*.pyc", "__pycache__", "node_modules")


def write_package(bot: Bot, out: Path, encoder: "Encoder | None", encoders: Path | None = None) -> None:
    """Writes the package into `out`, which is the layer's `python/` folder, replacing an older one.

    `encoders` is the folder of the reply layer that holds the encoder. Without it, the encoder is read where it is now.
    """
    package = out.resolve() / BOT_PACKAGE
    if package.exists():
        shutil.rmtree(package)
    (package / bot_package.OWN_FILES).mkdir(parents=True)
    (package / SETTINGS_FILE).write_text(bot.settings.model_dump_json(exclude_unset=True), encoding="utf-8")
    (package / bot_package.FLOWS).write_text(bot.config.model_dump_json(exclude_defaults=True), encoding="utf-8")
    (package / TRIGGERS_FILE).write_text(json.dumps(bot.config.trigger_names), encoding="utf-8")
    (package / bot_package.PROMPT).write_text(bot.prompt, encoding="utf-8")
    matcher, help_centre = train(bot, encoder)
    (package / bot_package.MATCHER).write_bytes(matcher.dumps())
    (package / bot_package.HELP_CENTRE).write_bytes(help_centre.dumps())
    if encoder:
        path = (encoders or encoder.folder.parent) / encoder.folder.name
        (package / bot_package.ENCODER_PATH).write_text(path.as_posix(), encoding="utf-8")
    packed_otherwise = {(bot.folder / name).resolve() for name in (TESTS, FLOWS, KNOWLEDGE, bot.settings.encoder)}
    for file in _own_files(bot.folder, {*packed_otherwise, package.parent, package}):
        copy = package / bot_package.OWN_FILES / file.relative_to(bot.folder)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def _own_files(folder: Path, skipped: set[Path]) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        if path.resolve() in skipped or any(map(path.match, _NEVER_PACKED)):
            continue
        if path.is_file():
            yield path
        elif path.is_dir() and not (path / "pyvenv.cfg").exists():
            # Skipping the folders above stops a link that leads back up.
            yield from _own_files(path, skipped | {folder.resolve()})
