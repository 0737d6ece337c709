"""`segue test`: plays a bot's conversation tests."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent
from typing import NamedTuple

from segue.bot.grammar import ActionStep
from segue.bot.package import assemble_agent
from segue.contracts.agent import CHAT_OPENED
from segue_cli.bot.actions_file import read_actions
from segue_cli.bot.folder import TESTS, Bot
from segue_cli.bot.loading import load_bot, refuse_errors, translations
from segue_cli.bot.options import add_bot_options, bot_from
from segue_cli.bot.problems import Problem, Unreadable, suggest
from segue_cli.bot.training import train
from segue_cli.bot.validation import validate
from segue_cli.bot.yaml_file import Place, read_yaml
from segue_cli.encoder.choice import encoder_or_words
from segue_cli.errors import CommandError
from segue_cli.in_memory.player import Player, StubbedActions
from segue_cli.in_memory.script import Script, ScriptFile
from segue_cli.in_memory.stack import real_actions


class _Case(NamedTuple):
    script: Script
    place: Place


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", type=Path, metavar="FILE", help="test files (default: the bot's tests/)")
    parser.add_argument("-k", metavar="TEXT", default="", help="run only the tests with this in their name")
    add_bot_options(parser)


def run(args: argparse.Namespace) -> int:
    first = bot_from(args)
    others = [] if args.language else [each for each in translations(first.folder) if each != first.settings.language]
    bots = [first, *(load_bot(first.folder, language) for language in others)]
    results: list[bool] = []
    for bot in bots:
        cases = _read_cases(bot, _chosen_files(bot, bots, args.files))
        results += _play_all(bot, [case for case in cases if args.k.casefold() in case.script.name.casefold()])
    if not results:
        which = f"no test has `{args.k}` in its name" if args.k else "there are no tests"
        raise CommandError(f"{which}. Tests are written under `tests:` in {first.folder / TESTS}/*.yml.")
    print(f"{results.count(True)} passed, {results.count(False)} failed.")
    return 0 if all(results) else 1


def _chosen_files(bot: Bot, bots: list[Bot], named: list[Path]) -> list[Path]:
    """A file in the bot's tests/ runs in its own languages. Any other file runs in the bot's first language."""
    if not named:
        return bot.test_files()
    known = {file for each in bots for file in each.test_files()}
    files = [file.resolve() for file in named]
    return [file for file in files if file in bot.test_files() or (bot is bots[0] and file not in known)]


def _read_cases(bot: Bot, files: list[Path]) -> list[_Case]:
    used = {step.action for flow in bot.config.flows.values() for step in flow.steps if isinstance(step, ActionStep)}
    actions = sorted(used | read_actions(bot.folder).names)
    cases: list[_Case] = []
    problems: list[Problem] = []
    for file in files:
        try:
            document = read_yaml(file)
            written = validate(ScriptFile, document)
        except Unreadable as error:
            problems += error.problems
            continue
        problems += _unknown_stubs(document, actions)
        for index, script in enumerate(written.tests):
            script.actions = written.actions | script.actions
            script.now = script.now or written.now
            script.customer = written.customer if script.customer is None else script.customer
            cases.append(_Case(script, document.at("tests", index)))
            problems += _unknown_stubs(cases[-1].place, actions)
            problems += _unknown_triggers(cases[-1], bot.config.trigger_names)
    refuse_errors(problems, "the tests")
    return cases


def _unknown_stubs(place: Place, actions: list[str]) -> Iterator[Problem]:
    for name in place.at("actions").value or ():
        if name not in actions:
            yield place.at("actions", name).error(f"unknown action `{name}`", suggest(name, actions))


def _unknown_triggers(case: _Case, names: list[str]) -> Iterator[Problem]:
    for index, step in enumerate(case.script.steps):
        if not step.trigger:
            continue
        place, name = case.place.at("steps", index, "trigger"), step.trigger.name
        if name == CHAT_OPENED and step.trigger.slots:
            yield place.error(f"`{name}` takes no slots", "Remove them.")
        elif name == CHAT_OPENED and name not in names:
            yield place.error("the bot has no greeting", "Add the flow `system_chat_opened`.")
        elif name not in names:
            yield place.error(f"unknown trigger `{name}`", suggest(name, names))


def _play_all(bot: Bot, cases: list[_Case]) -> Iterator[bool]:
    if not cases:
        return
    actions = StubbedActions(real_actions(bot), read_actions(bot.folder).read_only)
    agent = assemble_agent(bot.settings, bot.config, *train(bot, encoder_or_words(bot)), actions, model=None)
    for case in cases:
        actions.stubs = case.script.actions
        player = Player(bot, agent, actions, case.script)
        failure = _play(player, case)
        print(f"{'FAIL' if failure else 'ok':<5}[{bot.settings.language}] {case.script.name}", flush=True)
        # Show an action's exception even if the test passed.
        if details := failure or "\n".join(player.faults):
            print(indent(details, " " * 5))
        yield not failure


def _play(player: Player, case: _Case) -> str | None:
    """The report of the test's first failure, if it has one."""
    for index, step in enumerate(case.script.steps):
        if mismatch := player.play(step):
            place = case.place.at("steps", index, *mismatch.path)
            lines = [f"{place}: step {index + 1}", f"expected: {mismatch.expected}", f"     got: {mismatch.got}"]
            return "\n".join([*lines, "", *player.transcript, ""])
    return None
