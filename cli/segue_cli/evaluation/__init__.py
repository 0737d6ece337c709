"""Scores how well a bot finds its flows."""
