"""Every estimator, with default tuning, on every SurvSet table as published."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold, cross_validate

import fastcensreg as fcr
from bench.cox import baseline
from tests.problems.cox import assert_within_tol, compute_lambdas
from tests.public_data import SURVSET_NAMES, read_survset_table, select_features

# Lower bounds on the mean held-out concordance. Each is the lowest value measured among the
# estimators, less 0.03, rounded down to a multiple of 0.05.
NAMES_BY_MIN_CONCORDANCE = {
    0.90: "flchain",
    0.85: "vlbw Z243",
    0.80: "hdfail support2",
    0.75: "glioma",
    0.70: "breast csl gse4335 heartvalve pbc Pbc3 prostateSurvival TRACE whas500 zinc",
    0.65: (
        "actg aids dataDIVAT3 DBCD Dialysis Framingham GBSG2 grace hepatoCellular Melanoma "
        "mgus nki70 nwtco rhc rott2 veteran"
    ),
    0.60: (
        "chop cost dataDIVAT1 FRTCS LeukSurv MCLcleaned NSBCD ova rdata Rossi smarto stagec "
        "UnempDur wpbc"
    ),
    0.55: (
        "cancer colon d.oropha.rec dataDIVAT2 dataOvarian1 diabetes follic gse1992 gse3143 "
        "micro.censure ovarian phpl04K8a prostate retinopathy uis"
    ),
}
MIN_CONCORDANCE = {
    name: bound for bound, names in NAMES_BY_MIN_CONCORDANCE.items() for name in names.split()
}
# The other tables have little signal, so a model must only be not much worse than a constant.
DEFAULT_MIN_CONCORDANCE = 0.45
SLOW_NAMES = {"Dialysis", "flchain", "hdfail", "rhc", "support2"}
# In these tables, BuckleyJamesBAR's coefficients depend on how the times were rounded.
ROUNDINGS = dict.fromkeys(
    ["acath", "LeukSurv", "rhc", "support2", "Unemployment", "Z243"], "nearest"
)


def make_outcome(table):
    event = table["event"] == 1
    if "time2" in table:
        return fcr.right_censored(table["time2"], event, start=table["time"])
    return fcr.right_censored(table["time"], event)


def assert_numeric_columns_are_optimal(model, frame, y):
    """Check the KKT conditions of the numeric columns, with the categorical terms as an offset."""
    numeric = frame.select_dtypes("number")
    if numeric.empty:
        return
    X = numeric.to_numpy(float)
    X = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
    coef = pd.Series(model.coef_, model.coef_names_)[numeric.columns].to_numpy()
    likelihood = baseline.PartialLikelihood(y, offset=model.predict(frame) - X @ coef)
    l1, l2 = compute_lambdas(model, model.alpha_)
    assert_within_tol(baseline.compute_optimality_errors(X, likelihood, coef, l1, l2), model)


@pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=pytest.mark.slow) if name in SLOW_NAMES else name
        for name in SURVSET_NAMES
    ],
)
def test_default_fits_converge_and_reach_min_concordance(name):
    table = read_survset_table(name)
    X = select_features(table)
    y = make_outcome(table)
    estimator_types = [fcr.CoxElasticNet, fcr.CoxAdaptiveElasticNet]
    if "start" not in y.dtype.names:
        estimator_types.append(fcr.BuckleyJamesBAR)
    # Some tables are sorted by their outcome, so the folds must be shuffled.
    splits = list(StratifiedKFold(3, shuffle=True, random_state=0).split(X, y["event"]))
    min_concordance = MIN_CONCORDANCE.get(name, DEFAULT_MIN_CONCORDANCE)

    for estimator_type in estimator_types:
        estimator = estimator_type(missing="impute")
        if estimator_type is fcr.BuckleyJamesBAR:
            estimator.set_params(rounding=ROUNDINGS.get(name, "auto"))
        result = cross_validate(
            estimator, X, y, cv=splits, error_score="raise", return_estimator=True
        )
        assert all(model.converged_ for model in result["estimator"]), estimator
        assert min_concordance <= result["test_score"].mean() <= 1, estimator
        if estimator_type is fcr.CoxElasticNet:
            train, _ = splits[0]
            assert_numeric_columns_are_optimal(result["estimator"][0], X.iloc[train], y[train])
