"""Unpenalized Buckley-James fits match the recorded results of `bj` in R's rms."""

import pytest

import fastcensreg as fcr
from tests.reference.cases import load_buckley_james_cases, load_r_results
from tests.support import assert_close


@pytest.mark.parametrize("name", load_buckley_james_cases())
def test_coefficients_match_rms_within_a_tenth_of_a_std_error(name):
    case = load_buckley_james_cases()[name]
    expected = load_r_results()[f"bj {name}"]
    model = fcr.BuckleyJamesBAR(alpha=0).fit(case.X, case.y)
    assert_close((model.coef_ - expected["coef"]) / expected["std_error"], 0, atol=0.1)
