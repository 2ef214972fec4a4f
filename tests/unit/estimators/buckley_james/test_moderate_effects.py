"""criterion="auto" beside strong effects."""

import numpy as np
import pandas as pd

import fastcensreg as fcr
from tests.support import apply_right_censoring

STRONG_COLUMNS = {"x0", "x1"}


def select_columns(seed, level_step=0, moderate_count=0, **parameters):
    """Return the selected columns of 20 numeric ones and the five-level `g`."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((600, 20))).add_prefix("x")
    codes = rng.integers(5, size=600)
    coef = np.pad([1, -1, *[0.18] * moderate_count], (0, 18 - moderate_count))
    event_time = rng.exponential(np.exp(X.to_numpy() @ coef + level_step * codes))
    y = apply_right_censoring(event_time, rng.exponential(4, 600))
    X["g"] = pd.Categorical.from_codes(codes, list("abcde"))
    return set(fcr.BuckleyJamesBAR(feature_groups="terms", **parameters).fit(X, y).used_features_)


def test_auto_selects_group_that_ebic_omits():
    selections = [select_columns(seed, level_step=0.25) for seed in range(20)]
    ebic_selections = [select_columns(seed, 0.25, criterion="ebic") for seed in range(20)]
    assert np.mean(["g" in columns for columns in selections]) >= 0.85
    assert np.mean(["g" in columns for columns in ebic_selections]) <= 0.6
    assert np.mean([len(columns - STRONG_COLUMNS - {"g"}) for columns in selections]) <= 1


def test_auto_selects_majority_of_moderate_effects():
    moderate_columns = {f"x{j}" for j in range(2, 10)}
    selections = [select_columns(seed, moderate_count=8) for seed in range(20)]
    assert np.mean([len(columns & moderate_columns) for columns in selections]) >= 5


def test_auto_equals_ebic_for_strong_effects_alone():
    is_equal = [
        select_columns(seed) == select_columns(seed, criterion="ebic") for seed in range(40)
    ]
    assert np.mean(is_equal) >= 0.95
