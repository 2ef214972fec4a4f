"""Nested cross-validation, as one batch."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._data.censoring import read_censoring
from .._data.dataset import Dataset, read_dataset
from .._data.folds import make_folds
from .._data.labels import Label
from .._data.messages import format_items
from .._data.parameters import RANDOM_STATE, RandomState, allow_integer, make_rng
from .._estimators.base import SurvivalEstimator
from .._estimators.prediction import EXTRAPOLATE
from .._evaluation.cohort import Cohort
from .._evaluation.measures import evaluate_samples
from .._evaluation.predictions import predict_fold
from .._evaluation.sample import pool_folds
from .._inference.wald import CONFIDENCE_LEVEL
from .._native import Job
from .._reporting.evaluation import Evaluation
from .batch_context import BatchContext
from .runner import run_tasks
from .tasks import BatchFunction


class _Split(NamedTuple):
    train_mask: np.ndarray
    test_rows: np.ndarray


def validate(
    estimator: SurvivalEstimator,
    X: Any,
    y: np.ndarray,
    times: ArrayLike | None = None,
    cv: Any = 10,
    n_repeats: int = 1,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
    level: float = 0.95,
    censoring: str | Sequence[Label] = "auto",
    extrapolate: str | None = None,
    **fit_params: Any,
) -> Evaluation:
    """Estimate the performance of the entire modelling procedure by nested cross-validation.

    Every fold repeats the preprocessing, the tuning and the selection.

    Parameters
    ----------
    estimator : estimator
        Any fastcensreg estimator. It is not modified.
    X, y
        As for ``fit``.
    times : float or array-like, optional
        The horizons at which predicted risks are evaluated.
    cv : int, splitter or list of splits, default=10
        An integer gives folds that are stratified by event and never split ``groups``.
    n_repeats : int, default=1
        The number of random fold assignments, if `cv` is an integer.
    n_jobs : int, optional
        As for `fit_many`.
    random_state : int or Generator, default=0
        Seeds the fold assignment.
    level : float, default=0.95
        The confidence level.
    censoring : {"auto", "marginal"} or list of columns, default="auto"
        As for ``evaluate``. It applies to the measures; a `FineGray` has its own for the fits.
    extrapolate : {"hazard", "level"}, optional
        How a fold's curves continue after its training rows' follow-up, as for
        ``predict_survival``. By default they are held constant.
    **fit_params
        ``sample_weight``, ``groups``, ``strata`` or ``offset``, as for ``fit``.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> X, y, _ = fcr.datasets.make_cox(300, 50)
    >>> evaluation = fcr.validate(fcr.CoxAdaptiveElasticNet(), X, y, times=[0.5])
    >>> bool(evaluation.table.loc["concordance", "lower"] > 0.6)
    True
    """
    allow_integer(1).check("n_repeats", n_repeats)
    RANDOM_STATE.check("random_state", random_state)
    CONFIDENCE_LEVEL.check("level", level)
    EXTRAPOLATE.check("extrapolate", extrapolate)
    censoring = read_censoring(censoring)
    if n_repeats > 1 and not isinstance(cv, Integral):
        raise ValueError(
            f"n_repeats={n_repeats} needs a number of folds as cv. With a splitter, leave "
            "n_repeats at 1 and use one that repeats, such as RepeatedKFold."
        )
    context = BatchContext(estimator, fit_params)
    with context.create_job(n_jobs) as job:
        data = context.share_dataset(X, y, job)
        cohort = Cohort(data, censoring, job)
        times = cohort.read_times(times)
        splits = _make_splits(cv, n_repeats, data, make_rng(random_state))
        if times.size:
            _check_training_strata(data, splits)
        models = _fit_folds(context, data, splits, job)
        folds = [
            predict_fold(model, X, split.test_rows, times, fit_params, extrapolate or "level")
            for model, split in zip(models, splits, strict=True)
        ]
        samples = pool_folds(cohort, folds, times, level, job)
        return Evaluation(evaluate_samples(models[0], cohort, samples, times, level, job))


def _make_splits(
    cv: Any, repeat_count: int, data: Dataset, rng: np.random.Generator
) -> list[_Split]:
    splits = []
    for _ in range(repeat_count):
        folds = make_folds(cv, data, rng)
        for train_weights, test_weights in zip(folds.train.T, folds.test.T, strict=True):
            splits.append(_Split(train_weights > 0, np.flatnonzero(test_weights)))
    return splits


def _check_training_strata(data: Dataset, splits: list[_Split]) -> None:
    """A predicted risk needs the baseline hazard of the test row's stratum."""
    if data.strata is None or data.strata_levels is None:
        return
    for split in splits:
        unseen_codes = np.setdiff1d(data.strata[split.test_rows], data.strata[split.train_mask])
        if unseen_codes.size:
            levels = format_items([data.strata_levels[code] for code in unseen_codes])
            raise ValueError(
                f"The strata {levels} have no training rows in one fold, so its model has no "
                "baseline hazard for them. Merge those strata, or omit times."
            )


def _fit_folds(
    context: BatchContext, data: Dataset, splits: list[_Split], job: Job
) -> list[SurvivalEstimator]:
    # Imputed means and spline knots depend on the training rows, and then so does the design.
    if data.covariates.missing_counts.any() or context.linear_estimator.splines:
        read_data = partial(_preprocess_training_rows, context)
        max_fits_per_call = 1
    else:
        read_data = partial(_restrict_shared_dataset, context)
        max_fits_per_call = context.max_fits_per_call
    function = BatchFunction(partial(context.fit_models, read_data), max_fits_per_call)
    models = run_tasks(function, [split.train_mask for split in splits], job)
    for index, model in enumerate(models):
        if isinstance(model, Exception):
            model.add_note(f"Raised in fold {index} (0-based) of validate.")
            raise model
    return models


def _restrict_shared_dataset(context: BatchContext, train_mask: np.ndarray, job: Job) -> Dataset:
    return context.get_shared_dataset(job).restrict_rows(train_mask)


def _preprocess_training_rows(context: BatchContext, train_mask: np.ndarray, job: Job) -> Dataset:
    weights = context.get_shared_dataset(job).weights
    options = context.preprocessing_options._replace(weight_type=weights.weight_type)
    arguments = context.shared_arguments | {"sample_weight": weights.values * train_mask}
    return read_dataset(job=job, options=options, **arguments)
