"""What a bot's actions.py defines, read from its syntax: its code is not run and its imports need not be installed."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from segue_cli.bot.problems import Unreadable
from segue_cli.bot.yaml_file import Place

_WRITING = re.compile(r"(segue\.)?action(\((read_only=False)?\))?")


@dataclass
class ActionsFile:
    # Every name at the top of the module that may be an action, imported ones included.
    names: set[str] = field(default_factory=set)
    undecorated: dict[str, Place] = field(default_factory=dict)
    read_only: set[str] = field(default_factory=set)
    # Those with a plain `@action`. An imported action may write too, but that cannot be seen here.
    writing: set[str] = field(default_factory=set)
    # After `from x import *` any name may be an action.
    imports_all: bool = False
    # Its strings, keyword names and fields, among which are the slots that its actions return.
    words: set[str] = field(default_factory=set)


def read_actions(folder: Path) -> ActionsFile:
    """Raises Unreadable."""
    file, found = folder / "actions.py", ActionsFile()
    if not file.is_file():
        return found
    try:
        module = ast.parse(file.read_bytes(), file.name)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        place = Place(file, getattr(error, "lineno", None) or 1)
        raise Unreadable(place.error(f"invalid Python: {getattr(error, 'msg', error)}", "Correct it.")) from None
    for node in _top_level(module):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            found.names.add(node.name)
            if not node.decorator_list:
                found.undecorated[node.name] = Place(file, node.lineno)
            elif any(ast.unparse(decorator).endswith("(read_only=True)") for decorator in node.decorator_list):
                found.read_only.add(node.name)
            elif any(_WRITING.fullmatch(ast.unparse(decorator)) for decorator in node.decorator_list):
                found.writing.add(node.name)
        elif isinstance(node, ast.alias):
            found.names.add(node.asname or node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            found.names.add(node.id)
            found.undecorated.pop(node.id, None)
    found.imports_all = "*" in found.names
    found.names -= {"*", "action"}
    found.words = set(_words(module))
    return found


def _words(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value
        elif isinstance(node, ast.keyword) and node.arg:
            yield node.arg
        elif isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
            yield node.target.id


def _top_level(module: ast.Module) -> Iterator[ast.AST]:
    """The module's nodes in the order written, inside `if` and `try` too, but not inside functions or classes."""
    waiting: list[ast.AST] = [module]
    while waiting:
        yield (node := waiting.pop())
        if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            waiting += reversed(list(ast.iter_child_nodes(node)))
