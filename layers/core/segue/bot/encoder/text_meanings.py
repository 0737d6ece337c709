"""Compares a message with a fixed list of texts."""

from dataclasses import dataclass
from typing import Self

from segue.bot.encoder.arrays import pack, unpack
from segue.bot.encoder.model import Encoder, Vectors


@dataclass(frozen=True)
class TextMeanings:
    encoder: Encoder
    vectors: Vectors

    @classmethod
    def train(cls, texts: list[str], encoder: Encoder) -> Self:
        return cls.loads(pack(encoder.encode_all(texts)), encoder)

    def dumps(self) -> bytes:
        return pack(self.vectors)

    @classmethod
    def loads(cls, data: bytes, encoder: Encoder) -> Self:
        return cls(encoder, *unpack(data))

    def cosines(self, text: str) -> list[float]:
        [vector] = self.encoder.encode_messages([text])
        cosines: list[float] = (self.vectors @ vector).tolist()
        return cosines
