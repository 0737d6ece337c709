"""What each function needs in order to start."""

import subprocess
import sys

import pytest

from segue.aws import environment
from tests.ops.template import of_type, written
from tests.support.on_moto import ROOT

FUNCTIONS = {
    name.removesuffix("Function"): properties
    for name, properties in of_type(written(), "AWS::Serverless::Function").items()
    if name != "ConsoleFunction"
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_reads_exactly_the_variables_that_the_template_gives_it(name):
    given = {"LOG_TABLE", "DIRECTORY_TABLE", *FUNCTIONS[name]["Environment"]["Variables"]}
    assert {field.upper() for field in getattr(environment, name).model_fields} == given


@pytest.mark.parametrize(("variable", "value"), [("LOG_TABLE", None), ("LOG_TABLE", ""), ("AGENT_URL", "shop.example")])
def test_a_missing_or_wrong_variable_is_named(functions, monkeypatch, variable, value):
    monkeypatch.delenv(variable)
    if value is not None:
        monkeypatch.setenv(variable, value)
    with pytest.raises(environment.BadEnvironment, match=variable):
        environment.Reply.read()


def test_no_function_but_reply_loads_the_bot(functions):
    apps = ", ".join(f"functions.{name.lower()}.app" for name in FUNCTIONS if name != "Reply")
    code = f"import sys; sys.path += {sys.path!r}; import {apps}; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True).split()
    assert "segue.conversation.ingest" in modules
    assert not [name for name in modules if name.startswith(("segue.bot", "minijinja"))]
