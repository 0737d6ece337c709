"""Gives the accuracy figures in the docs, from data files that you have: `python -m benchmarks.accuracy --help`.

Each CSV has the columns that `segue eval` reads. The figures are printed with the encoder, and then with none.
"""

import argparse
import random
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from segue.bot.grammar import Flow, FlowConfig
from segue.bot.knowledge.help_centre import HelpCentre
from segue.bot.understanding.builtin import Understanding
from segue.bot.understanding.matcher import Matcher
from segue.contracts.settings import Settings
from segue_cli.bot.folder import Bot
from segue_cli.bot.loading import load_bot
from segue_cli.bot.problems import Unreadable
from segue_cli.encoder.choice import required_encoder
from segue_cli.evaluation.labelled_csv import read_rows
from segue_cli.evaluation.scoring import Case, judge

MAX_TESTS = 800
# With --flows, this many bots are drawn, and each gets this many messages of each kind that it should refuse.
SMALL_BOTS, REFUSALS = 20, 40


def draw_bots(args: argparse.Namespace) -> list[tuple[Bot, dict[str, list[Case]]]]:
    """Each bot, with its messages by kind. The draws are always the same."""
    draw, by_label = random.Random(0), defaultdict(list)
    for row in read_rows(args.train):
        by_label[row.label].append(row.text)
    examples = {label: draw.sample(texts, min(args.examples, len(texts))) for label, texts in sorted(by_label.items())}
    tests = [Case(row.text, row.label) for row in read_rows(args.test)]
    tests = draw.sample(tests, min(MAX_TESTS, len(tests)))
    off_topic = [Case(row.text, None) for row in read_rows(args.off_topic)]

    def bot(labels: list[str]) -> Bot:
        flows = {label: Flow(name=label.replace("_", " "), examples=examples[label], steps=[]) for label in labels}
        return Bot(Path(), Settings(), FlowConfig(flows=flows), [])

    def some(cases: list[Case]) -> list[Case]:
        return [Case(case.text, None) for case in draw.sample(cases, min(REFUSALS, len(cases)))]

    if not args.flows:
        return [(bot(list(examples)), {"own": tests, "off topic": off_topic})]
    bots = []
    for _ in range(SMALL_BOTS):
        labels = draw.sample(list(examples), args.flows)
        own, others = ([case for case in tests if (case.flow_id in labels) == has] for has in (True, False))
        bots.append((bot(labels), {"own": own, "off topic": some(off_topic), "near topic": some(others)}))
    return bots


def score_flows(args: argparse.Namespace, setting: str) -> dict[str, float]:
    verdicts = defaultdict(Counter)
    for bot, messages in draw_bots(args):
        encoder = required_encoder(replace(bot, settings=Settings(encoder=setting)))
        understanding = Understanding(bot.config, Matcher.train(bot.config, encoder), HelpCentre.index([]))
        for kind, cases in messages.items():
            verdicts[kind].update(judge(understanding, case).verdict for case in cases)
    own = verdicts.pop("own")
    refused = {f"{kind} refused": 1 - each["wrong"] / each.total() for kind, each in verdicts.items() if each}
    return {verdict: own[verdict] / own.total() for verdict in ("right", "wrong", "asked")} | refused


def score_articles(args: argparse.Namespace, setting: str) -> dict[str, float]:
    bot = load_bot(args.bot)
    centre = HelpCentre.index(bot.articles, required_encoder(replace(bot, settings=Settings(encoder=setting))))
    counts, questions = Counter(), read_rows(args.test)
    for question in questions:
        found = centre.search(question.text)
        hits = [article.path in question.label.split() for article in found.articles]
        first = any(hits[:1])
        counts["first"] += first
        counts["among three"] += any(hits)
        counts["sure and right"] += found.sure and first
        counts["sure and wrong"] += found.sure and not first
    refused = [not centre.search(row.text).articles for row in read_rows(args.off_topic)]
    shares = {name: count / len(questions) for name, count in counts.items()}
    return shares | {"off topic refused": sum(refused) / len(refused)}


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.accuracy", description=__doc__)
    commands = parser.add_subparsers(required=True)
    flows = commands.add_parser("flows", help="make a flow for each label, and score messages against them")
    flows.add_argument("train", type=Path, help="a CSV that the examples are drawn from")
    flows.add_argument("test", type=Path, help=f"a CSV of other messages; at most {MAX_TESTS} are drawn")
    flows.add_argument("--examples", type=int, default=10, help="for each flow (default: 10)")
    flows.add_argument("--flows", type=int, help=f"score {SMALL_BOTS} small bots, each with this many of the labels")
    flows.set_defaults(score=score_flows)
    articles = commands.add_parser("articles", help="score questions against a help centre")
    articles.add_argument("bot", type=Path, help="a folder that has knowledge/")
    articles.add_argument("test", type=Path, help="a CSV whose labels are the right articles' paths, between spaces")
    articles.set_defaults(score=score_articles)
    for command in (flows, articles):
        command.add_argument("off_topic", type=Path, help="a CSV of messages on other topics; its labels are not read")
    args = parser.parse_args(words)
    try:
        for setting in ("auto", "none"):
            figures = ", ".join(f"{name} {share:.3f}" for name, share in args.score(args, setting).items())
            print(f"encoder {setting}: {figures}", flush=True)
    except Unreadable as error:
        raise SystemExit(str(error.problems[0])) from None


if __name__ == "__main__":
    main()
