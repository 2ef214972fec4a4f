"""The Fine-Gray model of one cause's cumulative incidence."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, cast

import numpy as np
from numpy.typing import ArrayLike

from ..._data.censoring import find_censoring_groups, read_censoring, set_censoring_groups
from ..._data.labels import Label, find_label
from ..._data.messages import format_items
from ..._data.outcome import Cause
from ..._native import Job
from ..cox.base import CoxEstimator
from ..cox.outcome import build_training_outcome
from ..fitting import FitInput
from .base import CompetingRisksEstimator


class FineGray(CompetingRisksEstimator):
    """Proportional subdistribution hazards for one cause (Fine and Gray, 1999).

    A row with a competing event stays in the risk sets, with an inverse probability of censoring
    weight. The fitted model has the ``coef_`` and the other attributes of its estimator, and its
    ``summary``, ``inference``, ``report``, ``predict``, ``predict_risk`` and plots of the fit.
    A subject's covariates must be constant over time.

    Parameters
    ----------
    estimator : CoxAdaptiveElasticNet or CoxElasticNet
        It specifies the penalty, the tuning and the preprocessing of X, and is not modified.
    cause : label
        One of the causes that were passed to `competing_risks`.
    censoring : {"auto", "marginal"} or list of columns, default="auto"
        The groups within which the censoring distribution is estimated, in each stratum. "auto"
        uses risk groups of a Cox model of the censoring times, if these depend on X. "marginal" is
        one Kaplan-Meier estimate, as in R's ``crr``. A list gives a group for each combination of
        those columns' values, as its ``cengroup``.

    Attributes
    ----------
    estimator_ : estimator
        The fitted copy.

    Examples
    --------
    >>> X, y, _ = fcr.datasets.make_competing(500, 20)
    >>> model = fcr.FineGray(fcr.CoxAdaptiveElasticNet(), cause=1).fit(X, y)
    >>> model.predict_incidence(X[:3], [0.5, 1]).shape
    (3, 2)
    """

    _forwarded_names = (
        *CompetingRisksEstimator._forwarded_names,
        *("coef_", "coef_path_", "alpha_", "alphas_", "l1_ratio_"),
        *("criterion_path_", "criterion_std_error_", "converged_", "kkt_error_", "n_iter_"),
        *("initial_coef_", "adaptive_weights_", "initial_alpha_", "ridge_", "gamma_", "relax_"),
        *("n_rows_", "n_events_", "summary", "inference", "report", "log_likelihood"),
        *("plot_path", "plot_tuning", "plot_coefficients"),
    )

    __metadata_request__predict: ClassVar = {"offset": True}

    def __init__(
        self,
        estimator: CoxEstimator,
        cause: Label = None,
        censoring: str | Sequence[Label] = "auto",
    ) -> None:
        self.estimator = estimator
        self.cause = cause
        self.censoring = censoring

    @property
    def estimator_(self) -> CoxEstimator:
        return cast(CoxEstimator, self._get_fitted_estimators()[0])

    def _select_causes(self, labels: list[Label]) -> list[Cause]:
        if (index := find_label(self.cause, labels)) is None:
            raise ValueError(
                f"cause is {self.cause!r}, but the causes in y are {format_items(labels)}."
            )
        return [
            Cause(labels[index], is_subdistribution=True, censoring=read_censoring(self.censoring))
        ]

    def _check_parameters(self, will_fit: bool = True) -> None:
        super()._check_parameters(will_fit)
        read_censoring(self.censoring)

    def _complete_fit_inputs(self, inputs: list[FitInput], job: Job) -> list[FitInput]:
        datasets = [fit_input.data for fit_input in inputs]
        all_groups = find_censoring_groups(datasets, read_censoring(self.censoring), job)
        completed_inputs = []
        for fit_input, groups in zip(inputs, all_groups, strict=True):
            data = set_censoring_groups(fit_input.data, groups)
            if data is not fit_input.data:
                outcome = build_training_outcome(data, self.estimator.ties, job)
                fit_input = replace(
                    fit_input, data=data, native=fit_input.native.replace_outcome(outcome)
                )
            completed_inputs.append(fit_input)
        return completed_inputs

    def predict(self, X: Any, offset: ArrayLike | None = None) -> np.ndarray:
        """Return ``X @ coef_ + offset``: a higher value means a higher incidence."""
        return self.estimator_.predict(X, offset)

    def predict_risk(self, X: Any, offset: ArrayLike | None = None) -> np.ndarray:
        """Return the linear predictor, plus the offset if the model was fitted with one."""
        return self.estimator_.predict_risk(X, offset)

    def predict_incidence(
        self,
        X: Any,
        times: ArrayLike,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
        extrapolate: str | None = None,
    ) -> np.ndarray:
        """Return the cumulative incidence of this cause at each time, rows by times.

        Parameters
        ----------
        X, times, strata, offset
            As for a Cox estimator's ``predict_survival``.
        extrapolate : {"level"}, optional
            Holds the curve constant after the end of follow-up. By default a later time is an
            error.

        Returns
        -------
        ndarray of shape (n_rows, n_times)
        """
        hazards = self.estimator_.predict_cumulative_hazard(X, times, strata, offset, extrapolate)
        return -np.expm1(-hazards)

    def score(
        self,
        X: Any,
        y: np.ndarray,
        sample_weight: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        offset: ArrayLike | None = None,
    ) -> float:
        """Return the concordance index. A row with a competing event never has this event."""
        return self.estimator_.score(X, y, sample_weight, strata, offset)
