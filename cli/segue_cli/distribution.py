"""Reads the files of the Segue that is running, and packs them into the wheel that a project keeps.

pip does not keep the wheel that it installed, and a build backend would have to be downloaded. So the wheel is
written here. Its bytes depend only on the content of the files. A checkout, an installation of that checkout and an
installation of this wheel all give the same wheel, and so its hash shows whether two Segues are the same.
"""

import hashlib
import io
from base64 import urlsafe_b64encode
from importlib import metadata
from pathlib import Path
from zipfile import ZipFile, ZipInfo

import segue
import segue_console
from segue_cli.project import CORE_LOCK, REPLY_LOCK, ROOT, TEMPLATE

# The content of each file, by its relative path.
Files = dict[str, bytes]

# The packages that go into the core layer.
LIBRARY = {"segue": Path(segue.__file__).parent, "segue_console": Path(segue_console.__file__).parent}
# What a project gets from ROOT, and an upgrade renews.
STACK = ("layers/Makefile", "layers/tools.lock", CORE_LOCK, REPLY_LOCK, TEMPLATE, "functions", "statemachine")

# These two must agree with the wheel section of pyproject.toml. `make test-release` compares them.
_SHIPPED = (*STACK, "events", "layers/bot", "samconfig.toml")
_NEVER_SHIPPED = (".*", "*.env", "*~", "__pycache__")


def read_files(folder: Path, *names: str) -> Files:
    """Reads the named files in `folder`, and everything in the named folders."""
    files: Files = {}
    for name in names:
        path = folder / name
        if path.is_file():
            files[name] = path.read_bytes()
        # In an installed Segue, ROOT is inside the command's package. It is read separately.
        elif path != ROOT:
            children = [child for child in sorted(path.iterdir()) if not any(map(child.match, _NEVER_SHIPPED))]
            files |= read_files(folder, *(f"{name}/{child.name}" for child in children))
    return files


def build_wheel() -> tuple[str, bytes]:
    """Returns the wheel's file name and its content."""
    installed = metadata.distribution("segue")
    stem = f"segue-{installed.version}"
    files = {f"segue_cli/shipped/{name}": content for name, content in read_files(ROOT, *_SHIPPED).items()}
    for package in (*LIBRARY.values(), Path(__file__).parent):
        files |= read_files(package.parent, package.name)
    files |= {f"{stem}.dist-info/{name}": text.encode() for name, text in _describe(installed).items()}
    record = f"{stem}.dist-info/RECORD"
    files[record] = "".join([*(_record_line(name, files[name]) for name in files), f"{record},,\n"]).encode()
    wheel = io.BytesIO()
    with ZipFile(wheel, "w") as archive:
        for name, content in files.items():
            # ZipInfo has a fixed date and no compression. Compressed bytes would depend on the version of zlib.
            entry = ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content)
    return f"{stem}-py3-none-any.whl", wheel.getvalue()


def _describe(installed: metadata.Distribution) -> dict[str, str]:
    fields = ("Name", "Version", "Requires-Python", "Requires-Dist")
    lines = [f"{field}: {value}\n" for field in fields for value in sorted(installed.metadata.get_all(field, []))]
    return {
        "METADATA": "".join(["Metadata-Version: 2.1\n", *lines]),
        "WHEEL": "Wheel-Version: 1.0\nGenerator: segue\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": installed.read_text("entry_points.txt") or "",
    }


def _record_line(name: str, content: bytes) -> str:
    digest = urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"
