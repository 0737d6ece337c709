"""Builds Segue's layers, installs the peers apart from them, and runs probes."""

import json
import os
import platform
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from uv import find_uv_bin

from segue_cli import layers
from segue_cli.bot.loading import load_bot
from segue_cli.local.layout import sealed_environment
from segue_cli.project import CORE_LOCK, ROOT
from tests.support.peer import Peer

Row = dict[str, float]

BOT = Path(__file__).parent / "bot"
PEERS = {
    "langgraph": ["langgraph==1.3.6", "langgraph-checkpoint-aws==1.3.2"],
    "botbuilder": ["botbuilder-dialogs==4.17.1", "aiohttp"],
    "rasa": ["rasa==3.6.21"],
}


class Rig:
    def __init__(self, python: str, folder: Path) -> None:
        self.python, self.folder = python, folder
        self._target = layers.Target(python, "x86_64" if platform.machine() == "x86_64" else "arm64")
        layers.write_core(folder / "core", ROOT / CORE_LOCK, self._target)

    def build_bot(self, name: str, source: Path, language: str | None = None) -> None:
        layers.write_bot(load_bot(source, language), self.folder / name, ROOT / CORE_LOCK, self._target)

    def install(self, peer: str, python: str) -> None:
        venv = ROOT / ".tools" / f"{peer}-{Path(python).name}"
        subprocess.run([find_uv_bin(), "venv", "-q", "--allow-existing", "--python", python, venv], check=True)
        subprocess.run(
            [find_uv_bin(), "pip", "install", "-q", "--compile-bytecode", "-p", venv, *PEERS[peer]], check=True
        )
        (self.folder / peer).symlink_to(venv)

    def segue(self, probe: str, *words: object, bot: str = "bot", **variables: str) -> Any:
        """With -S, only the built layers are importable."""
        path = os.pathsep.join(map(str, (self.folder / bot, self.folder / "core", ROOT)))
        return self._run([self.python, "-S"], probe, words, PYTHONPATH=path, **variables)

    def peer(self, peer: str, *words: object) -> Any:
        quiet = {"RASA_TELEMETRY_ENABLED": "false", "LANGSMITH_TRACING": "false", "HOME": str(self.folder)}
        return self._run([self.folder / peer / "bin/python"], f"{peer}_side", words, PYTHONPATH=str(ROOT), **quiet)

    def _run(self, python: list[Any], probe: str, words: tuple[object, ...], **variables: str) -> Any:
        command = [*python, "-m", f"benchmarks.probes.{probe}", *map(str, words)]
        environment = sealed_environment() | {"AWS_ENDPOINT_URL": "http://127.0.0.1:1"} | variables
        began = time.time()
        done = subprocess.run(command, env=environment, cwd=self.folder, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{probe} failed:\n{done.stderr[-3000:]}")
        result = json.loads(done.stdout.splitlines()[-1])
        if isinstance(result, dict) and "at" in result:
            result["seconds"] = result.pop("at") - began
        return result


@contextmanager
def services(*names: str) -> Iterator[tuple[Peer, dict[str, str]]]:
    """The user's services, in this process so that their CPU is not the probe's, and the variables that name them."""
    with Peer() as peer:
        yield peer, {f"{name.upper()}_URL": f"{peer.origin}/{name}" for name in names}


def show(title: str, rows: dict[str, Row]) -> None:
    print(f"\n{title}")
    for name, row in rows.items():
        print(f"  {name:<28}" + "".join(f"{key} {value:<10.4g}" for key, value in row.items()).rstrip(), flush=True)
