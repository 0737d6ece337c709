"""Gets the sentence encoder that a bot asks for, and keeps what it has worked out between runs."""

# This sets how many threads numpy uses, so it must come before the modules here import numpy.
import segue.bot.encoder  # noqa: F401
