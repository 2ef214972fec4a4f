"""The row index that a CSV or Parquet file stores as a column.

As a covariate it would leak the order of the rows, which often depends on the outcome.
"""

import numpy as np

from ..matrix import convert_to_dense
from ..messages import format_column
from ..read import Table
from ..vectors import RowMask

# As pandas and polars read an empty header, also in a file that was saved twice.
_EMPTY_HEADER_LABELS = frozenset(["Unnamed: 0", "Unnamed: 0.1", ""])
# As pandas and Dask write an index to Arrow.
_ARROW_INDEX_LABELS = frozenset(
    ["__index_level_0__", "__index_level_1__", "__index_level_2__", "__null_dask_index__"]
)
_INDEX_LABELS = _EMPTY_HEADER_LABELS | _ARROW_INDEX_LABELS


def check_no_saved_index(table: Table, row_mask: RowMask) -> None:
    labels = table.labels or []
    for label in sorted(_INDEX_LABELS.intersection(labels)):
        if label in _ARROW_INDEX_LABELS or _is_unique(table, labels.index(label), row_mask):
            raise ValueError(
                f"{format_column(label)} looks like a saved index. Drop it or, if it is a "
                "covariate, give it a name."
            )


def _is_unique(table: Table, index: int, row_mask: RowMask) -> bool:
    if (categories := table.categoricals.get(index)) is None:
        values = convert_to_dense(table.get_numbers(np.array([index])))
    else:
        values = categories.codes
    if row_mask is not None:
        values = values[row_mask]
    return len(np.unique(values)) == len(values)
