"""One adapter per peer, which solves a workload's grid in a subprocess.

adelie requires `numpy<2`, so it runs in the interpreter named by the variable ADELIE_PYTHON.
"""

import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from bench import external
from bench.cox.baseline import compute_column_scales
from bench.cox.workloads import Workload

DEFAULT_PEER_TOL = 1e-7  # the default convergence threshold of all three peers
GLMNET_SCRIPT = Path(__file__).with_name("glmnet.R")


class PathSolution(NamedTuple):
    seconds: float
    coefs: np.ndarray  # one row per solved alpha


class GlmnetPeer:
    name = "glmnet"

    def can_solve(self, workload: Workload) -> bool:
        return external.has_r_package("glmnet")

    def solve_path(
        self, workload: Workload, tol: float, timeout: float | None
    ) -> PathSolution | None:
        """Return None on a timeout."""
        inputs = _build_inputs(workload, workload.X) | {"tol": tol}
        outputs = external.run_r(GLMNET_SCRIPT, inputs, timeout)
        if outputs is None:
            return None
        return PathSolution(outputs["seconds"].item(), outputs["coefs"])

    def time_cross_validation(
        self, workload: Workload, timeout: float | None = None
    ) -> float | None:
        """CPU seconds of one 5-fold cv.glmnet, or None on a timeout."""
        inputs = _build_inputs(workload, workload.X) | {"fold_count": 5}
        outputs = external.run_r(GLMNET_SCRIPT, inputs, timeout)
        return None if outputs is None else outputs["seconds"].item()


@dataclass
class PythonPeer:
    """A peer that receives standardised Fortran-order columns. Preparing them is not timed."""

    name: str
    module: str  # the name of both the library and its script in this package
    interpreter: str
    supports_sparse_and_start_times: bool

    @property
    def is_installed(self) -> bool:
        return external.can_run(self.interpreter, "-c", f"import {self.module}")

    def can_solve(self, workload: Workload) -> bool:
        if sparse.issparse(workload.X) or "start" in workload.y.dtype.names:
            return self.is_installed and self.supports_sparse_and_start_times
        return self.is_installed

    def solve_path(
        self, workload: Workload, tol: float, timeout: float | None
    ) -> PathSolution | None:
        """Return None on a timeout."""
        X = workload.X
        scale = 1.0
        if workload.standardize:
            scale = compute_column_scales(X, np.ones(len(X)))
            X = (X - X.mean(axis=0)) / scale
        outputs = self.run_script(_build_inputs(workload, X), tol, timeout)
        if outputs is None:
            return None
        return PathSolution(outputs["seconds"].item(), outputs["coefs"] / scale)

    def run_script(
        self, inputs: external.Inputs, tol: float = DEFAULT_PEER_TOL, timeout: float | None = None
    ) -> external.Arrays | None:
        command = [self.interpreter, "-m", f"bench.cox.peers.{self.module}"]
        return external.run_command(command, {**inputs, "tol": tol}, timeout)


type Peer = GlmnetPeer | PythonPeer


def _build_inputs(workload: Workload, X: np.ndarray | sparse.csc_array) -> dict[str, ArrayLike]:
    if sparse.issparse(X):
        matrix = {"values": X.data, "indices": X.indices, "indptr": X.indptr, "shape": X.shape}
    else:
        matrix = {"X": X}
    params = {
        "alphas": workload.alphas,
        "l1_ratio": workload.l1_ratio,
        "standardize": workload.standardize,
    }
    return matrix | external.split_fields(workload.y) | params


GLMNET = GlmnetPeer()
SKSURV = PythonPeer(
    name="scikit-survival",
    module="sksurv",
    interpreter=sys.executable,
    supports_sparse_and_start_times=False,
)
ADELIE = PythonPeer(
    name="adelie",
    module="adelie",
    interpreter=os.environ.get("ADELIE_PYTHON", sys.executable),
    supports_sparse_and_start_times=True,
)
PEERS = (GLMNET, SKSURV, ADELIE)
