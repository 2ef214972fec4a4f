"""The `missing` parameter: mean imputation and missing indicators."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import fastcensreg as fcr
from tests.support import (
    assert_close,
    assert_same_model,
    make_base_data,
    make_clinic_data,
    parametrize_cases,
)


def make_incomplete_data():
    """Return a frame that lacks 80 ages and 50 stages, its manual imputation, and the outcome."""
    frame, _, y = make_clinic_data(400)
    frame.loc[::5, "age"] = np.nan
    frame.loc[1::8, "stage"] = None
    imputed = frame.assign(
        age=frame["age"].fillna(frame["age"].mean()),
        stage=frame["stage"].cat.add_categories("unrecorded").fillna("unrecorded"),
    )
    return frame, imputed, y


def test_missing_values_are_rejected_by_default(estimator_type):
    frame, _, y = make_incomplete_data()
    with pytest.raises(ValueError, match="missing='impute' or missing='indicator'"):
        estimator_type().fit(frame, y)


def test_impute_matches_manual_imputation(estimator_type):
    frame, imputed, y = make_incomplete_data()
    model = estimator_type(missing="impute").fit(frame, y)
    expected = estimator_type().fit(imputed, y)
    assert_same_model(model, expected, 1e-9)
    filled = model.summary()["filled"]
    assert filled["age"] == 80
    assert set(filled.filter(like="stage=")) == {50}
    record = frame.iloc[5].to_dict() | {"age": None}
    assert_close(model.predict(record), expected.predict(imputed[5:6]))


def test_fitted_loaded_arrow_and_batch_models_impute_in_prediction(estimator_type, tmp_path):
    frame, imputed, y = make_incomplete_data()
    expected = estimator_type().fit(imputed, y).predict_survival(imputed[:9], [1])
    fitted_model = estimator_type(missing="impute").fit(frame, y)
    fitted_model.save(tmp_path / "model.fcr")
    loaded_model = fcr.load(tmp_path / "model.fcr")
    arrow_model = estimator_type(missing="impute").fit(pa.Table.from_pandas(frame), y)
    [batch_model] = fcr.fit_many(fitted_model, frame, [y])
    for model in [fitted_model, loaded_model, arrow_model, batch_model]:
        assert_close(model.predict_survival(frame[:9], [1]), expected, 1e-4)


@parametrize_cases("convert", {"array": np.asarray, "csc": sparse.csc_array, "frame": pd.DataFrame})
def test_indicator_selects_informative_missingness(estimator_type, convert):
    X, y = make_base_data(500)
    X[::3, 4] = np.nan
    y["time"][::3] /= 4
    imputed = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
    augmented = np.column_stack([imputed, np.isnan(X[:, 4])])
    model = estimator_type(missing="indicator").fit(convert(X), y)
    expected = estimator_type().fit(augmented, y)
    assert_same_model(model, expected, 1e-5)
    assert model.summary().index[-1].endswith("4=(missing)")
    assert_close(model.predict_risk(convert(X)), expected.predict_risk(augmented), 1e-4)
    assert np.isnan(X).any(), "X was imputed in place"


def test_infinite_value_in_row_of_weight_zero_does_not_change_imputed_mean():
    X, y = make_base_data()
    X[:, 0] += 10
    X[1::5, 0] = np.nan
    X[0, 0] = -np.inf
    estimator = fcr.CoxElasticNet(alpha=0, missing="impute")
    expected = estimator.fit(X[1:], y[1:]).coef_
    assert_close(estimator.fit(X, y, sample_weight=np.arange(len(y)) > 0).coef_, expected)
