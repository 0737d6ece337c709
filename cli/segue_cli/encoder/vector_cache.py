"""Keeps the vector of each example and passage, so that a build after an edit encodes only what has changed."""

import hashlib
import sqlite3
from collections.abc import Sequence
from contextlib import closing

import numpy as np
from tqdm import tqdm

from segue.bot.encoder.model import Encoder, Vectors

# A build that is stopped loses at most this many vectors.
SAVE_EVERY = 256


class CachingEncoder(Encoder):
    """Customers' messages do not pass through `encode_all`, so none is written to the disk."""

    def encode_all(self, texts: Sequence[str]) -> Vectors:
        try:
            with closing(sqlite3.connect(f"{self.folder}.vectors")) as cache:
                return self._through(cache, texts)
        except sqlite3.Error:
            # A cache that is read-only or damaged costs only time.
            return super().encode_all(texts)

    def _through(self, cache: sqlite3.Connection, texts: Sequence[str]) -> Vectors:
        cache.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
        keys = {text: hashlib.sha256(text.encode(errors="replace")).digest() for text in texts}

        def stored(text: str) -> bytes:
            row = cache.execute("SELECT vector FROM vectors WHERE key = ?", [keys[text]]).fetchone()
            return bytes(row[0]) if row else b""

        new = [text for text in keys if not stored(text)]
        # The bar shows only in a terminal, and only once the work has taken a second.
        with tqdm(desc="Encoding", total=len(new), unit=" texts", delay=1, leave=False, disable=None) as bar:
            for start in range(0, len(new), SAVE_EVERY):
                part = new[start : start + SAVE_EVERY]
                rows = zip(map(keys.get, part), map(bytes, super().encode_all(part)), strict=True)
                with cache:
                    cache.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
                bar.update(len(part))
        return np.stack([np.frombuffer(stored(text), np.float32) for text in texts])
