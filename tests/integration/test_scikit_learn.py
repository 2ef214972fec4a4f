"""The estimators in scikit-learn's checks, pipelines, searches and feature selectors."""

import inspect
import pickle

import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import RFE, RFECV, SelectFromModel, _from_model
from sklearn.linear_model import Lasso
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import fastcensreg as fcr
from tests.support import (
    assert_close,
    assert_same_model,
    make_base_data,
    make_base_frame,
    make_clinic_data,
    select_rows,
)


def to_uncensored_outcome(y):
    if y is None:
        return None
    time = np.exp(np.arcsinh(np.asarray(y, dtype=float)))
    return fcr.right_censored(time, np.ones(len(time)))


class NumericTargetMixin:
    """Converts the numeric y of scikit-learn's checks to positive, uncensored times."""

    def fit(self, X, y, sample_weight=None):
        return super().fit(X, to_uncensored_outcome(y), sample_weight)

    def score(self, X, y, sample_weight=None):
        return super().score(X, to_uncensored_outcome(y), sample_weight)


class NumericCoxElasticNet(NumericTargetMixin, fcr.CoxElasticNet):
    pass


class NumericCoxAdaptiveElasticNet(NumericTargetMixin, fcr.CoxAdaptiveElasticNet):
    pass


class NumericBuckleyJamesBAR(NumericTargetMixin, fcr.BuckleyJamesBAR):
    pass


# The checks fit as few as ten rows, and compare weighted with repeated rows to seven digits.
COX_CHECK_PARAMETERS = frozendict(cv=3, ties="breslow", tol=1e-9, weight_type="frequency")


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [
        NumericCoxElasticNet(**COX_CHECK_PARAMETERS),
        NumericCoxAdaptiveElasticNet(**COX_CHECK_PARAMETERS),
        NumericBuckleyJamesBAR(weight_type="frequency"),
    ]
)
def test_estimator_passes_scikit_learn_check(estimator, check):
    check(estimator)


def test_pickle_round_trip_preserves_predictions_bitwise(estimator_type):
    frame, _, y = make_clinic_data()
    model = estimator_type(penalty_factor={"stage": 0}).fit(frame, y)
    unpickled = pickle.loads(pickle.dumps(model))
    times = [1, 2]
    assert_close(unpickled.predict_survival(frame, times), model.predict_survival(frame, times), 0)


def test_clone_is_unfitted_and_refits_bitwise(estimator_type):
    frame, _, y = make_clinic_data()
    model = estimator_type(penalty_factor={"stage": 0}).fit(frame, y)
    cloned = clone(model)
    for call in [cloned.summary, cloned.plot_path, lambda: cloned.predict(frame)]:
        with pytest.raises(NotFittedError):
            call()
    assert_same_model(cloned.fit(frame, y), model)


def cross_validate_manually(estimator_type, X, y, **row_arguments):
    """Return the test scores of three folds, without scikit-learn's metadata routing."""
    scores = []
    for train, test in KFold(3).split(X):
        model = estimator_type().fit(X[train], y[train], **select_rows(row_arguments, train))
        scores.append(model.score(X[test], y[test], **select_rows(row_arguments, test)))
    return scores


def test_pipeline_with_scaler_matches_estimator_alone(estimator_type):
    X, y = make_base_data()
    pipeline = make_pipeline(StandardScaler(), estimator_type())
    assert_close(pipeline.fit(X, y).score(X, y), estimator_type().fit(X, y).score(X, y))
    expected_scores = cross_validate_manually(estimator_type, X, y)
    assert_close(cross_val_score(pipeline, X, y, cv=3), expected_scores)


def test_grid_search_prefers_small_alpha_to_null_model(estimator_type):
    X, y = make_base_data()
    with pytest.warns(UserWarning, match="No variable"):
        search = GridSearchCV(estimator_type(), {"alpha": [100, 0.01]}, cv=3).fit(X, y)
    assert search.best_params_ == {"alpha": 0.01}


def test_select_from_model_keeps_nonzero_coefficients(estimator_type):
    _, encoded, y = make_clinic_data()
    selector = SelectFromModel(estimator_type()).fit(encoded, y)
    selected_names = estimator_type().fit(encoded, y).summary().index
    assert selector.get_feature_names_out().tolist() == selected_names.tolist()
    assert_close(selector.transform(encoded), encoded[selected_names], 0)


@pytest.mark.parametrize("importance_getter", ["auto", "feature_importances_"])
def test_select_from_model_keeps_categorical_and_large_scale_columns(
    estimator_type, importance_getter
):
    frame, _, y = make_clinic_data()
    # The coefficient of age is then below SelectFromModel's threshold.
    frame["age"] *= 1e8
    selector = SelectFromModel(estimator_type(), importance_getter=importance_getter).fit(frame, y)
    selected_columns = {name.split("=")[0] for name in selector.estimator_.summary().index}
    assert set(selector.get_feature_names_out()) == selected_columns
    assert selected_columns >= {"age", "stage", "arm"}
    assert abs(selector.estimator_.coef_[0]) < 1e-8


def test_recursive_elimination_keeps_categorical_and_large_scale_columns(estimator_type):
    frame, _, y = make_clinic_data()
    frame["age"] *= 1e8
    frame["noise"] /= 1e8
    estimator = estimator_type(alpha=0.001)
    selector = RFE(estimator, n_features_to_select=3).fit(frame, y)
    assert selector.get_feature_names_out().tolist() == ["age", "stage", "arm"]
    selected = frame[["age", "stage", "arm"]]
    expected_score = selector.estimator_.score(selected, y)
    assert fcr.make_scorer("concordance")(selector, frame, y) == expected_score


def test_cross_validated_elimination_keeps_true_columns():
    frame, _, y = make_clinic_data()
    frame["age"] *= 1e8
    scorer = fcr.make_scorer("concordance")
    selector = RFECV(fcr.CoxElasticNet(alpha=0.01), cv=2, scoring=scorer).fit(frame, y)
    assert set(selector.get_feature_names_out()) >= {"age", "stage", "arm"}


def test_select_from_model_keeps_effects_on_response_in_small_units():
    X, y = make_base_data()
    y["time"] *= 1e-9
    model = fcr.BuckleyJamesBAR(log_time=False, criterion="ebic").fit(X, y)
    assert 0 < model.feature_importances_.max() < 1e-5
    assert np.array_equal(SelectFromModel(model, prefit=True).get_support(), model.coef_ != 0)


@pytest.mark.parametrize("origin", ["fit", "prefit", "pickle"])
def test_first_selector_of_process_reads_importances(origin, monkeypatch):
    X, y = make_base_data()
    X *= 1e9
    selector = SelectFromModel(fcr.CoxElasticNet(alpha=0.3)).fit(X, y)
    pickled = pickle.dumps(selector)
    unpatched = inspect.unwrap(_from_model._get_feature_importances)
    monkeypatch.setattr(_from_model, "_get_feature_importances", unpatched)
    if origin == "fit":
        selector.fit(X, y)
    elif origin == "prefit":
        selector = SelectFromModel(selector.estimator_, prefit=True)
    else:
        selector = pickle.loads(pickled)
    assert selector.get_support(indices=True).tolist() == [0, 1]


def test_selectors_still_read_coefficients_of_other_estimators():
    X, y = make_base_data()
    SelectFromModel(fcr.CoxElasticNet(alpha=0.1)).fit(X, y).get_support()
    selector = SelectFromModel(Lasso(0.3)).fit(X, X[:, 3])
    assert selector.get_support(indices=True).tolist() == [3]


@pytest.mark.parametrize("has_causes", [False, True])
def test_predict_requires_and_adds_offset(cox_type, has_causes):
    X, y = make_base_data()
    X, offset = X[:, 1:], X[:, 0]
    model = cox_type(alpha=0.01)
    if has_causes:
        model = fcr.FineGray(model, cause=1)
        y = fcr.competing_risks(y["time"], y["event"] * np.resize([1, 1, 2], len(y)))
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(FunctionTransformer(), model).fit(X, y, offset=offset)
        assert_close(pipeline.predict(X, offset=offset), X @ model.coef_ + offset)
    with pytest.raises(ValueError, match="fitted with offset"):
        model.predict(X)


def test_requested_metadata_is_routed_to_fit_and_score(estimator_type):
    X, y = make_base_data()
    metadata = {"sample_weight": np.random.default_rng(0).uniform(0.2, 2, len(y))}
    if estimator_type is not fcr.BuckleyJamesBAR:
        metadata["strata"] = np.arange(len(y)) % 3
    requests = dict.fromkeys(metadata, True)
    with sklearn.config_context(enable_metadata_routing=True):
        estimator = estimator_type().set_fit_request(**requests).set_score_request(**requests)
        pipeline = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), estimator)
        scores = cross_val_score(pipeline, X, y, cv=3, params=metadata)
    assert_close(scores, cross_validate_manually(estimator_type, X, y, **metadata))


def test_strata_and_offset_are_routed_without_request(cox_type):
    frame, y = make_base_frame(400)
    X = frame.to_numpy()
    metadata = {"strata": np.arange(len(y)) % 3, "offset": X[:, 0]}
    expected_scores = cross_validate_manually(cox_type, X, y, **metadata)
    with sklearn.config_context(enable_metadata_routing=True):
        assert_close(cross_val_score(cox_type(), frame, y, cv=3, params=metadata), expected_scores)
        search = GridSearchCV(cox_type(), {"alpha": [100, None]}, cv=3).fit(frame, y, **metadata)
        assert search.best_score_ == pytest.approx(np.mean(expected_scores))
        pipeline = make_pipeline(FunctionTransformer(), cox_type())
        assert_close(cross_val_score(pipeline, frame, y, cv=3, params=metadata), expected_scores)


def compute_log_likelihood_per_event(eta, y, strata):
    """Evaluate the stratified log partial likelihood of untied data from its definition."""
    is_at_risk = (y["time"] >= y["time"][:, None]) & (strata == strata[:, None])
    return (eta - np.log(is_at_risk @ np.exp(eta)))[y["event"]].mean()


def test_partial_likelihood_scorer_matches_definition(cox_type):
    X, y = make_base_data()
    strata = np.arange(len(y)) % 3
    offset = X[:, 2] / 4
    metadata = {"strata": strata, "offset": offset}
    expected_scores = []
    for train, test in KFold(3).split(X):
        model = cox_type().fit(X[train], y[train], **select_rows(metadata, train))
        eta = X[test] @ model.coef_ + offset[test]
        expected_scores.append(compute_log_likelihood_per_event(eta, y[test], strata[test]))

    with sklearn.config_context(enable_metadata_routing=True):
        estimator = cox_type().set_fit_request(strata=True, offset=True)
        pipeline = make_pipeline(StandardScaler(), estimator)
        scores = cross_val_score(
            pipeline, X, y, cv=3, params=metadata, scoring=fcr.partial_likelihood_scorer
        )
    assert_close(scores, expected_scores)


def test_partial_likelihood_scorer_supports_multimetric_search(cox_type):
    X, y = make_base_data()
    scorer = fcr.partial_likelihood_scorer
    grid = {"alpha": [0.2, 0.005]}
    search = GridSearchCV(
        cox_type(), grid, scoring={"likelihood": scorer}, refit="likelihood", cv=3
    )
    search.fit(X, y, sample_weight=np.ones(len(y)))
    assert search.best_params_ == {"alpha": 0.005}
    assert scorer(search, X, y) == scorer(search.best_estimator_, X, y)


def test_partial_likelihood_scorer_rejects_buckley_james():
    X, y = make_base_data()
    model = fcr.BuckleyJamesBAR().fit(X, y)
    with pytest.raises(TypeError, match="needs a Cox estimator"):
        fcr.partial_likelihood_scorer(model, X, y)
