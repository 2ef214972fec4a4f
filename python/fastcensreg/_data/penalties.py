"""The penalty factor, bounds and group of each model column."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .labels import Label
from .messages import format_items
from .terms import CategoricalTerm, TermSet

type FeatureGroups = Mapping[Any, Iterable[Label] | Label] | str | None

# A boolean would be read as the position 0 or 1, and the others are unhashable.
_INVALID_MEMBER_TYPES = bool | np.bool_ | list | np.ndarray


class ColumnPenalties(NamedTuple):
    factors: np.ndarray  # infinity excludes a column
    lower: np.ndarray  # bounds, in the user's units
    upper: np.ndarray
    groups: np.ndarray  # the group number from 0, or -1

    @property
    def is_candidate(self) -> np.ndarray:
        """Whether each column is neither unpenalised nor excluded."""
        return (self.factors > 0) & (self.factors < np.inf)


def read_penalties(
    terms: TermSet,
    penalty_factor: Any,
    bounds: Any,
    feature_groups: FeatureGroups,
    is_penalised: bool,
) -> ColumnPenalties:
    """Read the parameters, which refer to coefficients, and extend them to reference columns."""
    lower, upper = _read_bounds(terms, bounds)
    penalties = ColumnPenalties(
        factors=_pad_references(terms, _read_factors(terms, penalty_factor), np.inf),
        lower=_pad_references(terms, lower, -np.inf),
        upper=_pad_references(terms, upper, np.inf),
        groups=_pad_references(terms, _read_groups(terms, feature_groups), -1).astype(np.int32),
    )
    for term in terms.categoricals:
        if term.reference_column is not None:
            penalties.groups[term.reference_column] = penalties.groups[term.columns[0]]
            if is_penalised and _has_symmetric_penalty(term, penalties):
                penalties.factors[term.reference_column] = penalties.factors[term.columns[0]]
    return penalties


def _pad_references(terms: TermSet, values: np.ndarray, fill_value: float) -> np.ndarray:
    if terms.column_count == terms.coef_count:
        return values
    return np.append(values, np.full(terms.column_count - terms.coef_count, fill_value))


def _has_symmetric_penalty(term: CategoricalTerm, penalties: ColumnPenalties) -> bool:
    """Only then can the reference have an effect of its own without changing their meaning."""
    factors, lower, upper, groups = (values[term.columns] for values in penalties)
    is_bounded = np.isfinite(lower).any() or np.isfinite(upper).any()
    return factors.min() == factors.max() > 0 and groups.min() == groups.max() and not is_bounded


def _read_factors(terms: TermSet, penalty_factor: Any) -> np.ndarray:
    exempt = [*term.columns for term in terms.special_terms if not term.penalty.inherits_factor]
    factors = _expand_parameter(terms, penalty_factor, "penalty_factor", 1.0, exempt)
    _raise_for_coefs(
        terms, (factors < 0) | np.isinf(factors), "penalty_factor is negative or infinite"
    )
    return factors


def _read_bounds(terms: TermSet, bounds: Any) -> tuple[np.ndarray, np.ndarray]:
    if bounds is None:
        bounds = None, None
    if not isinstance(bounds, tuple | list) or len(bounds) != 2:
        raise ValueError(f"bounds must be None or a pair (lower, upper), not {bounds!r}.")
    exempt = [*term.columns for term in terms.special_terms if not term.penalty.inherits_bounds]
    lower = _expand_parameter(terms, bounds[0], "The lower bound", -np.inf, exempt)
    upper = _expand_parameter(terms, bounds[1], "The upper bound", np.inf, exempt)
    _raise_for_coefs(terms, (lower > 0) | (upper < 0), "bounds must allow 0, but exclude it")
    return lower, upper


def _raise_for_coefs(terms: TermSet, mask: np.ndarray, problem: str) -> None:
    if mask.any():
        raise ValueError(f"{problem} for {format_items(terms.get_names(np.flatnonzero(mask)))}.")


def _expand_parameter(
    terms: TermSet, value: Any, name: str, default: float, exempt_columns: list[int]
) -> np.ndarray:
    """Return one number per coefficient.

    `value` is None, a number, a sequence by source column or by coefficient, or a dict or series by
    name. The number of a source column applies to all its coefficients except `exempt_columns`.
    """
    if value is None:
        return np.full(terms.coef_count, default)
    if hasattr(value, "to_dict") and (terms.labels is not None or value.index.dtype.kind != "i"):
        value = value.to_dict()

    def expand_sources(source_values: np.ndarray) -> np.ndarray:
        result = np.broadcast_to(source_values, terms.source_count).repeat(terms.get_coef_counts())
        result[exempt_columns] = default
        return result

    if isinstance(value, Mapping):
        source_values, coef_values = _resolve_names(terms, value, name, default)
        numbers = expand_sources(source_values)
        numbers[list(coef_values)] = list(coef_values.values())
    else:
        numbers = _read_floats(value, name)
        if numbers.shape in ((), (terms.source_count,)):
            numbers = expand_sources(numbers)
        elif numbers.shape != (terms.coef_count,):
            raise ValueError(
                f"{name} has shape {numbers.shape}, but X has {terms.source_count} columns. "
                "Pass one value per column, or a dict by column name."
            )
    _raise_for_coefs(terms, np.isnan(numbers), f"{name} is NaN")
    return numbers


def _resolve_names(
    terms: TermSet, values: Mapping[Label, float], name: str, default: float
) -> tuple[np.ndarray, dict[int, float]]:
    """Return a number for every source column, and those given for single coefficients."""
    # With the scalar `default` in the list, NumPy rejects a value that is a sequence.
    numbers = _read_floats([default, *values.values()], name)[1:]
    source_by_label = terms.index_labels()
    source_values = np.full(terms.source_count, default)
    number_by_coef_name = {}
    for key, number in zip(values, numbers, strict=True):
        if key in source_by_label:
            source_values[source_by_label[key]] = number
        else:
            number_by_coef_name[key] = number

    column_by_name = _index_coef_names(terms) if number_by_coef_name else {}
    if unknown := [key for key in number_by_coef_name if key not in column_by_name]:
        message = (
            f"{name} names {format_items(sorted(unknown, key=str))}, but the columns of X are "
            f"{format_items(terms.get_labels())}."
        )
        if terms.labels is None:
            message += " A pipeline keeps names with .set_output(transform='pandas')."
        raise ValueError(message)
    return source_values, {column_by_name[key]: x for key, x in number_by_coef_name.items()}


def _index_coef_names(terms: TermSet) -> dict[Label, int]:
    return dict(zip(terms.get_names(), range(terms.coef_count), strict=True))


def _read_floats(values: Any, name: str) -> np.ndarray:
    try:
        return np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must contain numbers: {error}") from None


def _read_groups(terms: TermSet, feature_groups: FeatureGroups) -> np.ndarray:
    """Return each coefficient's group number, or -1. Named groups have the first numbers."""
    groups = np.full(terms.coef_count, -1)
    if isinstance(feature_groups, Mapping):
        groups = _read_named_groups(terms, feature_groups)
    elif feature_groups == "terms":
        for term in terms.special_terms:
            if term.penalty.grouping == "on_request" and term.coef_count > 1:
                groups[term.columns] = term.source
    blocks = [term.columns for term in terms.special_terms if term.penalty.grouping == "always"]
    for number, columns in enumerate(blocks, start=groups.max() + 1):
        groups[columns] = np.where(groups[columns] < 0, number, groups[columns])
    return groups


def _read_named_groups(terms: TermSet, feature_groups: Mapping[Any, Any]) -> np.ndarray:
    source_by_key = terms.index_labels(includes_positions=True)
    column_by_name = _index_coef_names(terms)
    first_columns = terms.get_first_columns()
    coef_counts = terms.get_coef_counts()

    def is_known(member: Any) -> bool:
        if isinstance(member, _INVALID_MEMBER_TYPES):
            return False
        return member in source_by_key or member in column_by_name

    def get_columns(member: Label) -> slice:
        if (source := source_by_key.get(member)) is None:
            return slice(column_by_name[member], column_by_name[member] + 1)
        return slice(first_columns[source], first_columns[source] + coef_counts[source])

    groups = np.full(terms.coef_count, -1)
    group_names = list(feature_groups)
    for number, (name, members) in enumerate(feature_groups.items()):
        members = [members] if isinstance(members, str | Integral) else list(members)
        if unknown := [member for member in members if not is_known(member)]:
            raise ValueError(
                f"feature_groups[{name!r}] lists {format_items(unknown)}, but the columns of X are "
                f"{format_items(terms.get_labels())}, at positions 0 to {terms.source_count - 1}."
            )
        for member in members:
            columns = get_columns(member)
            if other_numbers := set(groups[columns].tolist()) - {-1, number}:
                raise ValueError(
                    f"feature_groups puts {member!r} in both {group_names[other_numbers.pop()]!r} "
                    f"and {name!r}. Groups can't overlap: give each its own copy of the column."
                )
            groups[columns] = number
    return groups
