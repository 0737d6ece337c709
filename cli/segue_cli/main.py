"""The `segue` command. It imports only the subcommand that runs, so that each starts quickly."""

import argparse
import io
import os
import sys
from importlib import import_module

from segue_cli.errors import CommandError

COMMANDS = {
    "init": "create a deployable project with the example bot",
    "chat": "talk to a bot in the terminal, with no stack",
    "check": "find mistakes in a bot",
    "test": "run a bot's conversation tests",
    "eval": "score how well a bot finds its flows",
    "graph": "draw a bot's flows as Mermaid",
    "serve": "run the whole stack on this machine",
    "build": "build a Lambda layer; `sam build` calls this",
    "events": "write the sample events for `sam local invoke`, and prepare an emulator for them",
    "channel": "check a messenger's credentials, and register or print its webhook address",
    "redrive": "send the reports in the dead-letter queue again",
    "replay": "report events again from the table",
}


class _Version(argparse.Action):
    """Looks up the version only when asked. argparse's own action needs it in advance, which slows every command."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        print("segue", import_module("importlib.metadata").version("segue"))
        parser.exit()


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="segue", description="Paced, interruptible customer-service conversations.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if name == chosen:
            module = import_module(f"segue_cli.commands.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: list[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    words = (sys.argv[1:] if argv is None else argv) or ["--help"]
    try:
        args = _parser(words[0]).parse_args(words)
        status: int = args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The program reading the output, such as `head`, has exited. Stop Python's last flush from failing too.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (CommandError, OSError) as error:
        print(f"segue: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
