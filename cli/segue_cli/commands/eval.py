"""`segue eval`: scores how well a bot finds its flows, and names those that it confuses."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from tqdm import tqdm

from segue.bot.understanding.builtin import Understanding
from segue.bot.understanding.matcher import customer_flows
from segue_cli.bot.folder import Bot
from segue_cli.bot.loading import refuse_errors
from segue_cli.bot.options import add_bot_options, bot_from
from segue_cli.bot.problems import Problem, Unreadable, count, suggest
from segue_cli.bot.training import train
from segue_cli.encoder.choice import chosen_model, required_encoder
from segue_cli.errors import CommandError
from segue_cli.evaluation.labelled_csv import read_rows
from segue_cli.evaluation.scoring import Case, Result, Verdict, find_twins, judge, judge_own_examples

NO_FLOW = "none"
LISTED_GROUPS, LISTED_MESSAGES = 15, 3

_FOR_A_FLOW: dict[Verdict, str] = {
    "right": "start the right flow",
    "wrong": "start a wrong flow",
    "asked": "get a question about which flow is meant",
    "missed": "start no flow",
}
_FOR_NO_FLOW: dict[Verdict, str] = {"right": "start no flow", "wrong": "start a flow", "asked": _FOR_A_FLOW["asked"]}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", nargs="?", type=Path, metavar="CSV", help="columns `text` and `flow` (default: the bot's own examples)"
    )
    add_bot_options(parser)


def run(args: argparse.Namespace) -> int:
    bot = bot_from(args)
    cases = _read_cases(args.file, bot) if args.file else []
    # Figures for words alone would mislead about a bot that is deployed with an encoder.
    encoder = required_encoder(bot)
    matcher, help_centre = train(bot, encoder)
    if args.file:
        understanding, twins = Understanding(bot.config, matcher, help_centre), find_twins(bot.config)
        judged: Iterable[Result] = (judge(understanding, case, twins[case.flow_id]) for case in cases)
    else:
        judged = judge_own_examples(bot.config, help_centre, encoder)
    results = list(tqdm(judged, "Scoring", len(cases) or None, unit=" messages", delay=1, leave=False, disable=None))
    if not results:
        raise CommandError(f"{args.file} has no messages" if args.file else "the bot has no examples to leave out")
    print(f"Language: {bot.settings.language}. Encoder: {chosen_model(bot) or 'none'}.")
    if bot.settings.language_model:
        print("The language model is not asked, so these figures are for the built-in understanding.")
    print(*_report(results, "message" if args.file else "left-out example"), sep="\n")
    return 0


def _read_cases(file: Path, bot: Bot) -> list[Case]:
    flows = customer_flows(bot.config)
    # A label is a flow's id or its name. Where two are spelt alike, the later entry wins.
    labels: dict[str, str | None] = {"": None, NO_FLOW: None}
    labels |= {flow.name.casefold(): flow_id for flow_id, flow in flows.items() if flow.name}
    labels |= {flow_id.casefold(): flow_id for flow_id in flows} | {flow_id: flow_id for flow_id in flows}
    cases: list[Case] = []
    problems: dict[str, Problem] = {}
    try:
        for text, label, place in read_rows(file):
            if (key := label if label in labels else label.casefold()) in labels:
                cases.append(Case(text, labels[key]))
            elif label not in problems:
                problems[label] = place.error(f"unknown flow `{label}`", suggest(label, [NO_FLOW, *flows]))
    except Unreadable as error:
        refuse_errors(list(error.problems), "the messages")
    refuse_errors(list(problems.values()), "the messages")
    return cases


def _report(results: list[Result], noun: str) -> Iterator[str]:
    for wanted, wording in ((True, _FOR_A_FLOW), (False, _FOR_NO_FLOW)):
        if verdicts := Counter(result.verdict for result in results if bool(result.case.flow_id) == wanted):
            yield f"\n{count(verdicts.total(), noun)} for {'a' if wanted else 'no'} flow:"
            yield from (f"{verdicts[v]:>7} {verdicts[v] / verdicts.total():>6.1%}  {wording[v]}" for v in wording)
    confused, missed = defaultdict(list), defaultdict(list)
    for result in results:
        meant, verb = result.case.flow_id or "no flow", "started" if result.started else "offered"
        for other in result.confused_with:
            confused[f"meant {meant}, {verb} {other}"].append(result.case.text)
        if result.verdict == "missed":
            missed[meant].append(result.case.text)
    yield from _groups("Confused flows", confused)
    yield from _groups("Flows that were not found", missed)


def _groups(heading: str, groups: dict[str, list[str]]) -> Iterator[str]:
    """The largest groups, each with a few of its messages."""
    if groups:
        yield f"\n{heading}:"
    for name, texts in sorted(groups.items(), key=lambda group: -len(group[1]))[:LISTED_GROUPS]:
        yield f"{len(texts):>7}  {name}"
        yield from (f"{'':>11}{' '.join(text.split())[:100]}" for text in texts[:LISTED_MESSAGES])
    if len(groups) > LISTED_GROUPS:
        yield f"{'':>9}and {len(groups) - LISTED_GROUPS} more"
