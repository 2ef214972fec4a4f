"""Real data sets from the SurvSet package."""

import functools

import numpy as np
import pandas as pd
lazy from SurvSet.data import SurvLoader

import fastcensreg as fcr


def list_time_fixed_datasets() -> list[str]:
    """The names of the data sets that have no time-dependent covariates."""
    datasets = SurvLoader().df_ds
    return datasets.loc[~datasets["is_td"], "ds"].tolist()


def load_survset_frame(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """X and y, with missing numbers imputed by the median and competing events censored."""
    frame = SurvLoader().load_dataset(name)["df"]
    X = frame.filter(regex="^(num|fac)_")
    incomplete_columns = X.columns[X.isna().any()]
    X = X.fillna(X[incomplete_columns].median())
    return X, fcr.right_censored(frame["time"], frame["event"] == 1)


@functools.cache
def load_survset_matrix(name: str) -> tuple[np.ndarray, np.ndarray]:
    """The numeric columns of `load_survset_frame` as a Fortran-order array, and y."""
    X, y = load_survset_frame(name)
    return np.asfortranarray(X.filter(regex="^num_"), dtype=float), y
