"""The tables of an estimator's `summary` and `inference`."""

from typing import Any

import numpy as np
import pandas as pd

from .._estimators.fitted_state import FittedState
from .._estimators.linear_estimator import LinearEstimator
from .._estimators.row_arguments import RowArguments
from .._inference.analysis import RefitAnalysis
from .._inference.table_rows import TableRows
from .._inference.wald import CONFIDENCE_LEVEL
from .._native import Job


def build_summary_table(state: FittedState) -> pd.DataFrame:
    rows = TableRows(state.linear)
    return _build_table(state, rows, {"coef": rows.compute_values()})


def run_inference(
    estimator: LinearEstimator,
    X: Any,
    y: np.ndarray,
    arguments: RowArguments,
    level: float,
    held_out: bool,
) -> pd.DataFrame:
    CONFIDENCE_LEVEL.check("level", level)
    with Job(estimator.n_jobs, estimator.progress) as job:
        analysis = RefitAnalysis(estimator, X, y, arguments, held_out, job)
        return build_inference_table(analysis, level)


def build_inference_table(analysis: RefitAnalysis, level: float) -> pd.DataFrame:
    estimates = analysis.inference.compute_estimates(analysis.rows, level)
    return _build_table(analysis.state, analysis.rows, estimates._asdict())


def _build_table(
    state: FittedState, rows: TableRows, estimates: dict[str, np.ndarray]
) -> pd.DataFrame:
    """Add the ratios and the annotations to the `estimates`."""
    ratios = {}
    if (ratio_name := state.curves.ratio_name) is not None:
        names = {"coef": ratio_name, "lower": "ratio_lower", "upper": "ratio_upper"}
        with np.errstate(over="ignore"):
            ratios = {names[key]: np.exp(estimates[key]) for key in names if key in estimates}
    missing_counts = state.training.missing_counts.to_dense() if state.linear.imputes else None
    columns = {**estimates, **ratios, **rows.build_annotations(missing_counts)}
    return pd.DataFrame(columns, pd.Index(rows.get_names(), name="variable"))
