"""Creates and upgrades a user's project.

Segue gives a project the template, the handlers, the state machine, the build files and one wheel of itself. The
record, segue.lock, has the hash of each file as Segue gave it. A file with a different hash has been edited.

An upgrade replaces or removes only the files that have not been edited. If the user and Segue have both changed a
file, Segue's version is written beside it for the user to merge.

An upgrade that was killed can be run again. Each file is replaced in one step, and the record is written last. Until
then, a file that already has the new content needs no work.
"""

import hashlib
import re
import shutil
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from segue.contracts.base import Model, explain
from segue_cli.distribution import STACK, Files, build_wheel, read_files
from segue_cli.errors import CommandError
from segue_cli.project import RECORD, ROOT

# Names the wheel and its hash, in pip's format. The build installs the wheel through this file.
WHEEL_LOCK = "layers/core/wheel.lock"
NEW_SUFFIX = ".segue-new"

_GITIGNORE = b"__pycache__/\n.aws-sam/\n.env\n.segue/\n.venv/\n"
_README = b"""# A Segue bot

The bot is in `layers/bot`, and the deployment's settings are in `samconfig.toml`. You may also edit `template.yaml`,
`functions/` and `statemachine/`. Segue itself is the wheel in `layers/core`. Commit it with the rest.

    pip install layers/core/segue-*.whl   # the `segue` command, in the version that this project uses
    segue chat                            # talk to the bot
    segue test                            # play its conversation tests
    segue serve                           # run the whole stack on this machine
    sam build                             # needs the SAM CLI, make and python3.13
    sam deploy --guided

To upgrade, install a newer Segue and run `segue init --upgrade .` here.
"""


class Record(Model):
    files: dict[str, str]


def segue_files() -> Files:
    """What the installed Segue gives to a project.

    The wheel and the Makefile come first. Once they are written, `sam build` refuses an upgrade that is half done.
    """
    name, wheel = build_wheel()
    path = f"layers/core/{name}"
    pin = f"./{path} --hash=sha256:{hashlib.sha256(wheel).hexdigest()}\n"
    return {path: wheel, WHEEL_LOCK: pin.encode()} | read_files(ROOT, *STACK)


def create(project: Path) -> list[str]:
    """Returns the names of the starter files that were not written, because the user has their own."""
    if (project / RECORD).exists():
        raise CommandError(f"{project} is a Segue project already; --upgrade renews Segue's files in it")
    files = segue_files()
    if clashes := [name for name in files if digest_of(project / name) not in (None, digest(files[name]))]:
        raise CommandError(f"{project} has files of its own where Segue's go: {', '.join(clashes[:5])}")
    starters = {
        "layers/bot": read_files(ROOT, "layers/bot"),
        "samconfig.toml": {"samconfig.toml": _sam_config(project)},
        ".gitignore": {".gitignore": _GITIGNORE},
        "README.md": {"README.md": _README},
    }
    kept = [name for name in starters if (project / name).exists()]
    for group in (files, *(group for name, group in starters.items() if name not in kept)):
        write_files(project, group)
    _write_record(project, {name: digest(content) for name, content in files.items()})
    return kept


def upgrade(project: Path) -> dict[str, str]:
    """Returns a note, by file name, for each file that needs no work but that the user should know about."""
    before, files, notes = read_record(project), segue_files(), dict[str, str]()
    after = {name: digest(content) for name, content in files.items()}
    for name in files:
        if digest_of(project / (name + NEW_SUFFIX)) not in (None, before.get(name), after[name]):
            raise CommandError(f"you have edited {name}{NEW_SUFFIX}; merge it into {name} and delete it, then upgrade")
    for name, content in files.items():
        found = digest_of(project / name)
        if found is None and name in before:
            notes[name] = "was missing, and has been written again"
        if found in (None, before.get(name), after[name]):
            write_files(project, {name: content})
        elif name.endswith(".whl") or name == WHEEL_LOCK:
            # These cannot be merged, and the project does not build unless they match each other.
            copy = f"{name}.{found[:8]}.old"
            write_files(project, {copy: (project / name).read_bytes(), name: content})
            notes[name] = f"was not Segue's, and has been replaced. Yours is kept as {copy}"
        elif after[name] != before.get(name):
            write_files(project, {name + NEW_SUFFIX: content})
    edited = _remove_unedited(project, {name: before[name] for name in before.keys() - after.keys()})
    # The edited files stay in the record, so that every later upgrade can mention them.
    _write_record(project, after | edited)
    return notes


def _remove_unedited(project: Path, old: dict[str, str]) -> dict[str, str]:
    """Removes files that Segue no longer gives to a project. Returns the record's entries for those that stay."""
    # A link, or a name in a damaged record, may lead out of the project.
    inside = [name for name in old if (project / name).resolve().is_relative_to(project.resolve())]
    for name in inside:
        if digest_of(project / name) == old[name]:
            (project / name).unlink()
    # In reverse order, a folder comes before the folder that holds it.
    for folder in sorted({folder for name in inside for folder in Path(name).parents[:-1]}, reverse=True):
        shutil.rmtree(project / folder / "__pycache__", ignore_errors=True)
        with suppress(OSError):  # It is not empty, or it is already gone.
            (project / folder).rmdir()
    return {name: old[name] for name in old if (project / name).exists()}


def _sam_config(project: Path) -> bytes:
    """Names the stack after the project, so that a second bot is not deployed over the first."""
    stack = "-".join(["segue", *re.findall("[a-z0-9]+", project.resolve().name.lower())])
    return (ROOT / "samconfig.toml").read_bytes().replace(b'"segue"', f'"{stack}"'.encode(), 1)


def write_files(project: Path, files: Files) -> None:
    """Replaces each file in one step, because a half-written file would look like an edit."""
    for name, content in files.items():
        file = (project / name).resolve()
        if file.exists() and file.read_bytes() == content:
            continue
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_name(f".{file.name}.segue-draft")
        draft.write_bytes(content)
        draft.replace(file)


def read_record(project: Path) -> dict[str, str]:
    try:
        return Record.model_validate_json((project / RECORD).read_bytes()).files
    except FileNotFoundError:
        raise CommandError(f"{project} has no {RECORD}, so `segue init` did not make it") from None
    except ValidationError as error:
        raise CommandError(f"{project / RECORD} is damaged ({explain(error)}); restore it") from None


def _write_record(project: Path, digests: dict[str, str]) -> None:
    record = Record(files=dict(sorted(digests.items())))
    write_files(project, {RECORD: record.model_dump_json(indent=1).encode() + b"\n"})


def digest_of(file: Path) -> str | None:
    return digest(file.read_bytes()) if file.exists() else None


def digest(content: bytes) -> str:
    """Ignores the kind of line ending, which Git may change on checkout."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()
