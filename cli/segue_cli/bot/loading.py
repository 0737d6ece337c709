"""Reads a bot's folder, and finds what is wrong with it."""

from collections.abc import Iterator
from pathlib import Path

from segue.contracts.language import Language
from segue.contracts.settings import Settings
from segue_cli.bot.article_files import ArticleFiles, files_under, is_article
from segue_cli.bot.checks import check_flows
from segue_cli.bot.flow_files import FlowFiles, main_language
from segue_cli.bot.folder import FLOWS, KNOWLEDGE, LANGUAGES, Bot
from segue_cli.bot.problems import Problem, Unreadable, count
from segue_cli.bot.prompt_file import read_prompt
from segue_cli.bot.settings_file import check_settings, read_settings
from segue_cli.bot.yaml_file import Place, yaml_files
from segue_cli.errors import CommandError

MAX_ERRORS = 100


def load_bot(folder: Path, language: Language | None = None, needs_flows: bool = True) -> Bot:
    """Raises CommandError, listing the errors, for a bot that has any."""
    bot, problems = examine_bot(folder, language, needs_flows)
    refuse_errors(problems, "the bot")
    return bot


def refuse_errors(problems: list[Problem], subject: str) -> None:
    if errors := [str(problem) for problem in sorted(problems) if problem.severity == "error"]:
        raise CommandError("\n".join([f"{count(len(errors), 'error')} in {subject}:", *errors]))


def examine_bot(folder: Path, language: Language | None, needs_flows: bool) -> tuple[Bot, list[Problem]]:
    """As much of the bot as can be read, and its problems in the order of their files and lines."""
    if not folder.is_dir():
        raise CommandError(f"{folder} is not a folder. Give --bot the folder that holds bot.yml or {FLOWS}/.")
    folder = folder.resolve()
    problems: list[Problem] = []
    try:
        settings, settings_place = read_settings(folder)
    except Unreadable as error:
        settings, settings_place = Settings(), None
        problems += error.problems

    files = FlowFiles()
    files.read(folder / FLOWS)
    articles = ArticleFiles(folder / KNOWLEDGE)
    articles.read()
    settings.language = language or settings.language or _language_of(folder, files, articles)
    if settings.language:
        files.read(folder / FLOWS / settings.language)
        articles.read(settings.language)

    prompt, prompt_problems = read_prompt(folder, settings)
    settings.language = settings.language or (main_language([prompt]) if prompt else None)

    problems += [*prompt_problems, *files.problems, *articles.problems, *_unread_files(folder)]
    if files.complete:
        problems += _up_to_limit(check_flows(files, folder))
        if settings_place:
            problems += check_settings(settings, settings_place, files, flows_answer=needs_flows and bool(files.flows))
        if needs_flows and not files.flows and not articles.has_files and not prompt:
            problems.append(_no_flows(folder))
    return Bot(folder, settings, files.config, articles.documents, prompt), sorted(set(problems))


def translations(folder: Path) -> list[Language]:
    """The languages that have flow files or articles of their own, English first."""
    return [
        language
        for language in sorted(LANGUAGES)
        if yaml_files(folder / FLOWS / language) or any(map(is_article, files_under(folder / KNOWLEDGE / language)))
    ]


def _language_of(folder: Path, flows: FlowFiles, articles: ArticleFiles) -> Language | None:
    """For a bot that names none. `flows` and `articles` hold only those that all languages share."""
    return flows.language() or next(iter(translations(folder)), None) or articles.language()


def _up_to_limit(problems: Iterator[Problem]) -> Iterator[Problem]:
    """Finding a remedy takes time, and a bot with this many errors is refused whatever the rest are."""
    errors = 0
    for problem in problems:
        yield problem
        errors += problem.severity == "error"
        if errors == MAX_ERRORS:
            yield Place(problem.file, problem.line).warning(
                "checking stopped here", "Fix these errors and run it again."
            )
            return


def _unread_files(folder: Path) -> Iterator[Problem]:
    for path in [*folder.glob("bot.y*ml.txt"), *folder.glob(f"{FLOWS}/*.y*ml.txt"), *folder.glob(f"{FLOWS}/*.json")]:
        yield Place(path, 1).warning("this file is not read", "End its name in .yml.")
    for path in folder.glob(f"{FLOWS}/[!.]*"):
        if path.name not in LANGUAGES and (unread := yaml_files(path)):
            remedy = f"Move its files to {FLOWS}/, or name it for a language: {' or '.join(LANGUAGES)}."
            yield Place(unread[0], 1).warning(f"the folder `{path.name}` is not read", remedy)


def _no_flows(folder: Path) -> Problem:
    remedy = f"Add flows to {FLOWS}/, articles to {KNOWLEDGE}/ or a prompt.md, or give --bot their folder."
    if written := translations(folder):
        remedy = f"It is written for --language {' and '.join(written)}."
    return Place(folder / FLOWS, 1).error("the bot has no flows", remedy)
