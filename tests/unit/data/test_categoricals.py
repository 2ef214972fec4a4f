"""Encoding of categorical columns, which is symmetric in the levels and independent of dtype."""

import unicodedata

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.model_selection import cross_val_score

import fastcensreg as fcr
from tests.support import (
    apply_right_censoring,
    assert_close,
    assert_same_model,
    make_base_data,
    make_clinic_data,
    parametrize_cases,
    read_test_covariates,
)

REGIONS = np.array(["alpha", "beta", "delta", "gamma", "kappa"])


def make_region_data(seed=0, n_rows=400):
    """The reference level, "alpha", has 8% of the rows and is the only region with an effect."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((n_rows, 20))).add_prefix("x")
    X["region"] = REGIONS[rng.choice(5, n_rows, p=[0.08, 0.23, 0.23, 0.23, 0.23])]
    X["sex"] = rng.choice(["f", "m"], n_rows)
    log_hazard = 1.2 * (X["region"] == "alpha") + 0.7 * (X["sex"] == "m") + X["x0"]
    event_time = rng.exponential(size=n_rows) / np.exp(log_hazard)
    return X, apply_right_censoring(event_time, rng.exponential(3, n_rows))


def rename_levels(X):
    """Change the sort order of the levels, and with it both reference levels."""
    return X.replace({"region": {"alpha": "zeta", "kappa": "aleph"}, "sex": {"f": "w"}})


def repeat_first_row(X, regions):
    return pd.concat([X[:1]] * len(regions)).assign(region=regions)


def to_arrow_dictionary(values):
    encoded = pa.array(values).dictionary_encode()
    return pd.Series(encoded, dtype=pd.ArrowDtype(encoded.type))


@pytest.mark.parametrize("seed", range(3))
@parametrize_cases(
    "penalty_factor",
    {"default": None, "unpenalized": {"region": 0}, "mixed": {"region": 0.5, "sex": 0}},
)
def test_fit_is_invariant_to_level_names(estimator_type, seed, penalty_factor):
    X, y = make_region_data(seed)
    # With tied times, the fold assignment depends on X.
    y["time"] = y["time"].round(3) + 1e-3
    X_renamed = rename_levels(X)
    model = estimator_type(penalty_factor=penalty_factor).fit(X, y)
    renamed_model = estimator_type(penalty_factor=penalty_factor).fit(X_renamed, y)

    X_new = pd.concat([X, X[:1].assign(region="omega"), X[:1].assign(sex="other")])
    with pytest.warns(UserWarning, match="not seen in fit"):
        survival = model.predict_survival(X_new, [0.5])
    with pytest.warns(UserWarning, match="not seen in fit"):
        renamed_survival = renamed_model.predict_survival(rename_levels(X_new), [0.5])
    assert_close(survival, renamed_survival, 3e-3)
    assert_close(model.feature_importances_[:20], renamed_model.feature_importances_[:20], 1e-3)
    table = model.inference(X, y).select_dtypes("number")
    renamed_table = renamed_model.inference(X_renamed, y).select_dtypes("number")
    assert_close(table.loc["x0"], renamed_table.loc["x0"], 1e-3)


def test_effect_of_reference_level_is_reported_as_contrasts(estimator_type):
    detection_count = 0
    for seed in range(10):
        X, y = make_region_data(seed, 800)
        model = estimator_type().fit(X, y)
        contrasts = pd.Series(model.coef_, model.coef_names_).filter(like="region")
        assert contrasts.index.tolist() == [f"region={level}" for level in REGIONS[1:]]
        risks = model.predict_risk(repeat_first_row(X, REGIONS))
        assert_close(np.abs(risks[1:] - risks[0]), contrasts.abs(), 1e-12)
        assert_close(model.coef_path_.toarray()[model.alphas_ == model.alpha_][0], model.coef_, 0)
        if (risks[0] - risks[1:] > 0.5).all():
            detection_count += 1
    assert detection_count >= 9


def test_inference_contrasts_selected_level_with_pooled_other_levels():
    X, y = make_region_data(0, 2000)
    table = fcr.CoxAdaptiveElasticNet(criterion="ebic").fit(X, y).inference(X, y)
    pooled = pd.DataFrame({"x0": X["x0"], "other": X["region"] != "alpha", "male": X["sex"] == "m"})
    expected = fcr.CoxElasticNet(alpha=0).fit(pooled, y).inference(pooled, y)
    columns = ["coef", "std_error"]
    assert_close(table[columns], expected[columns])


@pytest.mark.filterwarnings("error")
@parametrize_cases("alpha", {"single_alpha": 0, "path": [1e3, 0]})
@pytest.mark.parametrize("estimator_type", [fcr.CoxElasticNet, fcr.BuckleyJamesBAR])
def test_unpenalized_fit_matches_treatment_coding(estimator_type, alpha):
    frame, encoded, y = make_clinic_data()
    model = estimator_type(alpha=alpha).fit(frame, y)
    expected = estimator_type(alpha=0).fit(encoded, y)
    assert_same_model(model, expected, 2e-3)
    assert_close(model.inference(frame, y), expected.inference(encoded, y), 2e-3)


def test_bounds_apply_to_contrasts(cox_type):
    X, y = make_region_data()
    model = cox_type(bounds=({"region": -0.3}, None)).fit(X, y)
    assert model.coef_[20:24].min() >= -0.3


def test_unseen_levels_have_zero_effect_and_warn_once(estimator_type):
    X, y = make_region_data(0, 2000)
    model = estimator_type(criterion="ebic").fit(X, y)
    with pytest.warns(UserWarning, match="'omega', 'sigma' in 'region'") as caught:
        risks = model.predict_risk(repeat_first_row(X, ["beta", "omega", "sigma"]))
    assert np.ptp(risks) < 1e-12
    assert len(caught) == 1


def test_predict_rejects_spelling_variant_and_missing_token_as_level(estimator_type):
    X, y = make_region_data(0, 2000)
    model = estimator_type(criterion="ebic").fit(X, y)
    message = "variant of the level 'beta' seen in fit, in row 1 "
    for variant in ["Beta", "beta "]:
        with pytest.raises(ValueError, match=message):
            model.predict(repeat_first_row(X, ["beta", variant, "beta"]))
    with pytest.raises(ValueError, match="contains the missing-value token 'NA'"):
        model.predict(repeat_first_row(X, ["NA"] * 3))


@pytest.mark.filterwarnings("error")
def test_declared_level_absent_from_training_fold_does_not_warn(estimator_type):
    X, y = make_region_data()
    X.loc[7, "region"] = "omega"
    scores = cross_val_score(estimator_type(), X.astype({"region": "category"}), y)
    assert scores.min() > 0.65


@parametrize_cases("levels", {"text": REGIONS, "integers": np.array([30, 10, 20, 50, 40])})
def test_levels_are_matched_by_value_in_any_dtype(levels):
    X, y = make_region_data()
    values = levels[np.searchsorted(REGIONS, X["region"])]
    X_arrow = X.assign(region=to_arrow_dictionary(values))
    model = fcr.CoxElasticNet().fit(X_arrow, y)
    expected = fcr.CoxElasticNet().fit(X.assign(region=pd.Categorical(values)), y)
    assert_same_model(model, expected)
    assert model.coef_names_.tolist() == expected.coef_names_.tolist()

    expected_risks = model.predict(X_arrow)
    text = values.astype(str)
    for column in [values, values.astype(object), text, pd.array(text, "string[pyarrow]")]:
        assert_close(model.predict(X.assign(region=column)), expected_risks, 0)
    assert_close(model.predict(pl.from_pandas(X.assign(region=values))), expected_risks, 0)


def test_canonically_equivalent_unicode_strings_are_one_level():
    X, y = make_region_data()
    X["region"] = X["region"].replace("alpha", "Réunion")
    normal_forms = np.resize(["NFC", "NFD"], len(X))
    regions = list(map(unicodedata.normalize, normal_forms, X["region"], strict=True))
    X_mixed = X.assign(region=regions)
    strata = X_mixed["region"].str[:3].where(X_mixed["x3"] > 9, "é")
    model = fcr.CoxElasticNet().fit(X_mixed, y, strata=strata)
    assert len(model.coef_) == 25
    assert_close(model.predict(X_mixed), model.predict(X), 0)


def test_integer_categorical_is_encoded_as_indicators_in_declared_order():
    frame = pd.DataFrame({"site": pd.Categorical([30, 10, 20, 10], [30, 20, 10, 40])})
    covariates = read_test_covariates(frame)
    assert covariates.terms.get_names().tolist() == ["site=20", "site=10"]
    assert covariates.matrix[:, :2].tolist() == [[0, 0], [0, 1], [1, 0], [0, 1]]


def test_high_cardinality_categorical_is_sparse_and_matches_dense_indicators(estimator_type):
    X, y = make_base_data(600, 2)
    frame = pd.DataFrame({"a": X[:, 0], "site": pd.Categorical(np.arange(600) % 70), "b": X[:, 1]})
    dense = np.column_stack([X, pd.get_dummies(frame["site"])])
    matrix = read_test_covariates(frame).matrix
    assert matrix.nnz == np.count_nonzero(dense)
    risks = estimator_type().fit(frame, y).predict_risk(frame)
    expected_risks = estimator_type().fit(dense, y).predict_risk(dense)
    # The two parameterizations differ by an additive constant.
    assert np.ptp(risks - expected_risks) < 2e-3
