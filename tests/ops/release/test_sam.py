"""`sam validate` and `sam build` on a project from `segue init`, and the sample events on what they build."""

import json
import platform
import re
import zipfile

import pytest

from segue_cli.project import ROOT
from tests.ops.release.runtime import PYTHON, Functions
from tests.ops.release.shell import run
from tests.ops.template import of_type, written
from tests.support.serving import SEGUE, eventually, serve

# An ELF file's machine field.
MACHINES = {"arm64": 183, "x86_64": 62}
NATIVE = "arm64" if platform.machine() in ("arm64", "aarch64") else "x86_64"
# A package with compiled code, one that is also in the core layer, and a failure that quotes the customer.
REQUIREMENTS = "markupsafe\nurllib3\n"
ACTION = """

@action(read_only=True)
def find_product(call):
    import markupsafe._speedups
    raise LookupError(call.slots["product_id"])
"""


def edit(file, change):
    file.write_text(change(file.read_text()))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sam") / "my shop"
    run(SEGUE, "init", folder)
    (folder / "layers/bot/requirements.txt").write_text(REQUIREMENTS)
    edit(folder / "layers/bot/actions.py", lambda text: text + ACTION)
    return folder


def build(project, architecture, *options):
    edit(project / "template.yaml", lambda text: re.sub(r"(?<= Architectures: \[)\w+", architecture, text))
    run("sam", "build", "--build-dir", f".aws-sam/{architecture}", *options, cwd=project)
    return project / ".aws-sam" / architecture


@pytest.fixture(scope="module")
def functions(project, tmp_path_factory):
    return Functions(build(project, NATIVE, "--parallel"), tmp_path_factory.mktemp("runtime"))


@pytest.fixture(scope="module")
def invoke(functions, project, peer, tmp_path_factory):
    """Follows docs/local-invoke.md, with a loopback emulator in place of the container."""
    with serve(tmp_path_factory.mktemp("emulator")) as served:
        run(SEGUE, "events", "--emulator", served.aws_endpoint, cwd=project)
        text = (project / "events/env.json").read_text().replace("http://segue-aws:4566", served.aws_endpoint)
        overrides = json.loads(text)["Parameters"]

        def call(name, event, change=str, **variables):
            payload = change((project / event).read_text()).encode()
            outcome = functions.invoke(name, payload, overrides | variables)
            assert outcome.kind == "response", outcome
            return outcome

        yield call


def test_the_project_is_valid(project):
    run("sam", "validate", "--lint", cwd=project)


def test_the_layers_are_built_for_lambda(project):
    built = build(project, "arm64")
    binaries = list(built.glob("*Layer/**/*.so"))
    assert {file.parent.name for file in binaries} >= {"markupsafe", "pydantic_core", "regex", "tokenizers"}
    assert {file.read_bytes()[18] for file in binaries} == {MACHINES["arm64"]}
    magic = run(PYTHON, "-c", "import importlib.util as u; print(u.MAGIC_NUMBER.hex())").strip()
    for source in built.glob("*Layer/**/*.py"):
        bytecode = source.parent / f"__pycache__/{source.stem}.cpython-313.pyc"
        # Flags of 1 mean hash-based and unchecked.
        assert bytecode.read_bytes()[:8].hex() == magic + "01000000"
    core, bot = ({path.name for path in built.glob(f"{name}Layer/python/urllib3-*")} for name in ("Core", "Bot"))
    assert core == bot != set()


@pytest.mark.parametrize("architecture", MACHINES)
def test_the_largest_encoder_leaves_40_mb_for_the_bots_own_packages(tmp_path, architecture):
    run(SEGUE, "init", tmp_path)
    (tmp_path / "layers/bot/bot.yml").write_text("language: zh")
    built = build(tmp_path, architecture, "ReplyFunction")
    assert list(built.glob("ReplyLayer/python/segue_encoder/*multilingual*/weights.npz"))
    assert sum(file.stat().st_size for file in built.rglob("*") if file.is_file()) < (250 - 40) * 2**20


def test_a_bot_with_errors_is_not_built(project):
    broken = project / "layers/bot/flow_config/broken.yml"
    broken.write_text("flows: 7")
    try:
        assert "broken.yml:1: error" in run("sam", "build", "BotLayer", cwd=project, status=1)
    finally:
        broken.unlink()


def test_a_wheel_with_another_hash_is_not_installed(tmp_path):
    run(SEGUE, "init", tmp_path)
    [wheel] = tmp_path.glob("layers/core/*.whl")
    with zipfile.ZipFile(wheel, "a") as archive:
        archive.writestr("segue/extra.py", "")
    assert "Hash mismatch" in run("sam", "build", "CoreLayer", cwd=tmp_path, status=1)


def test_the_repository_builds_from_its_source(tmp_path):
    run("git", "clone", ROOT, tmp_path)
    run("sam", "build", "ConsoleFunction", cwd=tmp_path)
    assert (tmp_path / ".aws-sam/build/CoreLayer/python/segue_console/static/widget.js").exists()


def test_each_documented_command_works(invoke, peer):
    commands = re.findall(r"sam local invoke (\w+) -e (\S+\.json)", (ROOT / "docs/local-invoke.md").read_text())
    assert {name for name, _ in commands} == set(of_type(written(), "AWS::Serverless::Function"))
    answers = {}
    for name, event in commands:
        outcome = invoke(name, event)
        if "deliver" in event:
            outcome = eventually(lambda: (again := invoke(name, event)).answer["status"] != "waiting" and again)  # noqa: B023
        assert not re.search('"level":"(WARNING|ERROR)"', outcome.log), outcome.log
        answers[event.removeprefix("events/").removesuffix(".json")] = outcome.answer
    statuses = {name: answers[name]["statusCode"] for name in ("ingest", "api", "socket", "console")}
    assert statuses == {"ingest": 202, "api": 200, "socket": 200, "console": 200}
    assert (answers["reply"]["status"], answers["reply-deliver"]["status"]) == ("waiting", "finished")
    assert "order number" in json.loads(answers["api"]["body"])["events"][-1]["content"]
    assert (answers["relay"], answers["reporter"], answers["recover"]) == ({}, *[{"batchItemFailures": []}] * 2)

    history = {"HISTORY_URL": f"{peer.origin}/history"}
    assert '"reports":1' in invoke("RelayFunction", "events/relay.json", **history).log
    invoke("ReporterFunction", "events/reporter.json", **history)
    assert list(peer.reported("sample").values()) == json.loads(answers["api"]["body"])["events"]


def test_an_actions_failure_is_logged_once_without_its_slots_and_counted(invoke):
    def shopper(text):
        return text.replace('"sample"', '"shopper"').replace('"sample\\"', '"shopper\\"')

    def question(text):
        return shopper(text).replace("Where is my order?", "How much is P-204?")

    invoke("IngestFunction", "events/ingest.json", question)
    log = invoke("ReplyFunction", "events/reply.json", shopper).log
    records = [json.loads(line) for line in log.splitlines()]
    errors = [record["message"] for record in records if record.get("level") == "ERROR"]
    assert len([message for message in errors if "LookupError at actions.py" in message]) == 1
    [metrics] = [record for record in records if "_aws" in record]
    assert (metrics["service"], sum(metrics["error_count"])) == ("sample", len(errors))
    assert "P-204" not in log
