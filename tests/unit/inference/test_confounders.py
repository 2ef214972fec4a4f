"""Inference on a forced-in column is adjusted for the candidates that predict it."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit

import fastcensreg as fcr
from tests.support import apply_right_censoring, assert_close, parametrize_cases

FORCED = {"treatment": 0}
CONFOUNDERS = [f"x{j}" for j in range(10)]


def make_confounded_data(seed=0, log_odds_ratio=0.6, row_count=500, column_count=100):
    """Ten columns have a weak effect and predict the treatment, which has no effect."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((row_count, column_count))).add_prefix("x")
    total = X[CONFOUNDERS].sum(axis=1).to_numpy()
    X["treatment"] = 1.0 * (rng.random(row_count) < expit(log_odds_ratio * total))
    event_time = rng.exponential(np.exp(-0.12 * total))
    return X, apply_right_censoring(event_time, rng.exponential(2, row_count))


def make_sparse_fit(X, y, estimator_type=fcr.CoxElasticNet, **parameters):
    """Return a fit whose penalty is too strong for any confounder to be selected."""
    return estimator_type(alpha=10, penalty_factor=FORCED, **parameters).fit(X, y)


def refit_without_penalty(X, y, columns, **arguments):
    model = fcr.CoxElasticNet(alpha=0).fit(X[columns], y, **arguments)
    return model.inference(X[columns], y, **arguments)


def test_null_treatment_is_unbiased_and_has_nominal_size():
    rows = []
    for seed in range(40):
        X, y = make_confounded_data(seed)
        model = fcr.CoxAdaptiveElasticNet(penalty_factor=FORCED).fit(X, y)
        rows.append(model.inference(X, y).loc["treatment"])
    table = pd.DataFrame(rows)
    assert table["coef"].mean() == pytest.approx(0, abs=0.07)
    assert (table["p_value"] < 0.05).sum() <= 5


@pytest.mark.parametrize("held_out", [False, True])
def test_estimate_matches_fit_of_all_columns(estimator_type, held_out):
    X, y = make_confounded_data(row_count=2000, column_count=30)
    model = make_sparse_fit(X, y, estimator_type)
    full_type = fcr.BuckleyJamesBAR if estimator_type is fcr.BuckleyJamesBAR else fcr.CoxElasticNet
    expected = full_type(alpha=0).fit(X, y).inference(X, y).loc["treatment"]
    actual = model.inference(X, y, held_out=held_out).loc["treatment"]
    assert abs(model.coef_[-1] - expected["coef"]) > 4 * expected["std_error"]
    assert actual["coef"] == pytest.approx(expected["coef"], abs=0.3 * expected["std_error"])
    assert actual["std_error"] == pytest.approx(expected["std_error"], rel=0.15)


def test_competing_risks_models_are_adjusted():
    X, y = make_confounded_data(row_count=2000, column_count=30)
    causes = y["event"] * np.where(np.arange(len(y)) % 5, 1, 2)
    y = fcr.competing_risks(y["time"], causes)
    estimator = fcr.CoxElasticNet(alpha=10, penalty_factor=FORCED)
    for model in fcr.FineGray(estimator, cause=1), fcr.CauseSpecific(estimator):
        assert model.fit(X, y).summary()["coef"].iloc[0] > 0.2
        assert (model.inference(X, y)["p_value"] > 0.01).all()


def test_report_lists_confounders_and_changes_only_forced_row():
    X, y = make_confounded_data()
    model = fcr.CoxElasticNet(penalty_factor=FORCED, alpha=0.06).fit(X, y)
    report = model.report(X, y)
    assert set(CONFOUNDERS) <= {*report.confounders["treatment"], *model.used_features_}
    assert "The effect of treatment is also adjusted" in str(report)

    columns = ["coef", "std_error"]
    expected = refit_without_penalty(X, y, model.used_features_)[columns]
    assert len(expected) > 1
    assert_close(report.table[columns].drop("treatment"), expected.drop("treatment"), 1e-5)
    row = report.table.loc["treatment"]
    assert report.terms.at["treatment", "p_value"] == pytest.approx(row["p_value"])
    assert report.covariance.at["treatment", "treatment"] == pytest.approx(row["std_error"] ** 2)


def test_one_confounder_gives_row_and_curves_of_fit_with_that_column():
    X, y = make_confounded_data()
    X = X[["treatment"]].assign(total=X[CONFOUNDERS].sum(axis=1) + 5)
    X.loc[::10, "total"] = np.nan
    report = make_sparse_fit(X, y, missing="impute").report(X, y)
    report = pickle.loads(pickle.dumps(report))
    expected = fcr.CoxElasticNet(alpha=0, missing="impute").fit(X, y).report(X, y)
    columns = ["coef", "lower", "upper", "p_value"]
    assert_close(report.table[columns], expected.table[columns][:1], 1e-5)
    times = [0.5, 1]
    assert_close(
        report.predict_survival(X[:9], times), expected.predict_survival(X[:9], times), 1e-5
    )
    with pytest.raises(ValueError, match="total"):
        report.predict_survival(X[["treatment"]], times)


def test_categorical_confounder_gives_curves_of_merged_fit():
    X, y = make_confounded_data()
    levels = pd.cut(X[CONFOUNDERS].sum(axis=1), [-99, -2, 2, 99], labels=list("abc"))
    X = X[["treatment"]].assign(level=levels)
    report = make_sparse_fit(X, y).report(X, y)
    assert report.confounders == {"treatment": ["level"]}
    score = levels.map(X.groupby("level")["treatment"].mean()).astype(float)
    scored = X[["treatment"]].assign(score=score)
    expected = fcr.CoxElasticNet(alpha=0).fit(scored, y).report(scored, y)
    assert_close(
        report.predict_survival(X[:9], [1]), expected.predict_survival(scored[:9], [1]), 1e-5
    )


def test_frame_without_unused_columns_raises():
    X, y = make_confounded_data()
    with pytest.raises(ValueError, match="x0"):
        make_sparse_fit(X, y).inference(X[["treatment"]], y)


def make_randomized_case(design, seed):
    rng = np.random.default_rng(seed)
    X, y = make_confounded_data(seed, 0, row_count=300, column_count=40)
    groups = np.arange(300) % 20
    match design:
        case "clusters":
            X += rng.standard_normal((20, 41))[groups]
            return X.assign(treatment=groups % 2), y, {"groups": groups}
        case "weights":
            return X, y, {"sample_weight": rng.lognormal(size=300)}
        case "pairs":
            return X.assign(treatment=np.arange(300) % 2), y, {"strata": np.arange(300) // 2}
        case "rare":
            return 1.0 * (X > 1.8).assign(treatment=rng.random(300) < 0.1), y, {}
    return X, y, {}


@pytest.mark.parametrize("design", ["plain", "clusters", "weights", "pairs", "rare"])
def test_randomized_treatment_is_rarely_adjusted(design):
    adjusted_count = 0
    for seed in range(40):
        X, y, arguments = make_randomized_case(design, seed)
        model = fcr.CoxElasticNet(alpha=10, penalty_factor=FORCED).fit(X, y, **arguments)
        coef = model.inference(X, y, **arguments).at["treatment", "coef"]
        adjusted_count += coef != pytest.approx(model.coef_[-1], abs=1e-3)
    assert adjusted_count <= 5


def test_randomized_treatment_is_unchanged_beside_confounded_column():
    X, y = make_confounded_data()
    X["arm"] = np.arange(len(X)) % 2
    report = fcr.CoxElasticNet(alpha=10, penalty_factor=FORCED | {"arm": 0}).fit(X, y).report(X, y)
    assert list(report.confounders) == ["treatment"]
    expected = refit_without_penalty(X, y, ["treatment", "arm"])
    assert_close(report.table.loc["arm", expected.columns], expected.loc["arm"], 1e-5)


@parametrize_cases("kind", {"categorical": "categorical", "spline": "spline"})
def test_forced_term_of_several_columns_is_adjusted(kind):
    X, y = make_confounded_data(row_count=1000, column_count=30)
    dose = X[CONFOUNDERS].sum(axis=1) + np.random.default_rng(1).normal(0, 3, len(X))
    X["treatment"] = pd.qcut(dose, 3, list("abc")) if kind == "categorical" else dose
    parameters = {"splines": {"treatment": 3}} if kind == "spline" else {}
    model = make_sparse_fit(X, y, **parameters)
    report = model.report(X, y)
    assert model.summary()["coef"].max() > 0.3
    assert report.terms.at["treatment", "p_value"] > 0.05
    assert (report.table["lower"] * report.table["upper"] < 0).all()
    if kind == "categorical":
        X["treatment"] = X["treatment"].cat.reorder_categories(list("bca"))
        assert_close(make_sparse_fit(X, y).report(X, y).terms, report.terms, 1e-4)


def test_result_is_independent_of_storage_and_of_frequency_weights():
    X, y = make_confounded_data()
    calls = np.column_stack([np.digitize(X.iloc[:, :-1], [0, 1]), X["treatment"]])

    def infer(X, y, **arguments):
        parameters = {"ties": "breslow", "weight_type": "frequency"}
        model = fcr.CoxElasticNet(alpha=10, penalty_factor=[1] * 100 + [0], **parameters)
        return model.fit(X, y, **arguments).inference(X, y, **arguments)

    expected = infer(calls, y)
    assert expected["p_value"].item() > 0.05
    for matrix in sparse.csr_array(calls), fcr.genotypes(calls.astype(np.int8)):
        assert_close(infer(matrix, y), expected, 1e-5)
    counts = np.arange(len(y)) % 3
    repeated = infer(calls.repeat(counts, axis=0), y.repeat(counts))
    assert_close(infer(calls, y, sample_weight=counts), repeated, 1e-5)


def test_column_that_candidates_determine_is_reported_as_aliased():
    X, y = make_confounded_data(column_count=12)
    X["treatment"] = X["x0"] + X["x1"]
    with pytest.warns(UserWarning, match="confounders of treatment.* aliased"):
        assert make_sparse_fit(X, y).inference(X, y)["std_error"].item() == np.inf
