"""Frequency weights, sampling weights and zero weights."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.model_selection import KFold

import fastcensreg as fcr
from tests.support import (
    assert_close,
    assert_same_model,
    make_base_data,
    make_base_frame,
    make_clinic_data,
    parametrize_cases,
    select_rows,
)


def make_survey_data():
    """Return X, y and integer sampling weights from 20 to 299."""
    X, y = make_base_data(400, 50)
    return X, y, np.random.default_rng(0).integers(20, 300, len(y))


@pytest.mark.parametrize("value", [np.nan, np.inf, -1])
def test_invalid_weight_error_names_row(estimator_type, value):
    X, y = make_base_data()
    weights = np.ones(len(y))
    weights[11] = value
    with pytest.raises(ValueError, match=r"sample_weight is .* in row 11 "):
        estimator_type().fit(X, y, sample_weight=weights)


def test_information_criterion_requires_weight_type_for_integer_weights(estimator_type):
    X, y, weights = make_survey_data()
    with pytest.raises(ValueError, match=r"integers up to 299.*weight_type='frequency'"):
        estimator_type(criterion="ebic").fit(X, y, weights)


def test_inference_requires_weight_type_for_integer_weights(cox_type):
    X, y, weights = make_survey_data()
    model = cox_type().fit(X, y, weights)
    with pytest.raises(ValueError, match="a standard error depends on their type"):
        model.inference(X, y, weights)


def test_cross_validation_does_not_count_ambiguous_weights_as_events(cox_type):
    X, y, weights = make_survey_data()
    expected = cox_type(cv=KFold(5), weight_type="sampling").fit(X, y, weights)
    assert_same_model(cox_type(cv=KFold(5)).fit(X, y, weights), expected)


def test_frequency_weights_match_repeated_rows(estimator_type):
    X, y = make_base_data()
    weights = np.random.default_rng(1).integers(0, 4, len(y))
    rows = np.repeat(np.arange(len(y)), weights)
    parameters = {"criterion": "bic"}
    if estimator_type is not fcr.BuckleyJamesBAR:
        parameters["ties"] = "breslow"  # Efron's method distinguishes weights from tied rows
    model = estimator_type(weight_type="frequency", **parameters).fit(X, y, weights)
    expected = estimator_type(**parameters).fit(X[rows], y[rows])
    assert_same_model(model, expected, 1e-4)
    times = [0.1, 0.5, 1, 2]
    assert_close(model.predict_survival(X, times), expected.predict_survival(X, times), 1e-4)


def test_integer_sampling_weights_match_rescaled_fractional_weights(estimator_type):
    X, y, weights = make_survey_data()
    model = estimator_type(criterion="ebic", weight_type="sampling").fit(X, y, weights)
    expected = estimator_type(criterion="ebic").fit(X, y, weights / 7)
    assert model.coef_[:2].all()
    assert np.count_nonzero(model.coef_) <= 3
    assert_same_model(model, expected, 1e-4)
    std_errors = model.inference(X, y, weights)["std_error"]
    assert_close(std_errors, expected.inference(X, y, weights / 7)["std_error"], 1e-4)
    assert 0.06 < std_errors.min() < 0.13


def test_fit_is_invariant_to_scale_of_sampling_weights(estimator_type):
    X, y = make_base_data(200, 50)
    weights = np.random.default_rng(0).uniform(0.5, 1.5, len(y))
    model = estimator_type(criterion="ebic").fit(X, y, weights * 1e-3)
    expected = estimator_type(criterion="ebic").fit(X, y, weights * 1e3)
    assert_same_model(model, expected, 1e-4)


def test_skewed_sampling_weights_do_not_inflate_false_selections():
    false_selection_counts = []
    for seed in range(20):
        X, y = make_base_data(400, 50, seed)
        weights = np.random.default_rng(seed).lognormal(size=len(y))
        model = fcr.BuckleyJamesBAR().fit(X, y, weights)
        false_selection_counts.append(np.count_nonzero(model.coef_[2:]))
    assert np.mean(false_selection_counts) < 0.5


def test_results_are_bitwise_invariant_to_memory_alignment_of_weights(estimator_type):
    X, y = make_base_frame(400)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(y))
    expected = estimator_type().fit(X, y, weights)
    expected_table = expected.inference(X, y, weights)
    for padding in range(1, 4):
        shifted_weights = np.concatenate([np.zeros(padding), weights])[padding:]
        model = estimator_type().fit(X, y, shifted_weights)
        assert_same_model(model, expected)
        assert_close(model.inference(X, y, shifted_weights), expected_table, 0)
        assert model.score(X, y, shifted_weights) == expected.score(X, y, weights)


@pytest.mark.parametrize("criterion", ["cv", "ebic"])
def test_zero_weights_match_dropped_rows(estimator_type, criterion):
    X, y = make_base_data()
    row_mask = np.random.default_rng(1).random(len(y)) < 0.7
    X[~row_mask] *= 100
    model = estimator_type(criterion=criterion).fit(X, y, row_mask)
    expected = estimator_type(criterion=criterion).fit(X[row_mask], y[row_mask])
    assert_same_model(model, expected, 1e-4)


@parametrize_cases("convert", {"frame": pd.DataFrame, "array": np.array, "csr": sparse.csr_array})
def test_nan_in_zero_weight_rows_is_ignored(estimator_type, convert):
    frame, encoded, y = make_clinic_data()
    X = frame if convert is pd.DataFrame else encoded
    rows = np.arange(len(y))
    row_mask = rows % 5 > 0
    arguments = {"groups": rows // 2.0}
    if estimator_type is not fcr.BuckleyJamesBAR:
        arguments |= {"strata": rows % 2.0, "offset": encoded["noise"].to_numpy()}

    X_subset = convert(X[row_mask])
    y_subset = y[row_mask]
    subset_arguments = select_rows(arguments, row_mask)
    X_nan = convert(X.astype({"smoker": float}).mask(np.tile(~row_mask[:, None], X.shape[1])))
    y_nan = y.copy()
    y_nan["time"][~row_mask] = np.nan
    nan_arguments = {name: np.where(row_mask, values, np.nan) for name, values in arguments.items()}

    model = estimator_type().fit(X_nan, y_nan, row_mask, **nan_arguments)
    expected = estimator_type().fit(X_subset, y_subset, **subset_arguments)
    assert_same_model(model, expected, 1e-4)

    [batch_model] = fcr.fit_many(
        estimator_type(), X_nan, [y_nan], sample_weight=[row_mask], **nan_arguments
    )
    assert_same_model(batch_model, model)

    table = model.inference(X_nan, y_nan, row_mask, **nan_arguments)
    expected_table = expected.inference(X_subset, y_subset, **subset_arguments)
    assert_close(table["coef"], expected_table["coef"], 1e-3)

    # `score` has no `groups` parameter.
    del nan_arguments["groups"]
    del subset_arguments["groups"]
    score = model.score(X_nan, y_nan, row_mask, **nan_arguments)
    assert score == pytest.approx(expected.score(X_subset, y_subset, **subset_arguments), abs=1e-3)
