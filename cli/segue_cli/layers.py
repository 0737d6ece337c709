"""Builds the Lambda layers. `out` is a layer's python/ folder, and `root` is the project, which has the lock files.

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
from segue_cli.encoder.choice import encoder_or_words, required_encoder
from segue_cli.errors import CommandError
from segue_cli.project import CORE_LOCK, REPLY_LOCK

# Lambda's Python runs on Amazon Linux 2023, which has glibc 2.34.
PLATFORMS = {"arm64": "aarch64-manylinux_2_34", "x86_64": "x86_64-manylinux_2_34"}
ENCODERS = "segue_encoder"

# Lambda allows 250 MB for all the layers together, so the reply layer leaves these out.
_NEVER_USED = ("numpy/**/tests", "numpy/f2py", "numpy/_core/include", "opencc/clib/bin", "**/*.a", "**/*.pyi")
_ONLY_FOR_THE_ENCODER = ("numpy*", "tokenizers*")


@dataclass(frozen=True)
class Target:
    # The name of Lambda's runtime, such as python3.13. It is also the command that starts that Python.
    python: str
    architecture: str


def write_core(out: Path, root: Path, target: Target | None = None) -> None:
    """Without a target no dependency is installed, because the local stack imports them from this environment."""
    for name, package in LIBRARY.items():
        shutil.copytree(package, out / name, ignore=shutil.ignore_patterns("__pycache__"))
    if target:
        _install_lock(root / CORE_LOCK, out, target)
    _compile(out, target)


def write_reply(bot: Bot, out: Path, root: Path, target: Target | None = None) -> None:
    """The local stack's layer is empty. It copies a layer for each worker, so its workers share the cache's encoder."""
    out.mkdir(parents=True)
    if not target:
        return
    encoder = required_encoder(bot)
    _install_lock(root / REPLY_LOCK, out, target)
    for pattern in _NEVER_USED if encoder else (*_NEVER_USED, *_ONLY_FOR_THE_ENCODER):
        for path in list(out.glob(pattern)):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
    if encoder:
        shutil.copytree(encoder.folder, out / ENCODERS / encoder.folder.name)
    _compile(out, target)


def write_bot(bot: Bot, out: Path, root: Path, target: Target | None = None) -> None:
    encoder = required_encoder(bot) if target else encoder_or_words(bot)
    write_package(bot, out, encoder, Path(ENCODERS) if target else None)
    requirements = bot.folder / "requirements.txt"
    if requirements.is_file() and re.search(rb"(?m)^[ \t]*[^#\s]", requirements.read_bytes()):
        _install_beside_core(requirements, out, root, target)
    elif not target:
        return
    _compile(out, target)


def _install_beside_core(requirements: Path, out: Path, root: Path, target: Target | None) -> None:
    """Lambda unpacks all the layers into one folder, so a package that is in two must be the same in both."""
    core_lock, reply_lock = root / CORE_LOCK, root / REPLY_LOCK
    with NamedTemporaryFile("w", suffix=".txt") as provided:
        # Skip `segue` if the bot lists it. The package of that name on PyPI is a different project.
        print("segue", file=provided, flush=True)
        options = (
            "--constraints",
            core_lock.as_uri(),
            "--constraints",
            reply_lock.as_uri(),
            "--excludes",
            provided.name,
        )
        if not target and not _install(requirements, out, target, *options, "--offline"):
            return  # uv's cache had everything.
        if error := _install(requirements, out, target, *options):
            raise CommandError(
                f"{requirements} cannot be installed. It must allow the versions in {core_lock} and {reply_lock},"
                f" and a package with compiled code needs a wheel for the platform.\n{error}"
            )


def _install_lock(lock: Path, out: Path, target: Target) -> None:
    if error := _install(lock, out, target, "--require-hashes", "--no-deps"):
        raise CommandError(f"{lock} cannot be installed:\n{error}")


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
