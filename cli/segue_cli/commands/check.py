"""`segue check`: lists a bot's errors and warnings."""

import argparse

from segue_cli.bot.loading import examine_bot, translations
from segue_cli.bot.options import add_bot_options, folder_from
from segue_cli.bot.problems import count


def configure(parser: argparse.ArgumentParser) -> None:
    add_bot_options(parser)
    parser.add_argument("--no-flows", action="store_true", help="an HTTP agent answers, so the bot needs no flows")


def run(args: argparse.Namespace) -> int:
    folder = folder_from(args)
    bot, problems = examine_bot(folder, args.language, not args.no_flows)
    for other in () if args.language else translations(folder):
        if other != bot.settings.language:
            problems += examine_bot(folder, other, not args.no_flows)[1]
    problems = sorted(set(problems))
    for problem in problems:
        print(problem)
    errors = sum(problem.severity == "error" for problem in problems)
    flows = count(len(bot.config.flows), "flow")
    articles = f", {count(len(bot.articles), 'article')}" if bot.articles else ""
    print(f"{flows}{articles}: {count(errors, 'error')}, {count(len(problems) - errors, 'warning')}.")
    return 1 if errors else 0
