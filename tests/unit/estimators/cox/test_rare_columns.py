"""The floor on the standardisation of columns with few expected events."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fastcensreg as fcr
from tests.support import apply_right_censoring, assert_close, parametrize_cases

ROW_COUNT = 2000
FREQUENCIES = np.array([0.002, 0.005, 0.01, 0.03, 0.1, 0.5])
PARAMETERS = {"alpha": 0.002, "tol": 1e-8, "ties": "breslow"}


@pytest.fixture(params=[0.015, 0.3], ids=["few_events", "many_events"])
def indicator_data(request):
    rng = np.random.default_rng(0)
    X = rng.permuted(np.arange(ROW_COUNT)[:, None] < ROW_COUNT * FREQUENCIES, axis=0).astype(float)
    log_hazard = X @ [5, 4, 3, 1.5, 1, 0.5]
    return X, apply_right_censoring(rng.exponential(np.exp(-log_hazard)), request.param)


def fit_coefficients(X, y, sample_weight=None, **parameters):
    model = fcr.CoxElasticNet(**PARAMETERS, **parameters)
    return model.fit(X, y, sample_weight=sample_weight).coef_


def test_indicators_are_scaled_as_if_they_had_15_expected_events(indicator_data):
    X, y = indicator_data
    frequencies = np.maximum(FREQUENCIES, min(15 / y["event"].sum(), 0.05))
    scales = np.sqrt(frequencies * (1 - frequencies))
    expected = fit_coefficients(X / scales, y, standardize=False) / scales
    assert np.all(expected[1:3] > 0)
    assert_close(fit_coefficients(X, y), expected)


@parametrize_cases(
    "convert_matrix, scale",
    {
        "sparse": (sparse.csc_array, 1),
        "sparse_complement": (lambda X: sparse.csc_array(1 - X), -1),
        "units_and_origin": (lambda X: 100 - 0.01 * X, -0.01),
        "int8": (lambda X: X.astype(np.int8), 1),
        "levels": (lambda X: pd.DataFrame(X.astype(int)).astype("category"), 1),
    },
)
def test_floor_ignores_the_coding(indicator_data, convert_matrix, scale):
    X, y = indicator_data
    assert_close(scale * fit_coefficients(convert_matrix(X), y), fit_coefficients(X, y))


def test_frequency_weights_equal_repeated_rows(indicator_data):
    X, y = indicator_data
    counts = np.random.default_rng(0).integers(4, size=ROW_COUNT)
    expected = fit_coefficients(X.repeat(counts, axis=0), y.repeat(counts))
    assert_close(fit_coefficients(X, y, counts, weight_type="frequency"), expected)


def test_floor_ignores_the_scale_of_sampling_weights(indicator_data):
    X, y = indicator_data
    weights = np.random.default_rng(0).uniform(1, 3, ROW_COUNT)
    assert_close(fit_coefficients(X, y, 100 * weights), fit_coefficients(X, y, weights))


def test_rare_noise_columns_enter_no_more_often_than_common_ones():
    """Half of the columns have 0.2 expected events, and the others 10."""
    rng = np.random.default_rng(0)
    rare, common = (sparse.random_array((10_000, 400), density=q, rng=rng) for q in (0.001, 0.05))
    X = sparse.hstack([rare, common], format="csc").sign()
    y = apply_right_censoring(rng.exponential(size=10_000), 0.02)
    # The threshold is about z = 2.
    model = fcr.CoxElasticNet(alpha=2 * np.sqrt(200) / 10_000, l1_ratio=1).fit(X, y)
    rare_count, common_count = np.count_nonzero(model.coef_.reshape(2, -1), axis=1)
    assert common_count >= 8
    assert rare_count <= common_count / 2
