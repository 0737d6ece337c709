"""Gets the sentence encoder that a bot asks for, and keeps what it has worked out between runs."""
