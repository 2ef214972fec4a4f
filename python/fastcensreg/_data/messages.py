"""Formatting that errors and warnings share."""

from collections.abc import Sequence

import numpy as np

IMPUTE_ADVICE = "Or set missing='impute' or missing='indicator' on the estimator."


def format_items(items: Sequence[object] | np.ndarray, limit: int = 5) -> str:
    """Format the first `limit` items, and the count of the remainder."""
    values = (item.item() if isinstance(item, np.generic) else item for item in items[:limit])
    text = ", ".join(map(repr, values))
    if len(items) <= limit:
        return text
    return f"{text} and {len(items) - limit:,} more"


def format_rows(mask: np.ndarray) -> str:
    """Format the indices of the first rows in which `mask` is true."""
    rows = np.flatnonzero(mask)
    noun = "rows" if len(rows) > 1 else "row"
    return f"{noun} {format_items(rows)} (0-based)"


def format_column(label: object) -> str:
    return f"Column {label!r} of X"


def raise_for_rows(mask: np.ndarray, problem: str, advice: str = "") -> None:
    """Raise ValueError("<problem> in rows ... <advice>") if `mask` is true in any row."""
    if mask.any():
        raise ValueError(f"{problem} in {format_rows(mask)}. {advice}".rstrip())
