"""`segue init`: makes a deployable project, or upgrades Segue in one."""

import argparse
import shlex
from pathlib import Path

from segue_cli import project_checks, scaffold


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", type=Path, metavar="DIR")
    parser.add_argument("--upgrade", action="store_true", help="renew Segue's files in DIR, keeping your bot and edits")


def run(args: argparse.Namespace) -> int:
    if args.upgrade:
        return _upgrade(args.project.resolve())
    for name in scaffold.create(args.project):
        print(f"Kept your {name}.")
    print(
        f"""Made a project in {args.project}. Its bot is in layers/bot.

  cd {shlex.quote(str(args.project))}
  segue chat                         # talk to the bot
  segue serve                        # run the whole stack on this machine
  sam build && sam deploy --guided   # deploy it to AWS"""
    )
    return 0


def _upgrade(project: Path) -> int:
    """Exits with 1 while the user has work to do."""
    for name, note in scaffold.upgrade(project).items():
        print(f"{name} {note}.")
    files = scaffold.segue_files()
    to_do = project_checks.blocking_problems(project, files) + project_checks.unused_edits(project)
    next_step = "Before you deploy, deal with the files below." if to_do else "Run `segue test`, then `sam build`."
    kept = project_checks.other_kept_files(project, files)
    print(f"Upgraded Segue in {project}. {next_step}", *to_do, *kept, sep="\n\n")
    return 1 if to_do else 0
