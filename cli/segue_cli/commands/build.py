"""`segue build`: builds one layer for the runtime and architecture that template.yaml names."""

import argparse
import shutil
import sys
from pathlib import Path

import yaml

from segue_cli import layers
from segue_cli.bot.options import add_bot_options, bot_from
from segue_cli.encoder.choice import EncoderUnavailable
from segue_cli.errors import CommandError
from segue_cli.project import TEMPLATE
from segue_cli.project_checks import checked_root


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("layer", choices=("core", "bot", "reply"))
    parser.add_argument("out", type=Path, metavar="DIR", help="gets the layer's python/ folder")
    add_bot_options(parser)


def run(args: argparse.Namespace) -> int:
    out = args.out / "python"
    if out.exists():
        raise CommandError(f"{out} exists already; remove it, or give another folder")
    root = checked_root()
    target = _target(root / TEMPLATE)
    if args.layer == "core":
        layers.write_core(out, root, target)
        return 0
    # Whether an HTTP agent answers is not known until the stack is deployed.
    bot = bot_from(args, needs_flows=False)
    if args.layer == "bot" and not bot.can_answer:
        print("segue: the bot has no flows or articles, so deploy it with an AgentUrl", file=sys.stderr)
    try:
        (layers.write_bot if args.layer == "bot" else layers.write_reply)(bot, out, root, target)
    except EncoderUnavailable as error:
        raise CommandError(
            f"{error}. To build a bot that matches words only, set `encoder: none` in bot.yml."
        ) from None
    return 0


def _target(template: Path) -> layers.Target:
    """Reads the runtime and the architecture from the template, because SAM does not pass them to a makefile."""
    # BaseLoader ignores CloudFormation's tags, such as !Ref.
    function = yaml.load(template.read_bytes(), yaml.BaseLoader)["Globals"]["Function"]
    python, architectures = function["Runtime"], function.get("Architectures", ["x86_64"])
    if architectures not in [[name] for name in layers.PLATFORMS]:
        raise CommandError(f"{template}: Globals.Function.Architectures must be [arm64] or [x86_64]")
    if not shutil.which(python):
        raise CommandError(f"{python} is not on the PATH, and the layers' bytecode is made with it")
    return layers.Target(python, architectures[0])
