"""The checks that categorical columns, groups, strata and causes share."""

from collections.abc import Sequence

import numpy as np

from ..categories import Categories
from ..labels import Label
from ..messages import raise_for_rows
from .missing_tokens import check_missing_tokens
from .spelling import check_spelling


def check_missing_labels(categories: Categories, name: str, extra_advice: str = "") -> None:
    if categories.has_missing:
        advice = f"Fill in the value, or give it a level of its own. {extra_advice}"
        raise_for_rows(categories.get_missing_mask(), f"{name} is missing (NaN)", advice)


def check_labels(
    codes: np.ndarray,
    levels: list[Label],
    name: str,
    fitted_levels: Sequence[Label] = (),
    is_case_sensitive: bool = False,
) -> None:
    """Reject missing-value tokens, and spelling variants of other levels or of `fitted_levels`."""
    advice = "Fill in the value or, if it is a level, use a categorical dtype."
    check_missing_tokens(codes, levels, name, advice)
    check_spelling(codes, levels, name, fitted_levels, is_case_sensitive)


def check_new_levels(categories: Categories, name: str) -> None:
    """Apply `check_labels` to the levels that the fit did not have."""
    if not categories.is_declared and (new_levels := categories.new_levels):
        count = categories.fitted_count
        check_labels(categories.codes - count, new_levels, name, categories.levels[:count])
