import ast
import re
import subprocess
import sys
import zipfile
from importlib.metadata import packages_distributions

import pytest

from segue_cli import layers
from segue_cli.bot.loading import load_bot
from segue_cli.errors import CommandError
from segue_cli.main import main
from segue_cli.project import ROOT
from tests.cli import bots


def pins(name):
    return set(re.findall(r"(?m)^[\w-]+==\S+", (ROOT / name).read_text()))


def imported(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


@pytest.fixture
def write_bot(tmp_path, monkeypatch):
    """Writes the layer of a bot with these requirements. The only packages to be had are the two made here."""
    (tmp_path / "bot").mkdir()
    (tmp_path / "wheels").mkdir()
    for name, requires in (("shop", "Requires-Dist: till\n"), ("till", "")):
        with zipfile.ZipFile(tmp_path / f"wheels/{name}-1.0-py3-none-any.whl", "w") as wheel:
            info = f"{name}-1.0.dist-info"
            wheel.writestr(f"{name}.py", "")
            wheel.writestr(f"{info}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n{requires}")
            wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr(f"{info}/RECORD", "")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "cache"))

    def write(requirements, encoding="utf-8"):
        text = f"--no-index\n--find-links ../wheels\n{requirements}\n"
        (tmp_path / "bot/requirements.txt").write_text(text, encoding=encoding)
        layers.write_bot(load_bot(tmp_path / "bot", needs_flows=False), tmp_path / "python", ROOT)
        return tmp_path / "python"

    return write


def packages_for(files):
    modules = {name for file in files for name in imported(file)} - sys.stdlib_module_names - {"segue", "segue_console"}
    owners = packages_distributions()
    # The boto3 stubs are imported only for type checking.
    return {owners[name][0].replace("_", "-").lower() for name in modules if not name.startswith("mypy_boto3")}


def test_the_layers_list_exactly_what_is_imported():
    bot = set(ROOT.glob("layers/core/segue/bot/**/*.py"))
    shared = packages_for({*ROOT.glob("layers/core/segue*/**/*.py"), *ROOT.glob("functions/*/*.py")} - bot)
    core, reply = (
        set(re.findall(r"(?m)^[\w-]+$", (ROOT / f"layers/core/{name}.in").read_text()))
        for name in ("requirements", "reply")
    )
    # `zoneinfo` reads tzdata without an import.
    assert (core, reply) == (shared | {"tzdata"}, packages_for(bot) - shared)
    for listed, lock in ((core, "requirements"), (reply, "reply")):
        assert listed <= {pin.partition("==")[0] for pin in pins(f"layers/core/{lock}.lock")}


@pytest.mark.parametrize("write", [layers.write_bot, layers.write_reply])
def test_a_layer_for_lambda_is_not_built_without_its_encoder(tmp_path, write):
    bot = load_bot(bots.write_bot(tmp_path / "bot", {"bot.yml": "encoder: ./gone"}))
    with pytest.raises(CommandError, match="gone is not available"):
        write(bot, tmp_path / "python", ROOT, layers.Target("python3.13", "arm64"))


@pytest.mark.parametrize("lock", ["layers/core/requirements.lock", "layers/core/reply.lock", "layers/tools.lock"])
def test_builds_use_the_versions_that_are_tested_by_hash_from_any_index(lock):
    text = (ROOT / lock).read_text()
    assert pins(lock) <= pins("requirements.lock")
    assert len(re.findall(r"==.*\\\n +--hash=sha256:", text)) == len(pins(lock)) > 0
    assert "://" not in text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_bots_requirements_and_theirs_go_into_its_layer(write_bot, encoding):
    out = write_bot("shop\nsegue", encoding)
    assert {path.name for path in out.glob("*.py")} == {"shop.py", "till.py"}
    assert not (out / "segue").exists()


def test_a_requirement_that_would_replace_a_core_package_is_refused(write_bot):
    with pytest.raises(CommandError, match=r"(?s)requirements.txt cannot be installed.*pydantic<2.*pydantic==2"):
        write_bot("pydantic<2")


def test_a_bot_with_no_requirements_runs_no_installer(tmp_path, monkeypatch):
    monkeypatch.delattr(layers, "subprocess")
    (tmp_path / "bot").mkdir()
    (tmp_path / "bot/requirements.txt").write_bytes(b"# none\r\n\r\n  # at all\r\n")
    layers.write_bot(load_bot(tmp_path / "bot", needs_flows=False), tmp_path / "python", ROOT)
    assert [path.name for path in (tmp_path / "python").iterdir()] == ["segue_bot"]


def test_the_console_function_imports_only_the_standard_library():
    # -S hides every installed package.
    command = [sys.executable, "-S", "-c", "import app, sys; assert 'segue' not in sys.modules"]
    environment = {"PYTHONPATH": str(ROOT / "layers/core"), "WEBSOCKET_URL": "wss://sockets.example/live"}
    subprocess.run(command, cwd=ROOT / "functions/console", env=environment, check=True)


def test_a_build_leaves_an_existing_folder_alone(tmp_path, capsys):
    (tmp_path / "python").mkdir()
    assert main(["build", "bot", str(tmp_path)]) == 1
    assert "exists already" in capsys.readouterr().err
