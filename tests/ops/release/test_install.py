"""Segue as pip installs it, used outside the checkout."""

import sys
import zipfile

import pytest

from segue_cli.project import ROOT
from tests.ops.release.shell import UV, run
from tests.support.serving import SEGUE, eventually, serve

LITTER = ("layers/bot/.env", "layers/bot/prod.env", "functions/api/__pycache__/app.pyc", "cli/segue_cli/.DS_Store")


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The last commit, with the litter of a working folder."""
    folder = tmp_path_factory.mktemp("clone")
    run("git", "clone", ROOT, folder)
    for name in LITTER:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("KEY=secret")
    return folder


@pytest.fixture(scope="module")
def wheel(clone):
    run(UV, "build", "--wheel", cwd=clone)
    return next(clone.glob("dist/*.whl"))


def test_a_projects_wheel_has_the_same_files_and_installs_the_segue_that_made_it(wheel, tmp_path):
    def files(path):
        return {name for name in zipfile.ZipFile(path).namelist() if ".dist-info/" not in name}

    run(SEGUE, "init", tmp_path / "shop")
    [kept] = tmp_path.glob("shop/layers/core/*.whl")
    assert files(kept) == files(wheel)
    run("python3.13", "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", kept)
    run(tmp_path / "venv/bin/segue", "init", tmp_path / "twin")
    assert (tmp_path / "twin/layers/core" / kept.name).read_bytes() == kept.read_bytes()


def test_the_wheel_holds_the_committed_product_and_nothing_else(clone, wheel):
    names = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    product = ("cli", "events", "functions", "layers", "statemachine", "template.yaml", "samconfig.toml")
    homes = {"segue_cli/shipped/": "", "segue_cli/": "cli/segue_cli/", "segue": "layers/core/segue"}
    sources = {
        next(home + name.removeprefix(at) for at, home in homes.items() if name.startswith(at)) for name in names
    }
    assert sources == set(run("git", "ls-files", *product, cwd=clone).splitlines()) - {
        "layers/core/reply.in",
        "layers/core/requirements.in",
    }
    assert "segue/__init__.py" in names


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize("python", [sys.executable, "python3.13"], ids=["this-python", "python3.13"])
def test_an_installed_segue_makes_a_project_and_holds_a_conversation(python, source, clone, wheel, tmp_path):
    run(python, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", wheel if source == "wheel" else f"git+{clone.as_uri()}")
    segue = tmp_path / "venv/bin/segue"
    run(segue, "init", "shop", cwd=tmp_path)
    run(segue, "test", cwd=tmp_path / "shop")
    # The record lists every file by its hash, so this is the project that the checkout makes.
    own = "import sys; sys.path[:0] = ['cli', 'layers/core']; import segue_cli.__main__"
    run(sys.executable, "-c", own, "init", tmp_path / "twin", cwd=clone)
    assert (tmp_path / "shop/segue.lock").read_text() == (tmp_path / "twin/segue.lock").read_text()
    with serve(tmp_path, command=segue, cwd=tmp_path / "shop") as served:
        served.say("me", "Where is my order?")
        eventually(lambda: "order number" in " ".join(served.heard("me")))
        served.say("me", "100245")
        eventually(lambda: "PK542001" in " ".join(served.heard("me")))
