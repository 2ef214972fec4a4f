"""Record R's results in r_results.json: `python -m tests.reference.record [PART ...]`.

The parts, by default all of them, and the R packages that they need:

    cox      survival, cmprsk
    glmnet   glmnet 5.0 or later
    others   rms, grpreg
    manual   survival, glmnet 5.0 or later, rms
"""

import json
import sys
from pathlib import Path

import numpy as np

from bench.external import run_r
from tests.reference.cases import (
    COVARIATE_PATH,
    R_RESULTS_PATH,
    REPORT_CASE_NAMES,
    TIE_METHODS,
    load_buckley_james_cases,
    load_censoring_group_case,
    load_competing_risks_cases,
    load_cox_cases,
    load_glmnet_cases,
    load_grpreg_case,
    load_lung_inputs,
    load_r_results,
)

SCRIPT_DIRECTORY = Path(__file__).with_name("scripts")


@np.vectorize
def round_to_11_digits(value):
    return float(f"{value:.11g}")


def run_script(script_name, case, ties=None, **extra_inputs):
    """Run an R script on a case, and return its outputs as lists, by name."""
    n_rows = len(case.y)
    inputs = {
        "X": case.X,
        "efron": ties == "efron",
        "sample_weight": np.ones(n_rows),
        "offset": np.zeros(n_rows),
        "strata": np.ones(n_rows),
        **{name: case.y[name] for name in case.y.dtype.names},
        **case.fit_kwargs,
        **extra_inputs,
    }
    return run_with_inputs(script_name, inputs)


def run_with_inputs(script_name, inputs):
    outputs = run_r(SCRIPT_DIRECTORY / script_name, inputs)
    return {name: round_to_11_digits(outputs[name]).tolist() for name in sorted(outputs)}


def run_coxph(case, ties):
    return run_script("coxph.R", case, ties, rows=case.curve_rows + 1, times=case.curve_times)


def run_report(case, ties):
    weights = case.fit_kwargs.get("sample_weight", np.ones(len(case.y)))
    if (weights % 1).any():
        # R doesn't normalize sampling weights, so scale their sum to Kish's effective sample size.
        weights = weights * (weights.sum() / (weights @ weights))
    return run_script(
        "report.R",
        case,
        ties,
        rows=case.curve_rows + 1,
        times=case.horizon_times,
        landmark_time=case.landmark_time,
        sample_weight=weights,
    )


def run_glmnet(case, ties, params):
    defaults = {
        "l1_ratio": 0.5,
        "standardize": True,
        "penalty_factor": np.ones(case.X.shape[1]),
        "bounds": (-np.inf, np.inf),
    }
    inputs = defaults | params
    lower, upper = inputs.pop("bounds")
    return run_script("glmnet.R", case, ties, lower=lower, upper=upper, **inputs)


def generate_cox_results():
    for ties in TIE_METHODS:
        for name, case in load_cox_cases().items():
            yield f"coxph {name} {ties}", run_coxph(case, ties)
            if name in REPORT_CASE_NAMES:
                yield f"report {name} {ties}", run_report(case, ties)
    path_inputs = {f"path_{name}": values for name, values in COVARIATE_PATH.items()}
    heart = load_cox_cases()["start_stop"]
    yield "covariate_path", run_script("covariate_path.R", heart, "efron", **path_inputs)
    for name, case in load_competing_risks_cases().items():
        outputs = run_script("competing_risks.R", case, times=case.horizon_times)
        yield f"competing_risks {name}", outputs
    yield "censoring_groups", run_script("censoring_groups.R", load_censoring_group_case())


def generate_glmnet_results():
    for ties in TIE_METHODS:
        for name, (case, params) in load_glmnet_cases().items():
            yield f"glmnet {name} {ties}", run_glmnet(case, ties, params)


def generate_other_results():
    for name, case in load_buckley_james_cases().items():
        yield f"bj {name}", run_script("bj.R", case)
    case, group_labels, alphas = load_grpreg_case()
    yield "grpreg", run_script("grpreg.R", case, groups=group_labels + 1, alphas=alphas)


def generate_manual_results():
    yield "other_libraries", run_with_inputs("other_libraries.R", load_lung_inputs())


def main():
    generators = {
        "cox": generate_cox_results,
        "glmnet": generate_glmnet_results,
        "others": generate_other_results,
        "manual": generate_manual_results,
    }
    results = dict(load_r_results())
    for part in sys.argv[1:] or generators:
        results.update(generators[part]())
    # One line a result keeps diffs readable.
    lines = [f"{json.dumps(key)}: {json.dumps(results[key])}" for key in sorted(results)]
    R_RESULTS_PATH.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
