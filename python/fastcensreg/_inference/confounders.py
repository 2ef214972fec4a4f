"""The selection of the candidates that predict a forced-in term. See docs/inference.md.

Each column of such a term is regressed on the other refitted columns and on the candidates that
correlate most with its residual. All regressions are weighted least squares within strata.
"""

from collections.abc import Iterator
from itertools import batched
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.special import chdtrc, chdtri

from .._data.dataset import Dataset
from .._data.terms import CategoricalTerm
from .._native import Job

# Of the test that no candidate predicts a term. A randomised term is adjusted this often.
_SIGNIFICANCE_LEVEL = 0.05
# The expected fraction of a column's variance that is lost to candidates selected by chance.
_MAX_VARIANCE_LOSS = 0.2
# These bound the cost. Each round is one pass over X for a batch of columns.
_ROUND_COUNT = 2
_MAX_CANDIDATES_PER_ROUND = 100
_BATCH_SIZE = 16
# Variances of standardised columns. The ridge keeps the regression on aliased columns finite.
_MIN_VARIANCE = 1e-8
_RIDGE = 1e-11


class Score(NamedTuple):
    """The confounders' part of the fitted values of one forced-in column."""

    source: int  # of the forced-in column
    columns: np.ndarray
    coef: np.ndarray  # in the units of X


class ConfounderScores(NamedTuple):
    confounders: dict[int, np.ndarray]  # model columns, by the source column that they predict
    scores: list[Score]


def select_confounders(
    data: Dataset, columns: np.ndarray, is_forced: np.ndarray, is_candidate: np.ndarray, job: Job
) -> ConfounderScores | None:
    """`columns` are the refitted model columns. The masks cover all model columns."""
    sources = data.covariates.terms.get_sources()
    forced_columns = np.intersect1d(columns, np.flatnonzero(is_forced))
    forced_sources = np.unique(sources[forced_columns])
    is_candidate = is_candidate & ~np.isin(sources, forced_sources)
    is_candidate[columns] = False
    if not (forced_sources.size and is_candidate.any()):
        return None

    job.start_stage("Selecting confounders")
    sample = _Sample(data, columns)
    regressions = (*_start_regressions(sample, source) for source in forced_sources.tolist())
    fits = []
    for batch in batched(regressions, _BATCH_SIZE, strict=False):
        _run_rounds(sample, list(batch), np.flatnonzero(is_candidate), job)
        fits += [regression.get_fit() for regression in batch if regression.columns.size]
    return _collect_scores(fits) if fits else None


class _Sample:
    """Vectors are centred within strata, and multiplied by the roots of the normalised weights.

    So their inner products are covariances.
    """

    def __init__(self, data: Dataset, refit_columns: np.ndarray) -> None:
        self.covariates = data.covariates
        weights = data.weights.values / data.weights.values.sum()
        self.root_weights = np.sqrt(weights)[:, None]
        strata = np.zeros(len(weights), np.intp) if data.strata is None else data.strata
        totals = np.bincount(strata, weights)
        self._stratum_means = _make_row_sums(
            strata, weights / np.where(totals > 0, totals, 1)[strata]
        )
        self._stratum_codes = strata

        units, frequencies = data.weights.get_sampling_units(data.groups)
        self._units = _make_row_sums(units, 1 / np.sqrt(frequencies[units]))
        self._unit_weights = self._units @ weights
        self.row_count, _ = data.count_rows_and_events()
        self.parameter_count = np.count_nonzero(totals) + len(refit_columns)

        self.refit_columns = refit_columns
        self.refit_values = self.read_columns(refit_columns)
        self.precision = np.linalg.inv(_compute_gram(self.refit_values))

    def read_columns(self, columns: np.ndarray) -> np.ndarray:
        """Return these model columns, standardised."""
        values = self.covariates.get_values(columns) / self.covariates.get_divisors(columns)
        values[self.root_weights[:, 0] == 0] = 0
        values -= (self._stratum_means @ values)[self._stratum_codes]
        values *= self.root_weights
        return values

    def compute_residuals(self, values: np.ndarray) -> np.ndarray:
        """Regress `values` on all the refitted columns."""
        return values - self.refit_values @ (self.precision @ (self.refit_values.T @ values))

    def compute_sum_variances(self, terms: np.ndarray) -> np.ndarray:
        """Return the design-based variance of the sum of each column of `terms`."""
        deviations = self._units @ terms - np.outer(self._unit_weights, terms.sum(axis=0))
        return np.square(deviations).sum(axis=0)


class _Fit(NamedTuple):
    score: Score
    score_residuals: np.ndarray  # on the refitted columns
    is_exact: bool  # whether the confounders determine the forced-in column


class _Regression:
    """Of one forced-in column. Its vectors are residuals on the other terms' refitted columns."""

    def __init__(
        self,
        sample: _Sample,
        source: int,
        term_values: np.ndarray,
        response: np.ndarray,
        significance_level: float,
    ) -> None:
        self._sample = sample
        self._source = source
        self._term_values = term_values
        self._response = response
        self._significance_level = significance_level
        self._values = np.empty((len(response), 0))
        self.columns = np.empty(0, np.intp)
        self.residuals = response

    def add_confounders(self, candidates: np.ndarray, covariances: np.ndarray) -> bool:
        """Add those that predict the residuals, if any do. `covariances` is by model column."""
        candidates = np.setdiff1d(candidates, self.columns, assume_unique=True)
        ranking = np.argsort(-np.abs(covariances[candidates]), kind="stable")
        columns = candidates[ranking[:_MAX_CANDIDATES_PER_ROUND]]
        values = self._sample.read_columns(columns)
        values = self._sample.compute_residuals(values) + _project(self._term_values, values)
        indices = self._select_predictors(values - _project(self._values, values), len(candidates))
        if not indices.size:
            return False
        self.columns = np.append(self.columns, columns[indices])
        self._values = np.hstack([self._values, values[:, indices]])
        self.residuals = self._response - _project(self._values, self._response)
        return True

    def _select_predictors(self, values: np.ndarray, candidate_count: int) -> np.ndarray:
        """Return the indices of the columns of `values` to add: none unless the test rejects."""
        sample = self._sample
        variances = np.square(values).sum(axis=0)
        indices = np.flatnonzero(variances > _MIN_VARIANCE)
        residual_variance = self.residuals @ self.residuals
        residual_df = sample.row_count - sample.parameter_count - len(self.columns)
        if not (indices.size and residual_variance > _MIN_VARIANCE and residual_df > 0):
            return indices[:0]

        norms = np.sqrt(variances[indices] * residual_variance)
        products = values[:, indices] * self.residuals[:, None] / norms
        correlation_variances = sample.compute_sum_variances(products)
        correlation_variances *= sample.row_count / residual_df
        # A sandwich estimate can be far too small for a rare column, or with few clusters.
        pooled_variance = max(correlation_variances.mean(), np.finfo(float).eps)
        chi_squares = products.sum(axis=0) ** 2 / correlation_variances.clip(pooled_variance)
        sample_size = 1 / pooled_variance

        threshold = _compute_threshold(candidate_count, sample_size)
        max_count = min(np.sum(chi_squares > threshold), int(_MAX_VARIANCE_LOSS * sample_size))
        indices = indices[np.argsort(-chi_squares, kind="stable")[:max_count]]
        r_squared = (
            self.residuals @ _project(values[:, indices], self.residuals) / residual_variance
        )
        # The likelihood ratio statistic, with Bartlett's correction.
        joint_chi_square = (len(indices) / 2 - sample_size) * np.log(max(1 - r_squared, _RIDGE))
        p_value = _test_candidates(chi_squares.max(), joint_chi_square, threshold, candidate_count)
        return indices if p_value < self._significance_level else indices[:0]

    def get_fit(self) -> _Fit:
        sample = self._sample
        coef = np.linalg.solve(_compute_gram(self._values), self._values.T @ self._response)
        return _Fit(
            Score(self._source, self.columns, coef / sample.covariates.get_divisors(self.columns)),
            sample.compute_residuals(self._values @ coef),
            self.residuals @ self.residuals <= _MIN_VARIANCE,
        )


def _compute_threshold(candidate_count: int, sample_size: float) -> float:
    """Return the chi-square t above which a candidate is selected.

    A null candidate explains E[χ²₁; χ²₁ > t] / n = P(χ²₃ > t) / n of the variance. So with few
    candidates all are selected, and the adjustment is valid however weak the confounders are.
    """
    variance_limit = min(_MAX_VARIANCE_LOSS * sample_size / candidate_count, 1)
    count_limit = min(_MAX_CANDIDATES_PER_ROUND / candidate_count, 1)
    return max(chdtri(3, variance_limit), chdtri(1, count_limit))


def _test_candidates(
    max_chi_square: float, joint_chi_square: float, threshold: float, candidate_count: int
) -> float:
    """Combine a test for one strong predictor with one for many weak ones, by Bonferroni's rule.

    The second refers the sum of the chi-squares above `threshold` to a scaled chi-square
    distribution of the same null mean and variance.
    """
    mean = chdtrc(3, threshold)
    scale = (3 * chdtrc(5, threshold) - mean**2) / (2 * mean)
    joint_p_value = chdtrc(candidate_count * mean / scale, max(joint_chi_square, 0) / scale)
    return 2 * min(candidate_count * chdtrc(1, max_chi_square), joint_p_value)


def _start_regressions(sample: _Sample, source: int) -> Iterator[_Regression]:
    """Yield one for each refitted column of `source`, and for a categorical's other levels."""
    terms = sample.covariates.terms
    indices = np.flatnonzero(terms.get_sources()[sample.refit_columns] == source)
    columns = sample.refit_columns[indices]
    # The residuals on the other terms, from the partitioned inverse of the Gram matrix.
    precision = sample.precision[:, indices]
    term_values = sample.refit_values @ np.linalg.solve(precision[indices], precision.T).T
    responses = list(term_values.T)
    if len(columns) > 1 and isinstance(terms.get_terms(columns[:1])[0], CategoricalTerm):
        # With the reference level's indicator, the result is independent of the order of levels.
        responses.append(term_values @ sample.covariates.scale[columns])
    for response in responses:
        if (variance := response @ response) > _MIN_VARIANCE:
            level = _SIGNIFICANCE_LEVEL / len(responses)
            yield _Regression(sample, source, term_values, response / np.sqrt(variance), level)


def _run_rounds(
    sample: _Sample, regressions: list[_Regression], candidates: np.ndarray, job: Job
) -> None:
    """A later round finds the confounders that a correlated set outranked in an earlier one."""
    for _ in range(_ROUND_COUNT):
        if not regressions:
            return
        residuals = np.column_stack([regression.residuals for regression in regressions])
        design = sample.covariates.design
        covariances = design.multiply_transposed(residuals * sample.root_weights, job)
        regressions = [
            regression
            for regression, column in zip(regressions, covariances.T, strict=True)
            if regression.add_confounders(candidates, column)
        ]


def _collect_scores(fits: list[_Fit]) -> ConfounderScores:
    """Omit a score that the refitted columns and the other scores determine.

    That of an exact fit remains, so that the refit reports the forced-in column as aliased.
    """
    residuals = np.column_stack([fit.score_residuals for fit in fits])
    triangle, order = linalg.qr(residuals, mode="r", pivoting=True)
    independent = order[: np.count_nonzero(np.diag(triangle) ** 2 > _MIN_VARIANCE)]
    confounders: dict[int, np.ndarray] = {}
    for source, columns, _ in (fit.score for fit in fits):
        confounders[source] = np.array([*confounders.get(source, []), *columns])
    scores = [fit.score for k, fit in enumerate(fits) if fit.is_exact or k in independent]
    return ConfounderScores(confounders, scores)


def _make_row_sums(codes: np.ndarray, factors: np.ndarray) -> sparse.csc_array:
    """Return the matrix that sums the rows of each code, times their `factors`."""
    return sparse.csc_array((factors, codes, np.arange(len(codes) + 1)))


def _compute_gram(values: np.ndarray) -> np.ndarray:
    return values.T @ values + _RIDGE * np.eye(values.shape[1])


def _project(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the fitted values of the regression of `values` on the columns of `basis`."""
    return basis @ np.linalg.solve(_compute_gram(basis), basis.T @ values)
