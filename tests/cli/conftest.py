import logging
import sys

import pytest

from segue_cli.main import main
from tests.cli.bots import write_bot


@pytest.fixture
def segue(tmp_path, capsys, monkeypatch):
    """Runs a command in this process, in a bot's folder, and undoes what it does to the process."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(logging.getLogger("segue"), "handlers", [])
    monkeypatch.setattr(logging.getLogger("segue"), "propagate", True)

    def run(*words, files=None):
        status = main([*words, "--bot", str(write_bot(tmp_path, files))])
        return status, "".join(capsys.readouterr())

    return run
