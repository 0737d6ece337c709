"""The sentence encoder, and all other code that needs numpy. A bot with `encoder: none` never imports this package."""

import os

# numpy reads this when it is first imported. More threads only slow down a function that has a part of one core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
