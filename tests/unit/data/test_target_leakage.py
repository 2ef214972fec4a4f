"""Detection of columns of X that are functions of the outcome."""

import numpy as np
import pytest
from scipy import sparse

import fastcensreg as fcr
from tests.support import assert_close, make_base_frame, parametrize_cases

X, y = make_base_frame(400)
ROW_CLASSES = np.arange(len(y)) % 3
CAUSES = np.array(["a", "b", "c"])[ROW_CLASSES]


@parametrize_cases(
    "column, outcome_field",
    {
        "time": (y["time"], "time"),
        "float32_log_days": (np.log(365 * y["time"]).astype(np.float32), "time"),
        "event": (y["event"], "event"),
        "status_code": (np.where(y["event"], 2, ROW_CLASSES % 2), "event"),
        "status_label": (np.where(y["event"], "dead", "alive"), "event"),
        "cause_label": (np.where(y["event"], CAUSES, "none"), "event"),
    },
)
def test_column_derived_from_outcome_is_rejected(estimator_type, column, outcome_field):
    with pytest.raises(ValueError, match=f"Column 'z' of X leaks the outcome.*y's {outcome_field}"):
        estimator_type().fit(X.assign(z=column), y)


def test_interval_bound_in_sparse_x_is_rejected():
    lower = np.where(ROW_CLASSES == 0, 0, y["time"])
    upper = y["time"] + 1 + ROW_CLASSES
    X_sparse = sparse.csr_array(np.column_stack([X, lower]))
    with pytest.raises(ValueError, match="Column 'x5' of X leaks the outcome"):
        fcr.BuckleyJamesBAR().fit(X_sparse, fcr.interval_censored(lower, upper))


def test_period_of_person_period_rows_is_accepted():
    periods = np.minimum(np.ceil(4 * y["time"]), 8).astype(int)
    subjects = np.repeat(np.arange(len(y)), periods)
    period = np.concatenate([np.arange(1, count + 1) for count in periods])
    is_event = y["event"][subjects] & (period == periods[subjects])
    outcome = fcr.right_censored(period, is_event, start=period - 1)
    rows = X.iloc[subjects]
    model = fcr.CoxElasticNet(alpha=0.01).fit(rows.assign(period=period), outcome)
    # It is constant within every risk set, so it has no effect.
    expected = fcr.CoxElasticNet(alpha=0.01).fit(rows, outcome)
    assert_close(model.coef_, [*expected.coef_, 0], 1e-5)


def test_stop_time_of_rows_with_delayed_entry_is_rejected():
    start = y["time"] * np.random.default_rng(0).random(len(y))
    outcome = fcr.right_censored(y["time"], y["event"], start)
    with pytest.raises(ValueError, match="Column 'z' of X leaks the outcome"):
        fcr.CoxElasticNet().fit(X.assign(z=y["time"]), outcome)
