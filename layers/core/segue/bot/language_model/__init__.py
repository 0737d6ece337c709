"""What the bot asks of a language model."""
