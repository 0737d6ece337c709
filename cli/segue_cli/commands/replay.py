"""`segue replay`: runs the relay on stored commits again, to report them and to repair the handover list."""

import argparse
import re
import time
from datetime import datetime

from segue.conversation.stored_format import Commit
from segue.reporting.relay import relay
from segue_cli.progress import Progress
from segue_cli.stack import add_stack_options, stack_from

SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def configure(parser: argparse.ArgumentParser) -> None:
    add_stack_options(parser)
    parser.add_argument(
        "--since",
        type=parse_time,
        required=True,
        metavar="TIME",
        help="an age such as 90m, 2h or 7d; a time such as 2027-01-31T09:00Z; or Unix milliseconds",
    )


def parse_time(text: str) -> int:
    """Unix milliseconds. A time with no zone is local."""
    if age := re.fullmatch(r"([0-9]+)([smhd])", text):
        return int(time.time() - int(age[1]) * SECONDS[age[2]]) * 1000
    if re.fullmatch(r"0|[0-9]{13}", text):
        return int(text)
    try:
        return int(datetime.fromisoformat(text).timestamp() * 1000)
    except ValueError:
        raise argparse.ArgumentTypeError("give an age (2h), a time (2027-01-31T09:00Z) or Unix milliseconds") from None


def run(args: argparse.Namespace) -> int:
    read = replayed = reports = 0
    with stack_from(args) as stack, Progress() as progress:
        for page in stack.log.scan():
            items = [item for item in page if item.body and Commit.model_validate_json(item.body).at >= args.since]
            reports += relay(items, stack.services, stack.queues, stack.handover_list)
            read, replayed = read + len(page), replayed + len(items)
            progress.show(f"Read {read} commits, replayed {replayed}, queued {reports} reports")
    return 0
