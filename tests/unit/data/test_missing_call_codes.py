"""A genotype matrix with an undeclared code for missing calls is rejected."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import fastcensreg as fcr
from tests.support import make_base_data


def make_genotypes(missing_code, dtype):
    """Return complete allele counts, a copy with 2% of them set to `missing_code`, and y."""
    rng = np.random.default_rng(0)
    complete = rng.binomial(2, 0.3, (300, 40))
    y = fcr.right_censored(rng.exponential(np.exp(-complete[:, 0])), np.ones(300))
    is_missing = rng.random(complete.shape) < 0.02
    return complete, np.where(is_missing, missing_code, complete).astype(dtype), y


@pytest.mark.parametrize(
    ("code", "dtype"), [(-127, np.int8), (-9, float), (9, int), (255, np.uint8)]
)
@pytest.mark.parametrize("container", [np.array, pd.DataFrame, sparse.csc_array])
def test_undeclared_missing_code_raises(estimator_type, code, dtype, container):
    complete, incomplete, y = make_genotypes(code, dtype)
    message = rf"and {code}, a code for a missing call, in rows.*missing_code={code}"
    with pytest.raises(ValueError, match=message):
        estimator_type().fit(container(incomplete), y)
    # Prediction checks only the codes that are implausible as data.
    if code < 0:
        model = estimator_type().fit(complete, y)
        with pytest.raises(ValueError, match=message):
            model.predict(container(incomplete))


def test_small_integer_columns_are_not_mistaken_for_genotypes():
    rng = np.random.default_rng(0)
    _, y = make_base_data()
    five_point_scale = rng.integers(-2, 3, (200, 30))
    centered_allele_counts = rng.integers(-1, 2, (200, 30))
    counts = rng.geometric(0.4, (200, 30)) - 1
    copy_number_calls = rng.choice([-1, 0, 1, 2], (200, 30), p=[0.1, 0.7, 0.15, 0.05])
    factorial_design = np.column_stack([rng.choice([-1, 1], (200, 6)), rng.integers(1, 3, 200)])
    sparse_counts = rng.negative_binomial(0.003, 0.25, (200, 3000))
    for X in (
        five_point_scale,
        centered_allele_counts,
        counts,
        copy_number_calls,
        factorial_design,
        sparse_counts,
    ):
        assert fcr.CoxElasticNet(alpha=0.05).fit(X, y).converged_
