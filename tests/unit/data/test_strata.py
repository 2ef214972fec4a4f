"""Reading the labels in `strata` and `groups`."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import fastcensreg as fcr
from tests.support import (
    assert_close,
    assert_same_model,
    make_base_data,
    make_base_frame,
    make_clinic_data,
)


def concatenate_labels(frame):
    return frame["arm"] + frame["stage"].astype(str)


def test_multi_column_strata_match_concatenated_labels(cox_type):
    frame, _, y = make_clinic_data()
    X = frame[["age", "noise"]]
    strata = frame[["arm", "stage"]]
    labels = concatenate_labels(frame)
    model = cox_type().fit(X, y, strata=strata)
    expected = cox_type().fit(X, y, strata=labels)
    assert_same_model(model, expected, 1e-6)

    stage_type = pl.Enum(frame["stage"].cat.categories.tolist())
    polars_strata = pl.DataFrame(strata[:5].to_dict("list")).cast({"stage": stage_type})
    survival = model.predict_survival(X[:5], [0.5], strata=polars_strata)
    assert_close(survival, expected.predict_survival(X[:5], [0.5], strata=labels[:5].tolist()))


def test_strata_columns_are_matched_by_name():
    X, y = make_base_frame()
    rows = np.arange(len(y))
    strata = pd.DataFrame({"a": rows % 3 % 2, "b": rows // 100})
    model = fcr.CoxElasticNet().fit(X, y, strata=strata)
    assert_close(model.predict_median(X, strata[["b", "a"]]), model.predict_median(X, strata), 0)


def test_predict_survival_rejects_unseen_or_omitted_strata(cox_type):
    frame, _, y = make_clinic_data()
    X = frame[["age", "noise"]]
    model = cox_type().fit(X, y, strata=concatenate_labels(frame))
    with pytest.raises(ValueError, match="strata contains 'new', not seen in fit"):
        model.predict_survival(X[:1], [1], strata=["new"])
    with pytest.raises(ValueError, match="fitted with strata"):
        model.predict_survival(X, [1])


@pytest.mark.parametrize("argument_name", ["strata", "groups"])
def test_labels_that_differ_by_whitespace_are_rejected(argument_name):
    X, y = make_base_frame()
    labels = np.resize(["A", "A ", "B"], len(y))
    with pytest.raises(ValueError, match=f"{argument_name} contains both 'A' and 'A '"):
        fcr.CoxElasticNet().fit(X, y, **{argument_name: labels})


def test_missing_token_in_strata_is_rejected():
    X, y = make_base_data()
    strata = np.where(np.arange(len(y)) == 7, "NA", y["event"].astype(int).astype(str))
    with pytest.raises(ValueError, match="strata contains the missing-value token 'NA'"):
        fcr.CoxElasticNet().fit(X, y, strata=strata)


@pytest.mark.parametrize("column_names", [["site"], ["site", "arm"]])
def test_categorical_strata_may_have_missing_tokens_and_spelling_variants(column_names):
    X, y = make_base_data()
    codes = np.arange(len(y)) % 6
    sites = pd.Categorical.from_codes(codes % 3, ["NA", "North", "north"])
    strata = pd.DataFrame({"site": sites, "arm": codes % 2})[column_names]
    codes %= 3 * len(column_names)
    model = fcr.CoxElasticNet(alpha=0).fit(X, y, strata=strata)
    expected = fcr.CoxElasticNet(alpha=0).fit(X, y, strata=codes).predict_median(X, codes)
    assert_close(model.predict_median(X, strata), expected)
    assert_close(model.predict_median(X, strata.astype({"site": str})), expected)


def test_identifiers_that_differ_by_case_are_different_groups():
    X, y = make_base_data()
    codes = np.arange(len(y)) % 20
    identifiers = np.array([f"{prefix}{k}" for prefix in ("aB", "ab") for k in range(10)])[codes]
    model = fcr.CoxElasticNet(alpha=0).fit(X, y, groups=identifiers)
    std_errors = model.inference(X, y, groups=identifiers)["std_error"]
    assert_close(std_errors, model.inference(X, y, groups=codes)["std_error"], 1e-12)


@pytest.mark.parametrize("argument_name", ["strata", "groups"])
@pytest.mark.parametrize("value", ["sex", ["sex"], ["sex", "site"]])
def test_column_name_in_place_of_labels_is_rejected(argument_name, value):
    X, y = make_base_frame()
    with pytest.raises(ValueError, match=f"{argument_name} .*'sex'.*column"):
        fcr.CoxElasticNet().fit(X, y, **{argument_name: value})
