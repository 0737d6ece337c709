"""Loads the bot from its Lambda layer. It was checked, parsed and trained when the layer was built."""

from collections.abc import Callable
from pathlib import Path

from segue.bot.actions import Downloader, PythonActions, Secrets
from segue.bot.agent import Actions, FlowAgent
from segue.bot.flows.fallback import Fallback
from segue.bot.flows.situation import Understand
from segue.bot.grammar import FlowConfig
from segue.bot.knowledge.help_centre import HelpCentre
from segue.bot.language_model.answering import ModelAgent
from segue.bot.language_model.understanding import LanguageModelUnderstanding
from segue.bot.understanding.builtin import Understanding
from segue.bot.understanding.matcher import Matcher, customer_flows
from segue.contracts.agent import Agent
from segue.contracts.chat_model import ChatModel
from segue.contracts.settings import Settings, find_in_layers

FLOWS = "flows.json"
MATCHER = "matcher.bin"
HELP_CENTRE = "help_centre.bin"
# Empty if the bot has none.
PROMPT = "prompt.md"
# Holds the path of the encoder's folder, within a layer or on this machine. A bot with no encoder has no such file.
ENCODER_PATH = "encoder_path.txt"
# The bot's Python and data files have a folder to themselves, so that their names can be anything.
OWN_FILES = "files"


def load_agent(
    package: Path,
    settings: Settings,
    secrets: Secrets,
    model: ChatModel | None,
    http_agent: Agent | None,
    download: Downloader | None = None,
) -> FlowAgent:
    config = FlowConfig.model_validate_json((package / FLOWS).read_bytes())
    encoder = None
    if (package / ENCODER_PATH).is_file():
        from segue.bot.encoder.model import Encoder

        encoder = Encoder(find_in_layers((package / ENCODER_PATH).read_text(encoding="utf-8"), "the reply layer"))
    matcher = Matcher.loads((package / MATCHER).read_bytes(), encoder)
    help_centre = HelpCentre.loads((package / HELP_CENTRE).read_bytes(), encoder)
    actions, prompt = (
        PythonActions(package / OWN_FILES, secrets, download),
        (package / PROMPT).read_text(encoding="utf-8"),
    )
    return assemble_agent(settings, config, matcher, help_centre, actions, model, prompt=prompt, http_agent=http_agent)


def assemble_agent(
    settings: Settings,
    config: FlowConfig,
    matcher: Matcher,
    help_centre: HelpCentre,
    actions: Actions,
    model: ChatModel | None,
    watch: Callable[[Understand], Understand] | None = None,
    *,
    prompt: str = "",
    http_agent: Agent | None = None,
) -> FlowAgent:
    """Without `model`, the built-in understanding answers even if the settings name a language model.

    `watch` wraps the understanding, so that a tool can see what it makes of each message.
    What flows and articles leave goes to `http_agent`, or else to the model if there is a `prompt`.
    """
    if model:
        understand = LanguageModelUnderstanding(config, matcher, help_centre, model).understand
    else:
        understand = Understanding(config, matcher, help_centre).understand
    flows = customer_flows(config)
    is_alone, fallback = not (flows or help_centre.documents), None
    if http_agent:
        fallback = Fallback(http_agent, reads_articles=False, is_alone=is_alone)
    elif model and prompt:
        names = [flow.name for flow in flows.values() if flow.name and not flow.guard]
        answering = ModelAgent(model, prompt, help_centre, names, settings)
        fallback = Fallback(answering, reads_articles=True, is_alone=is_alone)
    return FlowAgent(config, settings, watch(understand) if watch else understand, actions, fallback)
