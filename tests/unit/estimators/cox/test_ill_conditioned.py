"""Ill-conditioned problems, which need Newton steps, and one with no finite optimum."""

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

import fastcensreg as fcr
from tests.problems.cox import assert_certified
from tests.public_data import load_survset_matrix


@pytest.mark.parametrize(
    ("l1_ratio", "alpha"),
    [
        pytest.param(0.5, np.geomspace(0.6, 0.006, 40), id="elastic_net_path"),
        pytest.param(0.05, np.geomspace(6, 0.06, 40), id="near_ridge_path"),
        pytest.param(1, 1e-3, id="lasso"),
        pytest.param(0.05, 0.1, id="near_ridge", marks=pytest.mark.slow),
        pytest.param(0, 1e-3, id="ridge"),
    ],
)
def test_small_penalty_on_gene_data_converges(l1_ratio, alpha):
    """The model is nearly saturated, or has many more nonzero coefficients than rows."""
    X, y = load_survset_matrix("DLBCL")
    model = fcr.CoxElasticNet(alpha=alpha, l1_ratio=l1_ratio, criterion="bic").fit(X, y)
    assert len(model.alphas_) == np.size(alpha)
    assert_certified(model, X, y)


def test_monotone_likelihood_stops_early_and_names_the_column():
    X, y, _ = fcr.datasets.make_cox(2000, 3)
    # Each event has the largest value of this column in its risk set.
    separating_column = -np.log(y["time"]) - np.where(y["event"], 0, 1)
    X = np.column_stack([X, separating_column])
    message = "for 'x3' may be infinite"
    with pytest.warns(ConvergenceWarning), pytest.warns(UserWarning, match=message):
        model = fcr.CoxElasticNet(alpha=0).fit(X, y)
    assert not model.converged_
    assert model.n_iter_ < 100
    assert np.isfinite(model.predict_survival(X, [0.1, 1])).all()
