"""Problems with a closed-form solution. r is the hazard ratio exp(β) of one binary column."""

import numpy as np
import pytest

import fastcensreg as fcr

# Rows 0 and 1 have tied events at time 1, where the total risk is 2r + 2.
X = np.array([[1.0], [0.0], [1.0], [0.0]])
TIED_OUTCOME = fcr.right_censored([1, 1, 2, 2], [True, True, False, False])
NULL_MODEL_ALPHA = 100


def make_model(alpha=0, **params):
    return fcr.CoxElasticNet(alpha=alpha, tol=1e-8, **params)


@pytest.mark.parametrize(
    ("ties", "denominators"),
    [("breslow", np.array([4, 4])), ("efron", np.array([4, 3]))],
    ids=["breslow", "efron"],
)
def test_two_tied_events(ties, denominators):
    model = make_model(ties=ties).fit(X, TIED_OUTCOME)
    assert model.coef_ == pytest.approx([0], abs=1e-9)
    assert model.log_likelihood(X, TIED_OUTCOME) == pytest.approx(-np.log(denominators).sum())
    increment = (1 / denominators).sum()
    hazard = model.predict_cumulative_hazard([[0.0]], [0.5, 1, 2])
    assert hazard[0] == pytest.approx([0, increment, increment])
    # Survival stays above 0.5.
    assert model.predict_median([[0.0]])[0] == np.inf


def test_efron_uses_mean_weight_of_tied_events():
    # At β = 0 the total risk is 8, of which the tied rows have 4.
    weights = [1, 3, 3, 1]
    model = make_model(NULL_MODEL_ALPHA).fit(X, TIED_OUTCOME, sample_weight=weights)
    log_likelihood = model.log_likelihood(X, TIED_OUTCOME, sample_weight=weights)
    assert log_likelihood == pytest.approx(-2 * np.log(8 * 6))
    assert model.predict_cumulative_hazard([[0.0]], [1])[0] == pytest.approx([2 / 8 + 2 / 6])


def test_three_untied_rows():
    X = [[1.0], [0.0], [1.0]]
    y = fcr.right_censored([1, 2, 3], [True, True, False])
    model = make_model().fit(X, y)

    # The likelihood r/(2r + 1) · 1/(r + 1) has its maximum at r = 1/√2.
    r = 2**-0.5
    assert model.summary()["hazard_ratio"].tolist() == pytest.approx([r])
    information = 2 * r / (2 * r + 1) ** 2 + r / (r + 1) ** 2
    assert model.inference(X, y)["std_error"].tolist() == pytest.approx([information**-0.5])

    # For x = 0 the cumulative hazard is 0.41 at time 1 and 1 at time 2, where it exceeds log 2.
    assert model.predict_survival([[0.0]], [2])[0] == pytest.approx([np.exp(-1)])
    assert model.predict_median([[0.0]]) == pytest.approx([2])


def test_risk_interval_excludes_start_and_includes_stop():
    y = fcr.right_censored([1, 1, 2, 2], [True, False, True, False], start=[0, 0, 1, 0.5])
    model = make_model(NULL_MODEL_ALPHA).fit(X, y)
    assert model.log_likelihood(X, y) == pytest.approx(-np.log(3 * 2))
    assert model.predict_cumulative_hazard([[0.0]], [1, 2])[0] == pytest.approx([1 / 3, 5 / 6])


class TestMatchedPairs:
    """Four strata of an exposed and an unexposed row. The exposed row fails first in three."""

    X = np.tile([[1.0], [0.0]], (4, 1))
    y = fcr.right_censored([1, 2] * 3 + [2, 1], [True] * 8)

    def fit_hazard_ratio(self, offset=None, **params):
        model = make_model(**params).fit(self.X, self.y, strata=np.arange(8) // 2, offset=offset)
        return np.exp(model.coef_[0])

    def test_unpenalized_estimate_is_ratio_of_discordant_pairs(self):
        assert self.fit_hazard_ratio() == pytest.approx(3)

    def test_offset_is_subtracted_from_coefficient(self):
        assert self.fit_hazard_ratio(offset=np.log(2) * self.X[:, 0]) == pytest.approx(3 / 2)

    def test_lasso_solves_score_equation(self):
        # (3 - 4r/(1 + r))/8 = alpha · scale, where the column's standard deviation is 1/2.
        unstandardized = self.fit_hazard_ratio(alpha=1 / 16, l1_ratio=1, standardize=False)
        assert unstandardized == pytest.approx(5 / 3)
        assert self.fit_hazard_ratio(alpha=1 / 8, l1_ratio=1) == pytest.approx(5 / 3)
        assert self.fit_hazard_ratio(alpha=0.2501, l1_ratio=1) == 1

    def test_ridge_solves_score_equation(self):
        # At r = 2 the score divided by n is 1/24, which must equal alpha · β.
        alpha = 1 / (24 * np.log(2))
        assert self.fit_hazard_ratio(alpha=alpha, l1_ratio=0, standardize=False) == pytest.approx(2)

    def test_upper_bound_is_active(self):
        assert self.fit_hazard_ratio(bounds=(-np.inf, np.log(2))) == pytest.approx(2)
