"""`validate` repeats the entire fit in each fold, so no test row informs its model."""

import numpy as np
import pytest
from sklearn.model_selection import KFold

import fastcensreg as fcr
from tests.reference.cases import load_cox_cases
from tests.support import assert_close, make_base_data, make_clinic_data, select_rows

TIMES = [0.2, 0.9]


@pytest.mark.parametrize(
    ("params", "replacement"),
    [
        pytest.param({}, 0, id="complete"),
        pytest.param({"missing": "indicator", "splines": {"age": 3}}, np.nan, id="preprocessed"),
    ],
)
def test_fold_matches_separate_fit_and_evaluate(estimator_type, params, replacement):
    frame, _, y = make_clinic_data(400)
    frame.loc[::7, "noise"] = replacement
    fit_kwargs = {"sample_weight": np.resize([0.5, 1, 0, 2], 400)}
    if estimator_type is not fcr.BuckleyJamesBAR:
        fit_kwargs["strata"] = np.arange(400) % 3
        fit_kwargs["offset"] = np.resize([0, 0.2, 0.5], 400)
    train = np.arange(250)
    test = np.arange(250, 400)

    estimator = estimator_type(**params)
    actual = fcr.validate(estimator, frame, y, TIMES, cv=[(train, test)], **fit_kwargs)
    model = estimator_type(**params).fit(frame[:250], y[train], **select_rows(fit_kwargs, train))
    expected = model.evaluate(frame[250:], y[test], TIMES, **select_rows(fit_kwargs, test))
    assert_close(actual.table["estimate"], expected.table["estimate"], atol=2e-3)


def test_groups_prevent_leakage_and_repeats_keep_interval_width():
    # X is noise, and each row has three near duplicates.
    X, y = make_base_data(150, 300)
    X[:, :2] = 0
    rows = np.repeat(np.arange(150), 3)
    X = X[rows] + 0.01 * np.random.default_rng(0).standard_normal((450, 300))

    def validate_concordance(**options):
        validation = fcr.validate(fcr.CoxElasticNet(alpha=0.02), X, y[rows], cv=5, **options)
        return validation.table.loc["concordance"]

    ungrouped = validate_concordance()
    grouped = validate_concordance(groups=rows)
    repeated = validate_concordance(groups=rows, n_repeats=3, n_jobs=2)
    assert grouped["estimate"] < 0.6
    assert ungrouped["estimate"] > 0.8
    width_ratio = (repeated["upper"] - repeated["lower"]) / (grouped["upper"] - grouped["lower"])
    assert 0.7 < width_ratio < 1.1


def test_interval_censoring_has_only_time_independent_measures():
    X, y, _ = fcr.datasets.make_aft(400, 10, kind="interval")
    table = fcr.validate(fcr.BuckleyJamesBAR(), X, y, cv=4).table
    assert table.index.tolist() == ["concordance", "calibration_slope"]
    assert table.loc["calibration_slope", "lower"] < 1 < table.loc["calibration_slope", "upper"]
    with pytest.raises(ValueError, match="interval-censored"):
        fcr.validate(fcr.BuckleyJamesBAR(), X, y, times=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"times": [1e3]}, "times must lie from the first event"),
        ({"cv": KFold(), "n_repeats": 2}, "n_repeats=2 needs a number"),
        (
            {"times": 1, "strata": np.arange(200) // 10, "cv": KFold()},
            "strata 0.* no training rows",
        ),
    ],
    ids=["time_out_of_range", "repeats_with_splitter", "stratum_in_one_fold"],
)
def test_invalid_options_raise(options, message):
    X, y = make_base_data()
    with pytest.raises(ValueError, match=message):
        fcr.validate(fcr.CoxElasticNet(alpha=0.1), X, y, **options)


def test_times_with_time_varying_covariates_raise():
    case = load_cox_cases()["all_features"]
    groups = case.fit_kwargs["groups"]
    with pytest.raises(ValueError, match="landmark"):
        fcr.validate(fcr.CoxElasticNet(alpha=0.1), case.X, case.y, times=30, groups=groups)


def test_null_model_warns_and_scores_one_half():
    X, y = make_base_data()
    with pytest.warns(UserWarning, match="no calibration slope"):
        table = fcr.validate(fcr.CoxElasticNet(alpha=1e9), X, y, times=1).table
    assert_close(table.loc[["concordance", "auc"], "estimate"], 0.5)
