"""Runs a bot with no stack: the real use cases over ports in memory. `segue chat` and `segue test` are built on it."""
