"""A user's project: a copy of Segue that builds by itself, and the user's bot.

The record lists each of Segue's files as it was handed over, so an upgrade can tell which ones the user has edited.
"""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

import segue
from segue.contracts.base import Model, explain
from segue_cli.errors import CommandError
from segue_cli.project import ROOT

RECORD = "segue.lock"
BESIDE = ".segue-new"

_PACKAGES = {"cli/segue_cli": Path(__file__).parent, "layers/core/segue": Path(segue.__file__).parent}
_STACK = ("template.yaml", "functions", "statemachine", "events")
_BUILD = ("layers/Makefile", "layers/tools.lock", "layers/core/requirements.lock")
_IGNORED = b"__pycache__/\n.aws-sam/\n.env\n.segue/\n.venv/\n"
_README = b"""# A Segue bot

The bot is in `layers/bot`, and the deployment's settings are in `samconfig.toml`. The rest is Segue.

    segue chat                # talk to the bot
    segue test                # play its conversation tests
    segue serve               # run the whole stack on this machine
    sam build                 # needs the SAM CLI, make and python3.13
    sam deploy --guided

To upgrade, install a newer Segue and run `segue init --upgrade .` here.
"""

Files = dict[str, bytes]


class Record(Model):
    files: dict[str, str]


def create(project: Path) -> list[str]:
    """Returns what the user had already, which stands in for the example's."""
    if (project / RECORD).exists():
        raise CommandError(f"{project} is a Segue project already; --upgrade renews Segue's files in it")
    own = _own_files()
    if clashes := [name for name, content in own.items() if _on_disk(project / name) not in (None, _digest(content))]:
        raise CommandError(f"{project} has files of its own where Segue's go: {', '.join(clashes[:5])}")
    starters = {
        "layers/bot": dict(_read("layers/bot", ROOT / "layers/bot")),
        "samconfig.toml": {"samconfig.toml": _sam_config(project)},
        ".gitignore": {".gitignore": _IGNORED},
        "README.md": {"README.md": _README},
    }
    kept = [name for name in starters if (project / name).exists()]
    for files in (own, *(files for name, files in starters.items() if name not in kept)):
        _write(project, files)
    _write_record(project, own)
    return kept


def upgrade(project: Path) -> list[str]:
    """Returns the files that both the user and Segue have changed. Segue's version is written beside each."""
    before, own, conflicts = _read_record(project), _own_files(), []
    for name, content in own.items():
        found, new = _on_disk(project / name), _digest(content)
        if found in (None, before.get(name)):
            _write(project, {name: content})
        elif new not in (found, before.get(name)):
            _write(project, {name + BESIDE: content})
            conflicts.append(name)
    for name in before.keys() - own.keys():
        if (project / name).resolve().is_relative_to(project.resolve()) and _on_disk(project / name) == before[name]:
            (project / name).unlink()
    _write_record(project, own)
    return conflicts


def _sam_config(project: Path) -> bytes:
    """Names the stack after the project, or a second bot would be deployed over the first."""
    stack = "-".join(["segue", *re.findall("[a-z0-9]+", project.resolve().name.lower())])
    return (ROOT / "samconfig.toml").read_bytes().replace(b'"segue"', f'"{stack}"'.encode(), 1)


def _own_files() -> Files:
    sources = _PACKAGES | {name: ROOT / name for name in _STACK + _BUILD}
    return {name: content for place, source in sources.items() for name, content in _read(place, source)}


def _read(name: str, source: Path) -> Iterator[tuple[str, bytes]]:
    if not source.is_dir():
        yield name, source.read_bytes()
        return
    for path in sorted(source.iterdir()):
        # In an installed Segue, ROOT lies inside the command's package.
        if not path.name.startswith((".", "__pycache__")) and path != ROOT:
            yield from _read(f"{name}/{path.name}", path)


def _write(project: Path, files: Files) -> None:
    for name, content in files.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_bytes(content)


def _read_record(project: Path) -> dict[str, str]:
    try:
        return Record.model_validate_json((project / RECORD).read_bytes()).files
    except FileNotFoundError:
        raise CommandError(f"{project} has no {RECORD}, so `segue init` did not make it") from None
    except ValidationError as error:
        raise CommandError(f"{project / RECORD} is damaged ({explain(error)}); restore it") from None


def _write_record(project: Path, own: Files) -> None:
    record = Record(files={name: _digest(content) for name, content in own.items()})
    _write(project, {RECORD: record.model_dump_json(indent=1).encode() + b"\n"})


def _on_disk(file: Path) -> str | None:
    return _digest(file.read_bytes()) if file.exists() else None


def _digest(content: bytes) -> str:
    """Git may change line ends on checkout, and that is no edit."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
