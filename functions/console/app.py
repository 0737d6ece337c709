"""Serves the widget and the console. A file in static/, beside this one, replaces Segue's file of the same name."""

import os
from pathlib import Path

from segue_console import Console

handler = Console(os.environ["WEBSOCKET_URL"], own_files=Path(__file__).with_name("static")).handle
