"""A report's tables of joint tests, with one row per source column or named feature group."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from .._data.penalties import ColumnPenalties, FeatureGroups
from .._data.terms import TermSet
from .._inference.wald import ChiSquareTest

GLOBAL_TEST_NAME = "overall"


class TestedTerm(NamedTuple):
    name: Hashable
    indices: np.ndarray  # among the refitted columns, ascending


def find_tested_terms(
    term_set: TermSet,
    columns: np.ndarray,
    feature_groups: FeatureGroups,
    penalties: ColumnPenalties,
) -> list[TestedTerm]:
    """Partition the refitted `columns` by named feature group, or else by source column."""
    group_names = list(feature_groups) if isinstance(feature_groups, Mapping) else []
    groups = penalties.groups[columns]

    terms = term_set.get_terms(columns)
    # A key is (name, source column), since a group may have the same name as a column.
    indices_by_key: dict[tuple[Hashable, int | None], list[int]] = defaultdict(list)
    for index, term in sorted(enumerate(terms), key=lambda item: item[1].source):
        if 0 <= groups[index] < len(group_names):
            indices_by_key[group_names[groups[index]], None].append(index)
        else:
            indices_by_key[term.label, term.source].append(index)
    names = _make_unique_names(list(indices_by_key))
    return list(map(TestedTerm, names, map(np.sort, indices_by_key.values()), strict=True))


def _make_unique_names(keys: list[tuple[Hashable, int | None]]) -> list[Hashable]:
    """Add a suffix where the name is that of the global test, or a group's is that of a column."""
    used_names: set[Hashable] = {GLOBAL_TEST_NAME}
    name_by_key = {}
    for key in sorted(keys, key=lambda key: key[1] is None):  # columns first
        name, source = key
        while name in used_names:
            name = f"{name} (group)" if source is None else f"{name} (column)"
        used_names.add(name)
        name_by_key[key] = name
    return [name_by_key[key] for key in keys]


def build_test_table(
    terms: list[TestedTerm], run_test: Callable[[np.ndarray], ChiSquareTest]
) -> pd.DataFrame:
    tests = [run_test(term.indices) for term in terms]
    columns = {
        "chi_square": np.array([test.chi_square for test in tests], float),
        "df": np.array([test.df for test in tests], int),
        "p_value": np.array([test.p_value for test in tests], float),
    }
    return pd.DataFrame(columns, pd.Index([term.name for term in terms], name="term"))
