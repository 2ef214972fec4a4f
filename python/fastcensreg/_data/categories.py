"""Categorical values as integer codes."""

from collections.abc import Sequence
from itertools import compress, count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .labels import Label, make_match_key, normalize_label
from .vectors import RowMask, check_length, find_distinct_values, read_vector


class FittedLevels(NamedTuple):
    levels: list[Label]
    unobserved_levels: Sequence[Label] = ()  # these are ignored, and not reported as new


class Categories(NamedTuple):
    """`codes` index `levels`, or are -1 for a value that is ignored.

    A last level of None represents missing values.
    """

    codes: np.ndarray
    levels: list[Label]
    # The levels that a categorical dtype declares and no row has. None for any other dtype.
    unobserved_levels: list[Label] | None = None
    # How many leading levels are those of a fitted model.
    fitted_count: int = 0

    @property
    def is_declared(self) -> bool:
        return self.unobserved_levels is not None

    @property
    def has_missing(self) -> bool:
        return bool(self.levels) and self.levels[-1] is None

    @property
    def has_unfitted_levels(self) -> bool:
        return len(self.levels) > self.fitted_count

    @property
    def new_levels(self) -> list[Label]:
        """The levels after the fitted ones, except that of missing values."""
        return self.levels[self.fitted_count : -1 if self.has_missing else None]

    def get_missing_mask(self) -> np.ndarray:
        if self.has_missing:
            return self.codes == len(self.levels) - 1
        return np.zeros(len(self.codes), bool)


def factorize(values: Any, name: str, row_mask: RowMask = None) -> Categories:
    """Find the levels that occur within `row_mask`: in a categorical's order, or else sorted."""
    categorical = convert_to_categorical(values)
    if categorical is None:
        codes, uniques = find_distinct_values(read_vector(values, name), name)
    else:
        codes, uniques = categorical.codes, categorical.categories
    if row_mask is not None:
        check_length(name, len(codes), len(row_mask))

    # pandas codes a missing value as -1, which indexes the extra last entry.
    is_observed = np.zeros(len(uniques) + 1, bool)
    is_observed[codes if row_mask is None else codes[row_mask]] = True
    recoding = _find_levels(uniques, is_observed[:-1], categorical is not None)
    level_codes = np.concatenate([recoding.codes, [-1]], dtype=np.int32)[codes]
    if not is_observed[-1]:
        return recoding._replace(codes=level_codes)
    is_missing = codes < 0 if row_mask is None else (codes < 0) & row_mask
    level_codes[is_missing] = len(recoding.levels)
    return recoding._replace(codes=level_codes, levels=[*recoding.levels, None])


def _find_levels(
    uniques: np.ndarray | pd.Index, is_observed: np.ndarray, is_declared: bool
) -> Categories:
    """Return the observed levels, with one code for each of `uniques`."""
    if not is_declared and uniques.dtype.kind in "biu":  # vectorised, for millions of subject IDs
        codes = np.where(is_observed, np.cumsum(is_observed) - 1, -1)
        return Categories(codes, uniques[is_observed].tolist())

    index = pd.Index(uniques)
    # tolist would widen float32 to float64, and so change its shortest decimal form.
    labels = list(
        map(normalize_label, index.to_numpy() if index.dtype == np.float32 else index.tolist())
    )
    levels: list[Any] = list(dict.fromkeys(compress(labels, is_observed)))
    if not is_declared and all(type(level) is str for level in levels):
        levels.sort()  # normalisation may have changed the order
    code_by_level = {level: code for code, level in enumerate(levels)}
    codes = np.array([code_by_level.get(label, -1) for label in labels], np.int32)
    unobserved_levels = [label for label in labels if label not in code_by_level]
    return Categories(codes, levels, unobserved_levels if is_declared else None)


def convert_to_categorical(values: Any) -> pd.Categorical | None:
    """Convert a pandas, Arrow or polars column whose dtype declares categories."""
    dtype = getattr(values, "dtype", None)
    if isinstance(dtype, pd.CategoricalDtype):
        return pd.Categorical(values)
    if isinstance(dtype, pd.ArrowDtype):
        values = values.array.__arrow_array__()
    if hasattr(getattr(values, "type", None), "index_type"):  # an Arrow dictionary
        categorical = values.to_pandas().array
        if categorical.ordered:
            return categorical
        return categorical.reorder_categories(categorical.categories.sort_values())
    if type(dtype).__name__ == "Enum":
        return pd.Categorical(values.to_numpy(), list(values.dtype.categories))
    if type(dtype).__name__ == "Categorical":
        return pd.Categorical(values.to_numpy())
    return None


def encode_values(
    values: Any, name: str, fitted: FittedLevels, row_mask: RowMask = None
) -> Categories:
    """Code `values` by the fitted levels, followed by any new ones."""
    is_single_label = (
        type(values) is list and len(values) == 1 and type(values[0]) in (str, int, bool)
    )
    if is_single_label and values[0] in fitted.levels:
        # pandas would take most of the time of a one-row prediction.
        codes = np.array([fitted.levels.index(values[0])])
        return Categories(codes, fitted.levels, None, len(fitted.levels))
    return _match_levels(factorize(values, name, row_mask), fitted)


def _match_levels(categories: Categories, fitted: FittedLevels) -> Categories:
    code_by_level = dict.fromkeys(fitted.unobserved_levels, -1) | dict(zip(fitted.levels, count()))
    levels = fitted.levels.copy()
    if unmatched := [level for level in categories.levels if level not in code_by_level]:
        code_by_key = {
            make_match_key(level): code
            for level, code in code_by_level.items()
            if level is not None
        }
        for level in unmatched:
            if level is not None and (key := make_match_key(level)) in code_by_key:
                code_by_level[level] = code_by_key[key]
            else:
                code_by_level[level] = len(levels)
                levels.append(level)
    recoding = np.array([*map(code_by_level.get, categories.levels), -1], np.int32)
    codes = recoding[categories.codes]
    return Categories(codes, levels, categories.unobserved_levels, len(fitted.levels))
