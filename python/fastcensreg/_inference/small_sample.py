"""The small-sample correction of cluster-robust intervals."""

import numpy as np
from scipy.special import stdtrit

from .._data.weights import Weights
from .wald import compute_normal_critical_value

# With fewer clusters, the sandwich estimate is too biased and too variable for normal quantiles.
_MIN_ASYMPTOTIC_CLUSTER_COUNT = 30


def check_cluster_count(weights: Weights, groups: np.ndarray) -> int:
    """Return the number of groups with positive weight, which must be at least 2."""
    cluster_count = int(np.count_nonzero(np.bincount(groups, weights.values)))
    if cluster_count < 2:
        raise ValueError(
            "Cluster-robust standard errors need at least 2 groups with positive weight, but "
            f"groups has {cluster_count}. For independent rows, pass groups=np.arange(len(y))."
        )
    return cluster_count


class SmallSampleCorrection:
    """For G < 30 clusters, the variance is multiplied by G / (G - 1), and the normal distribution
    is replaced with t on G - 1 degrees of freedom."""

    def __init__(self, weights: Weights, groups: np.ndarray | None) -> None:
        self._cluster_count: int | None = None  # None if no correction applies
        if groups is None:
            return
        cluster_count = check_cluster_count(weights, groups)
        if cluster_count < _MIN_ASYMPTOTIC_CLUSTER_COUNT:
            self._cluster_count = cluster_count

    def compute_critical_value(self, level: float) -> float:
        """Return the half-width of a two-sided interval, in uncorrected standard errors."""
        count = self._cluster_count
        if count is None:
            return compute_normal_critical_value(level)
        return stdtrit(count - 1, (1 + level) / 2) * np.sqrt(count / (count - 1))
