"""Compares a project with the installed Segue, and tells the user what to do about each difference.

Everything is worked out from the files on disk. So the advice is repeated until the user has followed it.
"""

import ast
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path

from segue_cli.distribution import LIBRARY, Files
from segue_cli.errors import CommandError
from segue_cli.project import ROOT, find_project
from segue_cli.scaffold import NEW_SUFFIX, WHEEL_LOCK, digest, digest_of, read_record, segue_files
from segue_console import STATIC

# Segue 0.1.0 copied its source code into these folders of a project.
_OLD_SOURCE = ("cli/segue_cli", "layers/core/segue")
_OWN_STATIC = "functions/console/static"


def checked_root() -> Path:
    """The folder whose template is run or built: the current project, or Segue's own outside a project."""
    if not (project := find_project()):
        return ROOT
    files = segue_files()
    _require_same_segue(project, files)
    if problems := blocking_problems(project, files):
        raise CommandError("\n\n".join([f"the project in {project} needs your attention.", *problems]))
    for warning in unused_edits(project):
        print(f"segue: {warning}", file=sys.stderr)
    return project


def blocking_problems(project: Path, files: Files) -> list[str]:
    """Problems that could stop a function from starting. `segue serve` and `sam build` refuse these."""
    unmerged = [name for name in files if (project / (name + NEW_SUFFIX)).exists()]
    handlers = [name for name in _files_in(project, "functions") if name.endswith(".py") and name not in unmerged]
    return _section(
        f"You and Segue have both changed these files. Yours is untouched, and Segue's is the {NEW_SUFFIX} file.\n"
        "Make your changes again in Segue's version, then rename it to replace yours:",
        [name + NEW_SUFFIX for name in unmerged],
    ) + _section(
        f"These import modules that this Segue does not have. The handlers in {ROOT / 'functions'} show the new names:",
        [f"{name}:{line}: {module}" for name in handlers for line, module in _missing_imports(project / name)],
    )


def unused_edits(project: Path) -> list[str]:
    return _section(
        "You edited or added these files, so they are kept. They have no effect now, because Segue comes from its\n"
        "wheel. Move each change into your bot or a handler. Or make it in a checkout of Segue, install that, and\n"
        "run `segue init --upgrade` again. Then delete them:",
        _files_in(project, *_OLD_SOURCE),
    )


def other_kept_files(project: Path, files: Files) -> list[str]:
    """Edited files that Segue no longer gives to a project, and that do no harm."""
    static = _files_in(project, _OWN_STATIC)
    kept = sorted(read_record(project).keys() - {*files, *static, *_files_in(project, *_OLD_SOURCE)})
    events = [name for name in kept if name.startswith("events/") and name.endswith(".json")]
    return [
        *_section(
            "These files are served in place of Segue's, and upgrades do not change them. Compare each with\n"
            f"Segue's in {STATIC}, or delete it to use Segue's:",
            [name for name in static if (STATIC / Path(name).relative_to(_OWN_STATIC)).exists()],
        ),
        *_section("Your edited sample events are kept. `segue events` writes the others when you need them:", events),
        *_section(
            "Segue no longer uses these files. You edited them, so they are kept. Delete them if you do not need them:",
            [name for name in kept if name not in events],
        ),
    ]


def _require_same_segue(project: Path, files: Files) -> None:
    record = read_record(project)
    upgrade = f"segue init --upgrade {shlex.quote(str(project))}"
    if any(record.get(name) != digest(content) for name, content in files.items()):
        advice = f"the project in {project} was made by a different Segue, or its upgrade did not finish.\n"
        advice += f"To move it to the installed Segue, keeping your edits:\n  {upgrade}"
        for name in record:
            if name.endswith(".whl") and digest_of(project / name) == record[name]:
                advice += "\nOr, to install the Segue that the project uses:\n"
                advice += f"  pip install --force-reinstall {shlex.quote(str(project / name))}"
        raise CommandError(advice)
    for name in files:
        if (name.endswith(".whl") or name == WHEEL_LOCK) and digest_of(project / name) != record[name]:
            raise CommandError(f"{project / name} is missing or has been changed. To write it again:\n  {upgrade}")


def _missing_imports(file: Path) -> Iterator[tuple[int, str]]:
    """The line and the name of each import of a module that the library does not have."""
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError:
        return  # Lambda's Python may be newer than this one, and accept the file.
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from ((node.lineno, alias.name) for alias in node.names if _is_missing(alias.name))
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level and _is_missing(node.module):
            yield node.lineno, node.module


def _is_missing(module: str) -> bool:
    package, *rest = module.split(".")
    if package not in LIBRARY:
        return False
    path = LIBRARY[package].joinpath(*rest)
    return not (path / "__init__.py").exists() and not path.with_suffix(".py").exists()


def _files_in(project: Path, *folders: str) -> list[str]:
    found = (file for folder in folders for file in (project / folder).rglob("[!.]*"))
    return sorted(file.relative_to(project).as_posix() for file in found if file.is_file() and file.suffix != ".pyc")


def _section(advice: str, lines: list[str]) -> list[str]:
    """The advice with its lines below it, or nothing if there are no lines."""
    return ["\n  ".join([advice, *lines])] if lines else []
