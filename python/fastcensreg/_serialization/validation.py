"""Checks that a model's saved fields are valid and consistent. See docs/file-format.md."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._data.censoring import read_censoring
from .._data.terms import TermSet
from .._estimators.row_arguments import RowArguments
from .saved_terms import SavedTerms
from .schema import Field, Length, Schema

_MAX_SOURCE_COUNT = 100_000_000
# A decrease by this fraction is attributed to rounding.
_ORDER_TOLERANCE = 1e-12


def check_saved_terms(saved: object) -> None:
    if not isinstance(saved, SavedTerms) or type(saved.source_count) is not int:
        raise ValueError("the field 'encoding' is not a column encoding")
    count = saved.source_count
    if not 0 < count <= _MAX_SOURCE_COUNT:
        raise ValueError(f"it has {count:,} columns, and a file's limit is {_MAX_SOURCE_COUNT:,}")

    def is_source(index: object) -> bool:
        return type(index) is int and 0 <= index < count

    labels = saved.labels
    has_labels = isinstance(labels, list) and len(labels) == count
    _check_field(labels is None or has_labels, "encoding", f"{count} column names")
    _check_field(list(saved.levels) == sorted(saved.levels), "encoding", "ascending categoricals")
    for source, levels in [*saved.levels.items(), *saved.unobserved_levels.items()]:
        is_valid = has_labels and is_source(source) and _is_label_list(levels)
        _check_field(is_valid, "encoding", "a named column and a list of levels per categorical")
    for sources in list(saved.splines), saved.missing_indicators:
        are_numeric = all(is_source(source) and source not in saved.levels for source in sources)
        is_valid = are_numeric and sources == sorted(set(sources))
        _check_field(is_valid, "encoding", "derived terms of distinct, ascending numeric columns")
    for source, table in saved.splines.items():
        is_valid = _is_valid_spline(table, saved.quartiles[source])
        _check_field(is_valid, "encoding", "finite splines with ascending knots")


def _is_valid_spline(table: np.ndarray, quartiles: list[float]) -> bool:
    return bool(
        np.isfinite(quartiles).tolist() == [True, True]
        and table.ndim == 2
        and len(table) > table.shape[1] > 1
        and np.isfinite(table).all()
        and (np.diff(table[:, 0]) > 0).all()
    )


def check_fields(schema: Schema, values: dict[str, Any], terms: TermSet) -> None:
    """`terms` are those of the column encoding, which `check_saved_terms` has checked."""
    strata = values["strata"]
    _check_field(strata is None or _is_label_list(strata), "strata", "a list of labels")
    cause = values["cause"]
    is_cause = (
        isinstance(cause, list)
        and len(cause) == 3
        and _is_label_list(cause[:2])
        and isinstance(cause[1], bool)
    )
    _check_field(cause is None or is_cause, "cause", "a label, a boolean and a censoring model")
    if cause is not None:
        read_censoring(cause[2])

    has_baseline = "baseline_times" in schema.fields
    step_count = np.size(values["baseline_times" if has_baseline else "residuals"])
    lengths = _compute_lengths(values, terms, step_count)
    for key, field in schema.fields.items():
        _check_value(key, field, values[key], lengths)

    path = values["coef_path"]
    shape = lengths[Length.ALPHAS], terms.coef_count
    _check_field(path.shape == shape, "coef_path", f"shape {shape}")
    _check_field(np.isfinite(path.data).all(), "coef_path", "finite values")
    has_known_names = set(values["fitted_with"]) <= set(RowArguments._fields)
    _check_field(has_known_names, "fitted_with", f"names among {RowArguments._fields}")
    if has_baseline:
        _check_baseline(values)
    else:
        _check_residual_distribution(values)


def _compute_lengths(values: dict[str, Any], terms: TermSet, step_count: int) -> dict[Length, int]:
    stratum_count = count_strata(values)
    return {
        Length.SOURCE_COLUMNS: terms.source_count,
        Length.COEFFICIENTS: terms.coef_count,
        Length.REFERENCE_COLUMNS: terms.column_count - terms.coef_count,
        Length.MODEL_COLUMNS: terms.column_count,
        Length.CATEGORICALS: len(terms.categoricals),
        Length.ALPHAS: max(len(values["alphas"]), 1),
        Length.STRATA: stratum_count,
        Length.STRATA_PLUS_ONE: stratum_count + 1,
        Length.STEPS: step_count,
        Length.STEPS_PLUS_ONE: step_count + 1,
        Length.TOLERANCES: 2,
    }


def count_strata(values: dict[str, Any]) -> int:
    return 1 if values["strata"] is None else len(values["strata"])


def _check_value(key: str, field: Field, value: Any, lengths: dict[Length, int]) -> None:
    if isinstance(field.kind, Length):
        is_numeric_array = isinstance(value, np.ndarray) and value.dtype.kind in "fi"
        _check_field(is_numeric_array, key, "a numeric array")
        shape = (lengths[field.kind],)
        if value.shape != shape:
            raise ValueError(f"the field {key!r} has shape {value.shape}; expected {shape}")
    elif not isinstance(value, field.kind):
        raise ValueError(f"the field {key!r} is a {type(value).__name__}; expected {field.kind}")

    if isinstance(value, float | np.ndarray) and not field.allows_nan:
        _check_field(not np.isnan(value).any(), key, "no NaN")
        _check_field(field.allows_infinity or np.isfinite(value).all(), key, "finite values")


def _check_baseline(values: dict[str, Any]) -> None:
    starts = values["baseline_starts"]
    step_count = len(values["baseline_times"])
    spans_steps = starts.dtype.kind == "i" and starts[[0, -1]].tolist() == [0, step_count]
    is_valid = spans_steps and _is_ascending(starts)
    _check_field(is_valid, "baseline_starts", f"ascending integers from 0 to {step_count}")
    for key in "baseline_times", "baseline_log_hazard":
        _check_field(_is_ascending(values[key], starts), key, "ascending values in each stratum")


def _check_residual_distribution(values: dict[str, Any]) -> None:
    atoms = values["residuals"]
    _check_field(len(atoms) > 0 and _is_ascending(atoms), "residuals", "ascending values")
    is_valid = _is_ascending(-np.r_[1, values["residual_survival"], 0])
    _check_field(is_valid, "residual_survival", "descending probabilities")
    roundings = None, "up", "down", "nearest"
    _check_field(values["rounding"] in roundings, "rounding", f"one of {roundings}")


def _is_label_list(labels: object) -> bool:
    return (
        isinstance(labels, list)
        and len(labels) > 0
        and all(isinstance(label, str | int | float | None) for label in labels)
    )


def _is_ascending(values: np.ndarray, segment_starts: ArrayLike = ()) -> bool:
    """Whether the values decrease only at `segment_starts`, or by rounding."""
    lower_limits = values[:-1] - _ORDER_TOLERANCE * np.abs(values[:-1])
    decreases = np.flatnonzero(values[1:] < lower_limits) + 1
    return bool(np.isin(decreases, segment_starts).all())


def _check_field(is_valid: bool | np.bool_, key: str, expected: str) -> None:
    if not is_valid:
        raise ValueError(f"the field {key!r} is invalid; expected {expected}")
