"""Pointwise confidence bands of a refit's cumulative hazards and effect curves."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._data.times import read_times
from .._estimators.linear_model import LinearModel
from .._estimators.prediction import compute_cumulative_hazards, convert_query_times, read_subjects
from .._inference.confounder_adjustment import Inference
from .._inference.diagnostics import Diagnostics
from .._inference.wald import (
    Interval,
    compute_std_errors,
    compute_t_critical_value,
    compute_wald_interval,
)
from .term_summary import TableRow


@dataclass(frozen=True)
class HazardBands:
    diagnostics: Diagnostics
    columns: np.ndarray  # the refitted model columns
    penalty_factors: np.ndarray  # of all model columns
    df: float  # of the t reference distribution

    def compute_band(
        self,
        X: Any,
        times: ArrayLike,
        level: float,
        strata: ArrayLike | None,
        offset: ArrayLike | None,
    ) -> Interval[np.ndarray]:
        """Return the cumulative hazards, rows by times, with Wald limits on the log scale."""
        state = self.diagnostics.state
        subjects = read_subjects(state, X, strata, offset, None)
        row_count = len(subjects.eta)
        checked_times = convert_query_times(state, subjects, read_times(times, row_count))
        estimates = compute_cumulative_hazards(state, subjects, times)
        hazards = estimates.clip(*self.diagnostics.hazard_range)
        values = self._compute_column_values(X, row_count)
        errors = self.diagnostics.compute_hazard_errors(values, subjects, checked_times, hazards)
        log_errors = np.divide(errors, hazards, out=np.zeros_like(errors), where=hazards > 0)
        half_widths = compute_t_critical_value(level, self.df) * log_errors
        with np.errstate(over="ignore"):
            lower = np.where(estimates < hazards, 0, hazards * np.exp(-half_widths))
            upper = np.where(estimates > hazards, np.inf, hazards * np.exp(half_widths))
        return Interval(estimates, lower, upper)

    @cached_property
    def _unit_models(self) -> list[LinearModel]:
        """For each refitted column, a model in which it has the effect 1, and all others 0."""
        linear = self.diagnostics.state.linear
        return [linear.replace_effects(column, 1, self.penalty_factors) for column in self.columns]

    def _compute_column_values(self, X: Any, row_count: int) -> np.ndarray:
        predictors = [model.compute_eta(X) for model in self._unit_models]
        values = np.reshape(predictors, (len(self.columns), row_count)).T
        # A linear predictor is 0 at the reference level, so it gives that indicator minus 1.
        is_reference = self.columns >= self.diagnostics.state.linear.terms.coef_count
        values[:, is_reference] += 1
        return values


class EffectBands:
    """It copies what it needs from `inference`, which refers to the data."""

    def __init__(self, inference: Inference) -> None:
        self._columns = inference.columns
        self._coef = inference.refit.coef
        self._covariance = inference.variance.covariance
        self._df = inference.variance.df

    def compute_band(
        self, row: TableRow, x: np.ndarray, reference: float, level: float
    ) -> Interval[np.ndarray]:
        """Return a numeric term's effect at the ascending `x`, relative to `reference`, in `x`.

        A linear term's band is a multiple of its interval in the table. A spline's is a Wald band.
        """
        if row.spline is None:
            return Interval(*np.outer(row.coef, x - reference))
        term = row.spline.term
        indices = self._columns.searchsorted(term.curve_columns)
        basis = term.evaluate_curve_basis(x)
        contrasts = basis - basis[x.searchsorted(reference)]
        curve = contrasts @ self._coef[indices]
        std_errors = compute_std_errors(contrasts, self._covariance[np.ix_(indices, indices)])
        return compute_wald_interval(curve, std_errors, compute_t_critical_value(level, self._df))
