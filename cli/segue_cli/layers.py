"""Builds the Lambda layers. `out` is a layer's python/ folder, and `core_lock` pins the library's dependencies.

With a target, a layer is built for Lambda. Without one it is for the local stack, which runs in this Python.
"""

import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile

from uv import find_uv_bin

from segue_cli.bot.folder import Bot
from segue_cli.bot.package import write_package
from segue_cli.distribution import LIBRARY
from segue_cli.errors import CommandError

# Lambda's Python runs on Amazon Linux 2023, which has glibc 2.34.
PLATFORMS = {"arm64": "aarch64-manylinux_2_34", "x86_64": "x86_64-manylinux_2_34"}


@dataclass(frozen=True)
class Target:
    # The name of Lambda's runtime, such as python3.13. It is also the command that starts that Python.
    python: str
    architecture: str


def write_core(out: Path, core_lock: Path, target: Target | None = None) -> None:
    """Without a target no dependency is installed, because the local stack imports them from this environment."""
    for name, package in LIBRARY.items():
        shutil.copytree(package, out / name, ignore=shutil.ignore_patterns("__pycache__"))
    if target and (error := _install(core_lock, out, target, "--require-hashes")):
        raise CommandError(f"{core_lock} cannot be installed:\n{error}")
    _compile(out, target)


def write_bot(bot: Bot, out: Path, core_lock: Path, target: Target | None = None) -> None:
    write_package(bot, out)
    requirements = bot.folder / "requirements.txt"
    if requirements.is_file() and re.search(rb"(?m)^[ \t]*[^#\s]", requirements.read_bytes()):
        _install_beside_core(requirements, out, core_lock, target)
    elif not target:
        return
    _compile(out, target)


def _install_beside_core(requirements: Path, out: Path, core_lock: Path, target: Target | None) -> None:
    """Lambda unpacks both layers into one folder, so a package that is in both must be the same in both."""
    with NamedTemporaryFile("w", suffix=".txt") as provided:
        # Skip `segue` if the bot lists it. The package of that name on PyPI is a different project.
        print("segue", file=provided, flush=True)
        options = ("--constraints", core_lock.as_uri(), "--excludes", provided.name)
        if not target and not _install(requirements, out, target, *options, "--offline"):
            return  # uv's cache had everything.
        if error := _install(requirements, out, target, *options):
            raise CommandError(
                f"{requirements} cannot be installed. It must allow the versions in {core_lock},"
                f" and a package with compiled code needs a wheel for the platform.\n{error}"
            )


def _install(requirements: Path, out: Path, target: Target | None, *options: str) -> str | None:
    """Returns uv's error message, or None if it succeeds."""
    command = [find_uv_bin(), "pip", "install", "--quiet", "--no-editable", "--link-mode=copy", *options]
    command += ["--requirements", requirements.name, "--target", str(out.resolve())]
    command += ["--python", target.python if target else sys.executable]
    if target:
        command += ["--python-platform", PLATFORMS[target.architecture]]
    done = subprocess.run(command, cwd=requirements.parent, capture_output=True, text=True)
    # Installed scripts contain the path of this machine's Python, and Lambda never runs them.
    shutil.rmtree(out / "bin", ignore_errors=True)
    return (done.stderr.strip() or f"uv exited with {done.returncode}") if done.returncode else None


def _compile(out: Path, target: Target | None) -> None:
    """Writes bytecode, which Lambda cannot do itself. It ignores file times, because zipping resets them."""
    options = ["-qq", "-f", "--invalidation-mode=unchecked-hash", "-s", str(out)]
    # Some packages carry files that are not meant to compile, so a failure here is no error.
    command = [target.python if target else sys.executable, "-I", "-m", "compileall", *options, str(out)]
    # Use a separate process group, so that Ctrl-C prints no traceback.
    subprocess.run(command, process_group=0)
