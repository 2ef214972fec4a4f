"""Times one adelie path and, given `fold_count`, its cross-validation.

This script runs on Python 3.12, in an environment without fastcensreg.
"""

from collections.abc import Callable

import adelie
import numpy as np
from scipy import sparse

from bench.external import Arrays, get_exchange_directory, read_inputs, write_outputs
from bench.timing import time_call

type Matrix = np.ndarray | adelie.matrix.MatrixNaiveBase64


def build_matrix(inputs: Arrays) -> Matrix:
    if "genotypes" in inputs:
        file = adelie.io.snp_unphased(str(get_exchange_directory() / "genotypes.snpdat"))
        file.write(inputs.pop("genotypes").astype(np.int8, order="F"))  # frees the float64 copy
        genotypes = adelie.matrix.standardize(adelie.matrix.snp_unphased(file))
        return adelie.matrix.concatenate([adelie.matrix.dense(inputs["X"]), genotypes], axis=1)
    if "X" in inputs:
        return inputs["X"]
    indices = inputs["indices"].astype(np.int32)
    indptr = inputs["indptr"].astype(np.int32)
    shape = inputs["shape"].astype(int)
    return adelie.matrix.sparse(sparse.csc_matrix((inputs["values"], indices, indptr), shape=shape))


def build_penalty_options(inputs: Arrays) -> Arrays:
    options = {}
    if "genotypes" in inputs:  # the covariates in X are unpenalised
        covariate_count = inputs["X"].shape[1]
        variant_count = inputs["genotypes"].shape[1]
        options["penalty"] = np.concatenate([np.zeros(covariate_count), np.ones(variant_count)])
    if "groups" in inputs:
        _, options["groups"] = np.unique(inputs["groups"], return_index=True)
    return options


def main() -> None:
    inputs = read_inputs()
    penalty_options = build_penalty_options(inputs)
    X = build_matrix(inputs)
    start = inputs.get("start", np.zeros_like(inputs["time"]))
    alphas = inputs["alphas"]

    def fit_model[Result](solver: Callable[..., Result], **grid_options: object) -> Result:
        return solver(
            X,
            adelie.glm.cox(start, inputs["time"], inputs["event"], tie_method="breslow"),
            alpha=inputs["l1_ratio"].item(),
            tol=inputs["tol"].item(),
            irls_tol=inputs["tol"].item(),
            max_iters=10**8,
            intercept=False,
            early_exit=False,
            progress_bar=False,
            **penalty_options,
            **grid_options,
        )

    seconds, state = time_call(lambda: fit_model(adelie.grpnet, lmda_path=alphas))
    outputs = {"seconds": seconds, "coefs": state.betas.toarray()}
    if "fold_count" in inputs:
        cv_options = {
            "n_folds": int(inputs["fold_count"].item()),
            "min_ratio": alphas[-1] / alphas[0],
            "seed": 0,
        }
        outputs["cv_seconds"] = time_call(lambda: fit_model(adelie.cv_grpnet, **cv_options)).seconds
    write_outputs(**outputs)


if __name__ == "__main__":
    main()
