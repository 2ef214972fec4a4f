"""Mean imputation of missing numbers."""

import numpy as np
from scipy import sparse

from .matrix import Array, Matrix, map_arrays, multiply_vector, zero_excluded_rows

# A column whose observed rows have less than this fraction of the weight is imputed with 0.
_MIN_OBSERVED_FRACTION = 1e-12


def impute_matrix(
    matrix: Matrix, weights: np.ndarray, means: np.ndarray | None
) -> tuple[Matrix, np.ndarray]:
    """Apply `impute_array` to each part that has NaN. The design itself imputes genotypes.

    A column whose entry in `means` is NaN gets the mean of its observed values.
    """
    missing_counts = np.zeros(matrix.shape[1] + 1, np.int64)  # the last is for unused columns

    def impute_part(array: Array, columns: np.ndarray) -> Array:
        with np.errstate(invalid="ignore"):  # R's NA is a signalling NaN
            has_missing = np.isnan(array.sum())
        if has_missing:
            part_means = None if means is None else means[columns]
            array, missing_counts[columns] = impute_array(array, weights, part_means)
            if part_means is not None and np.isnan(part_means[missing_counts[columns] > 0]).any():
                array, _ = impute_array(array, weights, None)
        return array

    return map_arrays(matrix, impute_part), missing_counts[:-1]


def impute_array(
    array: Array, weights: np.ndarray, means: np.ndarray | None
) -> tuple[Array, np.ndarray]:
    """Return a copy with `means`, by default the weighted column means, in place of NaN.

    The second result is each column's count of missing values in rows of positive weight.
    """
    is_sparse = sparse.issparse(array)
    result: Array = array.tocsc(copy=True) if is_sparse else np.array(array, order="F")
    values = result.data if is_sparse else result
    is_missing = np.isnan(values)
    values[is_missing] = 0
    missing_pattern = is_missing
    if is_sparse:
        missing_pattern = sparse.csc_array(
            (is_missing, result.indices, result.indptr), result.shape
        )

    if means is None:
        means = _compute_observed_means(result, missing_pattern, weights)
    fill_values = np.repeat(means, np.diff(result.indptr)) if is_sparse else means
    np.copyto(values, fill_values, where=is_missing)
    return result, multiply_vector(missing_pattern.T, (weights > 0).astype(float))


def _compute_observed_means(
    array: Array, missing_pattern: Array, weights: np.ndarray
) -> np.ndarray:
    """Return the weighted means of the observed values, given zeros for the missing ones."""
    total_weight = weights.sum()
    observed_weights = total_weight - multiply_vector(missing_pattern.T, weights)
    observed_weights[observed_weights <= _MIN_OBSERVED_FRACTION * total_weight] = np.inf
    with np.errstate(invalid="ignore"):
        sums = multiply_vector(array.T, weights)
        if np.isnan(sums).any():  # a row of weight 0 may be infinite
            sums = multiply_vector(zero_excluded_rows(array, weights > 0).T, weights)
        means = sums / observed_weights
    # With a finite mean, the check for infinite values reports only the rows that have them.
    means[~np.isfinite(means)] = 0
    return means
