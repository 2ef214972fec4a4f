"""An outlier in X or y causes a warning, and does not change what tuning selects."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.public_data import load_survset_frame


@pytest.mark.parametrize("row", [3, 10, 250])
def test_age_of_999_warns_and_preserves_concordance(cox_type, row):
    X, y = load_survset_frame("whas500")
    contaminated = X.copy()
    contaminated.loc[row, "num_age"] = 999
    with pytest.warns(UserWarning, match=rf"outlier: X\[{row}, 'num_age'\] = 999 "):
        model = cox_type().fit(contaminated, y)
    assert model.score(X, y) >= 0.72


@pytest.mark.parametrize("seed", range(6))
def test_value_at_30_std_devs_warns_and_preserves_concordance(cox_type, seed):
    X, y, _ = fcr.datasets.make_cox(300, 20, coef=[0.7] * 5, correlation=0, random_state=seed)
    contaminated = X.copy()
    contaminated[y["time"].argmax(), 0] = 30
    with pytest.warns(UserWarning, match=r"outlier: X\[\d+, 'x0'\] = 30 "):
        model = cox_type().fit(contaminated, y)
    assert model.score(X, y) >= 0.72


def test_rare_indicator_and_skewed_column_do_not_warn(cox_type, recwarn):
    X, y, _ = fcr.datasets.make_cox(2000, 6)
    X[:, 1] = np.arange(2000) < 2
    X[:, 2] = np.exp(X[:, 2])
    cox_type().fit(X, y)
    assert not recwarn


def test_cauchy_errors_warn_and_preserve_coefficient_signs(recwarn):
    true_coef = [1, -1, 1]
    has_true_signs = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X = rng.standard_normal((400, 20))
        log_time = X[:, :3] @ true_coef + rng.standard_cauchy(400).clip(-600, 600)
        log_censoring_time = rng.normal(3, 3, 400)
        time = np.exp(np.minimum(log_time, log_censoring_time))
        y = fcr.right_censored(time, log_time <= log_censoring_time)
        model = fcr.BuckleyJamesBAR().fit(X, y)
        has_true_signs.append(np.array_equal(np.sign(model.coef_[:3]), true_coef))
    assert sum(has_true_signs) >= 9
    assert "very heavy tails" in str(recwarn.pop().message)
