"""Numeric columns that were read as text, usually because a few cells are not numbers."""

import numpy as np
import pandas as pd

from ..labels import Label
from ..messages import format_items, raise_for_rows

# Up to this many distinct numbers may be labels, as those of chromosomes are.
_MAX_NUMERIC_LABEL_COUNT = 30
# Text beside such numbers is a level if it fills more than this fraction or count of the rows.
_MAX_INVALID_FRACTION = 0.01
_MAX_INVALID_COUNT = 5
_ADVICE = "Convert it to numbers or, if its values are labels, give the column a categorical dtype."


def check_not_numeric_text(codes: np.ndarray, levels: list[Label], name: str) -> None:
    is_number = pd.notna(pd.to_numeric(np.array(levels, object), errors="coerce"))
    number_count = np.count_nonzero(is_number)
    if not number_count:
        return
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))[: len(levels)]
    invalid_counts = counts[~is_number]
    max_invalid_count = np.clip(_MAX_INVALID_FRACTION * counts.sum(), 1, _MAX_INVALID_COUNT)
    has_rare_invalid_cells = (
        0 < 2 * invalid_counts.sum() < counts.sum() and invalid_counts.max() <= max_invalid_count
    )
    is_measurement = number_count > max(_MAX_NUMERIC_LABEL_COUNT, len(levels) / 2)
    if not (has_rare_invalid_cells or is_measurement):
        return

    problem = f"{name} contains numbers stored as text"
    invalid_codes = np.flatnonzero(~is_number)
    examples = format_items([levels[code] for code in invalid_codes])
    raise_for_rows(np.isin(codes, invalid_codes), f"{problem}, with {examples}", _ADVICE)
    if not any(map(_is_zero_padded, levels)):
        raise ValueError(f"{problem}: {format_items(levels, 3)}. {_ADVICE}")


def _is_zero_padded(level: Label) -> bool:
    """Whether it is a code such as the postal code "02139", which is text on purpose."""
    text = str(level)
    return text.isdigit() and len(text) > 1 and text.startswith("0")
