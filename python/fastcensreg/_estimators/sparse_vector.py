"""Compact storage of vectors over all columns, which keeps a model of wide data small."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike


class SparseVector(NamedTuple):
    """Every entry other than those at `indices` is `fill_value`."""

    size: int
    fill_value: float
    indices: np.ndarray
    values: np.ndarray

    @classmethod
    def from_dense(cls, vector: ArrayLike, fill_value: float = 0.0) -> Self:
        vector = np.asarray(vector)
        [indices] = (vector != fill_value).nonzero()
        return cls(len(vector), fill_value, indices.astype(np.int32), vector[indices])

    def to_dense(self) -> np.ndarray:
        vector = np.full(self.size, self.fill_value, self.values.dtype)
        vector[self.indices] = self.values
        return vector
