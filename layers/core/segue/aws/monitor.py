"""Logs and metrics, through Powertools. Nothing that passes through here may hold message text or a secret."""

import logging
import traceback
from collections.abc import Callable, Mapping
from functools import wraps
from pathlib import PurePath
from threading import Lock

from aws_lambda_powertools import Logger, Metrics
from aws_lambda_powertools.metrics import MetricUnit
from aws_lambda_powertools.utilities.typing import LambdaContext
from botocore.exceptions import ClientError

from segue.contracts.base import Json
from segue.contracts.errors import CallFailed, Refusal
from segue.contracts.events import BotMessage, DeliveryFailed, Interrupted
from segue.conversation.stored_format import Commit

UNITS = {"ms": MetricUnit.Milliseconds, "count": MetricUnit.Count, "rate": MetricUnit.Percent}


class InvocationFailed(Exception):
    """Replaces the real error, because Lambda logs an error's message and that may quote a customer."""


class CloudWatchMonitor:
    def __init__(self) -> None:
        # This also sets up `logging.getLogger("segue")`, which the bot writes to.
        self.logger = Logger(service="segue", location=None)
        self.logger.addHandler(_ErrorCounter(self))
        self._metrics = Metrics(namespace="Segue")
        self._lock = Lock()
        self._logged_commit = False

    def handler(self, handle: Callable[[Json], Json]) -> Callable[[Json, LambdaContext], Json]:
        """Makes a Lambda handler that logs any error and sends its metrics."""

        @wraps(handle)
        def monitored(event: Json, context: LambdaContext) -> Json:
            self.logger.append_keys(function_request_id=context.aws_request_id)
            self._logged_commit = False
            try:
                return handle(event)
            except Exception as error:
                self.failed("invocation", error)
                raise InvocationFailed(type(error).__name__) from None
            finally:
                # A background thread may still be measuring.
                with self._lock:
                    if self._metrics.metric_set:
                        self._metrics.flush_metrics()

        return monitored

    def ended(self, what: str, **fields: object) -> None:
        """Logs one line for the invocation, unless a commit has already logged one."""
        if not self._logged_commit:
            self.logger.info(what, extra=fields)

    def committed(self, commit: Commit) -> None:
        if not commit.events:
            return
        control = commit.control
        fields = {"session_id": control.session_id, "request_id": control.request_id, "mode": control.mode.value}
        for event in commit.events:
            if isinstance(event, BotMessage | DeliveryFailed):
                fields["segment_id"] = event.segment_id
            if isinstance(event, BotMessage):
                fields["request_id"] = event.request_id
            if isinstance(event, Interrupted):
                fields["interrupted_at"] = event.interrupted_at
        self.logger.info(" ".join(event.type for event in commit.events), extra=fields)
        self._logged_commit = True

    def measure(self, values: Mapping[str, float]) -> None:
        with self._lock:
            for name, value in values.items():
                self._metrics.add_metric(name, UNITS[name.rpartition("_")[2]], value)

    def failed(self, what: str, error: Exception) -> None:
        """An exception's message can quote its input, so only the kind and the place are logged."""
        fields: dict[str, object] = {"error": type(error).__name__}
        if isinstance(error, CallFailed):
            fields["reason"] = error.reason
        elif isinstance(error, Refusal):
            fields["reason"] = str(error)
        else:
            frames = traceback.extract_tb(error.__traceback__)
            fields["stack"] = [f"{PurePath(frame.filename).name}:{frame.lineno}" for frame in frames]
        for cause in (error, error.__context__):
            if isinstance(cause, ClientError):
                fields["reason"] = f"{cause.operation_name}: {cause.response['Error'].get('Code')}"
        # A call to the user's service may yet succeed, and has an alarm of its own if it does not.
        log = self.logger.warning if isinstance(error, CallFailed) else self.logger.error
        log(f"{what} failed", extra=fields)


class _ErrorCounter(logging.Handler):
    """Counts logged errors. Handlers catch most errors, so Lambda's own count would miss them."""

    def __init__(self, monitor: CloudWatchMonitor) -> None:
        super().__init__(logging.ERROR)
        self._monitor = monitor

    def emit(self, record: logging.LogRecord) -> None:
        self._monitor.measure({"error_count": 1})
