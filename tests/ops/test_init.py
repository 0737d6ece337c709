import hashlib
import json
import os
import runpy
import shutil
import subprocess
import sys
import tomllib
import zipfile
from itertools import count
from pathlib import Path

import pytest

from segue_cli import scaffold
from segue_cli.main import main
from segue_cli.project import ROOT
from segue_cli.project_checks import checked_root
from segue_cli.stack import Stack
from tests.ops.template import written
from tests.support.serving import HTTP, SEGUE, eventually, serve

# A small project with the layout of Segue 0.1.0, which copied its source code.
COPIED = {
    "cli/segue_cli/main.py": b"old",
    "cli/segue_cli/local/door.py": b"old",
    "events/env.json": b"old",
    "events/ingest.json": b"old",
    "events/prepare.py": b"old",
    "functions/api/app.py": b"from segue.edge.http import Api\n",
    "functions/console/app.py": b"old",
    "functions/console/static/assets/chat.css": b"old",
    "functions/console/static/widget.js": b"old",
    "functions/relay/app.py": b"from segue.usecases.relay import relay\n",
    "layers/Makefile": b"old",
    "layers/core/segue/__init__.py": b"old",
    "layers/core/segue/model/base.py": b"old",
    "template.yaml": (ROOT / "template.yaml").read_bytes(),
}
EDITED = (
    "cli/segue_cli/main.py",
    "events/env.json",
    "events/prepare.py",
    "functions/api/app.py",
    "functions/console/static/assets/chat.css",
    "layers/bot/actions.py",
    "layers/core/segue/added.py",
    "layers/core/segue/model/base.py",
    "samconfig.toml",
    "template.yaml",
)


def snapshot(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def project(tmp_path):
    assert main(["init", str(tmp_path / "my shop")]) == 0
    return tmp_path / "my shop"


@pytest.fixture
def release(monkeypatch):
    """Stands for installing a newer Segue, in which some files have changed and others, given as None, have gone."""

    def install(changes):
        files = {name: content for name, content in (scaffold.segue_files() | changes).items() if content is not None}
        monkeypatch.setattr(scaffold, "segue_files", lambda: files)

    return install


@pytest.fixture
def old_project(tmp_path):
    folder = tmp_path / "old shop"
    record = {"files": {name: hashlib.sha256(content).hexdigest() for name, content in COPIED.items()}}
    scaffold.write_files(folder, COPIED | {"segue.lock": json.dumps(record).encode()})
    scaffold.write_files(folder, {"cli/segue_cli/local/__pycache__/door.cpython-313.pyc": b""})
    return folder


def edit(project, *names):
    """Returns the new content of each file."""
    edits = {name: snapshot(project).get(name, b"") + b"\n# mine\n" for name in names}
    scaffold.write_files(project, edits)
    return edits


def refusal(project, *words):
    done = subprocess.run([SEGUE, *words], cwd=project, capture_output=True, text=True, timeout=120)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stderr


def upgrade(project):
    return main(["init", "--upgrade", str(project)])


def test_a_project_has_all_that_its_template_names_and_no_litter(project):
    for resource in written(project)["Resources"].values():
        properties = resource.get("Properties", {})
        for key in properties.keys() & {"CodeUri", "ContentUri", "DefinitionUri"}:
            assert (project / properties[key]).exists()
    assert [name for name in snapshot(project) if "/." in f"/{name}" or name.endswith(".pyc")] == [".gitignore"]


def test_a_project_has_a_stack_of_its_own(project):
    config = tomllib.loads((project / "samconfig.toml").read_text())["default"]
    assert config["deploy"]["parameters"]["stack_name"] == "segue-my-shop"
    assert config["local_invoke"]["parameters"]["docker_network"] == "segue"


def test_a_project_has_few_files_beside_its_bot(project):
    assert len([name for name in snapshot(project) if not name.startswith("layers/bot/")]) <= 30


def test_a_project_gets_the_examples_articles(project):
    assert {"en/shipping.md", "zh/shipping.md"} <= set(snapshot(project / "layers/bot/knowledge"))


def test_the_pinned_wheel_passes_the_bots_tests_and_makes_the_same_project(project, tmp_path):
    path, pin = (project / "layers/core/wheel.lock").read_text().split()
    assert pin == f"--hash=sha256:{hashlib.sha256((project / path).read_bytes()).hexdigest()}"
    zipfile.ZipFile(project / path).extractall(tmp_path / "installed")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "installed")}
    for words in (["test", "--language=en"], ["init", tmp_path / "twin/my shop"]):
        subprocess.run([sys.executable, "-m", "segue_cli", *words], cwd=project, env=environment, check=True)
    twin = snapshot(tmp_path / "twin/my shop")
    assert twin == {name: content for name, content in snapshot(project).items() if "__pycache__" not in name}


def test_a_users_bot_and_readme_stand_in_for_the_examples(tmp_path):
    (tmp_path / "layers/bot").mkdir(parents=True)
    mine = {"README.md": b"mine", "layers/bot/bot.yml": b"language: zh", "notes.txt": b"mine"}
    for name, content in mine.items():
        (tmp_path / name).write_bytes(content)
    assert main(["init", str(tmp_path)]) == 0
    assert mine.items() <= snapshot(tmp_path).items()
    assert list(snapshot(tmp_path / "layers/bot")) == ["bot.yml"]


def test_nothing_is_written_where_a_users_file_is_in_the_way(tmp_path, capsys):
    (tmp_path / "template.yaml").write_text("mine")
    assert main(["init", str(tmp_path)]) == 1
    assert "template.yaml" in capsys.readouterr().err
    assert snapshot(tmp_path) == {"template.yaml": b"mine"}


def test_a_second_init_changes_nothing_and_points_to_upgrade(project, capsys):
    before = snapshot(project)
    assert main(["init", str(project)]) == 1
    assert "--upgrade" in capsys.readouterr().err
    assert snapshot(project) == before


def test_an_upgrade_renews_segue_and_keeps_the_bot_and_the_users_edits(project, release):
    for name in ("layers/bot/actions.py", "samconfig.toml", "template.yaml", "functions/mine.py"):
        (project / name).write_bytes(b"mine")
    (project / "layers/bot/bot.yml").unlink()
    before = snapshot(project)
    release({"functions/api/app.py": b"new", "functions/new/app.py": b"new", "functions/relay/app.py": None})
    assert upgrade(project) == 0
    after = snapshot(project)
    changed = {name for name in before | after if before.get(name) != after.get(name)}
    assert changed == {"functions/api/app.py", "functions/new/app.py", "functions/relay/app.py", "segue.lock"}


def test_a_file_that_both_have_changed_is_left_for_the_user_to_merge(project, release, capsys):
    for name in ("template.yaml", "functions/relay/app.py"):
        (project / name).write_bytes(b"mine")
    release({"template.yaml": b"new", "functions/relay/app.py": None})
    assert upgrade(project) == 1
    assert "template.yaml.segue-new" in capsys.readouterr().out
    expected = {"template.yaml": b"mine", "template.yaml.segue-new": b"new", "functions/relay/app.py": b"mine"}
    assert expected.items() <= snapshot(project).items()
    assert upgrade(project) == 1
    (project / "template.yaml.segue-new").unlink()
    assert upgrade(project) == 0
    assert (project / "template.yaml").read_bytes() == b"mine"


def test_windows_line_ends_are_no_edit(project, release):
    (project / "template.yaml").write_bytes((ROOT / "template.yaml").read_bytes().replace(b"\n", b"\r\n"))
    release({"template.yaml": b"new"})
    assert upgrade(project) == 0
    assert (project / "template.yaml").read_bytes() == b"new"


@pytest.mark.parametrize("record", [None, b"<<<<<<< HEAD"])
def test_an_upgrade_needs_the_record(tmp_path, record, capsys):
    if record:
        (tmp_path / "segue.lock").write_bytes(record)
    assert upgrade(tmp_path) == 1
    assert "segue.lock" in capsys.readouterr().err
    assert not (tmp_path / "template.yaml").exists()


def test_an_unedited_copy_of_segue_becomes_the_same_as_a_new_project(old_project, project):
    assert upgrade(old_project) == 0
    new = snapshot(project)
    assert snapshot(old_project) == {name: new[name] for name in ("segue.lock", *scaffold.read_record(project))}
    assert not any((old_project / name).exists() for name in ("cli", "events", "layers/core/segue"))


def test_converting_keeps_every_edit_and_gives_the_same_advice_each_time(old_project, capsys):
    edits = edit(old_project, *EDITED)
    assert upgrade(old_project) == 1
    advice, after = capsys.readouterr().out, snapshot(old_project)
    assert edits.items() <= after.items()
    sections = {line.strip(): part for part in advice.split("\n\n") for line in part.splitlines() if line[0] == " "}
    expected = {
        "functions/api/app.py.segue-new": "both changed",
        "cli/segue_cli/main.py": "no effect",
        "layers/core/segue/added.py": "no effect",
        "layers/core/segue/model/base.py": "no effect",
        "functions/console/static/assets/chat.css": "served in place of",
        "events/env.json": "sample events",
        "events/prepare.py": "no longer uses",
    }
    assert sections.keys() == expected.keys()
    assert all(words in sections[name] for name, words in expected.items())
    assert (upgrade(old_project), capsys.readouterr().out, snapshot(old_project)) == (1, advice, after)


def test_an_edited_static_file_is_still_served(old_project, monkeypatch):
    edit(old_project, "functions/console/static/assets/chat.css")
    assert upgrade(old_project) == 0
    monkeypatch.setenv("WEBSOCKET_URL", "wss://sockets.example/live")
    handler = runpy.run_path(str(old_project / "functions/console/app.py"))["handler"]
    assert handler({"rawPath": "/assets/chat.css", "headers": {}}, None)["body"] == "old\n# mine\n"
    assert "import" in handler({"rawPath": "/widget.js", "headers": {}}, None)["body"]


def test_an_upgrade_stopped_at_any_step_is_finished_by_the_next(old_project, tmp_path, monkeypatch):
    edit(old_project, *EDITED)
    files = scaffold.segue_files()
    monkeypatch.setattr(scaffold, "segue_files", lambda: files)
    whole = shutil.copytree(old_project, tmp_path / "whole")
    scaffold.upgrade(whole)

    def stopped(folder, last_step):
        steps = count()

        def stopping(change):
            def step(path, *arguments):
                if next(steps) < last_step:
                    return change(path, *arguments)
                if change.__name__ == "write_bytes":
                    change(path, b"half")
                raise KeyboardInterrupt

            return step

        with monkeypatch.context() as patch:
            for name in ("write_bytes", "replace", "unlink", "rmdir"):
                patch.setattr(Path, name, stopping(getattr(Path, name)))
            try:
                scaffold.upgrade(folder)
            except KeyboardInterrupt:
                return True
        return False

    for last_step in count():
        folder = shutil.copytree(old_project, tmp_path / str(last_step))
        if not stopped(folder, last_step):
            break
        scaffold.upgrade(folder)
        assert snapshot(folder) == snapshot(whole)
    assert last_step > len(files)


def test_a_merge_in_progress_is_not_overwritten(old_project, release, capsys):
    edit(old_project, "functions/api/app.py")
    upgrade(old_project)
    edit(old_project, "functions/api/app.py.segue-new")
    before = snapshot(old_project)
    release({"functions/api/app.py": b"newer"})
    assert upgrade(old_project) == 1
    assert "you have edited functions/api/app.py.segue-new" in capsys.readouterr().err
    assert snapshot(old_project) == before


def test_an_upgrade_removes_nothing_outside_the_project(old_project, tmp_path):
    (old_project / "cli").rename(tmp_path / "cli")
    (old_project / "cli").symlink_to(tmp_path / "cli")
    before = snapshot(tmp_path / "cli")
    upgrade(old_project)
    assert snapshot(tmp_path / "cli") == before


@pytest.mark.parametrize("command", [("serve", "--port=0"), ("build", "core", "out")])
def test_a_project_is_refused_until_it_is_upgraded_and_merged(old_project, command):
    assert "segue init --upgrade" in refusal(old_project, *command)
    edit(old_project, "functions/api/app.py")
    upgrade(old_project)
    assert "functions/api/app.py.segue-new" in refusal(old_project, *command)
    (old_project / "functions/api/app.py.segue-new").unlink()
    assert "functions/api/app.py:1: segue.edge.http" in refusal(old_project, *command)


def test_a_project_of_another_segue_can_be_upgraded_or_have_its_segue_installed(tmp_path, release):
    [wheel] = [name for name in scaffold.segue_files() if name.endswith(".whl")]
    release({wheel: b"another"})
    scaffold.create(tmp_path)
    advice = refusal(tmp_path / "layers/bot", "serve", "--port=0")
    assert f"segue init --upgrade {tmp_path}" in advice
    assert f"pip install --force-reinstall {tmp_path / wheel}" in advice


def test_a_changed_wheel_is_refused_then_replaced_and_kept(project, monkeypatch):
    [wheel] = project.glob("layers/core/*.whl")
    wheel.write_bytes(b"mine")
    assert f"{wheel.name} is missing or has been changed" in refusal(project, "serve", "--port=0")
    assert upgrade(project) == 0
    assert [file.read_bytes() for file in project.glob("layers/core/*.old")] == [b"mine"]
    monkeypatch.chdir(project)
    assert checked_root() == project


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("Resources:", "Resources: [", "cannot read"),
        ("  LogTable:", "  MyTable:", "LogTable"),
        ("CodeUri: functions/api", "CodeUri: functions/gone", "functions/gone"),
    ],
)
def test_a_mistake_in_the_projects_template_is_named(project, old, new, named):
    (project / "template.yaml").write_text((project / "template.yaml").read_text().replace(old, new))
    assert named in refusal(project, "serve", "--port=0")


def test_serve_runs_the_projects_template_handlers_and_state_machine(project, tmp_path):
    for name, old, new in [
        ("template.yaml", "Path: /widget.js}}", "Path: /mine.js}}"),
        ("functions/console/app.py", '"static"', '"mine"'),
        ("statemachine/reply.asl.json", '"Comment": "', '"Comment": "Mine. '),
    ]:
        (project / name).write_text((project / name).read_text().replace(old, new, 1))
    scaffold.write_files(project, {"functions/console/mine/mine.js": b"// mine"})
    with serve(tmp_path, cwd=project) as served:
        assert HTTP.request("GET", f"{served.url}/mine.js").data == b"// mine"
        stack = Stack.local(served.aws_endpoint)
        machine = stack.client("stepfunctions").describe_state_machine(stateMachineArn=stack.resources["ReplyMachine"])
        assert "Mine. " in machine["definition"]
        served.say("me", "Where is my order?")
        eventually(lambda: "order number" in " ".join(served.heard("me")))


def test_sample_events_are_written_on_request_and_never_over_an_edit(project, monkeypatch):
    edits = edit(project, "events/env.json")
    monkeypatch.chdir(project)
    assert main(["events"]) == 0
    assert snapshot(project / "events") == snapshot(ROOT / "events") | {"env.json": edits["events/env.json"]}
