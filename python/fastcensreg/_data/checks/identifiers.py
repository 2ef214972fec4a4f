"""Text columns with so many levels that they identify rows or subjects."""

import numpy as np

from ..labels import Label
from ..messages import format_items

# Pairs of a level count and a mean number of rows per level. A column with more levels and fewer
# rows per level than a pair identifies rows, or subjects with several rows.
_LIMITS = ((8, 2), (100, 20))


def check_not_identifier(codes: np.ndarray, levels: list[Label], name: str) -> None:
    row_count = len(codes)
    if any(len(levels) > max(count, row_count / size) for count, size in _LIMITS):
        raise ValueError(
            f"{name} looks like an identifier: it has {len(levels)} distinct values in {row_count} "
            f"rows ({format_items(levels, 3)}). Drop it, or pass it as groups. If its values are "
            "numbers or dates, parse them; if they are categories, give it a categorical dtype."
        )
