"""Worker processes read the same cells of a memory map as threads do."""

import joblib
import numpy as np
import pandas as pd
import pytest

import fastcensreg as fcr
from tests.support import assert_same_model

ROW_COUNT = 120


def make_views(directory):
    """Return matrices of ROW_COUNT rows that are backed by files, by name."""
    values = np.random.default_rng(0).standard_normal((2 * ROW_COUNT, 2 * ROW_COUNT))
    views = {}
    for order in "CF":
        np.save(directory / f"{order}.npy", np.asarray(values, order=order))
        mapped = np.load(directory / f"{order}.npy", mmap_mode="r")
        views[f"{order}_transposed"] = mapped[:9, :ROW_COUNT].T
        views[f"{order}_strided"] = mapped[1::2, 3::25]
        views[f"{order}_reversed"] = mapped[::-2, 8::-1]
        views[f"{order}_frame"] = pd.DataFrame(mapped[:9, :ROW_COUNT].T, copy=False)
    np.save(directory / "whole.npy", values[:9, :ROW_COUNT])
    views["whole_transposed"] = np.load(directory / "whole.npy", mmap_mode="r").T
    views["copy_on_write"] = np.load(directory / "whole.npy", mmap_mode="c").T
    views["copy_on_write"][:, 0] *= -1

    np.save(directory / "replaced.npy", values[:ROW_COUNT, :9])
    views["replaced"] = np.load(directory / "replaced.npy", mmap_mode="r")
    np.save(directory / "replacement.npy", -values[:ROW_COUNT, :9])
    (directory / "replacement.npy").replace(directory / "replaced.npy")
    return views


@pytest.mark.slow
def test_loky_matches_single_fit_on_every_view(tmp_path):
    rng = np.random.default_rng(1)
    estimator = fcr.CoxElasticNet(alpha=0.05)
    for X in make_views(tmp_path).values():
        time = rng.exponential(size=ROW_COUNT) / np.exp(np.asarray(X)[:, 0])
        y = fcr.right_censored(time, np.ones(ROW_COUNT))
        with joblib.parallel_config(backend="loky", n_jobs=2):
            models = fcr.fit_many(estimator, X, [y, y]) + fcr.fit_many(estimator, [X, X], [y, y])
        for model in models:
            assert_same_model(model, estimator.fit(X, y), 1e-6)
