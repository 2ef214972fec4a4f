"""Larger Cox problems, each with a fixed grid of 100 alphas."""

import functools
from dataclasses import dataclass

import numpy as np
from scipy import sparse

import fastcensreg as fcr
from bench.cox import baseline
from tests.public_data import load_survset_matrix

L1_RATIO = 0.5


@dataclass(frozen=True)
class PathProblem:
    X: np.ndarray | sparse.csc_array
    y: np.ndarray
    alphas: np.ndarray
    standardize: bool

    def make_estimator(self):
        """Return an estimator that solves the path alone: BIC needs no folds."""
        return fcr.CoxElasticNet(
            alpha=self.alphas,
            l1_ratio=L1_RATIO,
            standardize=self.standardize,
            ties="breslow",
            criterion="bic",
            progress=False,
        )


def make_path_problem(X, y, alpha_min_ratio):
    """Add a geometric grid that starts at the smallest alpha with no nonzero coefficient."""
    standardize = not sparse.issparse(X)
    likelihood = baseline.PartialLikelihood(y, "breslow")
    alpha_max = baseline.compute_lambda_max(X, likelihood, standardize) / L1_RATIO
    return PathProblem(X, y, alpha_max * np.geomspace(1, alpha_min_ratio, 100), standardize)


def simulate_path_problem(n_rows, n_columns, alpha_min_ratio, n_informative=20, **options):
    """Return a problem on the data of `make_cox`, which receives `options`."""
    X, y, _ = fcr.datasets.make_cox(n_rows, n_columns, n_informative=n_informative, **options)
    return make_path_problem(X, y, alpha_min_ratio)


@functools.cache
def load_gene_path_problem():
    """Return a problem on 295 × 4,919 gene expression data."""
    return make_path_problem(*load_survset_matrix("DBCD"), alpha_min_ratio=0.05)
