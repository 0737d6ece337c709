import numpy as np
import pytest

from tests.support.encoders import english, multilingual


def test_vectors_agree_with_the_original_model():
    # The first numbers that onnxruntime gives for the unrounded Xenova/all-MiniLM-L6-v2.
    short, long = english().encode(["where is my parcel", "The cat sat on the mat. " * 40])
    assert short[:4] == pytest.approx([0.0469, -0.0270, 0.0485, -0.0403], abs=0.005)
    assert long[:4] == pytest.approx([0.0714, -0.0166, -0.0270, 0.0220], abs=0.005)


def test_texts_in_one_pass_do_not_affect_each_other():
    texts = ["我要退款", "", "where is my parcel"]
    alone = np.concatenate([multilingual().encode([text]) for text in texts])
    assert multilingual().encode(texts) == pytest.approx(alone, abs=1e-4)


def test_the_cut_vocabulary_keeps_english_and_chinese():
    refund, translated, weather = multilingual().encode(["I want a refund", "我要退款", "今天天气很好"])
    assert refund @ translated > 0.7 > 0.3 > refund @ weather
    assert multilingual().can_read("Café, £5 — 請退款！")
    assert not multilingual().can_read("привет")
