"""Loads the bot from its Lambda layer. It was checked, parsed and trained when the layer was built."""

from pathlib import Path

from segue.bot.actions import PythonActions, Secrets
from segue.bot.agent import Actions, FlowAgent
from segue.bot.grammar import FlowConfig
from segue.bot.language_model.understanding import Complete, LanguageModelUnderstanding
from segue.bot.understanding.builtin import Understanding
from segue.bot.understanding.matcher import Matcher
from segue.contracts.settings import Settings

FLOWS = "flows.json"
MATCHER = "matcher.bin"
# The bot's Python and data files have a folder to themselves, so that their names can be anything.
OWN_FILES = "files"


def load_agent(package: Path, settings: Settings, secrets: Secrets, complete: Complete | None) -> FlowAgent:
    config = FlowConfig.model_validate_json((package / FLOWS).read_bytes())
    matcher = Matcher.loads((package / MATCHER).read_bytes())
    return assemble_agent(settings, config, matcher, PythonActions(package / OWN_FILES, secrets), complete)


def assemble_agent(
    settings: Settings, config: FlowConfig, matcher: Matcher, actions: Actions, complete: Complete | None
) -> FlowAgent:
    """Without `complete`, the built-in understanding answers even if the settings name a language model."""
    if settings.language_model and complete:
        understand = LanguageModelUnderstanding(config, matcher, settings.language_model.model, complete).understand
    else:
        understand = Understanding(config, matcher).understand
    return FlowAgent(config, settings.language or "en", understand, actions)
