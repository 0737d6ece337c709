"""Converts a model in the sentence-transformers layout into the small files that `segue.bot.encoder.model` reads.

Two things make it small enough for Lambda. Each number of a matrix is rounded to one byte. And a multilingual
vocabulary loses the tokens of the scripts that Segue does not speak, which leaves English and Chinese text unchanged.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import regex
from safetensors import SafetensorError, safe_open

from segue.bot.encoder.model import MAX_TOKENS, SCALE, TOKEN_TABLE, TOKENIZER, WEIGHTS, Vectors
from segue.contracts.base import Json

CONFIG, POOLING, SOURCE_TOKENIZER, MODEL = "config.json", "1_Pooling/config.json", "tokenizer.json", "model.safetensors"
# Raise this when the converted files change, so that those in users' caches are made again.
FORMAT = 1

_SPOKEN = regex.compile(r"[▁\p{ASCII}\p{Han}\u3000-\u303f]+|▁?[\p{Latin}\p{Common}]")


def convert(source: Path, out: Path) -> None:
    """Raises ValueError for a model of another kind, and OSError for a missing file."""
    config = _read_config(source)
    tokenizer = json.loads((source / SOURCE_TOKENIZER).read_bytes())
    try:
        with safe_open(source / MODEL, "numpy") as file:
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        tokens = weights.pop("embeddings.word_embeddings.weight")[_cut_vocabulary(tokenizer)]
        positions = weights.pop("embeddings.position_embeddings.weight")[:MAX_TOKENS]
        positions = positions + weights.pop("embeddings.token_type_embeddings.weight")[0]
    except (SafetensorError, KeyError, TypeError) as error:
        raise ValueError(f"its {MODEL} cannot be read as a BERT model ({error})") from None

    stored: dict[str, Any] = {
        "shape": np.array([config["num_hidden_layers"], config["num_attention_heads"]]),
        "positions": positions.astype(np.float32),
    }
    for name, value in weights.items():
        if name.startswith("encoder.") and value.ndim == 2:
            stored[name], stored[name + SCALE] = _to_bytes(value)
        elif name.startswith(("encoder.", "embeddings.LayerNorm")):
            stored[name] = value.astype(np.float32)
    table, stored["tokens" + SCALE] = _to_bytes(tokens)
    np.save(out / TOKEN_TABLE, table)
    np.savez(out / WEIGHTS, **stored)
    tokenizer["padding"] = None
    tokenizer["truncation"] = {"max_length": len(positions), "strategy": "LongestFirst", "stride": 0}
    (out / TOKENIZER).write_text(json.dumps(tokenizer, ensure_ascii=False, separators=(",", ":")), encoding="utf-8")


def _read_config(source: Path) -> Json:
    config: Json = json.loads((source / CONFIG).read_bytes())
    if (config.get("model_type"), config.get("hidden_act")) != ("bert", "gelu"):
        raise ValueError(f"Segue runs only BERT models with GELU, and this one's type is {config.get('model_type')}")
    pooling = source / POOLING
    if pooling.is_file() and not json.loads(pooling.read_bytes()).get("pooling_mode_mean_tokens", True):
        raise ValueError("Segue runs only models with mean pooling")
    return config


def _cut_vocabulary(tokenizer: Json) -> list[int] | slice:
    """Removes tokens from the tokenizer, and returns the rows of the table that stay."""
    model = tokenizer["model"]
    if model["type"] != "Unigram":
        return slice(None)
    # The special tokens come first and are ASCII, so they keep their numbers.
    kept = [number for number, (token, _) in enumerate(model["vocab"]) if _SPOKEN.fullmatch(token)]
    model["vocab"] = [[token, round(score, 4)] for token, score in map(model["vocab"].__getitem__, kept)]
    tokenizer["added_tokens"] = [token for token in tokenizer["added_tokens"] if token["id"] < len(kept)]
    return kept


def _to_bytes(matrix: Vectors) -> tuple[Any, Vectors]:
    """Whole numbers from -127 to 127, and the scale of each row."""
    scale = np.abs(matrix).max(axis=1, keepdims=True).astype(np.float32).clip(1e-9) / 127
    return np.round(matrix / scale).astype(np.int8), scale
