"""Stability selection on complementary pairs of half-samples. See docs/inference.md."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._data.checks.recurrent_events import check_recurrent_events
from .._data.dataset import Dataset
from .._data.folds import assign_folds
from .._data.parameters import RANDOM_STATE, RandomState, allow_integer, allow_number, make_rng
from .._estimators.base import SurvivalEstimator
from .._estimators.competing_risks import CauseSpecific
from .._estimators.linear_model import LinearModel
from .._native import Job
from .batch_context import BatchContext
from .runner import run_tasks
from .tasks import BatchFunction

# Of p candidates, each fit of `stable_set` selects sqrt(_SIZE_FACTOR * expected_false * p), which
# gives a frequency threshold near 0.7.
_SIZE_FACTOR = 0.85
# The error bounds need a threshold above 1/2.
_MIN_THRESHOLD = 0.6

# Returns the indices of the coefficients that count as selected.
type _SupportFunction = Callable[[LinearModel], np.ndarray]


class _HalfSample(NamedTuple):
    seed: int  # of the split into two halves, which a complementary pair has in common
    half: int  # 0 or 1


def stability_selection(
    estimator: SurvivalEstimator,
    X: Any,
    y: np.ndarray,
    n_resamples: int = 100,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
    **fit_params: Any,
) -> pd.Series:
    """Return each variable's selection frequency over half-samples.

    The half-samples form complementary pairs, are stratified by event, and never split ``groups``.
    The estimator is tuned and fitted on each.

    Parameters
    ----------
    estimator : estimator
        Any fastcensreg estimator but `CauseSpecific`. It is not modified.
    X, y
        As for ``fit``.
    n_resamples : int, default=100
        The number of half-samples.
    n_jobs : int, optional
        As for `fit_many`.
    random_state : int or Generator, default=0
        Seeds the half-samples.
    **fit_params
        ``sample_weight``, ``groups``, ``strata`` or ``offset``, as for ``fit``.

    Returns
    -------
    pandas.Series
        Frequencies from 0 to 1, indexed by name, in the order of ``coef_``.

    Examples
    --------
    >>> X, y, _ = fcr.datasets.make_cox(500, 20, coef=[1, 0, 0, -1])
    >>> fcr.stability_selection(fcr.CoxAdaptiveElasticNet(), X, y, 20)[["x0", "x3"]].tolist()
    [1.0, 1.0]
    """
    context = _create_context(estimator, fit_params)
    half_samples = _draw_half_samples(n_resamples, random_state)
    with context.create_job(n_jobs) as job:
        data = context.share_dataset(X, y, job)
        return _compute_frequencies(context, data, half_samples, _get_support, job)


def stable_set(
    estimator: SurvivalEstimator,
    X: Any,
    y: np.ndarray,
    expected_false: float = 1,
    n_resamples: int = 100,
    n_jobs: int | None = None,
    random_state: RandomState = 0,
    **fit_params: Any,
) -> pd.DataFrame:
    """Select variables by stability selection, with a bound on the expected false positives.

    On each half-sample, the estimator's path is followed to a fixed model size, in which a group
    counts as one variable. A variable is selected if its frequency reaches the threshold of Shah
    and Samworth's error bound.

    Parameters
    ----------
    estimator : estimator
        As for `stability_selection`. It is not tuned, and a Cox estimator follows the lasso path.
    X, y
        As for ``fit``.
    expected_false : float, default=1
        The bound on the expected number of selected variables that have no effect.
    n_resamples, n_jobs, random_state, **fit_params
        As for `stability_selection`.

    Returns
    -------
    pandas.DataFrame
        ``frequency`` and ``selected``, indexed by name, in the order of ``coef_``. Its
        ``attrs["threshold"]`` is the frequency that selection requires.

    Examples
    --------
    >>> X, y, _ = fcr.datasets.make_cox(500, 20, coef=[1, 0, 0, -1])
    >>> fcr.stable_set(fcr.CoxAdaptiveElasticNet(), X, y)["selected"][["x0", "x3"]].tolist()
    [True, True]
    """
    allow_number(0, strict=True).check("expected_false", expected_false)
    context = _create_context(estimator, fit_params)
    half_samples = _draw_half_samples(n_resamples, random_state)
    with context.create_job(n_jobs) as job:
        data = context.share_dataset(X, y, job)
        blocks = _number_candidate_blocks(context, data)
        candidate_count = max(len(np.unique(blocks[blocks >= 0])), 1)
        size = min(np.sqrt(_SIZE_FACTOR * expected_false * candidate_count), candidate_count / 2)
        size = max(int(size), 1)
        context.linear_estimator._limit_model_size(size)
        get_support = partial(_get_limited_support, blocks, size)
        frequencies = _compute_frequencies(context, data, half_samples, get_support, job)

    threshold = _compute_threshold(
        selected_fraction=size / candidate_count,
        false_fraction=expected_false / candidate_count,
        pair_count=max(n_resamples // 2, 1),
    )
    table = pd.DataFrame({"frequency": frequencies, "selected": frequencies >= threshold})
    table.attrs["threshold"] = threshold
    return table


def _compute_threshold(selected_fraction: float, false_fraction: float, pair_count: int) -> float:
    """Return the smallest frequency t that bounds the expected fraction of false positives.

    If a fit selects a mean fraction θ of the candidates, the bound is C θ². For B pairs, and a
    unimodal distribution of each null variable's frequency, Shah and Samworth (2013) give

        C = 1 / (2 (2t - 1 - 1 / (2B)))          for 1/2 + θ² < t <= 3/4,
        C = 4 (1 - t + 1 / (2B)) / (1 + 1 / B)   for t > 3/4.

    Meinshausen and Bühlmann's C = 1 / (2t - 1) holds too, and is smaller if B is small.
    """
    inverse_factor = selected_fraction**2 / false_fraction  # the required 1 / C
    step = 1 / (2 * pair_count)  # between attainable frequencies
    unimodal_threshold = (1 + step + inverse_factor / 2) / 2
    if unimodal_threshold > 3 / 4:
        unimodal_threshold = 1 + step - (1 + 2 * step) / (4 * max(inverse_factor, step))
        unimodal_threshold = max(unimodal_threshold, 3 / 4)
    unimodal_threshold = max(unimodal_threshold, 1 / 2 + selected_fraction**2)
    general_threshold = (1 + inverse_factor) / 2
    return max(min(unimodal_threshold, general_threshold), _MIN_THRESHOLD)


def _create_context(estimator: SurvivalEstimator, fit_params: dict[str, Any]) -> BatchContext:
    context = BatchContext(estimator, fit_params)
    if isinstance(estimator, CauseSpecific):
        raise TypeError(
            "estimator is a CauseSpecific, which selects variables separately for each cause. Pass "
            "its Cox estimator, with y=right_censored(time, cause == ...)."
        )
    return context


def _draw_half_samples(n_resamples: int, random_state: RandomState) -> list[_HalfSample]:
    allow_integer(1).check("n_resamples", n_resamples)
    RANDOM_STATE.check("random_state", random_state)
    seeds = make_rng(random_state).integers(2**63, size=n_resamples).tolist()
    return [_HalfSample(seeds[index // 2], index % 2) for index in range(n_resamples)]


def _number_candidate_blocks(context: BatchContext, data: Dataset) -> np.ndarray:
    """Return each model column's block, or -1 if it is not a candidate or is constant."""
    penalties = context.linear_estimator._read_penalties(data.covariates.terms)
    groups = penalties.groups
    blocks = np.where(groups >= 0, groups, groups.max() + 1 + np.arange(len(groups)))
    return np.where(penalties.is_candidate & (data.covariates.scale > 0), blocks, -1)


def _compute_frequencies(
    context: BatchContext,
    data: Dataset,
    half_samples: list[_HalfSample],
    get_support: _SupportFunction,
    job: Job,
) -> pd.Series:
    check_recurrent_events(data)  # otherwise every task would raise the same error
    select_variables = partial(_select_variables, context, get_support)
    function = BatchFunction(select_variables, context.max_fits_per_call)
    results = run_tasks(function, half_samples, job)
    failures = [result for result in results if isinstance(result, Exception)]
    selections = [result for result in results if not isinstance(result, Exception)]
    if not selections:
        raise ValueError(
            f"Every half-sample's fit failed. The first error: {failures[0]}"
        ) from failures[0]
    if failures:
        job.warn(
            f"{len(failures)} of {len(results)} fits failed, and are excluded from the "
            f"frequencies. The first error: {failures[0]!r}"
        )
    names = pd.Index(data.covariates.terms.get_names(), name="variable")
    counts = np.bincount(np.concatenate(selections), minlength=len(names))
    return pd.Series(counts / len(selections), names, name="frequency")


def _select_variables(
    context: BatchContext,
    get_support: _SupportFunction,
    half_samples: Sequence[_HalfSample],
    jobs: list[Job],
) -> list[np.ndarray | Exception]:
    fits = context.fit_models(partial(_restrict_to_half, context), half_samples, jobs)
    return [fit if isinstance(fit, Exception) else get_support(_get_model(fit)) for fit in fits]


def _get_model(fit: SurvivalEstimator) -> LinearModel:
    [estimator] = fit._get_fitted_estimators()
    return estimator._get_state().linear


def _get_support(model: LinearModel) -> np.ndarray:
    return np.flatnonzero(model.coef.to_dense())


def _get_limited_support(blocks: np.ndarray, size: int, model: LinearModel) -> np.ndarray:
    """The last step of a path can exceed `size` blocks, so only the strongest are counted."""
    effects = model.compute_effects()
    columns = np.flatnonzero((effects != 0) & (blocks >= 0))
    _, indices = np.unique(blocks[columns], return_inverse=True)
    squared_norms = np.bincount(indices, (effects * model.std_devs.to_dense())[columns] ** 2)
    weakest = np.argsort(-squared_norms, kind="stable")[size:]
    effects[columns[np.isin(indices, weakest)]] = 0
    return np.flatnonzero(model.terms.compute_contrasts(effects))


def _restrict_to_half(context: BatchContext, half_sample: _HalfSample, job: Job) -> Dataset:
    data = context.get_shared_dataset(job)
    halves = assign_folds(data, 2, make_rng(half_sample.seed))
    return data.restrict_rows(halves == half_sample.half)
