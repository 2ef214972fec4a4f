"""FineGray and CauseSpecific work with saving, batches, reports, validation and scikit-learn."""

import pickle

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score

import fastcensreg as fcr
from tests.problems.competing_risks import (
    get_cause_kwargs,
    make_clinic_estimator,
    make_competing_clinic_data,
    make_incomplete_clinic_data,
    make_unpenalized_cox,
)
from tests.support import assert_close, assert_same_model

TIMES = [0.5, 2]


@pytest.fixture(params=[fcr.FineGray, fcr.CauseSpecific])
def estimator(request, cox_type):
    return make_clinic_estimator(request.param, cox_type)


def assert_same_predictions_and_inference(actual, expected, frame, y):
    cause_kwargs = get_cause_kwargs(expected, "relapse")
    incidence = expected.predict_incidence(frame[expected.used_features_], TIMES, **cause_kwargs)
    assert_close(actual.predict_incidence(frame, TIMES, **cause_kwargs), incidence, atol=1e-9)
    assert actual.inference(frame, y).equals(expected.inference(frame, y))


def test_save_and_pickle_round_trip(estimator, tmp_path):
    frame, y = make_incomplete_clinic_data()
    model = clone(estimator).fit(frame, y)
    model.save(tmp_path / "model.fcr")
    assert_same_predictions_and_inference(fcr.load(tmp_path / "model.fcr"), model, frame, y)
    assert_same_predictions_and_inference(pickle.loads(pickle.dumps(model)), model, frame, y)


def test_fit_many_with_checkpoint_matches_single_fit(estimator, tmp_path):
    frame, y = make_incomplete_clinic_data()
    model = clone(estimator).fit(frame, y)
    computed = fcr.fit_many(estimator, frame, {"y": y}, checkpoint=tmp_path / "run")
    restored = fcr.fit_many(estimator, frame, {"y": y}, checkpoint=tmp_path / "run")
    assert_same_predictions_and_inference(computed["y"], model, frame, y)
    assert_same_predictions_and_inference(restored["y"], model, frame, y)
    assert "relapse" in set(fcr.results_table(restored)["cause"])


def test_report_names_the_cause(estimator):
    frame, y = make_incomplete_clinic_data()
    assert "of the cause 'relapse'" in str(estimator.fit(frame, y).report(frame, y))


def test_validate_reports_discrimination_and_calibration(estimator):
    frame, y = make_incomplete_clinic_data()
    validation = fcr.validate(estimator, frame, y, times=1, cv=4)
    table = validation.table
    if isinstance(estimator, fcr.CauseSpecific):
        table = table.query("cause == 'relapse'")
    assert (table.loc[["concordance", "uno_concordance", "auc"], "lower"] > 0.65).all()
    assert abs(table.loc["observed_expected", "estimate"] - 1) < 0.06
    calibration = validation.calibration(1, **get_cause_kwargs(estimator, "relapse"))
    assert_close(calibration["predicted"], calibration["observed"], atol=0.2)


def test_cross_val_score_returns_concordance(estimator):
    frame, y = make_incomplete_clinic_data()
    assert cross_val_score(estimator, frame, y, cv=3).min() > 0.6


def test_select_from_model_keeps_columns_of_every_cause(estimator):
    frame, y = make_incomplete_clinic_data()
    selector = SelectFromModel(estimator).fit(frame, y)
    assert selector.get_feature_names_out().tolist() == selector.estimator_.used_features_


def test_survival_plot_labels_name_the_plotted_quantity():
    frame, y = make_competing_clinic_data()
    fine_gray = fcr.FineGray(make_unpenalized_cox(), cause="death").fit(frame, y)
    cause_specific = fcr.CauseSpecific(make_unpenalized_cox()).fit(frame, y)
    for source, expected_label in [
        (fine_gray.report(frame, y), "cumulative incidence of death"),
        (fine_gray.estimator_, "1 - cumulative incidence of death"),
        (cause_specific.report(frame, y, "death"), "exp(-cumulative hazard of death)"),
    ]:
        axes = source.plot_survival(frame[:2], ax=Figure().add_subplot())
        assert axes.get_ylabel() == expected_label


class TestFineGraySelection:
    X, y, true_coef = fcr.datasets.make_competing(800, 100, effect_size=(0.5, 0.8))
    estimator = fcr.FineGray(fcr.CoxAdaptiveElasticNet(), 1)

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls):
        return clone(cls.estimator).fit(cls.X, cls.y)

    def test_stable_set_is_true_support(self):
        table = fcr.stable_set(self.estimator, self.X, self.y, n_resamples=20)
        assert np.array_equal(table["selected"], self.true_coef != 0)

    def test_select_from_model_returns_nonzero_coefficients(self, model):
        selector = SelectFromModel(self.estimator).fit(self.X, self.y)
        assert np.array_equal(selector.get_support(), model.coef_ != 0)

    def test_grid_search_tunes_nested_params(self):
        grid = {"estimator__criterion": ["concordance", "bic"]}
        search = GridSearchCV(self.estimator, grid, scoring=fcr.partial_likelihood_scorer, cv=3)
        search.fit(self.X, self.y)
        assert search.best_estimator_.coef_[self.true_coef != 0].all()

    def test_fit_many_matches_single_fit(self, model):
        models = fcr.fit_many(self.estimator, self.X, [self.y, self.y])
        assert_same_model(models[1], model, atol=1e-9)


def test_cause_specific_reuses_a_generator_of_splits():
    X, y, _ = fcr.datasets.make_competing(300, 5)
    splits = list(KFold(3).split(X))
    expected = fcr.CauseSpecific(fcr.CoxElasticNet(cv=splits)).fit(X, y)
    actual = fcr.CauseSpecific(fcr.CoxElasticNet(cv=iter(splits))).fit(X, y)
    for cause, estimator in expected.estimators_.items():
        criterion_path = actual.estimators_[cause].criterion_path_
        np.testing.assert_array_equal(criterion_path, estimator.criterion_path_)
