"""The ten Cox workloads: one elastic-net path each, on the same grid for every solver."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

import fastcensreg as fcr
from bench.cox import baseline
from bench.survset import load_survset_matrix

ALPHA_COUNT = 100


def make_alpha_grid(max_alpha: float, min_alpha_ratio: float) -> np.ndarray:
    return max_alpha * np.geomspace(1, min_alpha_ratio, ALPHA_COUNT)


@dataclass
class Workload:
    """Data, and a geometric grid that starts at the smallest alpha that gives the null model."""

    X: np.ndarray | sparse.csc_array
    y: np.ndarray
    min_alpha_ratio: float
    standardize: bool = True
    l1_ratio: float = 0.5

    def __post_init__(self) -> None:
        self.likelihood = baseline.PartialLikelihood(self.y, "breslow")
        lambda_max = baseline.compute_lambda_max(self.X, self.likelihood, self.standardize)
        self.alphas = make_alpha_grid(lambda_max / self.l1_ratio, self.min_alpha_ratio)
        self.l1 = self.alphas * self.l1_ratio
        self.l2 = self.alphas * (1 - self.l1_ratio) / 2

    def make_estimator(self, **overrides: object) -> fcr.CoxElasticNet:
        """An estimator that solves only the path: with BIC, there are no folds to solve."""
        params = {"alpha": self.alphas, "ties": "breslow", "criterion": "bic", "progress": False}
        return fcr.CoxElasticNet(
            l1_ratio=self.l1_ratio, standardize=self.standardize, **params | overrides
        )

    def compute_max_error(self, coefs: np.ndarray | sparse.csr_array) -> float:
        """The largest optimality error along a path, which may cover only a prefix of the grid."""
        solved_count = coefs.shape[0]
        errors = baseline.compute_optimality_errors(
            self.X,
            self.likelihood,
            coefs,
            self.l1[:solved_count],
            self.l2[:solved_count],
            standardize=self.standardize,
        )
        return errors.max()


def simulate_workload(
    n: int, p: int, min_alpha_ratio: float, n_informative: int = 20, **design: object
) -> Workload:
    """`make_cox` data, which by default has Gaussian AR(0.5) columns and 35% censoring."""
    X, y, _ = fcr.datasets.make_cox(n, p, n_informative=n_informative, **design)
    return Workload(X, y, min_alpha_ratio, standardize=not sparse.issparse(X))


WORKLOADS: dict[str, Callable[[], Workload]] = {
    "small": lambda: simulate_workload(1_000, 10, 1e-3, n_informative=5),
    "DBCD": lambda: Workload(*load_survset_matrix("DBCD"), 0.05),
    "DLBCL": lambda: Workload(*load_survset_matrix("DLBCL"), 0.05),
    "wide": lambda: simulate_workload(500, 20_000, 0.05),
    "correlated": lambda: simulate_workload(2_000, 500, 0.01, correlation=0.95),
    "mid": lambda: simulate_workload(5_000, 1_000, 0.01),
    "tall": lambda: simulate_workload(200_000, 100, 1e-3),
    "start-stop": lambda: simulate_workload(50_000, 100, 0.01, delayed_entry=True),
    "sparse": lambda: simulate_workload(100_000, 10_000, 0.05, n_informative=200, density=0.005),
    "deep sparse": lambda: simulate_workload(
        20_000, 10_000, 0.01, n_informative=200, density=0.005
    ),
}


@functools.cache
def load_workload(name: str) -> Workload:
    return WORKLOADS[name]()
