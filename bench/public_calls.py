"""The time of every public call, on small, tall and wide inputs."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

import fastcensreg as fcr
from bench.formatting import format_number, format_shape, print_table
from bench.timing import time_call

type Calls = dict[str, Callable[[], object]]

ESTIMATOR_TYPES = {"Cox": fcr.CoxAdaptiveElasticNet, "BAR": fcr.BuckleyJamesBAR}
SHAPES = ((200, 10), (200_000, 50), (300, 50_000))
TIMES = np.linspace(0.1, 2, 20)


def run_benchmark() -> None:
    columns = {}
    for label, estimator_type in ESTIMATOR_TYPES.items():
        for n, p in SHAPES:
            columns[f"{label}, {format_shape(n, p)}"] = _measure_column(estimator_type, n, p)
    table = pd.DataFrame(columns).fillna("")
    print_table(
        "Each call on a pandas frame with two categorical columns: CPU milliseconds",
        ["Call", *table.columns],
        table.itertuples(),
    )
    frame_seconds = time_call(lambda: pd.DataFrame([{"plan": "pro", "usage": 0.3}])).seconds
    print(f"\npandas builds a frame of two values in {1e3 * frame_seconds:.2g} ms.")
    _print_import_times()


def _measure_column(estimator_type: type, n: int, p: int) -> dict[str, str]:
    """The formatted milliseconds of each call, by row label."""
    rng = np.random.default_rng(0)
    X, y = _simulate_frame(n, p, rng)
    tenure = rng.uniform(0, 1, n)
    model = estimator_type(progress=False).fit(X, y)
    with tempfile.TemporaryDirectory() as directory:
        calls = (
            _make_fit_calls(model, X, y, tenure)
            | _make_prediction_calls(model, X, tenure)
            | _make_analysis_calls(model, X, y)
            | _make_storage_calls(model, X, y, Path(directory))
        )
        if estimator_type is fcr.CoxAdaptiveElasticNet:
            calls |= _make_cox_calls(model, X, y, tenure)
        return {
            label: format_number(1e3 * time_call(call, budget_seconds=0.6).seconds)
            for label, call in calls.items()
        }


def _simulate_frame(n: int, p: int, rng: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray]:
    values, y, _ = fcr.datasets.make_cox(n, p - 2, effect_size=(0.6, 0.9))
    numeric = pd.DataFrame(values).add_prefix("x")
    categorical = pd.DataFrame(
        {"site": rng.choice(list("abcd"), n), "arm": pd.Categorical(rng.integers(2, size=n))}
    )
    return pd.concat([numeric, categorical], axis=1), y


def _make_fit_calls(
    model: BaseEstimator, X: pd.DataFrame, y: np.ndarray, tenure: np.ndarray
) -> Calls:
    incomplete_X = X.assign(x1=X["x1"].mask(tenure < 0.1))

    def fit_with_preprocessing() -> BaseEstimator:
        estimator = type(model)(missing="impute", splines={"x0": 4}, progress=False)
        return estimator.fit(incomplete_X, y)

    return {
        "`right_censored`": lambda: fcr.right_censored(y["time"], y["event"]),
        "`fit`": lambda: model.fit(X, y),
        "`fit`, with missing and splines": fit_with_preprocessing,
    }


def _make_prediction_calls(model: BaseEstimator, X: pd.DataFrame, tenure: np.ndarray) -> Calls:
    first_row = X.iloc[0].to_dict()
    record = {name: first_row[name] for name in model.used_features_}
    return {
        "`predict`": lambda: model.predict(X),
        "`predict_survival`": lambda: model.predict_survival(X, TIMES),
        "`predict_survival`, given": lambda: model.predict_survival(
            X, tenure[:, None] + [0.3, 1], given=tenure
        ),
        "`predict_survival`, of a dict": lambda: model.predict_survival(record, [1]),
        "`predict_quantile`": lambda: model.predict_quantile(X, 0.25, tenure),
        "`predict_restricted_mean`": lambda: model.predict_restricted_mean(X, 2, tenure),
        "`predict_median`": lambda: model.predict_median(X),
        "`predict_survival_function`": lambda: model.predict_survival_function(X),
    }


def _make_analysis_calls(model: BaseEstimator, X: pd.DataFrame, y: np.ndarray) -> Calls:
    report = model.report(X, y)
    return {
        "`score`": lambda: model.score(X, y),
        "`summary`": model.summary,
        "`inference`": lambda: model.inference(X, y),
        "`report`": lambda: model.report(X, y),
        "`report.predict_survival`, of 10 rows": lambda: report.predict_survival(X[:10], TIMES),
        "`evaluate`": lambda: model.evaluate(X, y, times=1),
        "`validate`": lambda: fcr.validate(model, X, y, times=1),
    }


def _make_storage_calls(
    model: BaseEstimator, X: pd.DataFrame, y: np.ndarray, directory: Path
) -> Calls:
    """The calls must run in order, because `load` reads the file that `save` writes."""
    model_file = directory / "model"

    def fit_with_checkpoint() -> list[BaseEstimator]:
        return fcr.fit_many(model, X, [y], checkpoint=directory / "checkpoint")

    models = fit_with_checkpoint()
    return {
        "`fit_many`, of a finished checkpoint": fit_with_checkpoint,
        "`results_table`, of one fit": lambda: fcr.results_table(models),
        "`save`": lambda: model.save(model_file),
        "`load`": lambda: fcr.load(model_file),
    }


def _make_cox_calls(
    model: fcr.CoxAdaptiveElasticNet, X: pd.DataFrame, y: np.ndarray, tenure: np.ndarray
) -> Calls:
    cause = np.where(tenure < 0.3, 2, 1)
    competing_y = fcr.competing_risks(y["time"], np.where(y["event"], cause, 0))
    fine_gray = fcr.FineGray(model, 1).fit(X, competing_y)
    cause_specific = fcr.CauseSpecific(model).fit(X, competing_y)
    # Each subject has four consecutive rows of length 0.5.
    subjects, interval_indices = np.divmod(np.arange(len(X)), 4)
    start = interval_indices / 2
    return {
        "`predict_survival_along`": lambda: model.predict_survival_along(
            X, start, start + 0.5, subjects, TIMES
        ),
        "`FineGray.fit`": lambda: fine_gray.fit(X, competing_y),
        "`FineGray.inference`": lambda: fine_gray.inference(X, competing_y),
        "`CauseSpecific.fit`": lambda: cause_specific.fit(X, competing_y),
        "`CauseSpecific.predict_incidence`": lambda: cause_specific.predict_incidence(X, TIMES, 1),
    }


def _print_import_times() -> None:
    package_seconds = _time_import("")
    estimator_seconds = _time_import("fastcensreg.CoxElasticNet")
    sklearn_seconds = _time_import("import sklearn.base")
    print(
        f"\nImporting the package takes {package_seconds:.2f} s, or {estimator_seconds:.2f} s with "
        f"an estimator. With scikit-learn instead, it takes {sklearn_seconds:.2f} s."
    )


def _time_import(statement: str) -> float:
    """Wall-clock seconds for a new interpreter to import fastcensreg and run `statement`."""
    command = [sys.executable, "-c", f"import fastcensreg; {statement}"]
    timing = time_call(
        lambda: subprocess.run(command, check=True), budget_seconds=2, wall_clock=True
    )
    return timing.seconds
