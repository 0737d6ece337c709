"""Gets a model from Hugging Face or from a folder, and keeps its converted files in the cache."""

import os
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from segue.contracts.base import digest
from segue_cli.cache import cache_folder
from segue_cli.encoder.choice import ENGLISH, MULTILINGUAL
from segue_cli.encoder.convert import CONFIG, FORMAT, MODEL, POOLING, SOURCE_TOKENIZER, convert

# The commits that the matcher's numbers were chosen with.
PINNED = {
    ENGLISH: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    MULTILINGUAL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
ANSWER_SECONDS = 15


def prepare(model: str, bot_folder: Path) -> Path:
    """The folder of the converted model. Only the first call for a model uses the network.

    Raises OSError or ValueError, with a message for the bot's author.
    """
    local = (bot_folder / Path(model).expanduser()).resolve()
    if local.is_dir():
        files = [(local / file).stat() for file in (CONFIG, SOURCE_TOKENIZER, MODEL)]
        name, revision = str(local), str([(file.st_size, file.st_mtime_ns) for file in files])
    elif model.startswith((".", "/", "~")) or model.count("/") > 1:
        raise ValueError(f"there is no folder {local}")
    else:
        name, _, revision = (model if "/" in model else f"sentence-transformers/{model}").partition("@")
        revision = revision or PINNED.get(name, "main")
    ready = cache_folder() / "encoders" / f"{Path(name).name}-{digest(name, revision, FORMAT)[:12]}"
    if not ready.is_dir():
        _convert_into(ready, local if local.is_dir() else _download(name, revision))
    return ready


def _convert_into(ready: Path, source: Path) -> None:
    """The folder appears whole or not at all, even if another command is making it too."""
    ready.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=ready.parent) as scratch:
        draft = Path(scratch, "draft")
        draft.mkdir()
        convert(source, draft)
        try:
            draft.rename(ready)
        except OSError:
            if not ready.is_dir():
                raise


def _download(name: str, revision: str) -> Path:
    """Hugging Face's client draws the progress bar, and follows HF_ENDPOINT and HF_HUB_OFFLINE."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    from huggingface_hub import errors, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache

    try:
        if not isinstance(try_to_load_from_cache(name, MODEL, revision=revision), str):
            # With no network this fails at once, while a download would try again for half a minute.
            size = get_hf_file_metadata(hf_hub_url(name, MODEL, revision=revision), timeout=ANSWER_SECONDS).size or 0
            print(f"segue: downloading the encoder {name} ({size / 1e6:.0f} MB). This happens once.", file=sys.stderr)
        folder = Path(hf_hub_download(name, CONFIG, revision=revision)).parent
        with suppress(errors.EntryNotFoundError):
            hf_hub_download(name, POOLING, revision=folder.name)
        for file in (SOURCE_TOKENIZER, MODEL):
            hf_hub_download(name, file, revision=folder.name)
    except (
        errors.HFValidationError,
        errors.RepositoryNotFoundError,
        errors.RevisionNotFoundError,
        errors.RemoteEntryNotFoundError,
    ):
        raise ValueError(f"there is no such folder, and Hugging Face has no such model with a {MODEL}") from None
    except Exception as error:  # The client passes on the errors of several HTTP libraries.
        reason = type(error.__cause__ or error).__name__
        raise OSError(f"it could not be downloaded from Hugging Face ({reason}); HF_ENDPOINT names a mirror") from None
    return folder
