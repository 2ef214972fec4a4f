"""A seeded sample of the validity grid, and tests of its simulators and verdicts."""

import numpy as np
import pytest

import fastcensreg as fcr
from bench.validity import statistics
from bench.validity.__main__ import main
from bench.validity.designs import DESIGNS
from bench.validity.experiments import MAIN_EFFECTS
from bench.validity.grid import classify_exception, run_cells, select_cells
from bench.validity.simulation import Simulator
from bench.validity.verdicts import Raised, Verdict, assess_cell
from tests.support import parametrize_cases

SEED = 1000
ADAPTIVE = "CoxAdaptiveElasticNet"
BAR = "BuckleyJamesBAR"
# (design, estimator, statistics, replicate count)
SAMPLED_CELLS = [
    ("gaussian", ADAPTIVE, "bias_* coverage_* size_forced size_joint power_forced", 25),
    ("confounded", ADAPTIVE, "*_forced", 20),
    ("confounded", BAR, "*_forced", 10),
    ("rare_carriers_wide", "CoxElasticNet", "size_selected_on_noise", 45),
    ("empty_level", ADAPTIVE, "coverage_levels power_joint", 8),
    ("empty_level", BAR, "coverage_levels power_joint", 6),
    ("case_cohort", ADAPTIVE, "power_assumption detection_bic detection_ebic", 10),
    ("case_cohort", BAR, "detection_auto", 10),
    ("fifty_clusters", ADAPTIVE, "coverage_band size_assumption*", 90),
    ("stratum_censoring", ADAPTIVE, "evaluate_*", 20),
    ("horizon_at_study_end", ADAPTIVE, "evaluate_*", 20),
    ("subdistribution_censoring", "FineGray", "bias_forced", 25),
]
REJECTION = Raised("unsupported", is_rejection=True)


@parametrize_cases(
    "design, estimator, patterns, replicate_count",
    {f"{entry[0]}-{entry[1]}": entry for entry in SAMPLED_CELLS},
)
def test_sampled_cells_pass(design, estimator, patterns, replicate_count):
    """These are ordinary inputs, so the verdict "error" is a failure too."""
    cells = select_cells([design], [estimator], patterns.split())
    failures = [
        f"{cell.statistic}: {assessment}"
        for cell, _, assessment in run_cells(cells, SEED, replicate_count)
        if assessment.verdict is not Verdict.PASS
    ]
    assert not failures, "\n".join(failures)


def compute_true_score(simulator, sample):
    """The weighted sums of martingale residuals times 1, `exposure` and `strong`."""
    X, y, row_arguments = sample
    coefficients = simulator.compute_coefficients()
    hazard_ratio = np.exp(X[list(coefficients)].to_numpy() @ list(coefficients.values()))
    start = y["start"] if "start" in y.dtype.names else np.zeros(len(y))
    entry_survival, exit_survival = (
        simulator.compute_survival(np.zeros(1), time)[0] for time in (start, y["time"])
    )
    has_event = y["event"] & (y["cause"] == 1) if "cause" in y.dtype.names else y["event"]
    residuals = has_event - hazard_ratio * np.log(entry_survival / exit_survival)
    covariates = np.column_stack([np.ones(len(y)), X["exposure"], X["strong"]])
    return (row_arguments.get("sample_weight", 1) * residuals) @ covariates


@pytest.mark.parametrize(
    "name",
    [
        *("confounded", "frequency_weights", "treatment_weights", "case_cohort"),
        *("fifty_clusters", "recurrent_events", "age_scale", "cause_specific_censoring"),
    ],
)
def test_score_has_mean_zero_at_the_true_parameters(name):
    simulator = Simulator(DESIGNS[name], MAIN_EFFECTS)
    rng = np.random.default_rng(SEED)
    samples = [simulator.draw_cohort(rng).observe_sample() for _ in range(25)]
    scores = np.array([compute_true_score(simulator, sample) for sample in samples])
    std_errors = scores.std(axis=0, ddof=1) / np.sqrt(len(samples))
    assert (np.abs(scores.mean(axis=0)) < 3.5 * std_errors).all()


@pytest.mark.parametrize(
    ("name", "expected"), [("gaussian", 0.65), ("rare_events", 0.02), ("thirty_events", 30 / 300)]
)
def test_event_fraction(name, expected):
    simulator = Simulator(DESIGNS[name], MAIN_EFFECTS)
    rng = np.random.default_rng(SEED)
    fractions = [simulator.draw_cohort(rng).has_event.mean() for _ in range(25)]
    assert np.mean(fractions) == pytest.approx(expected, rel=0.1)


def make_outcomes(rate, replicate_count=200, repeat_count=1):
    """Each replicate has `repeat_count` equal observations."""
    is_positive = np.arange(replicate_count) < round(rate * replicate_count)
    return list(np.repeat(is_positive[:, None], repeat_count, axis=1).astype(float))


def make_errors(bias):
    return list(np.random.default_rng(0).normal(bias, 1, (200, 1)) / 10)


VERDICT_CASES = {
    "nominal size": (statistics.SIZE, make_outcomes(0.05), Verdict.PASS),
    "size within Monte Carlo error": (statistics.SIZE, make_outcomes(0.11), Verdict.PASS),
    "excess size": (statistics.SIZE, make_outcomes(0.14), Verdict.FAIL),
    "small excess, many replicates": (statistics.SIZE, make_outcomes(0.1, 2000), Verdict.FAIL),
    "correlated observations": (statistics.SIZE, make_outcomes(0.1, 200, 10), Verdict.PASS),
    "nominal coverage": (statistics.COVERAGE, make_outcomes(0.95), Verdict.PASS),
    "undercoverage": (statistics.COVERAGE, make_outcomes(0.85), Verdict.FAIL),
    "overcoverage": (statistics.COVERAGE, make_outcomes(1, 300), Verdict.FAIL),
    "no power": (statistics.POWER, make_outcomes(0, 4), Verdict.FAIL),
    "no bias": (statistics.BIAS, make_errors(0), Verdict.PASS),
    "negative bias": (statistics.BIAS, make_errors(-0.6), Verdict.FAIL),
    "many noise variables": (statistics.NOISE_COUNT, list(np.c_[3:8]), Verdict.FAIL),
    "NaN": (statistics.SIZE, [*make_outcomes(0.05), np.array([np.nan])], Verdict.FAIL),
    "infinity": (statistics.BIAS, [*make_errors(0), np.array([np.inf])], Verdict.FAIL),
    "no observations": (statistics.COVERAGE, [np.empty(0)] * 10, Verdict.FAIL),
    "rejected": (statistics.SIZE, [REJECTION] * 10, Verdict.ERROR),
    "rejected once": (statistics.SIZE, [*make_outcomes(0.05), REJECTION], Verdict.ERROR),
    "rejected once, excess size": (statistics.SIZE, [*make_outcomes(0.5), REJECTION], Verdict.FAIL),
    "crashed once": (statistics.SIZE, [*make_outcomes(0.05), Raised("", False)], Verdict.FAIL),
}


@parametrize_cases("rule, outcomes, expected", VERDICT_CASES)
def test_verdict(rule, outcomes, expected):
    assert assess_cell(rule, outcomes).verdict is expected


def test_nan_p_value_fails():
    statistic = statistics.STATISTICS["size_selected_on_noise"]
    outcomes = [statistic.observe(np.array([0.5, np.nan]))] * 10
    assert assess_cell(statistic.rule, outcomes).verdict is Verdict.FAIL


def test_only_a_value_error_from_the_library_is_a_rejection():
    with pytest.raises(ValueError, match="event") as from_library:
        fcr.right_censored([1, 2], [0, 7])
    with pytest.raises(ValueError, match="reshape") as from_numpy:
        np.zeros(2).reshape(3)
    assert classify_exception(from_library.value).is_rejection
    assert not classify_exception(from_numpy.value).is_rejection


@pytest.mark.parametrize(("upper_limit", "expected_status"), [(100, 0), (-100, 1)])
def test_exit_status(upper_limit, expected_status, monkeypatch, capsys):
    statistic = statistics.STATISTICS["noise_count_bic"]
    rule = statistic.rule._replace(upper_limit=upper_limit)
    monkeypatch.setitem(statistics.STATISTICS, "noise_count_bic", statistic._replace(rule=rule))
    arguments = f"--designs gaussian --estimators {ADAPTIVE} --statistics noise_count_bic"
    assert main([*arguments.split(), "--replicates", "3"]) == expected_status
    assert f"FAIL: {expected_status}," in capsys.readouterr().out
