"""Reads the `encoder` setting, and decides what happens when the encoder cannot be had."""

import sys
from typing import TYPE_CHECKING

from segue.bot.understanding.flow_texts import flow_texts
from segue.bot.understanding.matcher import customer_flows
from segue.contracts.language import count_chinese
from segue_cli.bot.folder import Bot
from segue_cli.errors import CommandError

if TYPE_CHECKING:
    from segue.bot.encoder.model import Encoder

ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
# One Chinese name in a long English article is no reason for the larger model.
MIN_CHINESE_SHARE = 0.1


class EncoderUnavailable(CommandError):
    """The message is one line."""


def chosen_model(bot: Bot) -> str | None:
    """A model's name or folder. None if the bot matches words only, or has nothing to match."""
    setting = bot.settings.encoder
    if setting.casefold() == "none" or not bot.has_texts_to_match:
        return None
    if setting.casefold() == "auto":
        return MULTILINGUAL if _has_chinese(bot) else ENGLISH
    return setting


def required_encoder(bot: Bot) -> "Encoder | None":
    """Raises EncoderUnavailable."""
    if not (model := chosen_model(bot)):
        return None
    # These import numpy, which a bot with no encoder does not wait for.
    from segue_cli.encoder.models import prepare
    from segue_cli.encoder.vector_cache import CachingEncoder

    try:
        encoder = CachingEncoder(prepare(model, bot.folder))
        # Such a model gives all Chinese texts nearly the same vector, so any of them would start a flow.
        if _has_chinese(bot) and not encoder.can_read("谢谢您"):
            raise ValueError("the bot has Chinese texts, and this model does not read Chinese")
    except (OSError, RuntimeError, ValueError) as error:
        reason = " ".join(str(error).split()).rstrip(".")
        raise EncoderUnavailable(f"the encoder {model} is not available: {reason}") from None
    return encoder


def encoder_or_words(bot: Bot) -> "Encoder | None":
    """For trying a bot on this machine, where matching words only is better than not starting."""
    try:
        return required_encoder(bot)
    except EncoderUnavailable as error:
        print(f"segue: {error}. Matching words only.", file=sys.stderr)
        return None


def _has_chinese(bot: Bot) -> bool:
    flows = customer_flows(bot.config).items()
    if any(count_chinese(text) for flow_id, flow in flows for text in flow_texts(flow_id, flow, bot.config.slots)):
        return True
    texts = (article.title + "".join(passage.text for passage in article.passages) for article in bot.articles)
    return any(count_chinese(text) > MIN_CHINESE_SHARE * len(text) for text in texts)
