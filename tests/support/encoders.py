"""The real encoders. The first run downloads them, and later runs find them in the cache."""

from functools import cache
from pathlib import Path

from segue_cli.encoder.choice import ENGLISH, MULTILINGUAL
from segue_cli.encoder.models import prepare
from segue_cli.encoder.vector_cache import CachingEncoder


@cache
def english():
    return CachingEncoder(prepare(ENGLISH, Path()))


@cache
def multilingual():
    return CachingEncoder(prepare(MULTILINGUAL, Path()))
