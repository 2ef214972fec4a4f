"""Confidence intervals and tests for the contrasts of a refit."""

import numpy as np

from .refit import Refit
from .refit_statistics import RefitStatistics
from .selection_adjustment import NO_BLOCK, Selection, SelectionAdjustment
from .table_rows import TableRows
from .wald import ChiSquareTest, Estimates


class RefitInference:
    """Inference on the refit of the model `columns`, conditional on `selection`."""

    def __init__(self, refit: Refit, columns: np.ndarray, selection: Selection) -> None:
        self.variance = refit.variance
        self.refit = refit
        self.columns = columns
        is_non_identifiable = np.isin(columns, refit.non_identifiable)
        self._needs_adjustment = selection.blocks != NO_BLOCK
        self._statistics = RefitStatistics(
            refit, self.variance, self._needs_adjustment, is_non_identifiable
        )
        blocks = np.where(is_non_identifiable, NO_BLOCK, selection.blocks)
        self._adjustment = SelectionAdjustment(
            refit.coef, refit.covariance, selection._replace(blocks=blocks)
        )

    @property
    def is_adjusted_for_selection(self) -> bool:
        return bool(self._needs_adjustment.any())

    def compute_estimates(self, rows: TableRows, level: float) -> Estimates:
        """The p-value in a spline's row is that of the joint test of its entire curve."""
        contrasts = rows.build_contrasts(self.columns)
        estimates = self._statistics.compute_estimates(contrasts, level)
        self._adjustment.adjust_estimates(estimates, contrasts, level)
        for row, spline in rows.splines.items():
            indices = self.columns.searchsorted(spline.term.curve_columns)
            estimates.p_value[row] = self.run_wald_test(indices).p_value
        return estimates

    def run_wald_test(self, indices: np.ndarray) -> ChiSquareTest:
        """Test that the refitted coefficients at `indices` are all 0, conditional on selection."""
        return self._adjustment.adjust_test(indices, self._statistics.run_joint_test)
