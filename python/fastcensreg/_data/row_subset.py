"""An outcome that covers only some rows of X."""

from collections.abc import Container
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .checks.alignment import check_aligned
from .read import get_shape
from .stack import take_rows
from .vectors import check_length, read_finite, read_vector


def expand_row_subset(
    arguments: dict[str, Any], outcome_specific_names: Container[str]
) -> tuple[dict[str, Any], np.ndarray]:
    """Turn the argument `rows` into zero weights, so that X needs no copy.

    Return the arguments of a fit to all of X, and the row indices. An outcome-specific vector may
    have one value for each of `rows`, or for each row of X.
    """
    vectors = dict(arguments)
    X = vectors.pop("X")
    row_count = get_shape(X)[0]
    rows = _read_row_indices(vectors.pop("rows"), X, row_count)
    subset_vectors = {
        name: value
        for name, value in vectors.items()
        if name in outcome_specific_names and value is not None
        if name == "y" or len(value) == len(rows) or len(value) != row_count
    }
    full_vectors = {name: value for name, value in vectors.items() if name not in subset_vectors}
    check_aligned(X=X.iloc[rows, :0] if hasattr(X, "iloc") else None, **subset_vectors)
    check_aligned(X=X, **full_vectors)

    subset_indices = np.zeros(row_count, np.intp)  # an excluded row repeats the subset's first
    subset_indices[rows] = np.arange(len(rows))
    for name, value in subset_vectors.items():
        check_length(name, len(value), len(rows), "X[rows]")
        expanded = take_rows(np.asarray(value) if name == "y" else value, subset_indices)
        if hasattr(expanded, "iloc"):  # its index, checked above, would fail the check against X's
            expanded = expanded.set_axis(np.full(row_count, None))
        vectors[name] = expanded

    weights = np.bincount(rows, minlength=row_count)
    if vectors["sample_weight"] is not None:
        weights = read_finite(vectors["sample_weight"], "sample_weight", row_count, weights > 0)
    return vectors | {"X": X, "sample_weight": weights}, rows


def _read_row_indices(rows: ArrayLike, X: Any, row_count: int) -> np.ndarray:
    indices = read_vector(rows, "rows")
    if indices.dtype == bool:
        check_length("rows", len(indices), row_count)
        check_aligned(X=X, rows=rows)
        indices = np.flatnonzero(indices)
    is_valid = (
        indices.dtype.kind in "iu"
        and len(indices) > 0
        and 0 <= indices.min() <= indices.max() < row_count
        and np.bincount(indices).max() == 1
    )
    if not is_valid:
        raise ValueError(
            "rows must be a mask with at least one true value, or distinct indices from 0 to "
            f"{row_count - 1}."
        )
    return indices
