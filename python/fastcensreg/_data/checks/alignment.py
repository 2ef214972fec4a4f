"""pandas objects that have the same index in different orders, since rows match by position."""

from typing import Any

import numpy as np
lazy import pandas as pd

from ..frames import get_row_index
from ..outcome_arrays import IndexedOutcome
from ..stack import Stack


def check_aligned(**arguments: Any) -> pd.Index | None:
    """Compare each argument's index with the first index among them, and return that."""
    indexes = {
        name: index
        for name, value in arguments.items()
        if value is not None
        for part in (value.parts if isinstance(value, Stack) else [value])
        if (index := get_row_index(part)) is not None
    }
    if not indexes:
        return None
    reference_name, reference = next(iter(indexes.items()))
    for name, value in arguments.items():
        selector = f".loc[{reference_name}.index]"
        if name in indexes and _is_permutation(indexes[name], reference):
            advice = f"Pass {name}{selector}, or {name}.to_numpy() if its order is correct."
        elif isinstance(value, IndexedOutcome) and _is_outcome_permuted(value, reference):
            advice = f"Build {name} from {selector}, or from .to_numpy() if its order is correct."
        else:
            continue
        raise ValueError(
            f"{name} has the index of {reference_name} in another order, but rows are matched by "
            f"position. {advice}"
        )
    return reference


def _is_permutation(index: pd.Index, reference: pd.Index) -> bool:
    if len(index) != len(reference) or index.equals(reference):
        return False
    return index.isin(reference).all() and reference.isin(index).all()


def _is_outcome_permuted(y: IndexedOutcome, reference: pd.Index) -> bool:
    index, rows = y.source_index, y.source_rows
    if index is None or len(reference) != len(y):
        return False
    if rows is None:
        return _is_permutation(index, reference)
    # A permutation of all rows is deliberate. A proper subset may come from a splitter, which
    # selects the same positions of X and y.
    if len(rows) >= len(index) or index[rows].equals(reference):
        return False
    if np.array_equal(reference, rows):  # X had the default index, and y may have a permutation
        return bool(index.isin(np.arange(len(index))).all() and index.is_unique)
    is_reset_index = np.array_equal(reference, np.arange(len(rows)))
    return not is_reset_index and reference.isin(index).all()
