"""Assignment of rows to cross-validation folds."""

import numpy as np
import pytest
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, StratifiedKFold
from SurvSet.data import SurvLoader

import fastcensreg as fcr
from fastcensreg._data.covariates import PreprocessingOptions
from fastcensreg._data.dataset import read_dataset
from fastcensreg._data.folds import make_folds
from fastcensreg._native import Job
from tests.support import assert_close, assert_same_model, make_base_data, parametrize_cases


def build_folds(X, y, cv=5, seed=0, weights=None, groups=None):
    """Return the training and test weights, each with one column per fold."""
    dataset = read_dataset(
        X, y, Job(), PreprocessingOptions(), sample_weight=weights, groups=groups
    )
    return make_folds(cv, dataset, seed)


@pytest.fixture
def weighted_data():
    """The row count, 203, is not a multiple of the fold count."""
    X, y = make_base_data(203)
    return X, y, np.random.default_rng(0).uniform(1, 2, 203)


def test_folds_partition_sample_weights(weighted_data):
    X, y, weights = weighted_data
    folds = build_folds(X, y, weights=weights)
    assert_close(folds.test.sum(axis=1), weights, 0)
    assert_close((folds.train + folds.test).T, [weights] * 5, 0)


def test_folds_balance_row_and_event_counts(weighted_data):
    X, y, weights = weighted_data
    test_weights = build_folds(X, y, weights=weights).test
    assert np.ptp(np.count_nonzero(test_weights, axis=0)) <= 1
    assert np.ptp(np.count_nonzero(test_weights[y["event"]], axis=0)) <= 1


def test_folds_depend_on_seed(weighted_data):
    X, y, weights = weighted_data
    first = build_folds(X, y, seed=0, weights=weights)
    second = build_folds(X, y, seed=1, weights=weights)
    assert (first.test != second.test).any()


def test_folds_are_invariant_to_row_order_column_order_and_column_units():
    X, y = make_base_data()
    y["time"] = np.ceil(y["time"])
    order = np.random.default_rng(0).permutation(len(y))
    folds = build_folds(-3 * X[order, ::-1] + 50, y[order])
    assert_close(folds.test, build_folds(X, y).test[order], 0)


@parametrize_cases("cv", {"fold_count": 5, "GroupKFold": GroupKFold(5)})
def test_each_group_is_in_one_fold(cv):
    X, y = make_base_data()
    groups = np.random.default_rng(0).choice(list("abcdefghijklmnop"), len(y))
    fold_indices = build_folds(X, y, cv, groups=groups).test.argmax(axis=1)
    assert len(set(zip(groups, fold_indices, strict=True))) == 16
    assert set(fold_indices) == set(range(5))


def test_bootstrap_duplicates_are_in_one_fold(cox_type):
    patients = SurvLoader().load_dataset("nki70")["df"]
    X = patients.filter(regex="^(num|fac)_")
    y = fcr.right_censored(patients.time, patients.event)
    rows = np.random.default_rng(0).integers(len(y), size=len(y))
    # Without `groups`, the sampling units are numbered in order of time.
    time_ranks = np.argsort(np.argsort(y["time"]))
    expected = cox_type().fit(X.iloc[rows], y[rows], groups=time_ranks[rows])
    assert_same_model(cox_type().fit(X.iloc[rows], y[rows]), expected)


def test_coincidental_duplicates_in_discrete_data_are_assigned_independently(cox_type):
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(20_000, 2))
    time = np.ceil(rng.exponential(np.exp(-X[:, 0] / 4)))
    model = cox_type().fit(X, fcr.right_censored(np.minimum(time, 3), time <= 3))
    assert model.coef_[0] == pytest.approx(0.24, abs=0.04)


@parametrize_cases(
    "splitter",
    {
        "KFold": KFold(3),
        "StratifiedKFold": StratifiedKFold(3),
        "ShuffleSplit": ShuffleSplit(3, test_size=0.3, random_state=0),
    },
)
def test_splitter_matches_list_of_its_splits(estimator_type, splitter):
    X, y = make_base_data()
    splits = list(splitter.split(X, y["event"]))
    expected = estimator_type(criterion="cv", cv=splits).fit(X, y)
    model = estimator_type(criterion="cv", cv=splitter).fit(X, y)
    assert_same_model(model, expected)
    assert_close(model.criterion_path_, expected.criterion_path_, 0)


def test_generator_of_splits_matches_splitter(estimator_type):
    """The adaptive elastic net needs the splits in both stages, but a generator yields once."""
    X, y = make_base_data()
    model = estimator_type(criterion="cv", cv=KFold(3).split(X)).fit(X, y)
    assert_same_model(model, estimator_type(criterion="cv", cv=KFold(3)).fit(X, y))


@parametrize_cases(
    "cv, message",
    {
        "one_fold": (1, "cv must be an integer of at least 2"),
        "float": (2.5, "cv must be a number of folds"),
        "string": ("five", "cv must be a number of folds"),
        "no_splits": ([], "cv must be a number of folds"),
        "index_out_of_range": ([([0, 1], [500])], "among the 200 rows"),
        "empty_training_set": ([(np.arange(0), np.arange(200))], "contain none of the"),
        "empty_test_set": ([(np.arange(200), np.arange(0))], "needs test rows"),
    },
)
def test_invalid_cv_is_rejected(cv, message):
    X, y = make_base_data()
    with pytest.raises(ValueError, match=message):
        build_folds(X, y, cv)


@pytest.mark.parametrize("event_count", [1, 2, 3])
def test_fewer_events_than_folds_are_rejected(estimator_type, event_count):
    X, y = make_base_data(60)
    y["event"] = np.arange(60) < event_count
    with pytest.raises(ValueError, match=rf"has {event_count}\. Lower cv|only {event_count} "):
        estimator_type(criterion="cv").fit(X, y)


def make_carrier_data():
    """Most rows are non-carriers who are censored at the end of the study, and so are equal."""
    rng = np.random.default_rng(0)
    X = (rng.random((3000, 10)) < 0.01).astype(float)
    time = rng.exponential(np.exp(-3.5 * X[:, 0]))
    return X, fcr.right_censored(np.minimum(time, 0.03), time <= 0.03)


def test_coincidental_duplicates_are_distributed_over_the_folds():
    X, y = make_carrier_data()
    assert np.ptp(build_folds(X, y).test.sum(axis=0)) < 100
    assert fcr.CoxElasticNet().fit(X, y).coef_[0] > 2


def test_counts_of_a_frequency_table_are_divided_among_the_folds():
    X, y = make_carrier_data()
    _, rows, counts = np.unique(np.c_[X, y["time"]], axis=0, return_index=True, return_counts=True)
    model = fcr.CoxElasticNet(weight_type="frequency").fit(X[rows], y[rows], sample_weight=counts)
    assert model.coef_[0] > 2
    with pytest.raises(ValueError, match="weight_type='frequency'"):
        fcr.CoxElasticNet().fit(X[rows], y[rows], sample_weight=counts)


@pytest.mark.parametrize("column_count", [5, 150])
def test_default_tuning_is_the_same_for_frequency_weights_and_repeated_rows(cox_type, column_count):
    X, y = make_base_data(100, column_count)
    y["time"] = np.ceil(4 * y["time"])
    counts = np.random.default_rng(0).integers(1, 8, len(y))
    model = cox_type(weight_type="frequency", ties="breslow")
    expected = model.fit(X.repeat(counts, axis=0), y.repeat(counts)).coef_
    assert_close(model.fit(X, y, sample_weight=counts).coef_, expected, 1e-3)


def test_folds_of_tied_causes_are_invariant_to_row_order():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(300, 3))
    y = fcr.competing_risks(rng.integers(1, 5, 300), rng.integers(3, size=300))
    order = rng.permutation(300)
    models = [fcr.FineGray(fcr.CoxElasticNet(), cause=1) for _ in range(2)]
    expected = models[0].fit(X, y).criterion_path_
    assert_close(models[1].fit(X[order], y[order]).criterion_path_, expected, 1e-4)
