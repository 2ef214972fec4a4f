"""The group-lasso Cox path matches the recorded result of R's grpreg."""

import numpy as np
import pytest
from scipy import sparse

import fastcensreg as fcr
from tests.problems.cox import make_feature_groups
from tests.reference.cases import load_grpreg_case, load_r_results
from tests.support import assert_close


@pytest.mark.parametrize("convert", [np.ascontiguousarray, sparse.csc_array])
def test_group_lasso_path_matches_grpreg(convert):
    case, group_labels, alphas = load_grpreg_case()
    feature_groups = make_feature_groups(group_labels)
    model = fcr.CoxElasticNet(alpha=alphas, l1_ratio=1, feature_groups=feature_groups, tol=1e-7)
    actual = model.fit(convert(case.X), case.y).coef_path_.toarray()
    expected = np.array(load_r_results()["grpreg"]["coefs"])
    assert_close(actual, expected, atol=1e-6)
    assert np.array_equal(actual == 0, expected == 0)
    distinct_model_sizes = set(np.count_nonzero(expected, axis=1))
    assert len(distinct_model_sizes) > 3
