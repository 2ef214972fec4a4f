"""The tables and the text of `report`."""

import pickle

import numpy as np
import pandas as pd
import pytest

import fastcensreg as fcr
from tests.support import assert_close, make_base_data, make_clinic_data


def test_penalized_model_reports_unpenalized_refit(cox_type):
    frame, coded, y = make_clinic_data(500)
    report = cox_type().fit(frame, y).report(frame, y)
    selected = coded[report.covariance.index]
    assert len(report.terms) < len(selected.columns), "stage must have both of its contrasts"

    expected = fcr.CoxElasticNet(alpha=0).fit(selected, y).report(selected, y)
    assert_close(report.covariance, expected.covariance)
    assert_close(report.residuals("dfbeta"), expected.residuals("dfbeta"))
    assert_close(report.assumptions.loc["overall"], expected.assumptions.loc["overall"])
    assert_close(
        report.predict_survival(frame[:9], [0.5, 2]),
        expected.predict_survival(selected[:9], [0.5, 2]),
    )

    levels = ["stage=mid", "stage=high"]
    coef = expected.table.loc[levels, "coef"]
    wald_statistic = coef @ np.linalg.solve(expected.covariance.loc[levels, levels], coef)
    assert_close(report.terms.loc["stage", ["chi_square", "df"]], [wald_statistic, 2], atol=1e-4)


@pytest.fixture
def clinic_report(estimator_type):
    """A report, its frame and y. One column has 10 missing values and markup in its name."""
    frame, _, y = make_clinic_data(500)
    frame.loc[:9, "age"] = np.nan
    frame = frame.rename(columns={"age": "<b>$a$\x1b[2J"})
    return estimator_type(missing="impute").fit(frame, y).report(frame, y), frame, y


def test_text_counts_rows_events_and_imputed_values(clinic_report):
    report, _, y = clinic_report
    assert f"500 rows, {y['event'].sum()} events, 10 missing values imputed" in str(report)


def test_categorical_has_reference_level_counts_and_joint_test(clinic_report):
    report, frame, y = clinic_report
    text = str(report)
    is_low = frame["stage"] == "low"
    reference_line = f"stage: low {is_low.sum()} {y['event'][is_low].sum()} reference"
    assert reference_line in " ".join(text.split())
    assert "Joint test of stage: p < 0.001" in text
    high = report.table.loc["stage=high"]
    assert high["reference"] == "low"
    assert high["rows"] == (frame["stage"] == "high").sum()


def test_column_names_are_escaped_in_text_and_html(clinic_report):
    report, _, _ = clinic_report
    assert r"<b>$a$\x1b[2J" in str(report)
    assert "&lt;b&gt;" in report._repr_html_()
    assert "<b>" not in report._repr_html_()


def test_pickle_preserves_text(clinic_report):
    report, _, _ = clinic_report
    text = str(report)
    assert str(pickle.loads(pickle.dumps(report))) == text


def test_text_counts_each_kind_of_censoring():
    X, y = make_base_data(90)
    time = y["time"]
    # Of every 9 rows, 2 are left-censored, 3 interval-censored, 3 exact and 1 right-censored.
    position = np.arange(90) % 9
    lower = np.where(position < 2, 0, time)
    upper = np.select([position < 5, position < 8], [2 * time, time], np.inf)
    y = fcr.interval_censored(lower, upper)
    text = str(fcr.BuckleyJamesBAR(alpha=0).fit(X, y).report(X, y))
    assert "90 rows, 80 events (20 left-censored, 30 interval-censored)" in text


def test_named_feature_group_has_joint_test(estimator_type):
    X, y = make_base_data(300)
    model = estimator_type(feature_groups={"pair": [0, 1]}, criterion="bic").fit(X, y)
    assert model.report(X, y).terms.loc["pair", "df"] == 2


def test_null_model_has_report_with_survival_band(estimator_type):
    X, y = make_base_data()
    report = estimator_type(alpha=1e9).fit(X, y).report(X, y)
    assert "0 of 5 coefficients" in str(report)
    assert report.assumptions.empty
    estimate, lower, upper = report.predict_survival(X[:1], [0.5])
    assert 0.04 < estimate - lower < 0.1
    assert 0.04 < upper - estimate < 0.1


def test_unsupported_residual_kind_raises():
    X, y = make_base_data()
    report = fcr.BuckleyJamesBAR().fit(X, y).report(X, y)
    with pytest.raises(ValueError, match=r"kind must be.*'martingale'"):
        report.residuals("schoenfeld")


def test_term_labels_are_unique_when_names_collide():
    X, y = make_base_data(200, 4)
    frame = pd.DataFrame(X, columns=["age", "overall", "weight", "height"])
    model = fcr.CoxElasticNet(alpha=0, feature_groups={"age": ["weight", "height"]})
    report = model.fit(frame, y).report(frame, y)
    expected_df = {"age": 1, "overall (column)": 1, "age (group)": 2}
    assert report.terms["df"].to_dict() == expected_df
    assert report.assumptions["df"].to_dict() == expected_df | {"overall": 4}


def test_missing_indicator_has_no_imputation_note():
    X, y = make_base_data(200, 2)
    X[:30, 0] = np.nan
    report = fcr.CoxElasticNet(alpha=0, missing="indicator").fit(X, y).report(X, y)
    lines = [line for line in str(report).splitlines() if line.startswith("x0")]
    assert ["30 imputed" in line for line in lines] == [True, False]
