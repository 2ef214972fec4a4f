"""SurvSet's public data sets. Cached values are shared between tests: copy before modifying."""

import functools

import numpy as np
from SurvSet.data import SurvLoader

import fastcensreg as fcr

_LOADER = SurvLoader()
SURVSET_NAMES = tuple(_LOADER.df_ds["ds"])


def read_survset_table(name):
    """Return the table as published: `time`, `event`, and `num_*` and `fac_*` columns."""
    return _LOADER.load_dataset(name)["df"]


def select_features(table):
    """Return the numeric and categorical feature columns of a SurvSet table."""
    return table.filter(regex="^(num|fac)_")


@functools.cache
def load_survset_frame(name):
    """Return X as a frame with median imputation, and y with competing events censored."""
    table = read_survset_table(name)
    X = select_features(table)
    incomplete_columns = X.columns[X.isna().any()]
    y = fcr.right_censored(table["time"], table["event"] == 1)
    return X.fillna(X[incomplete_columns].median()), y


@functools.cache
def load_survset_matrix(name):
    """Return the numeric columns of `load_survset_frame` in Fortran order, and y."""
    X, y = load_survset_frame(name)
    return np.asfortranarray(X.filter(regex="^num_"), dtype=float), y
