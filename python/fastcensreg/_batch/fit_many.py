"""One estimator, fitted to many outcomes or data sets."""

import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from .._data.dataset import Dataset, read_dataset
from .._data.messages import format_items
from .._data.row_subset import expand_row_subset
from .._estimators.base import SurvivalEstimator
from .._native import Job
from .batch_context import BatchContext, FitArguments, FitResult
from .checkpoint import Checkpoint
from .runner import run_tasks
from .tasks import BatchFunction, capture_exception


def fit_many(
    estimator: SurvivalEstimator,
    X: Any,
    outcomes: Iterable[np.ndarray] | Mapping[Any, np.ndarray],
    n_jobs: int | None = None,
    rows: Any = None,
    checkpoint: str | os.PathLike[str] | None = None,
    **fit_params: Any,
) -> Any:
    """Fit a clone of `estimator` to each outcome.

    The fits run on threads, or on a cluster under ``joblib.parallel_config(backend="dask")``. Each
    result equals that of ``fit``.

    Parameters
    ----------
    estimator : estimator
        Any fastcensreg estimator. It is not modified.
    X : matrix or frame, or a list or dict of them
        One for all outcomes, which is preprocessed once and not copied, or one per outcome.
    outcomes : list or dict of structured arrays
        From `right_censored` or another outcome constructor.
    n_jobs : int, optional
        The number of threads; -1 for all CPUs. By default joblib's setting, or the estimator's.
    rows : dict or list, optional
        For some outcomes, the subset of the rows of X, as a mask or indices. Such an outcome and
        its own per-row arguments have only those rows.
    checkpoint : str or path-like, optional
        A directory in which each finished fit is saved. Repeating the call runs only the others.
    **fit_params
        ``sample_weight``, ``groups``, ``strata`` or ``offset``: one vector for all outcomes, a list
        with one per outcome, or a dict with one for some outcomes.

    Returns
    -------
    list or dict
        A fitted estimator for each outcome. The entry of a fit that failed is its exception, and
        one warning counts the failures.

    Examples
    --------
    >>> X, y, _ = fcr.datasets.make_cox(300, 20)
    >>> mask = X[:, 0] > 0
    >>> outcomes = {"all": y, "subset": y[mask]}
    >>> models = fcr.fit_many(fcr.CoxElasticNet(), X, outcomes, rows={"subset": mask})
    >>> models["subset"].n_rows_ == int(mask.sum())
    True
    """
    context = BatchContext(estimator, fit_params)
    if isinstance(outcomes, np.ndarray) and outcomes.dtype.names and outcomes.ndim == 1:
        raise TypeError("outcomes must be a list or dict of outcomes, not one outcome. Pass [y].")
    outcome_by_name = dict(outcomes if isinstance(outcomes, Mapping) else enumerate(outcomes))
    names = list(outcome_by_name)
    shared, tasks = _split_arguments({"X": X, "rows": rows} | context.fit_params, outcome_by_name)
    uses_all_rows = not tasks or not all(_has_row_subset(shared, task) for task in tasks)

    with context.create_job(n_jobs) as job:
        context.share_arguments(shared, job, uses_all_rows)
        store = None
        if checkpoint is not None:
            store = Checkpoint(checkpoint, context.estimator, shared, names, tasks)
        function = BatchFunction(partial(_fit_tasks, context), context.max_fits_per_call)
        results = run_tasks(function, tasks, job, names, store)
        result_by_name = dict(zip(names, results, strict=True))
        _warn_about_failures(result_by_name, job)
    return result_by_name if isinstance(outcomes, Mapping) else results


def _split_arguments(
    arguments: FitArguments, outcome_by_name: dict[Hashable, np.ndarray]
) -> tuple[FitArguments, list[FitArguments]]:
    """Return the arguments that all outcomes share, and one task per outcome with the others."""
    names = list(outcome_by_name)
    shared = {}
    tasks = [{"y": y} for y in outcome_by_name.values()]
    for argument, value in arguments.items():
        if isinstance(value, Mapping) and not sparse.issparse(value):  # a DOK array is a dict
            values = _read_outcome_dict(argument, value, names)
        elif _is_outcome_list(argument, value):
            values = value
        else:
            shared[argument] = value
            continue
        if len(values) != len(names):
            raise ValueError(
                f"There are {len(names)} outcomes, but {argument} lists {len(values)}. Pass one "
                "entry per outcome, or a single one without a list."
            )
        for task, task_value in zip(tasks, values, strict=True):
            task[argument] = task_value
    return shared, tasks


def _read_outcome_dict(
    argument: str, value_by_name: Mapping[Hashable, Any], names: list[Hashable]
) -> list[Any]:
    """Return each outcome's value, or None if it has no entry."""
    if unknown_names := list(value_by_name.keys() - set(names)):
        raise ValueError(
            f"{argument} has the keys {format_items(unknown_names)}, but the outcomes are "
            f"{format_items(names)}."
        )
    if argument == "X" and len(value_by_name) < len(names):
        missing_names = [name for name in names if name not in value_by_name]
        raise ValueError(f"X has no matrix for the outcomes {format_items(missing_names)}.")
    return [value_by_name.get(name) for name in names]


def _is_outcome_list(argument: str, value: object) -> bool:
    """Distinguish a list with one entry per outcome from a single vector or matrix as a list."""
    if not isinstance(value, list | tuple):
        return False
    first_entry = next((entry for entry in value if entry is not None), None)
    entry_ndim = 2 if argument == "X" else 1
    return first_entry is None or len(np.shape(first_entry)) == entry_ndim


def _has_row_subset(shared: FitArguments, task: FitArguments) -> bool:
    return (shared | task)["rows"] is not None


def _warn_about_failures(result_by_name: dict[Hashable, FitResult], job: Job) -> None:
    failures = [item for item in result_by_name.items() if isinstance(item[1], Exception)]
    if failures:
        name, error = failures[0]
        job.warn(
            f"{len(failures)} of {len(result_by_name)} fits failed, and their entries in the "
            f"result are exceptions. Fit {name!r}: {error!r}"
        )


def _fit_tasks(
    context: BatchContext, tasks: Sequence[FitArguments], jobs: list[Job]
) -> list[FitResult]:
    """Fit the tasks that use all rows together. One with a row subset needs its own design."""
    results = {}
    for index, task in enumerate(tasks):
        if _has_row_subset(context.shared_arguments, task):
            results[index] = capture_exception(_fit_row_subset, context, task, jobs[index])
    indices = [index for index in range(len(tasks)) if index not in results]
    fits = context.fit_models(
        context.read_task_dataset,
        [tasks[index] for index in indices],
        [jobs[index] for index in indices],
    )
    results.update(zip(indices, fits, strict=True))
    return [results[index] for index in range(len(tasks))]


def _fit_row_subset(context: BatchContext, task: FitArguments, job: Job) -> FitResult:
    """Fit with a weight of 0 in the other rows, and then remove those rows from the result."""
    arguments, rows = expand_row_subset(context.shared_arguments | task, task.keys())

    def read_data(arguments: FitArguments, job: Job) -> Dataset:
        return read_dataset(job=job, options=context.preprocessing_options, **arguments)

    [fit] = context.fit_models(read_data, [arguments], [job])
    if isinstance(fit, Exception):
        return fit
    has_equal_weights = np.ptp(arguments["sample_weight"][rows]) == 0
    for model in fit._get_fitted_estimators():
        if has_equal_weights:
            state = model._get_state()
            names = [name for name in state.training.fitted_with if name != "sample_weight"]
            model._state_ = state.replace_fields("training", fitted_with=names)
        if hasattr(model, "imputed_response_"):
            model.imputed_response_ = model.imputed_response_[rows]
    return fit
