"""The second stage of X: the checks of a table's categorical and index columns."""

from functools import partial

import numpy as np

from ..matrix import convert_to_dense
from ..messages import IMPUTE_ADVICE, format_column
from ..read.table import Part, Table
from ..vectors import RowMask
from .empty_lines import check_not_empty
from .identifiers import check_not_identifier
from .labels import check_labels, check_missing_labels, check_new_levels
from .numeric_text import check_not_numeric_text
from .saved_index import check_no_saved_index


def check_training_table(table: Table, row_mask: RowMask, allows_missing: bool) -> None:
    """Check a table whose column types were inferred."""
    check_no_saved_index(table, row_mask)
    for part in table.parts:
        for index, categories in part.categoricals.items():
            name = format_column(table.get_label(index))
            if categories.has_missing and not allows_missing:
                get_missing_cells = partial(_get_missing_cells, part)
                check_not_empty(categories.get_missing_mask(), name, get_missing_cells)
                check_missing_labels(categories, name, IMPUTE_ADVICE)
            codes, levels = categories.codes, categories.new_levels
            if not categories.is_declared:
                check_not_numeric_text(codes, levels, name)
                check_labels(codes, levels, name)
                check_not_identifier(codes, levels, name)


def check_new_table(table: Table, allows_missing: bool) -> None:
    """Check a table that was read with a fitted model's schema."""
    for index, categories in table.categoricals.items():
        name = format_column(table.get_label(index))
        if not allows_missing:
            check_missing_labels(categories, name, IMPUTE_ADVICE)
        check_new_levels(categories, name)


def _get_missing_cells(part: Part, row: int) -> np.ndarray:
    numbers = (block.get_values(0, len(block.indices))[[row]] for block in part.blocks)
    is_number_missing = [np.isnan(convert_to_dense(values)[0]) for values in numbers]
    is_label_missing = [column.get_missing_mask()[row] for column in part.categoricals.values()]
    return np.concatenate([*is_number_missing, is_label_missing])
