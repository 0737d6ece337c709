"""The failure that every command reports in the same way."""


class CommandError(Exception):
    """A problem that the user can fix. `segue` prints the message and exits with 1."""
