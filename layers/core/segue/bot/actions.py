"""Runs the functions in a bot's actions.py."""

import importlib.util
import json
import logging
import re
import sys
import threading
import traceback
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import Future
from dataclasses import asdict, is_dataclass
from decimal import Decimal
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

from pydantic import BaseModel
from pydantic_core import PydanticSerializationError, to_jsonable_python

from segue.contracts.actions import Call
from segue.contracts.agent import ACTION_SECONDS, ActionCall, ActionResult
from segue.contracts.base import Json, bounded
from segue.contracts.clock import in_background, within
from segue.contracts.events import ActionStatus
from segue.contracts.messenger import Download

logger = logging.getLogger("segue")

Secrets = Callable[[], Mapping[str, str]]
# Takes the sender's id, an attachment and the most bytes to fetch.
Downloader = Callable[[str, Json, int], Download]

MAX_DOWNLOAD_BYTES = 20 * 2**20

# A call that timed out or lost its connection may still have been carried out. Most libraries raise their own error
# for that, on top of a built-in one. Those that do not are known by their class's name, so that none is imported.
_NO_ANSWER_TYPES = (TimeoutError, ConnectionResetError, ConnectionAbortedError, BrokenPipeError)
_NO_ANSWER_NAMES = re.compile(
    "Timeout|TimedOut|DeadlineExceeded|Disconnected|ConnectionClosed|IncompleteRead|RemoteProtocol"
)


class BadResult(Exception):
    """An action gave something that cannot be stored. The message says why, and holds none of it."""


class PythonActions:
    def __init__(self, folder: Path, secrets: Secrets, download: Downloader | None = None) -> None:
        self._folder = folder.resolve()
        self._secrets, self._download = secrets, download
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
        own = call.model_copy(deep=True)
        given = Call(own.slots, own.args, own.focused_object, sender_id, idempotency_key, self._secrets)
        given.customer, given.message, given.attachments = own.customer, own.message, own.attachments
        if download := self._download:
            given._download = lambda attachment: download(sender_id, attachment, MAX_DOWNLOAD_BYTES).content
        running = in_background(lambda: self._attempt(call.name, given))
        try:
            return running.result(seconds)
        except TimeoutError:
            logger.error("Action %s ran out of time", call.name)
            return ActionResult(status="unknown", wait=partial(_status_within, running))

    def _attempt(self, name: str, call: Call) -> ActionResult:
        try:
            returned = self._invoke(name, call)
        except (Exception, SystemExit) as error:
            logger.error("Action %s failed: %s", name, self._describe(error))
            return ActionResult(status="unknown" if _got_no_answer(error) else "failed")
        try:
            return _result({} if returned is None else returned, call.said)
        except BadResult as error:
            logger.error("Action %s ran, but its result cannot be used: %s", name, error)
            return ActionResult(unusable=True)

    def _invoke(self, name: str, call: Call) -> object:
        function = getattr(self._load(), name, None)
        if not callable(function):
            raise BadResult("actions.py has no such function")
        updates = function(call)
        if isinstance(updates, Coroutine):
            import asyncio  # Few bots need it, and it is slow to import.

            updates = asyncio.run(updates)
        return updates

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


def _got_no_answer(error: BaseException) -> bool:
    """True if this error, or any error behind it, is a time-out or a lost connection."""
    errors = [error]
    for each in errors:
        if isinstance(each, _NO_ANSWER_TYPES) or _NO_ANSWER_NAMES.search(type(each).__name__):
            return True
        grouped = each.exceptions if isinstance(each, BaseExceptionGroup) else ()
        behind = (each.__cause__, each.__context__, *each.args, *grouped)
        errors += [other for other in behind if isinstance(other, BaseException) and other not in errors]
    return False


def _result(updates: Any, said: list[str]) -> ActionResult:
    if not isinstance(updates, dict):
        raise BadResult(f"it returned {type(updates).__name__}, not a dict of slots or None")
    try:
        # The flow goes on with the values as they will be after storage.
        return ActionResult(*bounded(json.loads(json.dumps([updates, said], default=_as_json))))
    except (TypeError, ValueError, RecursionError):
        raise BadResult("its slots and what it says must together be at most 16 KB of JSON") from None


def _as_json(value: object) -> object:
    """Turns an ordinary Python value, such as a date or a model, into one that JSON can hold."""
    if isinstance(value, Decimal):
        # A number and not text, so that a condition can compare it.
        return int(value) if value.is_finite() and value == value.to_integral_value() else float(value)
    if isinstance(value, BaseModel):
        return value.model_dump()
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    try:
        return to_jsonable_python(value)
    except PydanticSerializationError:
        raise BadResult(
            f"it returned a {type(value).__name__}; give text, numbers, dates, lists, dicts or models"
        ) from None


def _status_within(running: Future[ActionResult], seconds: float) -> ActionStatus:
    try:
        return running.result(seconds).status
    except TimeoutError:
        return "unknown"
