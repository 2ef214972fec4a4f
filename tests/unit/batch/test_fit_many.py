"""`fit_many` gives the results of separate fits, and isolates their failures."""

import threading

import joblib
import numpy as np
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold

import fastcensreg as fcr
from tests.support import (
    assert_close,
    assert_same_model,
    make_base_data,
    make_clinic_data,
    make_outcome_per_column,
    parametrize_cases,
)


@pytest.mark.parametrize("n_jobs", [None, 3, 16])
def test_fit_many_matches_single_fits_bitwise(estimator_type, n_jobs):
    X, _ = make_base_data()
    outcomes = make_outcome_per_column(X, 9)
    arguments = {"sample_weight": np.linspace(0.5, 2, len(X)), "groups": np.arange(len(X)) // 2}
    estimator = estimator_type()
    models = fcr.fit_many(estimator, X, iter(outcomes), n_jobs, **arguments)
    assert not hasattr(estimator, "coef_")
    for model, y in zip(models, outcomes, strict=True):
        assert_same_model(model, estimator_type().fit(X, y, **arguments))


def test_fit_many_accepts_x_and_strata_per_outcome(cox_type):
    frame, _, y_frame = make_clinic_data()
    X, y = make_base_data()
    matrices = [frame, sparse.csr_array(X), X[:90]]
    outcomes = [y_frame, y, y[:90]]
    strata = [None, X[:, 3] > 0, np.arange(90) % 2]
    models = fcr.fit_many(cox_type(), matrices, outcomes, n_jobs=2, strata=strata)
    for model, matrix, outcome, labels in zip(models, matrices, outcomes, strata, strict=True):
        assert_same_model(model, cox_type().fit(matrix, outcome, strata=labels))
    assert "stage=high" in models[0].summary().index


def test_fit_many_accepts_weights_per_outcome_with_shared_offset(cox_type):
    X, y = make_base_data()
    weights_per_outcome = [X[:, 2] > 0, None, X[:, 3] > 0]
    offset = X[:, 4].tolist()
    models = fcr.fit_many(cox_type(), X, [y] * 3, sample_weight=weights_per_outcome, offset=offset)
    for model, weights in zip(models, weights_per_outcome, strict=True):
        assert_same_model(model, cox_type().fit(X, y, weights, offset=offset))


def test_stateful_random_generator_gives_every_fit_same_folds():
    X, y = make_base_data()
    splitter = KFold(3, shuffle=True, random_state=np.random.RandomState(0))
    for parameters in [{"cv": splitter}, {"random_state": np.random.default_rng(0)}]:
        first, *others = fcr.fit_many(fcr.CoxElasticNet(**parameters), X, [y] * 4, n_jobs=2)
        for model in others:
            assert_close(model.criterion_path_, first.criterion_path_, 0)


@pytest.fixture
def row_subset_batch(estimator_type):
    """The models of a batch with `rows`, and the arguments of the equivalent single fits."""
    frame, _, y = make_clinic_data(500)
    frame.loc[::6, "age"] = np.nan
    mask = frame["stage"] != "low"
    indices = np.arange(499, 100, -1)
    weights = np.resize([0.5, 1.5], len(indices))
    groups = np.arange(500) // 2
    with pytest.warns(UserWarning, match="1 of 4 fits failed.*Fit 'length_mismatch'"):
        models = fcr.fit_many(
            estimator_type(missing="impute"),
            frame,
            {"all": y, "mask": y[mask], "indices": y[indices], "length_mismatch": y},
            rows={"mask": mask, "indices": indices, "length_mismatch": mask},
            sample_weight={"indices": weights},
            groups=groups,
        )
    fit_arguments = {
        "all": (frame, y, None, groups),
        "mask": (frame[mask], y[mask], None, groups[mask]),
        "indices": (frame.iloc[indices], y[indices], weights, groups[indices]),
    }
    return models, fit_arguments


def test_rows_argument_matches_fit_on_row_subset(estimator_type, row_subset_batch):
    models, fit_arguments = row_subset_batch
    for name, arguments in fit_arguments.items():
        model = models[name]
        expected = estimator_type(missing="impute").fit(*arguments)
        assert_same_model(model, expected, 1e-3)
        assert_close(model.inference(*arguments), expected.inference(*arguments), 1e-3)
        if estimator_type is fcr.BuckleyJamesBAR:
            assert_close(model.imputed_response_, expected.imputed_response_, 1e-2)


def test_results_table_reports_coefficients_counts_and_status(row_subset_batch):
    models, fit_arguments = row_subset_batch
    _, y, _, _ = fit_arguments["mask"]
    table = fcr.results_table(models).set_index("outcome")
    assert table.columns.tolist() == ["variable", "coef", "ratio", "rows", "events", "status"]
    assert_close(table.loc["mask", ["coef", "ratio"]], models["mask"].summary().iloc[:, :2])
    assert table.loc["mask"].iloc[0, 3:].tolist() == [len(y), y["event"].sum(), "ok"]
    status = table.loc["length_mismatch", "status"]
    assert status.startswith("failed: ValueError: X[rows] has")


def test_permuted_rows_align_per_outcome_and_shared_arguments():
    frame, _, y = make_clinic_data()
    strata = frame.pop("smoker")
    weights = np.linspace(0.5, 2, len(y))
    order = np.roll(np.arange(len(y)), 7)
    # A per-outcome argument is in the order of `rows`, and a shared one in the order of X.
    arguments = {"rows": [order], "strata": [strata.iloc[order]], "sample_weight": weights}
    [model] = fcr.fit_many(fcr.CoxElasticNet(), frame, [y[order]], **arguments)
    assert_same_model(model, fcr.CoxElasticNet().fit(frame, y, weights, strata=strata), 1e-9)


def test_rows_for_unknown_outcome_name_are_rejected():
    X, y = make_base_data(300, 40)
    outcomes = {"trait/0": y, "trait/1": np.roll(y, 1)}
    with pytest.raises(ValueError, match="rows has the keys 'gout', but the outcomes are"):
        fcr.fit_many(fcr.CoxElasticNet(), X, outcomes, rows={"gout": [0]})


def test_failed_fits_are_returned_as_exceptions_with_one_warning(estimator_type):
    X, y = make_base_data()
    y_without_events = fcr.right_censored(y["time"], np.zeros(len(y)))
    outcomes = [y, y[:10], None, y_without_events, y]
    with pytest.warns(UserWarning, match=r"3 of 5 fits failed.*Fit 1: .*y has 10") as caught:
        results = fcr.fit_many(estimator_type(), X, outcomes, n_jobs=2)
    assert len(caught) == 1
    assert list(map(type, results)) == [estimator_type, *[ValueError] * 3, estimator_type]
    assert_same_model(results[4], results[0])


def test_warnings_of_fits_are_aggregated():
    X, y = make_base_data()
    with pytest.warns(ConvergenceWarning, match="4 of 4 fits warned") as caught:
        models = fcr.fit_many(fcr.CoxElasticNet(alpha=0.001, max_iter=1), X, [y] * 4, n_jobs=2)
    assert len(caught) == 1
    assert not any(model.converged_ for model in models)


def test_no_outcomes_give_empty_list():
    X, _ = make_base_data()
    assert fcr.fit_many(fcr.CoxElasticNet(), X, []) == []


def test_invalid_shared_data_raises():
    X, y = make_base_data()
    estimator = fcr.CoxElasticNet()
    with pytest.raises(ValueError, match="missing"):
        fcr.fit_many(estimator, X * np.nan, [y])
    with pytest.raises(ValueError, match="strata has 2"):
        fcr.fit_many(estimator, X, [y], strata=[1, 2])
    with pytest.raises(ValueError, match="2 outcomes, but X lists 1"):
        fcr.fit_many(estimator, [X], [y, y])
    with pytest.raises(ValueError, match="no strata or offset"):
        fcr.fit_many(fcr.BuckleyJamesBAR(), X, [y], offset=X[:, 0])


@pytest.mark.parametrize("name", ["tol", "alpha"])
def test_invalid_estimator_parameter_raises(name):
    X, y = make_base_data()
    with pytest.raises(ValueError, match=f"{name} must be"):
        fcr.fit_many(fcr.CoxElasticNet(**{name: -1}), X, [y])


def test_invalid_argument_type_or_keyword_raises():
    X, y = make_base_data()
    with pytest.raises(TypeError, match="list or dict of outcomes"):
        fcr.fit_many(fcr.CoxElasticNet(), X, y)
    with pytest.raises(TypeError, match="not 'weights'"):
        fcr.fit_many(fcr.CoxElasticNet(), X, [y], weights=X[:, 0])
    with pytest.raises(TypeError, match="one of fastcensreg's"):
        fcr.fit_many(fcr.CoxElasticNet, X, [y])


@pytest.mark.slow
def test_loky_backend_matches_single_fit_bitwise():
    X, y = make_base_data()
    with joblib.parallel_config(backend="loky", n_jobs=2):
        models = fcr.fit_many(fcr.CoxElasticNet(), X, [y] * 3)
    assert_same_model(models[2], fcr.CoxElasticNet().fit(X, y))


@parametrize_cases(
    "n_jobs, joblib_config", {"estimator": (2, {}), "joblib_config": (None, {"n_jobs": 2})}
)
def test_batch_runs_concurrently_with_inherited_n_jobs(n_jobs, joblib_config):
    # The barrier times out unless two threads reach it concurrently.
    barrier = threading.Barrier(2, timeout=30)

    class SynchronizedEstimator(fcr.CoxElasticNet):
        def _build_fit_input(self, data, job):
            barrier.wait()
            return super()._build_fit_input(data, job)

    X, y = make_base_data()
    estimator = SynchronizedEstimator(n_jobs=n_jobs)
    with joblib.parallel_config(**joblib_config):
        assert_same_model(*fcr.fit_many(estimator, X, [y, y]))
        assert fcr.stability_selection(estimator, X, y, 2)["x0"] == 1
