"""Saves arrays with two bytes for each number, which is exact enough for comparing texts."""

from io import BytesIO

import numpy as np
from numpy.typing import ArrayLike

from segue.bot.encoder.model import Vectors


def pack(*arrays: ArrayLike) -> bytes:
    file = BytesIO()
    for array in arrays:
        np.save(file, np.asarray(array, np.float16))
    return file.getvalue()


def unpack(data: bytes) -> list[Vectors]:
    file, arrays = BytesIO(data), []
    while file.tell() < len(data):
        arrays.append(np.load(file).astype(np.float32))
    return arrays
