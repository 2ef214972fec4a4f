"""The knots and quartiles of a spline, from the weighted distribution of its column."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

# A remainder below this fraction of the largest weight is rounding error.
_WEIGHT_TOLERANCE = 1e-9


class Distribution(NamedTuple):
    """Ascending distinct values, and the total weight of each."""

    values: np.ndarray
    weights: np.ndarray

    @classmethod
    def from_sample(cls, x: np.ndarray, weights: np.ndarray) -> Self:
        if (weights == weights[:1]).all():  # sorting is faster than argsort
            return cls(*np.unique(x, return_counts=True))
        values, codes = np.unique(x, return_inverse=True)
        return cls(values, np.bincount(codes, weights))

    def drop_values(self, values: np.ndarray) -> Distribution:
        is_retained = ~np.isin(self.values, values)
        return Distribution(self.values[is_retained], self.weights[is_retained])

    def compute_quantiles(self, levels: ArrayLike) -> np.ndarray:
        """Return `np.quantile` of the smallest unweighted sample that has this distribution.

        So they depend neither on the scale of the weights, nor on how rows divide a value's weight.
        """
        counts = np.maximum(np.rint(self.weights / _find_common_divisor(self.weights)), 1)
        cumulative_counts = np.cumsum(counts)
        positions = np.asarray(levels) * (cumulative_counts[-1] - 1)
        neighbors = [np.floor(positions), np.ceil(positions)]
        below, above = self.values[cumulative_counts.searchsorted(neighbors, "right")]
        return below + (positions % 1) * (above - below)


def _find_common_divisor(weights: np.ndarray) -> float:
    """Euclid's algorithm. The divisor of incommensurable weights is near the tolerance."""
    tolerance = _WEIGHT_TOLERANCE * weights.max()
    divisor = weights.max()
    remainders = weights
    while (remainders := remainders[remainders > tolerance]).size:
        previous_divisor, divisor = divisor, remainders.min()
        remainders = np.append(remainders, previous_divisor)
        remainders = np.abs(remainders - divisor * np.rint(remainders / divisor))
    return divisor


def choose_knots(distribution: Distribution, degrees: int) -> np.ndarray:
    """Return up to `degrees` + 1 knots: the extremes, and equally spaced quantiles.

    A point mass on which several knots fall gets one. The others are quantiles of the other values.
    """
    fixed_knots = distribution.values[[0, -1]]
    while len(distribution.values):
        levels = np.linspace(0, 1, degrees + 3 - len(fixed_knots))[1:-1]
        candidates = np.append(fixed_knots, distribution.compute_quantiles(levels))
        knots, counts = np.unique(candidates, return_counts=True)
        point_masses = knots[(counts > 1) & np.isin(knots, distribution.values)]
        if not point_masses.size:
            return knots
        fixed_knots = np.union1d(fixed_knots, point_masses)
        distribution = distribution.drop_values(point_masses)
    return fixed_knots
