"""`segue serve`: prepares the stack, then monitors the process that runs it.

The emulator runs in a process group of its own, with every worker that it starts. It stops when its standard input
closes. That happens whenever this process ends, even by `kill -9`, so the emulator always saves and cleans up.
"""

import argparse
import fcntl
import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import webbrowser
from base64 import b64encode
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from threading import Event
from typing import IO
from urllib.parse import quote

from pydantic import ValidationError

from segue.contracts.base import explain
from segue.contracts.clock import within
from segue_cli import layers
from segue_cli.bot.options import add_bot_options, bot_from
from segue_cli.errors import CommandError
from segue_cli.local.layout import (
    DEFAULT_DATA,
    KEYS_FILE,
    READY_FILE,
    Launch,
    LocalSecrets,
    Ready,
    sealed_environment,
    write_private,
)
from segue_cli.project import TEMPLATE
from segue_cli.project_checks import checked_root

SERVICES = {
    "agent": "your own HTTP agent, in place of the bot's flows",
    "channel": "takes the messages for every channel but web",
    "history": "is told of every event",
    "status": "is told of each handover and hand-back",
}
STOP_SECONDS = 20
# How long to wait for the data folder, in case a run that was just killed is still saving.
LAST_SAVE_SECONDS = 3


def configure(parser: argparse.ArgumentParser) -> None:
    add_bot_options(parser)
    parser.add_argument("--port", type=int, default=8787, metavar="N", help="0 picks a free one (default: 8787)")
    parser.add_argument(
        "--data", type=Path, default=DEFAULT_DATA, metavar="DIR", help="where conversations are kept (default: .segue)"
    )
    parser.add_argument("--ready-file", type=Path, metavar="FILE", help="gets the address and the keys, as JSON")
    for name, purpose in SERVICES.items():
        parser.add_argument(f"--{name}-url", type=_url, default="", metavar="URL", help=purpose)
    parser.add_argument(
        "--allowed-origins", type=_origins, default="", metavar="LIST", help="sites that may embed the widget"
    )
    parser.add_argument("--secrets", type=Path, metavar="FILE", help="keys, headers and values for actions, as JSON")
    parser.add_argument("--open", action="store_true", help="open the console in a browser")


def run(args: argparse.Namespace) -> int:
    stop = Event()
    for signum in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(signum, lambda *_: stop.set())
    root = checked_root()
    bot = bot_from(args, needs_flows=not args.agent_url)
    if bot.settings.fallback and not args.agent_url:
        raise CommandError("bot.yml has `fallback: agent`. Give the agent's address with --agent-url.")
    bedrock = bot.settings.language_model and bot.settings.language_model.bedrock
    if bedrock:
        print("The local stack never reaches AWS, so Bedrock gives a mock answer. `segue chat` calls the real model.")
    with ExitStack() as cleanup:
        data, lock = args.data.resolve(), cleanup.enter_context(_lock_data_folder(args.data))
        public, aws = cleanup.enter_context(_listen(args.port)), cleanup.enter_context(_listen(0))
        if args.ready_file:
            args.ready_file.parent.mkdir(parents=True, exist_ok=True)
            # A script that waits for the file must not find the one from the previous run.
            args.ready_file.unlink(missing_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix="segue-"))
        cleanup.callback(shutil.rmtree, scratch, ignore_errors=True)
        launch = Launch(
            root=root,
            data=data,
            scratch=scratch,
            parameters={f"{name.title()}Url": getattr(args, f"{name}_url") for name in SERVICES}
            | {"AllowedOrigins": args.allowed_origins, "BedrockModel": bedrock or ""},
            secrets=_secrets(args.secrets, data / KEYS_FILE),
            public_fd=public.fileno(),
            aws_fd=aws.fileno(),
        )
        print(f"Starting the stack in {root / TEMPLATE}...", flush=True)
        emulator = _start_emulator(launch, aws.getsockname()[1], lock, cleanup)
        layers.write_core(scratch / "CoreLayer/python", root)
        layers.write_bot(bot, scratch / "BotLayer/python", root)
        layers.write_reply(bot, scratch / "ReplyLayer/python", root)
        assert emulator.stdin
        emulator.stdin.write(launch.model_dump_json().encode() + b"\n")
        emulator.stdin.flush()
        announced = False
        while not stop.is_set():
            if emulator.poll() is not None:
                raise CommandError("the local stack has stopped")
            if not announced and (announced := (data / READY_FILE).exists()):
                _announce(Ready.model_validate_json((data / READY_FILE).read_bytes()), args)
            time.sleep(0.05)
    return 0


def _url(text: str) -> str:
    if not re.fullmatch(r"(https?://([\w.-]+|\[[0-9a-fA-F:]+\])(:[0-9]+)?([/?]\S*)?)?", text):
        raise argparse.ArgumentTypeError("must be an http:// or https:// address, such as http://localhost:9000/path")
    return text


def _origins(text: str) -> str:
    """Accepts only the form in which browsers send an origin. Any other form would never match."""
    origins = text.replace(",", " ").split()
    for origin in origins:
        if not re.fullmatch(r"\*|https?://[a-z0-9.-]+(:[0-9]+)?", origin):
            raise argparse.ArgumentTypeError(
                f"{origin} must be like http://localhost:3000, in lower case, with no path or final slash"
            )
    return ",".join(origins)


@contextmanager
def _lock_data_folder(folder: Path) -> Iterator[IO[str]]:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = (folder / "lock").open("w")
    except OSError as error:
        raise CommandError(f"cannot write in a folder {folder} ({error.strerror}); give another --data") from None
    with lock:
        try:
            within(LAST_SAVE_SECONDS, partial(fcntl.flock, lock, fcntl.LOCK_EX))
        except TimeoutError:
            raise CommandError(f"another `segue serve` is using {folder}; stop it, or give another --data") from None
        (folder / READY_FILE).unlink(missing_ok=True)
        yield lock


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server(("127.0.0.1", port), backlog=512)
    except (OSError, OverflowError) as error:
        raise CommandError(f"cannot listen on port {port} ({error}); give another --port, or 0 for any") from None


def _secrets(given: Path | None, generated: Path) -> LocalSecrets:
    """Generated keys stay the same from run to run, so that clients and open consoles keep working."""
    if not generated.exists():
        signing = "whsec_" + b64encode(secrets.token_bytes(33)).decode()
        keys = LocalSecrets(api_key=secrets.token_hex(24), signing_secret=signing)
        write_private(generated, keys.model_dump_json())
    chosen = {name: value for name, value in _read_secrets(given) if value} if given else {}
    return _read_secrets(generated).model_copy(update=chosen)


def _read_secrets(file: Path) -> LocalSecrets:
    try:
        return LocalSecrets.model_validate_json(file.read_text(encoding="utf-8-sig"))
    except (ValidationError, UnicodeDecodeError) as error:
        raise CommandError(f"{file}: {explain(error) if isinstance(error, ValidationError) else error}") from None


def _start_emulator(launch: Launch, aws_port: int, lock: IO[str], cleanup: ExitStack) -> "subprocess.Popen[bytes]":
    options = {
        "GATEWAY_PORT": str(aws_port),
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{aws_port}",
        # Enforces the functions' roles.
        "AUTH": "true",
        "BIND_HOST": "127.0.0.1",
        "MINISTACK_HOST": "127.0.0.1",
        "IOT_MTLS_ENABLED": "0",
        "SFTP_ENABLED": "0",
        # Hide Docker. When ministack starts, it removes the containers of any other ministack.
        "DOCKER_HOST": f"unix://{launch.scratch}/no-docker.sock",
        "STATE_DIR": str(launch.scratch / "state"),
        "S3_DATA_DIR": str(launch.scratch / "s3"),
        "TMPDIR": str(launch.scratch),
        "LAMBDA_WARM_TTL_SECONDS": "86400",
        "LOG_LEVEL": "ERROR",
        "PYTHONUTF8": "1",
    }
    emulator = subprocess.Popen(
        [sys.executable, "-P", "-m", "segue_cli.local.emulator"],
        stdin=subprocess.PIPE,
        env=sealed_environment() | options,
        # Pass the lock too, so that the data folder stays locked until the last save.
        pass_fds=(launch.public_fd, launch.aws_fd, lock.fileno()),
        start_new_session=True,
    )

    def stop() -> None:
        with suppress(subprocess.TimeoutExpired):
            emulator.communicate(timeout=STOP_SECONDS)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(emulator.pid, signal.SIGKILL)
        (launch.data / READY_FILE).unlink(missing_ok=True)

    cleanup.callback(stop)
    return emulator


def _announce(ready: Ready, args: argparse.Namespace) -> None:
    # The key goes after the #. Browsers never send that part to a server, and other pages cannot read it.
    console = f"{ready.url}/#key={quote(ready.api_key)}"
    print(
        f"""
Segue is ready. Ctrl-C stops it.

  Console   {console}

  Or from a shell:
  curl {ready.url}/v1/messages -H 'Authorization: Bearer {ready.api_key}' \\
       -H 'Content-Type: application/json' -d '{{"sender_id": "me", "text": "Where is my order?"}}'
  curl '{ready.url}/v1/events?sender_id=me' -H 'Authorization: Bearer {ready.api_key}'
""",
        flush=True,
    )
    if args.ready_file:
        write_private(args.ready_file, ready.model_dump_json())
    # Without a display, Python would start a text browser in this terminal.
    if args.open and (sys.platform == "darwin" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}):
        webbrowser.open(console)
