"""Segue: paced, interruptible customer-service conversations.

A bot's actions.py imports `action` and `Call` from here. Nothing else in this package is a public interface.
"""

from segue.contracts.actions import Call, action

__all__ = ["Call", "action"]
