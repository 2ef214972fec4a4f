"""The three steps of a fit: `build_fit_task`, `solve_fit_tasks` and `store_fit_results`.

`fit` runs them for one task. A batch solves many tasks on one design in a single native call.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._data.checks.outliers import warn_outlier
from .._data.covariates import PreprocessingOptions
from .._data.dataset import Dataset
from .._native import Job, core
from .fitted_state import FittedState, SolutionPath, TrainingSummary
from .linear_model import LinearModel
from .sparse_vector import SparseVector
lazy from .base import SurvivalEstimator
lazy from .linear_estimator import LinearEstimator


@dataclass(frozen=True)
class FitInput[Native = Any]:
    """The data of one linear model, and the estimator that receives its result."""

    estimator: LinearEstimator
    data: Dataset
    native: Native


class FitTask(NamedTuple):
    estimator: SurvivalEstimator
    inputs: list[FitInput]  # one, or one for each cause


def get_preprocessing_options(estimator: SurvivalEstimator) -> PreprocessingOptions:
    """Return the options with which to read the data of a task."""
    linear = estimator._linear_estimator
    allows_causes = linear is not estimator
    return PreprocessingOptions(linear.weight_type, linear.missing, linear.splines, allows_causes)


def build_fit_task(estimator: SurvivalEstimator, data: Dataset, job: Job) -> FitTask:
    """Check that `data` suits `estimator`, whose parameters must have been checked."""
    estimator._linear_estimator._curves_type.check_strata_and_offset(data.strata, data.offset)
    return FitTask(estimator, estimator._build_fit_inputs(data, job))


def solve_fit_tasks(tasks: Sequence[FitTask], job: Job) -> list[list[core.FitResult]]:
    """Return each task's results. The tasks must share their design and their parameters."""
    inputs = tasks[0].estimator._complete_fit_inputs([*task.inputs for task in tasks], job)
    estimator = inputs[0].estimator
    covariates = inputs[0].data.covariates
    penalties = estimator._read_penalties(covariates.terms)
    native_inputs = [fit_input.native for fit_input in inputs]
    results = iter(estimator._solve(covariates.design, native_inputs, penalties, job))
    return [list(islice(results, len(task.inputs))) for task in tasks]


def store_fit_results(
    task: FitTask, results: Sequence[core.FitResult], job: Job
) -> SurvivalEstimator:
    """Return `task.estimator`, fitted. An error or an interrupt leaves it unchanged."""
    for fit_input, result in zip(task.inputs, results, strict=True):
        fit_input.estimator._state_ = _build_state(fit_input, result, job)
    task.estimator._set_fitted_estimators([fit_input.estimator for fit_input in task.inputs])
    return task.estimator


def _build_state(fit_input: FitInput, result: core.FitResult, job: Job) -> FittedState:
    estimator = fit_input.estimator
    covariates = fit_input.data.covariates
    estimator._check_result(fit_input, result, job)
    warn_outlier(covariates, result.outlier, job)

    alphas = result.alphas
    shape = len(alphas), len(covariates.center)
    effect_path = sparse.csr_array((result.values, result.columns, result.row_starts), shape)
    # SciPy's row indexing is slow, relative to a small fit.
    best_index = result.selection.best_index
    entries = slice(*effect_path.indptr[best_index : best_index + 2].tolist())
    selected_columns = effect_path.indices[entries]
    effects = np.zeros(shape[1])
    effects[selected_columns] = effect_path.data[entries]
    is_used = covariates.terms.get_source_mask(selected_columns)
    return FittedState(
        linear=_build_linear_model(fit_input, effects, is_used, effect_path.indices),
        curves=estimator._build_curves(fit_input, result, covariates.predict_at_means(effects)),
        path=_build_path(fit_input, result, alphas, effect_path),
        training=_summarize_training(fit_input, result, is_used),
        details=estimator._build_details(fit_input, result),
    )


def _build_linear_model(
    fit_input: FitInput, effects: np.ndarray, is_used: np.ndarray, path_columns: np.ndarray
) -> LinearModel:
    """`is_used` is by source column. `path_columns` are nonzero somewhere on the path."""
    estimator = fit_input.estimator
    covariates = fit_input.data.covariates
    terms = covariates.terms
    sources = terms.get_sources()
    is_on_path = terms.get_source_mask(path_columns)
    factors = estimator._read_penalties(terms).factors if terms.categoricals else np.empty(0)
    return LinearModel.from_effects(
        terms.packed,
        effects,
        factors,
        means=covariates.center * is_used[sources],
        std_devs=SparseVector.from_dense(covariates.scale * is_on_path[sources]),
        imputes=estimator.missing != "error",
        alleles=covariates.get_alleles(is_used),
    )


def _build_path(
    fit_input: FitInput, result: core.FitResult, alphas: np.ndarray, effect_path: sparse.csr_array
) -> SolutionPath:
    terms = fit_input.data.covariates.terms
    coef_path = effect_path
    if terms.categoricals:
        coef_path = sparse.csr_array(terms.compute_contrasts(effect_path))
    return SolutionPath(
        alpha=float(alphas[result.selection.best_index]),
        alphas=alphas,
        coef=coef_path,
        criterion=result.selection.mean,
        criterion_std_error=result.selection.std_error,
        converged=result.converged,
        iteration_count=result.iteration_count,
    )


def _summarize_training(
    fit_input: FitInput, result: core.FitResult, is_used: np.ndarray
) -> TrainingSummary:
    data = fit_input.data
    row_count, event_count = data.count_rows_and_events()
    weights = data.weights.values
    was_given = {
        "sample_weight": (weights != weights[0]).any(),
        "groups": data.groups is not None,
        "strata": data.strata is not None,
        "offset": data.offset is not None,
    }
    statistics = fit_input.estimator._get_solver_statistics(result)
    return TrainingSummary(
        row_count=row_count,
        event_count=event_count,
        cause=data.outcome.cause,
        fitted_with=[name for name in was_given if was_given[name]],
        missing_counts=SparseVector.from_dense(data.covariates.missing_counts * is_used),
        solver_statistics=statistics | {"design_pass_count": data.covariates.design.pass_count},
    )
