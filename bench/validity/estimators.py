"""The estimators of the grid, behind one interface."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator

import fastcensreg as fcr
from bench.validity.cohort import EVENT_CAUSE, Cohort, Sample
from bench.validity.modifiers import round_times_up
from bench.validity.reference_measures import Prediction
from bench.validity.simulation import WEIBULL_SHAPE, Design

CRITERIA = ("cv", "cv_1se", "concordance", "bic", "ebic")


@dataclass(frozen=True)
class Estimator:
    """An estimator with its default parameters.

    Attributes
    ----------
    competing_model
        It runs on the designs with the same `Design.competing_model`.
    std_error_ratio
        Its standard errors relative to the Cox model's. Effects are multiplied by this, so that
        their z-scores are the same for every estimator.
    is_selection_only
        It shares its tests and measures with another entry, so only the statistics that depend on
        selection are computed.
    relative_cost
        Divides the default replicate count.
    """

    linear_type: type[BaseEstimator]
    competing_model: str | None = None
    criteria: tuple[str, ...] = CRITERIA
    is_log_time_model: bool = False
    std_error_ratio: float = 1
    is_selection_only: bool = False
    relative_cost: float = 1

    def build_model(self, design: Design, **parameters: object) -> BaseEstimator:
        # A few hundred rounded times don't show the direction, so the default raises an error.
        if self.is_log_time_model and round_times_up in design.modifiers:
            parameters["rounding"] = "up"
        model = self.linear_type(weight_type=design.weight_type, progress=False, **parameters)
        if self.competing_model == "subdistribution":
            return fcr.FineGray(model, cause=EVENT_CAUSE)
        if self.competing_model == "cause_specific":
            return fcr.CauseSpecific(model)
        return model

    def fit_model(self, design: Design, sample: Sample, **parameters: object) -> BaseEstimator:
        model = self.build_model(design, **parameters)
        return model.fit(sample.X, sample.y, **sample.row_arguments)

    def get_event_model(self, model: BaseEstimator) -> BaseEstimator:
        """The part of a fitted model that describes the event of interest."""
        return model.estimators_[EVENT_CAUSE] if self.competing_model == "cause_specific" else model

    def convert_coefficient(self, log_hazard_ratio: np.ndarray) -> np.ndarray:
        return -log_hazard_ratio / WEIBULL_SHAPE if self.is_log_time_model else log_hazard_ratio

    def predict_cohort(
        self, model: BaseEstimator, cohort: Cohort, horizon: float | None
    ) -> Prediction:
        X = cohort.X
        if horizon is None:
            return Prediction(cohort, model.predict_risk(X), None)
        arguments = {"times": [horizon], "strata": cohort.strata, "extrapolate": "level"}
        if self.competing_model == "cause_specific":
            risk = model.predict_incidence(X, cause=EVENT_CAUSE, **arguments)[:, 0]
            return Prediction(cohort, np.log(-np.log1p(-risk)), risk)
        if self.competing_model == "subdistribution":
            risk = model.predict_incidence(X, **arguments)[:, 0]
        else:
            risk = 1 - model.predict_survival(X, **arguments)[:, 0]
        return Prediction(cohort, model.predict_risk(X), risk)


ESTIMATORS = {
    "CoxAdaptiveElasticNet": Estimator(fcr.CoxAdaptiveElasticNet),
    "CoxElasticNet": Estimator(fcr.CoxElasticNet, is_selection_only=True, relative_cost=2.5),
    "BuckleyJamesBAR": Estimator(
        fcr.BuckleyJamesBAR,
        criteria=("auto", *CRITERIA),
        is_log_time_model=True,
        std_error_ratio=1.15,
        relative_cost=2.5,
    ),
    "FineGray": Estimator(fcr.CoxAdaptiveElasticNet, "subdistribution"),
    "CauseSpecific": Estimator(fcr.CoxAdaptiveElasticNet, "cause_specific"),
}
