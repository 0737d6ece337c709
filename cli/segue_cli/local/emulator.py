"""The emulator's process: it serves ministack behind the gateway, deploys on it, and keeps the journal."""

import asyncio
import os
import resource
import signal
import socket
import subprocess
import sys
import traceback
from contextlib import suppress
from itertools import count
from threading import Event, Thread
from typing import Any

from hypercorn.asyncio import serve
from hypercorn.config import Config
from ministack.app import app as ministack  # type: ignore[import-untyped]
from ministack.core.lambda_runtime import execution_credentials  # type: ignore[import-untyped]

from segue_cli.errors import CommandError
from segue_cli.local.deploy import deploy, warm
from segue_cli.local.function_logs import FunctionLogs
from segue_cli.local.gateway import LocalGateway
from segue_cli.local.journal import Journal
from segue_cli.local.layout import JOURNAL_FILE, LOG_FILE, READY_FILE, Launch, Ready, write_private
from segue_cli.stack import Stack

SAVE_SECONDS = 0.25
# Logs are collected, and finished reports noted, once in this many saves.
SAVES_PER_CLEANUP = 4


def main() -> None:
    line = sys.stdin.buffer.readline()
    if not line:
        return
    launch, serving, stop = Launch.model_validate_json(line), Event(), Event()

    def stop_at_end_of_input() -> None:
        sys.stdin.buffer.read()
        stop.set()
        if not serving.is_set():
            _exit_with_workers(launch)  # There is nothing to save yet.

    Thread(target=stop_at_end_of_input, daemon=True).start()
    try:
        _run(launch, serving, stop)
    except CommandError as error:
        print(f"segue: {error}", file=sys.stderr, flush=True)
    except BaseException:
        traceback.print_exc()
    finally:
        _exit_with_workers(launch)


def _exit_with_workers(launch: Launch) -> None:
    try:
        (launch.data / READY_FILE).unlink(missing_ok=True)
        # Removing each worker's copy of the layers can take seconds. Another process does it, so the workers stop now.
        subprocess.Popen(["rm", "-rf", launch.scratch], start_new_session=True, stderr=subprocess.DEVNULL)
    finally:
        os.killpg(0, signal.SIGKILL)


def _run(launch: Launch, serving: Event, stop: Event) -> None:
    public_port = _port(launch.public_fd)
    gateway = LocalGateway(ministack, public_port, launch.parameters["AllowedOrigins"].split(","))
    _serve(gateway, launch)
    stack = Stack.local(f"http://127.0.0.1:{_port(launch.aws_fd)}")
    deploy(stack, launch, public_port)
    _issue_credentials(stack)
    journal, logs = Journal(stack, launch.data / JOURNAL_FILE), FunctionLogs(stack, launch.data / LOG_FILE)
    journal.restore()
    # During a rotation each holds two values, the new one first.
    api_key, signing = ((value or "").split()[0] for value in (launch.secrets.api_key, launch.secrets.signing_secret))
    warm(stack, api_key)
    serving.set()
    journal.resume()
    gateway.ready = True
    ready = Ready(
        url=f"http://127.0.0.1:{public_port}",
        api_key=api_key,
        signing_secret="whsec_" + signing.removeprefix("whsec_"),
        aws_endpoint=stack.endpoint_url or "",
    )
    write_private(launch.data / READY_FILE, ready.model_dump_json())
    for saves in count(1):
        stopping = stop.wait(SAVE_SECONDS)
        gateway.closing = stopping
        journal.save()
        if stopping:
            return
        if saves % SAVES_PER_CLEANUP == 0:
            journal.note_reported()
            logs.collect()


def _serve(gateway: Any, launch: Launch) -> None:
    # Each worker takes three pipes and a few connections, and macOS allows only 256 open files by default.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (8192, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    config = Config.from_mapping(
        bind=[f"fd://{launch.public_fd}", f"fd://{launch.aws_fd}"],
        keep_alive_timeout=75,
        backlog=512,
        loglevel="WARNING",
    )
    server = serve(gateway, config, shutdown_trigger=asyncio.Future)
    Thread(target=asyncio.run, args=(server,), daemon=True).start()


def _issue_credentials(stack: Stack) -> None:
    """Issues credentials one at a time. The emulator has no lock for this, so workers that start together fail."""
    for function in stack.client("lambda").list_functions()["Functions"]:
        execution_credentials(function)


def _port(fd: int) -> int:
    with socket.socket(fileno=os.dup(fd)) as listening:
        return int(listening.getsockname()[1])


if __name__ == "__main__":
    main()
