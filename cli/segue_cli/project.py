"""Finds the folder that holds template.yaml: the user's project, or Segue's own."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
# Segue's own template, functions and example bot. A wheel has them inside this package, and a checkout around it.
ROOT = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parents[1]

# Paths in a project. A checkout has no RECORD.
RECORD = "segue.lock"
TEMPLATE = "template.yaml"
CORE_LOCK = "layers/core/requirements.lock"
REPLY_LOCK = "layers/core/reply.lock"


def find_project() -> Path | None:
    """The project that the current folder is in, if `segue init` made one there."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / RECORD).exists():
            return folder
        if (folder / TEMPLATE).exists():
            break
    return None
