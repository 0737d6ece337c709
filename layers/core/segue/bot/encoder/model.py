"""Turns a text into a vector, so that texts with a similar meaning get similar vectors.

The model is a small BERT. The tokenizer cuts the text into tokens, and each token has a vector in a table. Each layer
then mixes every token's vector with those of the other tokens. The text's vector is the mean of the results, scaled to
length 1, so the dot product of two vectors is their cosine.

The layers are written here in numpy because an inference runtime does not fit: onnxruntime is 73 MB, and needs numpy
too. The `segue` command converts a downloaded model into the three files that this module reads. Matrices are stored
as one byte for each number, with a scale for each row. Nothing here uses the network.
"""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Vectors = NDArray[np.float32]

TOKENIZER = "tokenizer.json"
# The table of tokens is the largest part, and a message needs only a few rows. So it is read from the disk on demand.
TOKEN_TABLE = "tokens.npy"
WEIGHTS = "weights.npz"
SCALE = ".scale"
# Sentence encoders of this size are trained on texts of up to this length. The rest of a longer text is not read.
MAX_TOKENS = 128
MAX_CHARACTERS = 8 * MAX_TOKENS
BATCH = 16
REMEMBERED_TEXTS = 64


class Encoder:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._tokenizer = Tokenizer.from_file(folder / TOKENIZER).compile()
        self._tokens = np.load(folder / TOKEN_TABLE, mmap_mode="r")
        with np.load(folder / WEIGHTS) as stored:
            self._weights = {name: stored[name] for name in stored.files}
        for name, value in self._weights.items():
            if value.dtype == np.int8:
                self._weights[name] = value * self._weights[name + SCALE]
        self._layers, self._heads = map(int, self._weights["shape"])
        self._recent: dict[str, Vectors] = {}

    def encode(self, texts: Sequence[str]) -> Vectors:
        """One row for each text. Several texts at once take far less time than each alone."""
        # The tokenizer refuses half of a surrogate pair, which JSON can carry.
        tokens = [self._tokenizer.encode(text[:MAX_CHARACTERS].encode(errors="replace").decode()).ids for text in texts]
        # All the texts share one matrix, with a row for each token.
        spans = [slice(*ends) for ends in pairwise(accumulate(map(len, tokens), initial=0))]
        ids, positions = np.concatenate(tokens), np.concatenate([np.arange(len(each)) for each in tokens])
        rows = self._tokens[ids] * self._weights["tokens" + SCALE][ids] + self._weights["positions"][positions]
        rows = self._normalize(rows, "embeddings.LayerNorm")
        for layer in range(self._layers):
            rows = self._layer(rows, spans, f"encoder.layer.{layer}.")
        means = np.stack([rows[span].mean(axis=0) for span in spans])
        return np.asarray(means / np.linalg.norm(means, axis=1, keepdims=True), np.float32)

    def encode_all(self, texts: Sequence[str]) -> Vectors:
        """Like `encode`, for the thousands of texts of a build. It uses every core."""
        batches = [texts[start : start + BATCH] for start in range(0, len(texts), BATCH)]
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return np.concatenate(list(pool.map(self.encode, batches)))

    def encode_messages(self, texts: Sequence[str]) -> list[Vectors]:
        """Like `encode`, but remembers the latest texts, since a message is compared with both flows and articles."""
        known = self._recent
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known = known | dict(zip(new, self.encode(new), strict=True))
            self._recent = dict(list(known.items())[-REMEMBERED_TEXTS:])
        return [known[text] for text in texts]

    def can_read(self, text: str) -> bool:
        """False if the model has no token for some of the text."""
        return not {"[UNK]", "<unk>"}.intersection(self._tokenizer.tokenize(text))

    def knows_word(self, word: str) -> bool:
        """True if the word is common enough to be one token. A typo never is."""
        return len(self._tokenizer.encode(word, add_special_tokens=False).ids) == 1

    def _layer(self, rows: Vectors, spans: list[slice], layer: str) -> Vectors:
        parts = [self._linear(rows, f"{layer}attention.self.{part}") for part in ("query", "key", "value")]
        mixed = np.concatenate([self._attend(*(part[span] for part in parts)) for span in spans])
        mixed = self._linear(mixed, f"{layer}attention.output.dense")
        rows = self._normalize(rows + mixed, f"{layer}attention.output.LayerNorm")
        wide = _gelu(self._linear(rows, f"{layer}intermediate.dense"))
        return self._normalize(rows + self._linear(wide, f"{layer}output.dense"), f"{layer}output.LayerNorm")

    def _attend(self, *parts: Vectors) -> Vectors:
        """Gives each token of one text a weighted mean of all its tokens, once for each attention head."""
        query, key, value = (part.reshape(len(part), self._heads, -1).swapaxes(0, 1) for part in parts)
        shares = (query * query.shape[2] ** -0.5) @ key.swapaxes(1, 2)
        shares -= shares.max(axis=2, keepdims=True)
        np.exp(shares, out=shares)
        mixed: Vectors = shares @ value / shares.sum(axis=2, keepdims=True)
        return mixed.swapaxes(0, 1).reshape(parts[0].shape)

    def _linear(self, rows: Vectors, name: str) -> Vectors:
        result: Vectors = (self._weights[f"{name}.weight"] @ rows.T).T
        result += self._weights[f"{name}.bias"]
        return result

    def _normalize(self, rows: Vectors, name: str) -> Vectors:
        rows -= rows.mean(axis=1, keepdims=True)
        rows /= np.sqrt(np.square(rows).mean(axis=1, keepdims=True) + 1e-12)
        rows *= self._weights[f"{name}.weight"]
        rows += self._weights[f"{name}.bias"]
        return rows


def _gelu(rows: Vectors) -> Vectors:
    """The usual approximation, x/2 * (1 + tanh(0.798 x + 0.0357 x^3)), worked out in place because that is faster."""
    result = np.square(rows)
    result *= 0.0356774
    result += 0.7978846
    result *= rows
    np.tanh(result, out=result)
    result += 1
    result *= rows
    result *= 0.5
    return result
