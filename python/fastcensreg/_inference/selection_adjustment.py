"""Intervals and p-values that are conditional on selection. See docs/inference.md.

A block is a set of columns that were selected jointly. Its selection is modelled as the event that
its chi-square statistic exceeds a threshold.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, chdtri, ndtr

from .._data.terms import TermSet
from .truncated_normal import (
    compute_conditional_lower_limits,
    compute_conditional_p_values,
    convert_to_z,
)
from .wald import ChiSquareTest, Estimates, compute_normal_critical_value, compute_whitening

NO_BLOCK = -1

# Cross-validation is asymptotically equivalent to AIC, which has this penalty for each column.
_AIC_PENALTY = 2


class Selection(NamedTuple):
    """The selection event on which inference is conditional. Arrays are by refitted column."""

    # A number that jointly selected columns have in common. It is `NO_BLOCK` for a column that was
    # not subject to selection on these rows.
    blocks: np.ndarray
    penalized_coef: np.ndarray
    sufficient_z: float  # the criterion selects any candidate that has a larger |z|

    def append_unselected(self, count: int) -> Selection:
        """Return the same event for a refit with `count` more columns."""
        return self._replace(
            blocks=np.append(self.blocks, np.full(count, NO_BLOCK)),
            penalized_coef=np.append(self.penalized_coef, np.zeros(count)),
        )


def describe_selection(
    term_set: TermSet,
    columns: np.ndarray,
    is_candidate: np.ndarray,
    effects: np.ndarray,
    penalty_groups: np.ndarray,
    criterion: str,
    event_count: int,
) -> Selection:
    """`columns` are the refitted ones. The other arrays cover all model columns."""
    is_selected = is_candidate & (effects != 0)
    references = term_set.get_reference_columns()[columns]
    # If a selected reference column is not refitted, then every level was selected. No contrast
    # then measures one level's distance from its threshold, so the levels form one block.
    has_all_levels = (references >= 0) & is_selected[references] & ~np.isin(references, columns)
    representatives = np.where(has_all_levels, references, columns)
    groups = penalty_groups[columns]
    blocks = np.where(groups >= 0, groups, penalty_groups.max() + 1 + representatives)
    unselected_count = int(is_candidate.sum() - is_selected.sum())
    return Selection(
        blocks=np.where(is_selected[columns], blocks, NO_BLOCK),
        penalized_coef=effects[columns] - np.where(has_all_levels, effects[references], 0),
        sufficient_z=_compute_sufficient_z(criterion, unselected_count, event_count),
    )


def _compute_sufficient_z(criterion: str, unselected_count: int, event_count: int) -> float:
    """Return a |z| above which `criterion` selects a candidate."""
    if criterion == "cv":
        # On average, 0.5 of the unselected candidates exceed this |z| if all are null.
        max_null_z = convert_to_z(0.5 / max(unselected_count, 0.5))
        return float(np.sqrt(max_null_z**2 + _AIC_PENALTY))
    # The penalty of EBIC, the strictest criterion, for one more column.
    return float(np.sqrt(np.log(max(event_count, 1)) + 2 * np.log(max(unselected_count, 1))))


class SelectionAdjustment:
    """Converts a refit's unconditional results, which may have any small-sample correction."""

    def __init__(self, coef: np.ndarray, covariance: np.ndarray, selection: Selection) -> None:
        blocks = selection.blocks
        self._membership = blocks[:, None] == np.unique(blocks[blocks != NO_BLOCK])
        self._block_sizes = self._membership.sum(axis=0)
        self._covariance = covariance
        self._whitening = compute_whitening(covariance, self._membership)
        self._whitened_coef = coef @ self._whitening
        self._chi_squares = self._whitened_coef**2 @ self._membership
        self._thresholds = self._estimate_block_thresholds(selection)

    def _estimate_block_thresholds(self, selection: Selection) -> np.ndarray:
        """Return the chi-square that each block had to exceed: the larger of two values.

        An L1 penalty shrinks a block by its threshold, so the shrinkage is one. A relaxed or
        nonconvex fit shrinks less, so the other is the blocks' mean |z|, each capped at
        `sufficient_z`. No selected |z| is below a common threshold, so that mean is conservative.
        """
        if not self._block_sizes.size:
            return np.empty(0)
        p_values = chdtrc(self._block_sizes, self._chi_squares)
        z = np.where(self._block_sizes > 1, convert_to_z(p_values), np.sqrt(self._chi_squares))
        common_threshold = self._convert_to_chi_squares(z.clip(max=selection.sufficient_z).mean())

        penalized_chi_squares = (selection.penalized_coef @ self._whitening) ** 2 @ self._membership
        shrinkage = (np.sqrt(self._chi_squares) - np.sqrt(penalized_chi_squares)).clip(0)
        # A ridge term shrinks a strong effect by more than any threshold.
        max_threshold = self._convert_to_chi_squares(max(selection.sufficient_z, z.min()))
        return np.clip(shrinkage**2, common_threshold, max_threshold)

    def _convert_to_chi_squares(self, z: float) -> np.ndarray:
        """Return, for each block, the chi-square that has the same p-value as `z`."""
        return np.where(self._block_sizes > 1, chdtri(self._block_sizes, 2 * ndtr(-z)), z**2)

    def adjust_estimates(self, estimates: Estimates, contrasts: np.ndarray, level: float) -> None:
        """Overwrite each selected contrast's p-value, and its limit on the side of 0.

        The other limit remains unconditional. A conditional one would be closer to 0, and so would
        lose coverage if the threshold is overestimated.
        """
        is_bounded = np.isfinite(estimates.lower) & np.isfinite(estimates.upper)
        has_z = is_bounded & (estimates.std_error > 0) & (estimates.p_value < 1)
        rows = np.flatnonzero(has_z & contrasts[:, self._membership.any(axis=1)].any(axis=1))
        if not rows.size:
            return
        coef, std_errors, lower, upper, p_values = (values[rows] for values in estimates)
        signs = np.sign(coef)
        wald_z = np.abs(coef) / std_errors
        z = np.where(p_values > np.finfo(float).tiny, convert_to_z(p_values), wald_z)
        directions = contrasts[rows] * (signs / std_errors)[:, None]
        thresholds = self._compute_thresholds(directions, z, wald_z / z)

        inner_limits = signs * _convert_limits(
            compute_conditional_lower_limits(z, thresholds, level),
            z,
            np.abs(coef),
            np.where(signs > 0, lower, -upper),
            compute_normal_critical_value(level),
        )
        estimates.lower[rows] = np.where(signs > 0, inner_limits, lower)
        estimates.upper[rows] = np.where(signs < 0, inner_limits, upper)
        estimates.p_value[rows] = compute_conditional_p_values(z, thresholds)

    def _compute_thresholds(
        self, directions: np.ndarray, z: np.ndarray, inflation: np.ndarray
    ) -> np.ndarray:
        """Return each contrast's truncation point: the smallest z that keeps its blocks selected.

        `directions` are the contrasts, scaled to unit variance and a positive estimate, which is
        `inflation * z`. The part of the coefficients that is independent of a contrast is held
        fixed. As z decreases by s, a block's chi-square then decreases by 2 * slope * s -
        curvature * s², and reaches the threshold when this equals its excess.
        """
        excess = (self._chi_squares / inflation[:, None] ** 2 - self._thresholds).clip(0)
        # Of the whitened coefficients, with respect to each contrast's z.
        derivatives = directions @ self._covariance @ self._whitening
        slope = (derivatives * self._whitened_coef / inflation[:, None]) @ self._membership
        curvature = derivatives**2 @ self._membership

        discriminant = slope**2 - curvature * excess
        involves_block = (directions != 0) @ self._membership
        has_root = involves_block & (slope > 0) & (discriminant > 0)
        # The smaller root of the quadratic, in the form that has no cancellation.
        roots = excess / np.where(has_root, slope + np.sqrt(discriminant.clip(0)), 1)
        return (z - roots.min(axis=1, initial=np.inf, where=has_root)).clip(0)

    def adjust_test(
        self, indices: np.ndarray, run_test: Callable[[np.ndarray], ChiSquareTest]
    ) -> ChiSquareTest:
        """Return `run_test(indices)`, with a p-value that is conditional on selection.

        The columns of each block are tested given its selection, with a Bonferroni correction.
        """
        test = run_test(indices)
        membership = self._membership[indices]
        blocks = np.flatnonzero(membership.any(axis=0))
        if not blocks.size:
            return test
        p_values = []
        for block in blocks:
            members = indices[membership[:, block]]
            part = test if len(members) == len(indices) else run_test(members)
            threshold = self._thresholds[block]
            if len(members) < self._block_sizes[block]:
                threshold = max(threshold - self._chi_squares[block] + part.chi_square, 0)
            p_values.append(part.p_value / max(chdtrc(part.df, threshold), np.finfo(float).tiny))
        if (unselected := indices[~membership.any(axis=1)]).size:
            p_values.append(run_test(unselected).p_value)
        return test._replace(p_value=float(np.clip(len(p_values) * min(p_values), test.p_value, 1)))


def _convert_limits(
    z_limits: np.ndarray,
    z: np.ndarray,
    estimates: np.ndarray,
    unconditional_limits: np.ndarray,
    critical_value: float,
) -> np.ndarray:
    """Convert lower limits for the mean of `z` to the units of the positive `estimates`.

    The map is piecewise linear, and takes 0 to 0 and z - `critical_value` to the unconditional
    limit. So an asymmetric interval, too, excludes 0 exactly if its p-value is significant.
    """
    unconditional_z_limits = z - critical_value
    slopes = (estimates - unconditional_limits) / critical_value
    negative_part = z_limits.clip(max=0) - unconditional_z_limits.clip(max=0)
    fractions = np.divide(
        z_limits.clip(0), unconditional_z_limits, out=np.ones_like(z), where=z > critical_value
    )
    return fractions * unconditional_limits + slopes * negative_part
