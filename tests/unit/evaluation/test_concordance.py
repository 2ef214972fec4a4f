"""`score` equals the concordance computed over all pairs, for every kind of censoring."""

import numpy as np
import pytest

import fastcensreg as fcr
from tests.problems.cox import make_cox_problem

# Rows are exact (e), right-censored (r), left-censored (l) or bounded on both sides (b).
ROW_TYPES = {
    "right": "er",
    "left": "el",
    "double": "erl",
    "interval": "b",
    "current_status": "rl",
    "mixed": "erlb",
}


def compute_concordance(risks, is_earlier, weights):
    """`is_earlier[i, j]` means that row i is known to fail before row j. Tied risks count 1/2."""
    pair_weights = is_earlier * np.outer(weights, weights)
    pair_scores = (np.sign(risks[:, None] - risks) + 1) / 2
    return (pair_weights * pair_scores).sum() / pair_weights.sum()


@pytest.mark.parametrize("seed", range(16))
def test_cox_score_matches_pairwise_count(seed):
    # The seed's bits enumerate the subsets of these features.
    feature_names = ("ties", "start", "strata", "sample_weight")
    features = [name for bit, name in enumerate(feature_names) if seed & (1 << bit)]
    X, y, fit_kwargs = make_cox_problem(seed, features, n_columns=3)
    # Three values a column give many tied risks.
    X = np.sign(X)
    model = fcr.CoxElasticNet(alpha=0).fit(X, y, **fit_kwargs)

    time = y["time"][:, None]
    strata = fit_kwargs.get("strata", np.zeros(len(y)))
    is_survivor = (time < y["time"]) | ((time == y["time"]) & ~y["event"])
    is_earlier = y["event"][:, None] & is_survivor & (strata[:, None] == strata)
    if "start" in features:
        is_earlier &= y["start"] < time
    weights = fit_kwargs.get("sample_weight", np.ones(len(y)))
    expected = compute_concordance(model.predict_risk(X), is_earlier, weights)
    assert model.score(X, y, **fit_kwargs) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("kind", ROW_TYPES)
@pytest.mark.parametrize("is_weighted", [False, True], ids=["unweighted", "weighted"])
def test_interval_score_matches_pairwise_count(kind, is_weighted):
    X, y, _ = fcr.datasets.make_aft(120, 2)
    X = np.round(X)
    model = fcr.BuckleyJamesBAR(alpha=0).fit(X, y)

    # With integer bounds, many intervals have an endpoint in common.
    rng = np.random.default_rng(0)
    row_types = rng.choice(list(ROW_TYPES[kind]), len(y))
    time = np.ceil(2 * y["time"])
    widths = np.where(row_types == "b", rng.integers(1, 3, len(y)), 0)
    lower = np.where(row_types == "l", -np.inf, time)
    upper = np.where(row_types == "r", np.inf, time + widths)
    weights = rng.uniform(0.2, 3, len(y)) if is_weighted else np.ones(len(y))

    is_exact = row_types == "e"
    is_tied = (upper[:, None] == lower) & is_exact[:, None] & is_exact
    is_earlier = (upper[:, None] <= lower) & ~is_tied
    expected = compute_concordance(model.predict_risk(X), is_earlier, weights)
    actual = model.score(X, fcr.interval_censored(lower, upper), sample_weight=weights)
    assert actual == pytest.approx(expected)
