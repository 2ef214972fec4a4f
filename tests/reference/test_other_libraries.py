"""The rows of docs/other-libraries.md, run as written against their peers on the lung data.

The other modules here check competing risks, `bj`, trajectories, confidence limits and measures.
"""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import PredefinedSplit

import fastcensreg as fcr
from tests.reference.cases import load_lung_inputs, load_r_results
from tests.support import assert_close

Net = fcr.CoxElasticNet
INPUTS = load_lung_inputs()
X = pd.DataFrame(INPUTS["X"], columns=["age", "sex", "ecog", "weight_loss"])
Y = fcr.right_censored(INPUTS["time"], INPUTS["status"] == 2)
TABLE = X.assign(T=Y["time"], E=Y["event"])
TIMES = INPUTS["times"]
ALPHAS = INPUTS["alphas"]
R_RESULTS = load_r_results()["other_libraries"]


@pytest.fixture(scope="module")
def model():
    return Net(alpha=0, tol=1e-9).fit(X, Y)


@pytest.fixture(scope="module")
def report(model):
    return model.report(X, Y)


class TestGlmnet:
    def make_lasso(self, **params):
        defaults = {"alpha": ALPHAS, "criterion": "bic", "tol": 1e-9}
        return Net(l1_ratio=1, ties="breslow", **(defaults | params))

    def assert_same_path(self, model, result_name):
        assert_close(model.coef_path_.toarray(), R_RESULTS[result_name], 1e-5)

    def test_path(self):
        self.assert_same_path(self.make_lasso().fit(X, Y), "lasso_path")

    def test_penalty_factor_and_limits(self):
        factors = INPUTS["penalty_factor"] / INPUTS["penalty_factor"].mean()
        lasso = self.make_lasso(penalty_factor=factors, bounds=(-0.1, np.inf))
        self.assert_same_path(lasso.fit(X, Y), "constrained_path")

    def test_strata_weights_and_offset(self):
        arguments = {name: INPUTS[name] for name in ["sample_weight", "offset"]}
        lasso = self.make_lasso().fit(X, Y, strata=INPUTS["folds"], **arguments)
        self.assert_same_path(lasso, "stratified_path")

    def test_imputation(self):
        incomplete = X.assign(age=X["age"].where(X.index >= 20))
        self.assert_same_path(self.make_lasso(missing="impute").fit(incomplete, Y), "imputed_path")

    def test_relaxed_path(self):
        self.assert_same_path(self.make_lasso(relax=True).fit(X, Y), "relaxed_path")

    def test_adaptive_lasso(self):
        alphas = ALPHAS / R_RESULTS["mean_adaptive_weight"]
        params = {"ridge": 0, "gamma": 1, "relax": False, "ties": "breslow", "tol": 1e-9}
        lasso = fcr.CoxAdaptiveElasticNet(alpha=alphas, initial_alpha=ALPHAS[7], **params)
        self.assert_same_path(lasso.fit(X, Y), "adaptive_path")

    def test_cross_validation(self):
        folds = PredefinedSplit(INPUTS["folds"])
        lasso = self.make_lasso(criterion="cv", cv=folds).fit(X, Y)
        assert_close(lasso.alpha_, R_RESULTS["lambda_min"])
        lasso = self.make_lasso(criterion="concordance", cv=folds).fit(X, Y)
        assert_close(1 - lasso.criterion_path_, R_RESULTS["concordance"], 0.005)


class TestSurvivalAndRms:
    def test_status_of_one_or_two(self):
        assert Y["event"].tolist() == R_RESULTS["event"]
        with pytest.raises(ValueError, match="event"):
            fcr.right_censored(INPUTS["time"], INPUTS["status"])

    def test_interval2(self):
        y = fcr.interval_censored([1, np.nan, 2, 0, 4], [3, 2, np.nan, 5, 4])
        kinds = [y["upper"] == np.inf, y["lower"] == y["upper"], y["lower"] == -np.inf]
        assert np.select(kinds, [0, 1, 2], 3).tolist() == R_RESULTS["interval_status"]

    def test_tables_and_residuals(self, report):
        assert_close(report.table["coef"], R_RESULTS["coef"])
        assert_close(report.covariance, R_RESULTS["covariance"])
        assert_close(report.assumptions["chi_square"], R_RESULTS["zph"], 1e-5)
        assert_close(report.residuals()[:10], R_RESULTS["martingale"])

    def test_anova(self):
        frame = X.assign(ecog=X["ecog"].clip(upper=2).astype("category"))
        terms = Net(alpha=0).fit(frame, Y).report(frame, Y).terms
        assert_close(terms["chi_square"], R_RESULTS["joint_tests"], 1e-3)

    def test_strata_and_clusters(self):
        arguments = {"strata": X["sex"], "groups": INPUTS["institution"]}
        frame = X.drop(columns="sex")
        model = Net(alpha=0, tol=1e-9).fit(frame, Y, **arguments)
        assert_close(model.coef_, R_RESULTS["clustered_coef"])

    def test_natural_spline(self):
        predictor = Net(alpha=0, splines={"age": 4}, tol=1e-9).fit(X, Y).predict(X[:10])
        assert_close(np.diff(predictor), np.diff(R_RESULTS["spline_predictor"]))

    def test_curves(self, model, report):
        survival, _, _ = report.predict_survival(X[:3], TIMES)
        assert_close(survival, R_RESULTS["survival"])
        assert_close(model.predict_survival(X[:3], TIMES, given=100.5), R_RESULTS["conditional"])
        assert_close(model.predict_quantile(X[:3], 0.25), np.ravel(R_RESULTS["quartile"]))
        assert_close(model.predict_restricted_mean(X[:3], 500), R_RESULTS["restricted_mean"], 1e-4)

    def test_validation_is_close_to_optimism_correction(self):
        table = fcr.validate(Net(alpha=0), X, Y, n_repeats=3).table
        concordance = table.loc["concordance", "estimate"]
        assert_close(concordance, R_RESULTS["validated_concordance"], 0.02)


class TestScikitSurvival:
    def test_outcome(self):
        from sksurv.util import Surv

        assert np.array_equal(Surv.from_arrays(Y["event"], Y["time"]), Y)

    def test_cox_model(self):
        from sksurv.linear_model import CoxPHSurvivalAnalysis
        from sksurv.preprocessing import OneHotEncoder

        frame = X.assign(ecog=X["ecog"].clip(upper=2).astype(str).astype("category"))
        encoded = OneHotEncoder().fit_transform(frame)
        peer = CoxPHSurvivalAnalysis().fit(encoded, Y)
        model = Net(alpha=0, ties="breslow", tol=1e-9).fit(frame, Y)
        assert_close(model.predict(frame), peer.predict(encoded))
        assert_close(model.score(frame, Y), peer.score(encoded, Y))
        expected = peer.predict_survival_function(encoded[:3], return_array=True)
        assert_close(model.predict_survival(frame[:3], peer.unique_times_), expected)
        functions = model.predict_survival_function(frame[:3])
        assert_close([function(peer.unique_times_) for function in functions], expected)

    def test_linear_model_is_close_to_inverse_probability_weighted_fit(self):
        from sksurv.linear_model import IPCRidge

        features, y, _ = fcr.datasets.make_aft(2000, 2, coef=[0.5, -0.3])
        peer = IPCRidge(alpha=1e-6).fit(features, y)
        assert_close(fcr.BuckleyJamesBAR(alpha=0).fit(features, y).coef_, peer.coef_, 0.1)


@pytest.mark.filterwarnings("ignore::pandas.errors.Pandas4Warning")
class TestLifelines:
    """lifelines uses Efron's method only for the likelihood, so most tests have no tied times."""

    y = fcr.right_censored(Y["time"] + X.index / 1000, Y["event"])
    table = X.assign(T=y["time"], E=y["event"])

    @pytest.fixture
    def model(self):
        return Net(alpha=0, tol=1e-9).fit(X, self.y)

    @pytest.fixture
    def fit_peer(self):
        def fit(table, **arguments):
            from lifelines import CoxPHFitter

            options = {"precision": 1e-12, "r_precision": 1e-14}
            return CoxPHFitter().fit(table, "T", "E", fit_options=options, **arguments)

        return fit

    def test_table_with_tied_times(self, fit_peer):
        report = Net(alpha=0, tol=1e-9).fit(X, Y).report(X, Y)
        peer = fit_peer(TABLE)
        assert_close(report.table["coef"], peer.params_)
        assert_close(report.table["std_error"], peer.standard_errors_)

    def test_residuals(self, fit_peer, model):
        residuals = fit_peer(self.table).compute_residuals(self.table, "martingale")
        assert_close(model.report(X, self.y).residuals(), residuals["martingale"].sort_index())

    def test_weights_and_strata(self, fit_peer):
        weights = np.resize([1, 3, 2], len(X))
        peer = fit_peer(TABLE.assign(weight=weights), weights_col="weight", strata="sex")
        frame = X.drop(columns="sex")
        model = Net(alpha=0, weight_type="frequency", tol=1e-9)
        model.fit(frame, Y, sample_weight=weights, strata=X["sex"])
        table = model.inference(frame, Y, sample_weight=weights, strata=X["sex"])
        assert_close(table["coef"], peer.params_)
        assert_close(table["std_error"], peer.standard_errors_)

    def test_clusters(self, fit_peer, model):
        peer = fit_peer(self.table.assign(cluster=INPUTS["institution"]), cluster_col="cluster")
        table = model.inference(X, self.y, groups=INPUTS["institution"])
        assert_close(table["std_error"], peer.standard_errors_)

    def test_delayed_entry_and_time_varying_fitter(self, fit_peer):
        from lifelines import CoxTimeVaryingFitter

        table = TABLE.assign(start=np.floor(Y["time"] * np.resize([0, 0.3, 0.6], len(X))))
        y = fcr.right_censored(Y["time"], Y["event"], start=table["start"])
        model = Net(alpha=0, tol=1e-9).fit(X, y, groups=X.index)
        peer = CoxTimeVaryingFitter().fit(table, event_col="E", start_col="start", stop_col="T")
        assert_close(model.coef_, peer.params_, 1e-5)
        assert_close(model.coef_, fit_peer(table, entry_col="start").params_)

    def test_predictions(self, fit_peer, model):
        peer = fit_peer(self.table)
        # lifelines interpolates between the observed times.
        given, time = np.sort(self.y["time"])[[[30], [150]]]
        expected = peer.predict_survival_function(X[:1], time - given, conditional_after=given)
        assert_close(model.predict_survival(X[:1], time, given=given), expected)
        assert_close(model.predict_quantile(X[:3], 0.25), peer.predict_percentile(X[:3], p=0.75))

    def test_interval_censored_regression(self):
        from lifelines import WeibullAFTFitter

        rng = np.random.default_rng(0)
        frame = pd.DataFrame(rng.standard_normal((600, 2)), columns=["a", "b"])
        time = 10 * np.exp(frame @ [0.5, -0.3]) * rng.weibull(2, len(frame))
        lower, upper = np.floor(time / 2) * 2 + 1e-9, np.ceil(time / 2) * 2
        table = frame.assign(lower=lower, upper=upper)
        peer = WeibullAFTFitter().fit_interval_censoring(table, "lower", "upper")
        model = fcr.BuckleyJamesBAR(alpha=0).fit(frame, fcr.interval_censored(lower, upper))
        assert_close(model.coef_, peer.params_["lambda_"][["a", "b"]], 0.05)
