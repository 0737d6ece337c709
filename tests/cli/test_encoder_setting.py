import json
import socket
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import save_file

from segue.bot.encoder.model import TOKENIZER, Encoder
from segue.bot.understanding.matcher import Matcher
from segue_cli.bot import training
from segue_cli.bot.loading import load_bot
from segue_cli.encoder.choice import ENGLISH, MULTILINGUAL, EncoderUnavailable, chosen_model, required_encoder
from tests.cli.bots import edited, run, write_bot
from tests.support.encoders import english


@pytest.fixture
def no_hub(tmp_path):
    """An empty cache, and a Hugging Face that refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        endpoint = f"http://127.0.0.1:{closed.getsockname()[1]}"
        yield {
            "HF_ENDPOINT": endpoint,
            "HF_HUB_CACHE": str(tmp_path / "hub"),
            "XDG_CACHE_HOME": str(tmp_path / "cache"),
        }


@pytest.fixture
def tiny_model(tmp_path, monkeypatch):
    """A bot's own BERT, with no layers, in the folder `model`."""
    folder = tmp_path / "bot/model"
    folder.mkdir(parents=True)
    (folder / "tokenizer.json").write_bytes((english().folder / TOKENIZER).read_bytes())
    config = {"model_type": "bert", "hidden_act": "gelu", "num_hidden_layers": 0, "num_attention_heads": 1}
    (folder / "config.json").write_text(json.dumps(config))
    weights = {
        "word_embeddings.weight": np.random.default_rng(0).normal(size=(30522, 32)),
        "position_embeddings.weight": np.zeros((128, 32)),
        "token_type_embeddings.weight": np.zeros((1, 32)),
        "LayerNorm.weight": np.ones(32),
        "LayerNorm.bias": np.zeros(32),
    }
    save_file({f"embeddings.{name}": value for name, value in weights.items()}, folder / "model.safetensors")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return lambda files=None: load_bot(write_bot(folder.parent, {"bot.yml": "encoder: model"} | (files or {})))


@pytest.mark.parametrize(
    ("files", "model"),
    [
        ({}, ENGLISH),
        (edited("I want a refund", "I want a refund, 我要退款"), MULTILINGUAL),
        ({"knowledge/a.md": "七天内可以退货。"}, MULTILINGUAL),
        ({"knowledge/a.md": "You can pay by card, by bank transfer or with Alipay (支付宝)."}, ENGLISH),
        ({"bot.yml": "encoder: none"}, None),
        ({"flow_config/flows.yml": None}, None),
    ],
)
def test_the_model_follows_the_bots_texts(tmp_path, files, model):
    assert chosen_model(load_bot(write_bot(tmp_path, files), needs_flows=False)) == model


def test_chat_says_in_one_line_that_it_has_no_encoder_and_goes_on(tmp_path, no_hub):
    status, out, err = run("chat", "--bot", write_bot(tmp_path / "bot"), stdin="refund please\n", env=no_hub)
    [line] = err.splitlines()
    assert (status, "Which order?" in out) == (0, True)
    assert line.startswith(f"segue: the encoder {ENGLISH} is not available")
    assert line.endswith("Matching words only.")


def test_a_model_that_is_in_the_cache_needs_no_network(tmp_path, no_hub):
    env = no_hub | {"XDG_CACHE_HOME": str(english().folder.parents[2])}
    _, out, err = run("chat", "--bot", write_bot(tmp_path / "bot"), stdin="give me my money back\n", env=env)
    assert ("Which order?" in out, err) == (True, "")


def test_a_bot_with_no_encoder_does_not_import_numpy(tmp_path):
    bot = write_bot(tmp_path, {"bot.yml": "encoder: none", "knowledge/a.md": "Text."})
    _, out, imports = run("chat", "--bot", bot, stdin="refund please\n", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert ("Which order?" in out, "pydantic" in imports, "numpy" in imports) == (True, True, False)


def test_a_folder_is_used_as_the_model(tiny_model):
    assert required_encoder(tiny_model()).encode(["hello"]).shape == (1, 32)


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"bot.yml": "encoder: ./gone"}, "there is no folder"),
        ({"model/config.json": '{"model_type": "mpnet"}'}, "only BERT models"),
        ({"model/1_Pooling/config.json": '{"pooling_mode_mean_tokens": false}'}, "mean pooling"),
        ({"model/model.safetensors": "version https://git-lfs"}, "cannot be read as a BERT model"),
        (edited("I want a refund", "我要退款"), "does not read Chinese"),
    ],
)
def test_a_model_that_cannot_serve_says_why(tiny_model, files, reason):
    with pytest.raises(EncoderUnavailable, match=reason):
        required_encoder(tiny_model(files))


def test_after_an_edit_only_the_new_text_is_encoded(tiny_model, monkeypatch):
    encoded, encode = [], Encoder.encode
    monkeypatch.setattr(Encoder, "encode", lambda self, texts: encoded.extend(texts) or encode(self, texts))
    for files in ({"knowledge/a.md": "Text."}, edited("when are you open", "opening hours")):
        encoded.clear()
        bot = tiny_model(files)
        training.train(bot, required_encoder(bot))
    assert encoded == ["opening hours"]


def test_a_damaged_vector_cache_costs_only_time(tiny_model):
    encoder = required_encoder(tiny_model())
    Path(f"{encoder.folder}.vectors").write_text("not a database")
    assert encoder.encode_all(["hello"]) == pytest.approx(encoder.encode(["hello"]))


def test_a_kept_matcher_is_used_until_the_examples_or_the_encoder_change(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "MIN_TEXTS", 1)
    trained, train = [], Matcher.train
    monkeypatch.setattr(Matcher, "train", lambda *given: trained.append(given) or train(*given))

    def matcher(files=None):
        bot = tiny_model(files)
        return training.train(bot, required_encoder(bot))[0].dumps()

    first = matcher()
    assert (matcher(edited("Which order?", "What order?")), len(trained)) == (first, 1)
    [kept] = (tmp_path / "cache/segue").glob("matcher-*")
    kept.write_bytes(kept.read_bytes()[:-9])
    assert (matcher(), len(trained)) == (first, 2)
    assert matcher({"bot.yml": "encoder: none"}) != first
    assert matcher(edited("when are you open", "opening hours")) != first
