"""Unpenalized Cox fits, at the default `tol`, match the recorded results of R's survival."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.reference.cases import REPORT_CASE_NAMES, TIE_METHODS, load_cox_cases, load_r_results
from tests.support import assert_close

NORMAL_QUANTILE_95 = 1.644853627
# A few units dominate their sandwich estimates, so their intervals have a correction that R lacks.
SMALL_SAMPLE_CASE_NAMES = ("sampling_weights", "all_features")
# R's cox.zph and survfit ignore the sampling design, and cox.zph transforms time without weights.
INDEPENDENT_CASE_NAMES = ("plain", "strata", "delayed_entry", "frequency_weights")


def approximate(expected, tolerance=1e-6):
    """Unlike `assert_close`, the comparison also requires equal shapes."""
    return pytest.approx(np.array(expected), abs=tolerance, rel=0)


@pytest.mark.parametrize("ties", TIE_METHODS)
@pytest.mark.parametrize("name", load_cox_cases())
class TestCoxph:
    @pytest.fixture
    def case(self, name):
        return load_cox_cases()[name]

    @pytest.fixture
    def expected(self, name, ties):
        return load_r_results()[f"coxph {name} {ties}"]

    @pytest.fixture
    def model(self, cox_type, case, ties):
        model = cox_type(alpha=0, ties=ties, **case.params)
        if cox_type is fcr.CoxAdaptiveElasticNet:
            model.set_params(initial_alpha=0, ridge=0, gamma=1)
        return model.fit(case.X, case.y, **case.fit_kwargs)

    def test_coefficients_and_log_likelihood(self, model, case, expected):
        assert model.coef_ == approximate(expected["coef"])
        log_likelihood = model.log_likelihood(case.X, case.y, **case.score_kwargs)
        assert [log_likelihood] == approximate(expected["log_likelihood"])

    def test_std_errors_and_intervals(self, name, model, case, expected):
        table = model.inference(case.X, case.y, **case.fit_kwargs, level=0.9)
        coef = np.array(expected["coef"])
        half_width = NORMAL_QUANTILE_95 * np.array(expected["std_error"])
        assert table["coef"].to_numpy() == approximate(coef)
        assert table["std_error"].to_numpy() == pytest.approx(expected["std_error"], rel=1e-6)
        if name in SMALL_SAMPLE_CASE_NAMES:
            ratios = (table["upper"] - table["lower"]) / (2 * half_width)
            assert ratios.between(1 - 1e-6, 1.2).all()
            return
        assert table["lower"].to_numpy() == approximate(coef - half_width)
        assert table["upper"].to_numpy() == approximate(coef + half_width)

    def test_survival_and_cumulative_hazard(self, model, case, expected):
        X = case.X[case.curve_rows]
        options = case.get_predict_kwargs(case.curve_rows) | {"extrapolate": "level"}
        survival = model.predict_survival(X, case.curve_times, **options)
        hazard = model.predict_cumulative_hazard(X, case.curve_times, **options)
        assert survival == approximate(expected["survival"])
        assert hazard == approximate(expected["cumulative_hazard"])

    def test_concordance(self, case, ties, expected):
        concordance = case.fit_unpenalized_cox(ties).score(case.X, case.y, **case.score_kwargs)
        assert [concordance] == approximate(expected["concordance"], 1e-9)


@pytest.mark.parametrize("ties", TIE_METHODS)
class TestReport:
    @pytest.fixture
    def case(self, name):
        return load_cox_cases()[name]

    @pytest.fixture
    def expected(self, name, ties):
        return load_r_results()[f"report {name} {ties}"]

    @pytest.fixture
    def report(self, case, ties):
        return case.fit_unpenalized_cox(ties).report(case.X, case.y, **case.fit_kwargs)

    @pytest.mark.parametrize("name", [*INDEPENDENT_CASE_NAMES, "clusters"])
    def test_p_values(self, report, expected):
        assert_close(report.table["p_value"], expected["p_value"])
        assert_close(report.terms["p_value"], expected["p_value"])

    @pytest.mark.parametrize("name", REPORT_CASE_NAMES)
    def test_covariance(self, report, expected):
        assert_close(report.covariance, expected["covariance"])

    @pytest.mark.parametrize("name", ["plain", "strata", "delayed_entry"])
    def test_proportional_hazards_test(self, report, expected):
        assert_close(report.assumptions[["chi_square", "p_value"]], expected["zph"])

    @pytest.mark.parametrize("name", REPORT_CASE_NAMES)
    def test_residuals(self, report, case, expected):
        rows = np.linspace(1, len(case.y), 12).astype(int) - 1
        for kind in ("martingale", "deviance", "dfbeta"):
            assert_close(report.residuals(kind).iloc[rows], expected[kind])
        schoenfeld_by_time = report.residuals("schoenfeld").groupby("time").sum()
        assert_close(schoenfeld_by_time.head(8), expected["schoenfeld"])

    @pytest.mark.parametrize("name", INDEPENDENT_CASE_NAMES)
    def test_survival_band(self, report, case, expected):
        rows = case.curve_rows
        _, lower, upper = report.predict_survival(
            case.X[rows], case.horizon_times, **case.get_predict_kwargs(rows)
        )
        assert_close([lower, upper], [expected["lower"], expected["upper"]])


@pytest.mark.parametrize(
    "name", [name for name in REPORT_CASE_NAMES if name != "frequency_weights"]
)
def test_concordance_std_error_matches_r(name):
    case = load_cox_cases()[name]
    evaluation = case.fit_unpenalized_cox().evaluate(case.X, case.y, **case.fit_kwargs)
    estimate, upper = evaluation.table.loc["concordance", ["estimate", "upper"]]
    # The interval is symmetric on the logit scale, where the delta method gives its width.
    logit_half_width = np.log(upper / (1 - upper)) - np.log(estimate / (1 - estimate))
    critical_value = evaluation._result.samples[None].critical_value
    std_error = logit_half_width / critical_value * estimate * (1 - estimate)
    assert_close([std_error], load_r_results()[f"report {name} efron"]["concordance_std_error"])
