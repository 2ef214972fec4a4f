"""Allele counts, stored as one byte or as two bits per call."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .._native import Job, core
from .frames import convert_to_numpy
from .messages import raise_for_rows

_COUNT_BY_PLINK_CODE = np.array([2, np.nan, 1, 0], np.float32)
_CONVERTED_MISSING_CODE = 3
_CHUNK_CELL_COUNT = 2**20


@dataclass(frozen=True)
class ByteGenotypes:
    calls: np.ndarray  # int8, rows by variants
    missing_code: int

    @property
    def shape(self) -> tuple[int, ...]:
        return self.calls.shape

    def take_rows(self, rows: np.ndarray | slice) -> Self:
        return replace(self, calls=self.calls[rows])

    def get_counts(self, columns: np.ndarray) -> np.ndarray:
        """Return the allele counts of `columns`, with NaN for a missing call."""
        calls = self.calls[:, columns]
        return np.where(calls == self.missing_code, np.float32("nan"), calls)

    def make_design(self, weights: np.ndarray, job: Job) -> core.Design:
        return core.make_byte_design(self.calls, self.missing_code, weights, job)


@dataclass(frozen=True)
class PackedGenotypes:
    """The contents of a PLINK .bed file."""

    calls: np.ndarray  # variants by bytes, with four calls per byte
    alleles: np.ndarray  # each variant's counted allele
    rows: range | np.ndarray  # a range for all samples of the file, or else their indices

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self.rows), len(self.calls)

    def _get_row_indices(self) -> np.ndarray:
        return np.arange(len(self.rows)) if isinstance(self.rows, range) else self.rows

    def take_rows(self, rows: np.ndarray | slice) -> Self:
        return replace(self, rows=self._get_row_indices()[rows])

    def get_counts(self, columns: np.ndarray) -> np.ndarray:
        """Return the allele counts of `columns`, with NaN for a missing call."""
        rows = self._get_row_indices()
        shifts = (rows % 4 * 2).astype(np.uint8)
        codes = (self.calls[columns].take(rows // 4, axis=1) >> shifts) & 0b11
        return _COUNT_BY_PLINK_CODE[codes].T

    def make_design(self, weights: np.ndarray, job: Job) -> core.Design:
        # To the core, an empty selection means all rows.
        rows = np.empty(0, np.int64) if isinstance(self.rows, range) else self.rows
        return core.make_packed_design(self.calls, rows, weights, job)


Genotypes = ByteGenotypes | PackedGenotypes


def read_genotype_matrix(matrix: ArrayLike, missing_code: int) -> ByteGenotypes:
    """Validate a matrix of allele counts. An int8 matrix is not copied."""
    calls = convert_to_numpy(matrix, "The source of genotypes")
    if calls.ndim != 2 or calls.dtype.kind not in "iuf":
        raise ValueError(
            "genotypes takes the path of a .bed file or a matrix of allele counts, not "
            f"{calls.dtype} values of shape {calls.shape}."
        )
    if (column := _find_invalid_column(calls, missing_code)) is not None:
        is_invalid = _is_invalid_call(calls[:, column], missing_code)
        raise_for_rows(
            is_invalid,
            f"Column {column} of the genotypes contains {calls[is_invalid.argmax(), column]:g}",
            f"A call must be 0, 1, 2 or missing_code, which is {missing_code}.",
        )
    if calls.dtype == np.int8 and -128 <= missing_code <= 127:
        return ByteGenotypes(calls, missing_code)
    converted = np.where((calls >= 0) & (calls <= 2), calls, np.int8(_CONVERTED_MISSING_CODE))
    return ByteGenotypes(converted.astype(np.int8), _CONVERTED_MISSING_CODE)


def _find_invalid_column(calls: np.ndarray, missing_code: int) -> int | None:
    """Scan in storage order, and in chunks that bound the size of the temporary arrays."""
    is_row_major = abs(calls.strides[0]) >= abs(calls.strides[1])
    slices = calls if is_row_major else calls.T
    chunk_size = max(_CHUNK_CELL_COUNT // max(slices.shape[1], 1), 1)
    for start in range(0, len(slices), chunk_size):
        is_invalid = _is_invalid_call(slices[start : start + chunk_size], missing_code)
        if is_invalid.any():
            outer_index, inner_index = np.argwhere(is_invalid)[0].tolist()
            return inner_index if is_row_major else start + outer_index
    return None


def _is_invalid_call(values: np.ndarray, missing_code: int) -> np.ndarray:
    is_invalid = (values != 0) & (values != 1) & (values != 2) & (values != missing_code)
    return is_invalid & ~np.isnan(values) if values.dtype.kind == "f" else is_invalid
