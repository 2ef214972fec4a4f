"""The Weibull model that every design starts from.

It is both a proportional hazards and an accelerated failure time model: a log hazard ratio of b is
a log time ratio of -b / WEIBULL_SHAPE. Clusters share a Gaussian copula, so the same coefficients
and survival curves hold marginally.

X has the columns `exposure` and `null_exposure`, the categorical `factor`, and the candidates for
selection: `strong`, `weak0`, ... and `noise0`, ...
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, log_ndtr, ndtri

from bench.validity.cohort import STUDY_END, Cohort

WEIBULL_SHAPE = 1.5
FOLD_COUNT = 3
FACTOR_LEVELS = ("a", "b", "c")
# Unit variance over three equally likely levels.
_FACTOR_SCORES = np.sqrt(1.5) * np.array([-1, 0, 1])
_CALIBRATION_ROW_COUNT = 40_000

type Modifier = Callable[[Cohort, np.random.Generator], Cohort]


class Distribution(NamedTuple):
    """`transform` maps standard normal values to a covariate, whose coefficient then has the
    standard error `Design.std_error / scale`."""

    transform: Callable[[np.ndarray], np.ndarray]
    scale: float


GAUSSIAN = Distribution(lambda z: z, 1)


@dataclass(frozen=True)
class Design:
    """A study design.

    Attributes
    ----------
    std_error
        The design-based standard error of a Gaussian covariate's log hazard ratio. It converts the
        z-scores of `Effects` to coefficients.
    shape_std_error_ratio
        The same for a covariate's effect on the log Weibull shape, relative to `std_error`. None
        if the candidates have too few events to show such an effect.
    risk
        The marginal probability of an event by `STUDY_END`, without censoring.
    censoring_rate
        Of exponential censoring times, which are truncated at `STUDY_END`.
    confounding
        If positive, both exposures are binary, with this log odds ratio for every weak column.
    modifiers
        Applied in order to the simulated cohort.
    competing_model
        The hazard that is proportional under competing risks: "subdistribution" or
        "cause_specific".
    horizon
        The time at which predicted risks are evaluated, or None if they are undefined.
    evaluation_size_ratio
        The cohorts of `evaluate` and `validate` have this many times `row_count` rows.
    relative_cost
        Divides the default replicate count.
    statistic_names
        If given, the only statistics that are computed.
    """

    std_error: float
    shape_std_error_ratio: float | None = 1.3
    row_count: int = 300
    risk: float = 0.75
    censoring_rate: float = 0.06
    exposure: Distribution = GAUSSIAN
    candidates: Distribution = GAUSSIAN
    weak_count: int = 1
    noise_count: int = 14
    confounding: float = 0
    cluster_count: int | None = None
    cluster_correlation: float = 0.4
    modifiers: tuple[Modifier, ...] = ()
    weight_type: str | None = None
    competing_model: str | None = None
    horizon: float | None = 4
    band_times: tuple[float, ...] = (2, 4)
    evaluation_size_ratio: int = 1
    relative_cost: float = 1
    statistic_names: tuple[str, ...] | None = None

    @property
    def candidate_names(self) -> list[str]:
        weak_names = [f"weak{j}" for j in range(self.weak_count)]
        return ["strong", *weak_names, *(f"noise{j}" for j in range(self.noise_count))]


class Effects(NamedTuple):
    """Effect sizes as z-scores. `shape` makes the Weibull shape depend on the column `strong`,
    which violates both proportional hazards and homoscedasticity."""

    exposure: float = 0
    strong: float = 0
    weak: float = 0
    factor: float = 0
    shape: float = 0


@dataclass(frozen=True)
class Simulator:
    design: Design
    effects: Effects

    def compute_coefficients(self) -> dict[str, float]:
        """The true log hazard ratio of each numeric column of X."""
        design, effects = self.design, self.effects
        candidate_z = [effects.strong, *[effects.weak] * design.weak_count]
        candidate_z += [0] * design.noise_count
        candidate_coef = np.array(candidate_z) * design.std_error / design.candidates.scale
        return {
            "exposure": effects.exposure * design.std_error / design.exposure.scale,
            "null_exposure": 0,
            **dict(zip(design.candidate_names, candidate_coef, strict=True)),
        }

    def compute_survival(self, exposure: np.ndarray, times: np.ndarray) -> np.ndarray:
        """The true curves, rows by times, if every other column of X is 0."""
        log_hazard = _calibrate_intercept(self) + self.compute_coefficients()["exposure"] * exposure
        return np.exp(-np.outer(np.exp(log_hazard), (times / STUDY_END) ** WEIBULL_SHAPE))

    def draw_cohort(self, rng: np.random.Generator) -> Cohort:
        cohort = self._draw_unmodified_cohort(rng)
        cohort = replace(cohort, log_hazard=cohort.log_hazard + _calibrate_intercept(self))
        for modify in self.design.modifiers:
            cohort = modify(cohort, rng)
        return cohort

    def _draw_unmodified_cohort(self, rng: np.random.Generator) -> Cohort:
        design, effects = self.design, self.effects
        groups = None
        units = np.arange(design.row_count)
        if design.cluster_count:
            groups = units = units % design.cluster_count
        coefficients = self.compute_coefficients()
        latent = _draw_normals(design, groups, len(coefficients) + 2, rng)
        numeric = _transform_covariates(design, latent[2:], rng)
        level_codes = np.searchsorted(ndtri([1 / 3, 2 / 3]), latent[1])

        X = pd.DataFrame(numeric.T, columns=list(coefficients))
        X["factor"] = pd.Categorical.from_codes(level_codes, FACTOR_LEVELS)
        log_hazard = np.array(list(coefficients.values())) @ numeric
        log_hazard += effects.factor * design.std_error * _FACTOR_SCORES[level_codes]
        shape_coef = effects.shape * design.std_error * (design.shape_std_error_ratio or 0)
        censoring_time = np.full(design.row_count, STUDY_END)
        if design.censoring_rate:
            dropout_time = rng.exponential(1 / design.censoring_rate, design.row_count)
            censoring_time = np.minimum(censoring_time, dropout_time)
        return Cohort(
            X=X,
            log_hazard=log_hazard,
            shape=WEIBULL_SHAPE * np.exp(shape_coef * _standardize_bounded(design, numeric[2])),
            error=-log_ndtr(latent[0]),
            censoring_time=censoring_time,
            folds=units % FOLD_COUNT,
            groups=groups,
        )


def _standardize_bounded(design: Design, values: np.ndarray) -> np.ndarray:
    """The bounds keep the Weibull shape moderate in the tails of a candidate column."""
    return np.clip((values - values.mean()) / design.candidates.scale, -1.5, 1.5)


def _draw_normals(
    design: Design, groups: np.ndarray | None, column_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Standard normal, columns by rows, and exchangeably correlated within each group."""
    normals = rng.standard_normal((column_count, design.row_count))
    if groups is None:
        return normals
    shared = rng.standard_normal((column_count, design.cluster_count))[:, groups]
    correlation = design.cluster_correlation
    return np.sqrt(1 - correlation) * normals + np.sqrt(correlation) * shared


def _transform_covariates(
    design: Design, latent: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    exposures = design.exposure.transform(latent[:2])
    candidates = design.candidates.transform(latent[2:])
    if design.confounding:
        propensity = expit(design.confounding * candidates[1 : 1 + design.weak_count].sum(axis=0))
        exposures = rng.random(exposures.shape) < propensity
    return np.vstack([exposures, candidates], dtype=float)


@cache
def _calibrate_intercept(simulator: Simulator) -> float:
    """The log hazard at X = 0 that gives the marginal risk `design.risk`, whatever the effects.

    It is a constant of the model, so its Monte Carlo error doesn't enter the true values.
    """
    design = replace(
        simulator.design, row_count=_CALIBRATION_ROW_COUNT, noise_count=0, cluster_count=None
    )
    cohort = Simulator(design, simulator.effects)._draw_unmodified_cohort(np.random.default_rng(0))
    return float(np.quantile(np.log(cohort.error) - cohort.log_hazard, design.risk))
