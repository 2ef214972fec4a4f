"""Each criterion finds a strong effect, and little on pure noise, when events are few."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.support import apply_right_censoring

pytestmark = pytest.mark.filterwarnings("ignore:No variable was selected")


def make_rare_event_data(seed, effect):
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((400, 20))
    return X, apply_right_censoring(rng.exponential(np.exp(-effect * X[:, 0])), 0.12)


def test_one_standard_error_rule_finds_a_strong_effect(estimator_type):
    """With about 60 events, the effect has z = 6."""
    model = estimator_type(criterion="cv_1se")
    assert sum(model.fit(*make_rare_event_data(k, 0.8)).coef_[0] != 0 for k in range(20)) >= 18


def test_concordance_selects_at_most_two_noise_variables(estimator_type):
    model = estimator_type(criterion="concordance")
    sizes = [len(model.fit(*make_rare_event_data(k, 0)).used_features_) for k in range(20)]
    assert np.mean(sizes) <= 2


def test_further_censored_rows_do_not_raise_the_buckley_james_size_penalty():
    """Rows that are censored before every event carry no information."""
    X, y = make_rare_event_data(0, 0.8)
    uninformative = fcr.right_censored(np.full(400, 1e-30), np.zeros(400, bool))
    gains = []
    for X_fit, y_fit in (X, y), (np.vstack([X, X]), np.append(y, uninformative)):
        model = fcr.BuckleyJamesBAR(criterion="bic").fit(X_fit[:, :1], y_fit)
        gains.append(np.ptp(model.criterion_path_))
    assert gains[1] == pytest.approx(gains[0], abs=0.3)
