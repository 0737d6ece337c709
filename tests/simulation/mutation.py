"""Takes one rule out of the real code, and looks for a schedule that notices."""

import ast
import inspect
import textwrap
from itertools import count, islice

import pytest

from tests.simulation.schedule import simulate
from tests.simulation.world import THEMES

MAX_SCHEDULES = 5000


def mutated(function, old, new):
    """The text is matched against the function as Python prints it, so comments and line breaks do not matter."""
    [tree] = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    tree.body = tree.body[bool(ast.get_docstring(tree)) :]
    source, old = ast.unparse(tree), old.replace('"', "'")
    assert source.count(old) == 1, f"{function.__qualname__} has changed: update its mutation"
    defined = {}
    exec(source.replace(old, new), function.__globals__, defined)
    return defined[function.__name__].__code__


def require_caught(theme, promises, function, old, new):
    """One of the promises must break, on a seed of this theme that passes with the rule in place."""
    seeds = islice((seed for seed in count() if THEMES[seed % len(THEMES)] == theme), MAX_SCHEDULES)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(function, "__code__", mutated(function, old, new))
        failures = (verdict for verdict in map(simulate, seeds) if verdict.failure)
        caught = next((verdict for verdict in failures if verdict.failure.split(":")[0] in promises.split()), None)
    assert caught, f"no schedule broke any of {promises}"
    assert not simulate(caught.seed).failure
