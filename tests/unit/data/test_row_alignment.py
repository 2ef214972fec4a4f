"""Detection of pandas inputs whose indexes have the same labels in different orders."""

import copy
import functools
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score, train_test_split

import fastcensreg as fcr
from tests.support import assert_close, assert_same_model, make_base_frame, parametrize_cases


def shuffle_rows(table):
    """Permute the rows, each with its index label. The permutation depends only on the length."""
    return table.sample(frac=1, random_state=0)


def make_right_censored(table):
    return fcr.right_censored(table["time"], table["event"])


def make_left_censored(table):
    return fcr.left_censored(table["time"], table["event"])


def make_doubly_censored(table):
    return fcr.doubly_censored(table["time"], table["time"] < 0, ~table["event"])


def make_interval_censored(table):
    return fcr.interval_censored(table["time"], 2 * table["time"])


OUTCOME_FACTORIES = {
    "right": make_right_censored,
    "left": make_left_censored,
    "double": make_doubly_censored,
    "interval": make_interval_censored,
}


def test_event_with_permuted_index_is_rejected():
    _, y = make_base_frame()
    table = pd.DataFrame(y)
    with pytest.raises(ValueError, match="event has the index of time in another order"):
        fcr.right_censored(table["time"], shuffle_rows(table)["event"])


def test_strata_with_permuted_index_are_rejected():
    X, y = make_base_frame()
    strata = pd.Series(np.arange(len(y)) % 3)
    with pytest.raises(ValueError, match="strata has the index of X in another order"):
        fcr.CoxElasticNet().fit(X, y, strata=shuffle_rows(strata))


def test_strata_with_disjoint_index_are_matched_by_position():
    X, y = make_base_frame()
    strata = np.arange(len(y)) % 3
    model = fcr.CoxElasticNet().fit(X, y, strata=pd.Series(strata, index=X.index + 1000))
    assert_same_model(model, fcr.CoxElasticNet().fit(X, y, strata=strata))


@parametrize_cases("make_outcome", OUTCOME_FACTORIES)
def test_outcome_with_permuted_index_is_rejected_after_copying(make_outcome):
    X, y = make_base_frame(400)
    model = fcr.BuckleyJamesBAR().fit(X, y)
    shuffled = make_outcome(shuffle_rows(pd.DataFrame(y)))
    unpickled = pickle.loads(pickle.dumps(shuffled))
    functions = [
        fcr.BuckleyJamesBAR().fit,
        model.score,
        model.inference,
        functools.partial(fcr.stability_selection, model),
    ]
    for outcome in [shuffled, shuffled.copy(), copy.deepcopy(shuffled), unpickled]:
        for function in functions:
            with pytest.raises(ValueError, match="y has the index of X in another order"):
                function(X, outcome)


@parametrize_cases("make_outcome", OUTCOME_FACTORIES)
def test_outcome_with_permuted_index_fails_in_fit_many(make_outcome):
    X, y = make_base_frame(400)
    shuffled = make_outcome(shuffle_rows(pd.DataFrame(y)))
    with pytest.warns(UserWarning, match="1 of 1 fits failed.*another order"):
        fcr.fit_many(fcr.BuckleyJamesBAR(), X, [shuffled])


@parametrize_cases("make_outcome", OUTCOME_FACTORIES)
def test_outcome_and_x_with_same_permutation_are_accepted(make_outcome):
    X, y = make_base_frame(400)
    X_shuffled = shuffle_rows(X)
    y_shuffled = make_outcome(shuffle_rows(pd.DataFrame(y)))
    model = fcr.BuckleyJamesBAR().fit(X_shuffled, y_shuffled)
    # A plain array has no index.
    expected = fcr.BuckleyJamesBAR().fit(X_shuffled, np.array(y_shuffled))
    assert_close(model.coef_, expected.coef_, 0)


def test_permuted_index_is_rejected_after_train_test_split():
    X, y = make_base_frame(400)
    table = pd.DataFrame(y)
    for frame, outcome_table in [(X, shuffle_rows(table)), (shuffle_rows(X), table)]:
        outcome = make_right_censored(outcome_table)
        X_train, _, y_train, _ = train_test_split(frame, outcome, random_state=0)
        with pytest.raises(ValueError, match="another order"):
            fcr.CoxElasticNet().fit(X_train, y_train)


def test_aligned_rows_with_reset_index_are_accepted_in_cross_validation():
    X, y = make_base_frame(400)
    table = pd.DataFrame(y)
    order = shuffle_rows(table).index
    for frame, outcome in [
        (X.loc[order], make_right_censored(table)[order]),
        (X.drop(index=5), make_right_censored(table.drop(index=5))),
    ]:
        X_reset = frame.reset_index(drop=True)
        scores = cross_val_score(fcr.CoxElasticNet(), X_reset, outcome, error_score="raise")
        assert scores.min() > 0.7
