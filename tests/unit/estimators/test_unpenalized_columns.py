"""Warnings about the columns that have no penalty."""

import numpy as np
import pytest

from tests.support import make_base_data


def test_selecting_only_unpenalized_columns_warns_and_has_finite_tuning_curve(estimator_type):
    X, y = make_base_data(300, 200, seed=1)
    with pytest.warns(UserWarning, match="No variable was selected.*forced-in"):
        model = estimator_type(penalty_factor={"x0": 0, "x1": 0}, criterion="ebic").fit(X, y)
    _, curve = model.plot_tuning().lines
    assert np.isfinite(curve.get_ydata()).all()


def test_aliased_unpenalized_columns_are_named_in_warning(estimator_type):
    X, y = make_base_data(200, 4)
    X[:, 3] = X[:, 0] - 2 * X[:, 1]
    with pytest.warns(UserWarning, match=r"columns 'x0', 'x1',? (and )?'x3' are aliased"):
        estimator_type(penalty_factor=[0, 0, 1, 0], alpha=0.001).fit(X, y)
