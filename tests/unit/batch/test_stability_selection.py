"""Selection frequencies over complementary half-samples."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.support import make_base_data, make_clinic_data


def test_selection_frequencies_separate_signal_from_noise(estimator_type):
    X, y = make_base_data(300, 30)
    frequencies = fcr.stability_selection(estimator_type(), X, y, n_resamples=10)
    assert frequencies.index.tolist() == [f"x{j}" for j in range(30)]
    assert frequencies[:2].tolist() == [1, 1]
    assert frequencies[2:].mean() < 0.4


def test_selection_frequencies_are_invariant_to_n_jobs(estimator_type):
    X, y = make_base_data(300, 30)
    expected = fcr.stability_selection(estimator_type(), X, y, n_resamples=10)
    for n_jobs in [2, 16]:
        frequencies = fcr.stability_selection(estimator_type(), X, y, n_resamples=10, n_jobs=n_jobs)
        assert frequencies.equals(expected)


def record_half_samples(X, y, weights, groups):
    """Run stability selection with 4 resamples, and return its result and each fit's weights."""
    recorded_weights = []

    class RecordingEstimator(fcr.CoxElasticNet):
        def _build_fit_input(self, data, job):
            recorded_weights.append(data.weights.values)
            return super()._build_fit_input(data, job)

    estimator = RecordingEstimator()
    frequencies = fcr.stability_selection(estimator, X, y, 4, sample_weight=weights, groups=groups)
    return frequencies, recorded_weights


@pytest.fixture
def paired_data():
    """X, y, weights and groups, where each group is two consecutive rows."""
    frame, _, y = make_clinic_data()
    return frame, y, np.linspace(1, 2, len(y)), np.arange(len(y)) // 2


def test_half_samples_are_complementary_and_do_not_split_groups(paired_data):
    frame, y, weights, groups = paired_data
    _, half_samples = record_half_samples(frame, y, weights, groups)
    assert np.array_equal(half_samples[0] + half_samples[1], weights)
    assert np.count_nonzero(half_samples, axis=1).tolist() == [120] * 4
    assert np.array_equal(half_samples[0][::2] > 0, half_samples[0][1::2] > 0)
    assert not np.array_equal(half_samples[0], half_samples[2])


def test_selection_frequencies_match_single_fits_on_half_samples(paired_data):
    frame, y, weights, groups = paired_data
    frequencies, half_samples = record_half_samples(frame, y, weights, groups)
    supports = []
    for half_weights in half_samples:
        rows = half_weights > 0
        model = fcr.CoxElasticNet().fit(frame[rows], y[rows], half_weights[rows], groups[rows])
        supports.append(model.coef_ != 0)
    _, encoded, _ = make_clinic_data()
    expected = dict(zip(encoded.columns, np.mean(supports, axis=0), strict=True))
    assert frequencies.to_dict() == expected


def make_data_with_nine_events():
    """Each pair of half-samples has 4 and 5 events, and a fit needs one event per fold."""
    X, y = make_base_data()
    y["event"] = np.arange(len(y)) < 9
    return X, y


def test_failure_of_some_half_samples_warns():
    X, y = make_data_with_nine_events()
    with pytest.warns(UserWarning, match="2 of 4 fits failed"):
        fcr.stability_selection(fcr.CoxElasticNet(), X, y, 4)


def test_failure_of_all_half_samples_raises():
    X, y = make_data_with_nine_events()
    with pytest.raises(ValueError, match="Every half-sample"):
        fcr.stability_selection(fcr.CoxElasticNet(cv=6), X, y, 4)
