"""A loaded bot, and where things are in its folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from segue.bot.grammar import FlowConfig
from segue.bot.knowledge.articles import Document
from segue.contracts.language import Language
from segue.contracts.settings import Settings
from segue_cli.bot.yaml_file import yaml_files

LANGUAGES: tuple[Language, ...] = get_args(Language)
FLOWS = "flow_config"
KNOWLEDGE = "knowledge"
TESTS = "tests"
PROMPT = "prompt.md"


@dataclass(frozen=True)
class Bot:
    folder: Path
    # `settings.language` is None only if the bot has no flows or articles, and nobody named one.
    settings: Settings
    config: FlowConfig
    articles: list[Document]
    prompt: str = ""

    @property
    def can_answer(self) -> bool:
        """False for a bot that only holds the settings for an HTTP agent."""
        return self.has_texts_to_match or bool(self.prompt)

    @property
    def has_texts_to_match(self) -> bool:
        return bool(self.config.flows or self.articles)

    def test_files(self) -> list[Path]:
        shared = yaml_files(self.folder / TESTS)
        return shared + yaml_files(self.folder / TESTS / self.settings.language) if self.settings.language else shared
