"""Where the command keeps what is slow to make again. All of it may be deleted while no command runs."""

import os
from pathlib import Path


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "segue"
