"""Results are independent of the thread count, and of concurrent calls."""

from concurrent.futures import ThreadPoolExecutor

from tests.support import assert_close, assert_same_model, make_base_data


def test_fit_is_bitwise_invariant_to_n_jobs(estimator_type):
    X, y = make_base_data(3000, 120)
    expected = estimator_type(criterion="cv", n_jobs=1).fit(X, y)
    for n_jobs in [3, 16]:
        model = estimator_type(criterion="cv", n_jobs=n_jobs).fit(X, y)
        assert_same_model(model, expected)
        assert_close(model.criterion_path_, expected.criterion_path_, 0)


def test_inference_is_bitwise_invariant_to_n_jobs(estimator_type):
    X, y = make_base_data()
    expected = estimator_type(n_jobs=None).fit(X, y).inference(X, y)
    for n_jobs in [-1, 16]:
        assert_close(estimator_type(n_jobs=n_jobs).fit(X, y).inference(X, y), expected, 0)


def test_concurrent_fits_and_predictions_match_serial_results(estimator_type):
    X, y = make_base_data(400, 30)
    shared_model = estimator_type().fit(X, y)

    def fit_and_predict():
        return estimator_type(n_jobs=2).fit(X, y), shared_model.predict_survival(X, [1])

    with ThreadPoolExecutor(4) as executor:
        futures = [executor.submit(fit_and_predict) for _ in range(12)]
        for future in futures:
            model, survival = future.result()
            assert_same_model(model, shared_model)
            assert_close(survival, shared_model.predict_survival(X, [1]), 0)
