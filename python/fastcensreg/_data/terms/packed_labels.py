"""Compressed column labels, which keep a model of a wide frame small."""

import json
import zlib

import numpy as np

from ..labels import Label


class PackedLabels:
    """The labels' JSON texts as rows of a byte matrix, which is compressed column by column.

    Labels tend to be numbered consecutively, so each column has long runs.
    """

    def __init__(self, labels: list[Label]) -> None:
        lines = json.dumps(labels, separators=("\n", ":"))[1:-1].encode().split(b"\n")
        texts = np.array(lines)
        characters = texts.view(np.uint8).reshape(len(texts), -1)
        self._width = texts.itemsize
        self._compressed = zlib.compress(characters.T.tobytes(), level=4)

    def unpack(self, indices: np.ndarray | slice = slice(None)) -> list[Label]:
        buffer = np.frombuffer(zlib.decompress(self._compressed), np.uint8)
        characters = buffer.reshape(self._width, -1).T[indices]
        texts = np.ascontiguousarray(characters).view(f"S{self._width}")[:, 0]
        return json.loads(b"[" + b",".join(texts.tolist()) + b"]")
