"""The typed columns of X, independent of their container."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import DTypeLike
from scipy import sparse

from ..categories import Categories, FittedLevels
from ..genotypes import Genotypes, PackedGenotypes
from ..labels import Label, make_default_labels
from ..matrix import Array, assemble_columns, convert_array, convert_to_slice


@dataclass(frozen=True)
class Schema:
    """The columns that a fitted model requires: column k of the table was `positions[k]` in fit.

    They are matched by label if both the model and the new X have labels, and else by position.
    """

    column_count: int  # of X in fit
    positions: np.ndarray
    labels: list[Label] | None
    categoricals: dict[int, FittedLevels]  # by column of the table

    @cached_property
    def indices(self) -> np.ndarray:
        return np.arange(len(self.positions))

    @cached_property
    def numeric_indices(self) -> np.ndarray:
        return np.delete(self.indices, list(self.categoricals))

    def get_labels(self) -> list[Label]:
        return make_default_labels(self.positions.tolist()) if self.labels is None else self.labels


class NumericFrame(NamedTuple):
    """A frame, and the float type of its numeric columns, which are converted on demand."""

    frame: nw.DataFrame
    dtype: type[np.floating]


class Block(NamedTuple):
    """Numeric columns that share a storage.

    Column `positions[k]` of the storage is column `indices[k]` of the table. `indices` ascends.
    """

    storage: Array | Genotypes | NumericFrame
    indices: np.ndarray
    positions: np.ndarray | None = None  # None for every column of the storage, in order

    @property
    def dtype(self) -> DTypeLike:
        return np.float32 if isinstance(self.storage, Genotypes) else self.storage.dtype

    def get_matrix(self) -> Array | Genotypes:
        """Return every column of the storage, in a form that the core reads."""
        if isinstance(self.storage, Genotypes):
            return self.storage
        if isinstance(self.storage, NumericFrame):
            return _convert_frame(*self.storage)
        return convert_array(self.storage)

    def get_positions(self) -> np.ndarray:
        return np.arange(len(self.indices)) if self.positions is None else self.positions

    def get_values(self, start: int, stop: int) -> Array:
        """Return the block's columns from `start` to `stop`, with NaN for a missing value."""
        storage = self.storage
        if isinstance(storage, Genotypes):
            return storage.get_counts(self.get_positions()[start:stop])
        if self.positions is None and stop - start == len(self.indices):
            return self.get_matrix()
        positions = np.arange(start, stop) if self.positions is None else self.positions[start:stop]
        if isinstance(storage, NumericFrame):
            return _convert_frame(take_columns(storage.frame, positions), storage.dtype)
        return convert_array(take_columns(storage, positions))


def take_columns(storage: Array | nw.DataFrame, positions: np.ndarray) -> Array | nw.DataFrame:
    selection = convert_to_slice(positions)
    if isinstance(selection, slice) and len(positions) == storage.shape[1]:
        return storage
    return storage[:, selection]


def _convert_frame(frame: nw.DataFrame, dtype: type[np.floating]) -> np.ndarray:
    """Convert nulls to NaN. A frame that is one block of floats is not copied."""
    native = frame.to_native()
    if frame.implementation.is_pandas():
        return convert_array(native.to_numpy(dtype, na_value=np.nan))
    return convert_array(np.asarray(native, dtype))


class Part(NamedTuple):
    """The columns of one container. A stack has several parts, and any other X has one."""

    indices: np.ndarray  # ascending columns of the table
    blocks: list[Block]
    categoricals: dict[int, Categories]  # by column of the table
    is_matrix: bool  # whether the container is its only block's storage

    @property
    def has_sparse_block(self) -> bool:
        return any(sparse.issparse(block.storage) for block in self.blocks)

    def reindex(self, indices: np.ndarray) -> Part:
        """Return the part with column k of its table renumbered as `indices[k]`."""
        blocks = [block._replace(indices=indices[block.indices]) for block in self.blocks]
        categoricals = {int(indices[k]): column for k, column in self.categoricals.items()}
        return Part(indices[self.indices], blocks, categoricals, self.is_matrix)


class Table(NamedTuple):
    """Numeric columns stay in the user's container. Categorical columns are integer codes."""

    row_count: int
    column_count: int
    labels: list[Label] | None
    parts: list[Part]
    row_index: pd.Index | None = None
    array: Array | None = None  # all of X, if it is an array

    @property
    def blocks(self) -> list[Block]:
        return [*part.blocks for part in self.parts]

    @property
    def categoricals(self) -> dict[int, Categories]:
        return {**part.categoricals for part in self.parts}

    def get_label(self, index: int) -> Label:
        return make_default_labels([index])[0] if self.labels is None else self.labels[index]

    def get_numbers(self, indices: np.ndarray) -> Array:
        """Return consecutive numeric columns as one array. `indices` may skip only categoricals."""
        blocks = self.blocks
        if len(blocks) == 1 and len(indices) == len(blocks[0].indices):
            return blocks[0].get_values(0, len(indices))
        pieces = list(self._iterate_pieces(indices))
        if len(pieces) == 1:
            return pieces[0][1]
        is_sparse = len(self.parts) == 1 and self.parts[0].has_sparse_block
        destinations = ((indices.searchsorted(columns), values) for columns, values in pieces)
        return assemble_columns(destinations, (self.row_count, len(indices)), float, is_sparse)

    def _iterate_pieces(self, indices: np.ndarray) -> Iterator[tuple[np.ndarray, Array]]:
        for block in self.blocks:
            start, stop = block.indices.searchsorted((indices[0], indices[-1] + 1)).tolist()
            if start < stop:
                yield block.indices[start:stop], block.get_values(start, stop)

    def get_genotype_mask(self) -> np.ndarray:
        is_genotype = np.zeros(self.column_count, bool)
        for block in self.blocks:
            is_genotype[block.indices] = isinstance(block.storage, Genotypes)
        return is_genotype

    def get_alleles(self) -> np.ndarray | None:
        """Return each column's counted allele or None, if any column is from a .bed file."""
        alleles = None
        for block in self.blocks:
            if isinstance(block.storage, PackedGenotypes):
                if alleles is None:
                    alleles = np.full(self.column_count, None)
                alleles[block.indices] = block.storage.alleles[block.get_positions()]
        return alleles
