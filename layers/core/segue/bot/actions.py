"""Runs the functions in a bot's actions.py."""

import copy
import importlib.util
import json
import logging
import sys
import threading
import traceback
from collections.abc import Callable, Coroutine, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from segue.contracts.actions import Call
from segue.contracts.agent import ACTION_SECONDS, ActionCall, ActionResult
from segue.contracts.base import bounded
from segue.contracts.clock import within

logger = logging.getLogger("segue")

Secrets = Callable[[], Mapping[str, str]]


class BadResult(Exception):
    """An action gave something that cannot be stored. The message says why, and holds none of it."""


class PythonActions:
    def __init__(self, folder: Path, secrets: Secrets) -> None:
        self._folder = folder.resolve()
        self._secrets = secrets
        self._module: ModuleType | None = None
        self._importing = threading.Lock()

    def is_read_only(self, name: str) -> bool:
        try:
            module = self._module or within(ACTION_SECONDS, self._load)
        except (Exception, SystemExit):
            # `run` meets the same failure, and reports it.
            return False
        return getattr(getattr(module, name, None), "read_only", False) is True

    def run(self, call: ActionCall, sender_id: str, idempotency_key: str, seconds: float) -> ActionResult:
        # An action that runs out of time keeps running, so it must share nothing with the turn.
        own = copy.deepcopy((call.slots, call.args, call.focused_object))
        given = Call(*own, sender_id, idempotency_key, self._secrets)
        try:
            return within(seconds, lambda: self._invoke(call.name, given))
        except (Exception, SystemExit) as error:
            logger.error("Action %s failed: %s", call.name, self._describe(error))
            return ActionResult(failed=True)

    def _invoke(self, name: str, call: Call) -> ActionResult:
        function = getattr(self._load(), name, None)
        if not callable(function):
            raise BadResult("actions.py has no such function")
        updates = function(call)
        if isinstance(updates, Coroutine):
            import asyncio  # Few bots need it, and it is slow to import.

            updates = asyncio.run(updates)
        return _result({} if updates is None else updates, call.said)

    def _load(self) -> ModuleType:
        with self._importing:
            if self._module is None:
                spec = importlib.util.spec_from_file_location("actions", self._folder / "actions.py")
                if spec is None or spec.loader is None:
                    raise ImportError
                if str(self._folder) not in sys.path:
                    sys.path.append(str(self._folder))
                module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
                spec.loader.exec_module(module)
                self._module = module
            return self._module

    def _describe(self, error: BaseException) -> str:
        """The error's type and place. Its message is left out, since it may quote the customer."""
        if isinstance(error, BadResult):
            return str(error)
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(self._folder)]
        place = f" at {Path(own[-1].filename).name}:{own[-1].lineno} in {own[-1].name}" if own else ""
        return type(error).__name__ + place


def _result(updates: Any, said: list[str]) -> ActionResult:
    if not isinstance(updates, dict):
        raise BadResult(f"it returned {type(updates).__name__}, not a dict of slots or None")
    try:
        # The flow goes on with the values as they will be after storage.
        return ActionResult(*bounded(json.loads(json.dumps([updates, said], default=_refuse))))
    except (TypeError, ValueError, RecursionError):
        raise BadResult("its slots and what it says must together be at most 16 KB of JSON") from None


def _refuse(value: object) -> NoReturn:
    raise BadResult(f"it returned a {type(value).__name__}, which is not JSON; give text, a number, a list or a dict")
