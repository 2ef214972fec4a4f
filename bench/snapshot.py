"""Record the outputs and work counts of seeded fits, to compare two builds on one machine.

python -m bench.snapshot record before.npz
python -m bench.snapshot compare before.npz [--tolerance 1e-4] [--match substring]
"""

import argparse
import sys
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

import fastcensreg as fcr
from fastcensreg.datasets import make_aft, make_competing, make_cox

type Outputs = Iterator[tuple[str, Any]]

FITTED_ATTRIBUTES = (
    "adaptive_weights_",
    "alpha_",
    "alphas_",
    "coef_",
    "coef_names_",
    "coef_path_",
    "converged_",
    "criterion_",
    "criterion_path_",
    "criterion_std_error_",
    "feature_importances_",
    "gamma_",
    "imputed_response_",
    "initial_alpha_",
    "initial_coef_",
    "intercept_",
    "kkt_error_",
    "l1_ratio_",
    "n_events_",
    "n_iter_",
    "n_rows_",
    "relax_",
    "ridge_",
    "tail_mass_",
    "used_features_",
)


@dataclass
class Case:
    model: Any
    X: Any
    y: np.ndarray
    fit_params: dict[str, Any] = field(default_factory=dict)
    has_report: bool = False


def make_frame(X: np.ndarray) -> pd.DataFrame:
    """Add categorical columns and missing values to the first eight columns of X."""
    frame = pd.DataFrame(X[:, :8]).add_prefix("x")
    frame["stage"] = pd.cut(X[:, 8], [-np.inf, -0.5, 0.3, 1, np.inf], labels=list("dbca"))
    frame["arm"] = np.where(X[:, 9] > 0, "drug", "placebo")
    frame.loc[::11, "x1"] = np.nan
    frame.loc[::17, "stage"] = None
    return frame


def make_calls(X: np.ndarray) -> np.ndarray:
    """Discretise X into int8 genotype calls, with some missing."""
    calls = np.digitize(X, [0.2, 1.2]).astype(np.int8)
    calls[::13, ::3] = -127
    return calls


def generate_shared_cases(estimator_type: type) -> Iterator[tuple[str, Case]]:
    """Yield the inputs and parameters that all three estimators accept."""
    rng = np.random.default_rng(0)
    X, y, _ = make_cox(400, 30, coef=[1, -0.8, 0, 0.5, 0, 0, 0, 0, 0.7, 0.5])
    groups = {"first": [0, 1, 2], "second": [5, 6, 7], "third": [8, 9, 10, 11]}
    variants = {
        "default": {},
        "unpenalised": {"alpha": 0},
        "alpha_grid": {"alpha": [0.1, 0.03, 0.01]},
        "cv": {"criterion": "cv"},
        "cv_1se": {"criterion": "cv_1se"},
        "concordance": {"criterion": "concordance"},
        "bic": {"criterion": "bic"},
        "ebic": {"criterion": "ebic"},
        "feature_groups": {"feature_groups": groups},
        "penalty_factor": {"penalty_factor": np.resize([0, 1, 2, 0.5, 1], 30)},
        "raw_scale": {"standardize": False},
        "two_threads": {"n_jobs": 2},
    }
    for name, parameters in variants.items():
        has_report = name in ("default", "feature_groups", "penalty_factor")
        yield name, Case(estimator_type(**parameters), X, y, has_report=has_report)

    sampling = {"sample_weight": rng.uniform(0.2, 2, 400), "groups": np.arange(400) // 4}
    yield "clusters", Case(estimator_type(), X, y, sampling, has_report=True)
    counts = {"sample_weight": rng.integers(0, 4, 400)}
    yield "frequency", Case(estimator_type(weight_type="frequency"), X, y, counts, has_report=True)
    model = estimator_type(missing="indicator", splines={"x0": 3}, feature_groups="terms")
    yield "frame_terms", Case(model, make_frame(X), y, has_report=True)
    yield "frame", Case(estimator_type(missing="impute"), make_frame(X), y, has_report=True)
    yield "duplicates", Case(estimator_type(), np.hstack([X, -X[:, :2]]), y)
    yield "float32", Case(estimator_type(), np.ascontiguousarray(X, np.float32), y)
    yield "genotypes", Case(estimator_type(), fcr.genotypes(make_calls(X)), y)
    stacked = fcr.hstack([X[:, :5], fcr.genotypes(make_calls(X[:, 5:]))])
    yield "stacked", Case(estimator_type(), stacked, y)

    shapes = {
        "wide": make_cox(300, 4000),
        "tall": make_cox(20_000, 20),
        "correlated": make_cox(300, 200, correlation=0.95),
        "sparse": make_cox(2000, 600, density=0.02, effect_size=(1, 2)),
        "weak": make_cox(250, 40, n_informative=20, effect_size=(0.05, 0.15)),
    }
    for name, (X, y, _) in shapes.items():
        yield name, Case(estimator_type(), X, y)


def generate_cox_cases(estimator_type: type) -> Iterator[tuple[str, Case]]:
    X, y, _ = make_cox(400, 30, delayed_entry=True, effect_size=(0.5, 1))
    row_params = {"strata": np.arange(400) % 3, "offset": X[:, -1] / 4}
    yield "strata", Case(estimator_type(), X, y, row_params, has_report=True)
    yield "bounds", Case(estimator_type(bounds=(-0.2, 0.4)), X, y)
    yield "relax", Case(estimator_type(relax=True), X, y)
    yield "tight", Case(estimator_type(tol=1e-9), X, y)
    tied = fcr.right_censored(np.ceil(y["time"] * 4), y["event"])
    yield "efron", Case(estimator_type(), X, tied, has_report=True)
    yield "breslow", Case(estimator_type(ties="breslow"), X, tied)
    X, y, _ = make_competing(400, 20, effect_size=(0.5, 1))
    yield "fine_gray", Case(fcr.FineGray(estimator_type(), cause=1), X, y)
    yield "cause_specific", Case(fcr.CauseSpecific(estimator_type()), X, y)


def generate_elastic_net_cases() -> Iterator[tuple[str, Case]]:
    """Yield deep paths, which exercise each Hessian approximation and both Newton steps."""
    X, y, _ = make_cox(150, 600, correlation=0.8)
    alphas = np.geomspace(0.3, 0.004, 40)
    for l1_ratio in 0, 0.05, 1:
        yield f"deep_{l1_ratio}", Case(fcr.CoxElasticNet(alpha=alphas, l1_ratio=l1_ratio), X, y)
    yield "auto_ratio", Case(fcr.CoxElasticNet(l1_ratio="auto"), X, y)
    groups = {f"group{k}": list(range(5 * k, 5 * k + 5)) for k in range(120)}
    yield "deep_groups", Case(fcr.CoxElasticNet(alpha=alphas[:30], feature_groups=groups), X, y)
    X, y, _ = make_cox(3000, 3000, density=0.005)
    yield "deep_sparse", Case(fcr.CoxElasticNet(alpha=alphas / 8, criterion="bic"), X, y)


def generate_bar_cases() -> Iterator[tuple[str, Case]]:
    for kind in "right", "left", "double", "interval":
        X, y, _ = make_aft(300, 12, kind=kind)
        yield kind, Case(fcr.BuckleyJamesBAR(), X, y, has_report=True)
    X, y, _ = make_aft(150, 200, errors="logistic", censoring=0.6)
    yield "reweighted", Case(fcr.BuckleyJamesBAR(solver="reweighted"), X, y)
    yield "ridge", Case(fcr.BuckleyJamesBAR(ridge=0.3), X, y)
    rounded = fcr.right_censored(np.ceil(y["time"].clip(max=8)), y["event"])
    yield "rounded", Case(fcr.BuckleyJamesBAR(rounding="up"), X, rounded)


def generate_cases() -> Iterator[tuple[str, Case]]:
    sources = {
        "elastic_net": [
            *generate_shared_cases(fcr.CoxElasticNet),
            *generate_cox_cases(fcr.CoxElasticNet),
            *generate_elastic_net_cases(),
        ],
        "adaptive": [
            *generate_shared_cases(fcr.CoxAdaptiveElasticNet),
            *generate_cox_cases(fcr.CoxAdaptiveElasticNet),
        ],
        "bar": [*generate_shared_cases(fcr.BuckleyJamesBAR), *generate_bar_cases()],
    }
    for estimator_name, cases in sources.items():
        for name, case in cases:
            yield f"{estimator_name}/{name}", case


def compute_model_outputs(case: Case) -> Outputs:
    X, y, fit_params = case.X, case.y, case.fit_params
    model = case.model.fit(X, y, **fit_params)
    for name in FITTED_ATTRIBUTES:
        if hasattr(model, name):
            yield name, getattr(model, name)
    if hasattr(model, "_solver_statistics_"):
        yield "work_counts", list(model._solver_statistics_.values())
    yield "summary", model.summary()

    observed = y["time"] if "time" in y.dtype.names else y["upper"][np.isfinite(y["upper"])]
    times = np.quantile(observed, [0.3, 0.5, 0.7])
    row_params = {name: fit_params[name] for name in ("strata", "offset") if name in fit_params}
    curve_params = row_params | {"extrapolate": "hazard"}
    if hasattr(model, "predict_incidence"):
        cause = {"cause": 1} if isinstance(model, fcr.CauseSpecific) else {}
        yield "incidence", model.predict_incidence(X, times, **cause)
        yield "inference", model.inference(X, y)
        yield "evaluate", model.evaluate(X, y, times[:2]).table
        return
    yield "score", model.score(X, y, **row_params)
    yield "survival", model.predict_survival(X, times, **curve_params)[:20]
    if not case.has_report:
        return

    yield "quantile", model.predict_quantile(X, [0.2, 0.5], given=0.1, **curve_params)
    yield "restricted_mean", model.predict_restricted_mean(X, 1.0, **curve_params)
    yield (
        "evaluate",
        model.evaluate(X, y, times[:2] if "time" in y.dtype.names else None, **fit_params).table,
    )
    report = model.report(X, y, **fit_params)
    for name in "table", "terms", "covariance", "assumptions":
        yield f"report_{name}", getattr(report, name)
    yield "residuals", report.residuals("deviance")
    first_rows = {name: values[:5] for name, values in row_params.items()}
    yield "bands", report.predict_survival(X[:5], times[:2], **first_rows)


def compute_batch_outputs(estimator_type: type) -> Outputs:
    X, y, _ = make_cox(400, 3000, effect_size=(0.5, 1))
    outcomes = [y, y[::-1], np.roll(y, 1)]
    models = fcr.fit_many(estimator_type(), X, outcomes)
    yield "results_table", fcr.results_table(models)
    yield "work_counts", list(models[-1]._solver_statistics_.values())
    X = X[:, :40]
    yield "validate", fcr.validate(estimator_type(), X, y, times=[np.median(y["time"])], cv=3).table
    yield "stability", fcr.stability_selection(estimator_type(), X, y, n_resamples=4)
    yield "stable_set", fcr.stable_set(estimator_type(), X, y, n_resamples=4)


def convert_to_arrays(key: str, value: Any) -> dict[str, np.ndarray]:
    """Split a frame by column, and convert each part to a numeric or string array."""
    if isinstance(value, pd.DataFrame):
        parts = {f"{key}/{name}": column for name, column in value.items()}
        parts[f"{key}/index"] = [str(label) for label in value.index]
    else:
        parts = {key: value.toarray() if sparse.issparse(value) else value}
    arrays = {name: np.asarray(part) for name, part in parts.items()}
    return {name: a.astype(str) if a.dtype == object else a for name, a in arrays.items()}


def compute_snapshot(substring: str) -> dict[str, np.ndarray]:
    outputs = {name: compute_model_outputs(case) for name, case in generate_cases()}
    for estimator_type in fcr.CoxElasticNet, fcr.CoxAdaptiveElasticNet, fcr.BuckleyJamesBAR:
        outputs[f"batch/{estimator_type.__name__}"] = compute_batch_outputs(estimator_type)
    snapshot = {}
    for case_name in filter(lambda name: substring in name, outputs):
        for name, value in outputs[case_name]:
            snapshot |= convert_to_arrays(f"{case_name}/{name}", value)
    return snapshot


def describe_difference(actual: Any, expected: Any, tolerance: float) -> str | None:
    if actual is None or expected is None:
        return "missing from one snapshot"
    if actual.shape != expected.shape:
        return f"shape {actual.shape}, expected {expected.shape}"
    if expected.dtype.kind not in "fi":
        return None if np.array_equal(actual, expected) else "labels differ"
    is_close = np.isclose(actual, expected, tolerance, tolerance, equal_nan=True)
    if is_close.all():
        return None
    return f"largest difference {np.abs(actual[~is_close] - expected[~is_close]).max():.3g}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["record", "compare"])
    parser.add_argument("path")
    parser.add_argument("--tolerance", type=float, default=0, help="0 requires identical values")
    parser.add_argument("--match", default="", help="run only cases with this substring")
    arguments = parser.parse_args()

    warnings.simplefilter("ignore")
    actual = compute_snapshot(arguments.match)
    if arguments.action == "record":
        np.savez_compressed(arguments.path, **actual)
        return

    with np.load(arguments.path) as archive:
        keys = [key for key in archive if arguments.match in "/".join(key.split("/")[:2])]
        expected = {key: archive[key] for key in keys}
    difference_count = 0
    for key in sorted(actual.keys() | expected.keys()):
        if message := describe_difference(actual.get(key), expected.get(key), arguments.tolerance):
            print(f"{key}: {message}")
            difference_count += 1
    print(f"{difference_count} of {len(expected)} outputs differ")
    sys.exit(difference_count > 0 or not expected)


if __name__ == "__main__":
    main()
