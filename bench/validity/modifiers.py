"""Sampling schemes and time scales. Each leaves the true coefficients and curves unchanged."""

from dataclasses import replace

import numpy as np
from scipy.special import expit, ndtri_exp

from bench.validity.cohort import STUDY_END, Cohort
from bench.validity.simulation import FOLD_COUNT

_EMPTY_LEVEL_ROW_COUNT = 3
_SUBCOHORT_FRACTION = 0.08
_MATCHED_SET_SIZE = 5
_FRAILTY_VARIANCE = 0.5
_MAX_RECURRENCE_COUNT = 40
_HIGH_CENSORING_RATE = 0.35


def add_empty_level(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """A few rows get a fourth level, and a follow-up so short that they rarely have an event.

    Relabelling censored rows instead would make the level's true effect nonzero.
    """
    is_rare = np.arange(len(cohort)) < _EMPTY_LEVEL_ROW_COUNT
    factor = cohort.X["factor"].cat.add_categories("d").mask(is_rare, "d")
    censoring_time = np.where(is_rare, STUDY_END / 10, cohort.censoring_time)
    return replace(cohort, X=cohort.X.assign(factor=factor), censoring_time=censoring_time)


def aggregate_identical_rows(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """The first of a fold's identical rows gets their count as its weight.

    Integer weights on distinct rows would not be counts of independent observations.
    """
    time = np.minimum(cohort.event_time, cohort.censoring_time)
    table = cohort.X.assign(time=time, fold=cohort.folds)
    patterns = table.groupby(list(table.columns), sort=False).ngroup()
    _, first_rows, counts = np.unique(patterns, return_index=True, return_counts=True)
    weights = np.zeros(len(cohort))
    weights[first_rows] = counts
    return replace(cohort, weights=weights)


def sample_by_propensity(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """Inverse probability of treatment weights, for a confounder that is not in X.

    The cohort is the pseudo-population, where treatment is randomised and the marginal structural
    model holds. A row is observed with the probability of its treatment given the confounder.
    """
    confounder = 0.6 * ndtri_exp(-cohort.error) + 0.8 * rng.standard_normal(len(cohort))
    probability = expit(0.8 * confounder * (2 * cohort.X["exposure"].to_numpy() - 1))
    return _sample_rows(cohort, probability, rng)


def sample_case_cohort(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    return _sample_rows(cohort, np.where(cohort.has_event, 1, _SUBCOHORT_FRACTION), rng)


def _sample_rows(cohort: Cohort, probability: np.ndarray, rng: np.random.Generator) -> Cohort:
    is_sampled = rng.random(len(cohort)) < probability
    return replace(cohort, weights=np.where(is_sampled, 1 / probability, 0))


def match_controls(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """Each set has its own baseline hazard, and follow-up ends at its first event.

    So it has one case and four controls, and the likelihood is that of conditional logistic
    regression.
    """
    strata = np.arange(len(cohort)) // _MATCHED_SET_SIZE
    log_hazard = cohort.log_hazard + rng.normal(0, 0.5, strata[-1] + 1)[strata]
    cohort = replace(cohort, log_hazard=log_hazard, strata=strata, folds=strata % FOLD_COUNT)
    first_event_time = cohort.event_time.reshape(-1, _MATCHED_SET_SIZE).min(axis=1)
    return replace(cohort, censoring_time=first_event_time[strata])


def add_recurrences(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """A Poisson process with a gamma frailty of mean 1, as (start, stop] rows.

    Its marginal rate is the Weibull hazard, so the true curve is exp(-expected event count).
    """
    subject_count = len(cohort)
    frailty = rng.gamma(1 / _FRAILTY_VARIANCE, _FRAILTY_VARIANCE, (subject_count, 1))
    gaps = rng.exponential(size=(subject_count, _MAX_RECURRENCE_COUNT)) / frailty
    errors = gaps.cumsum(axis=1)
    previous_errors = np.column_stack([np.zeros(subject_count), errors[:, :-1]])
    entry_time = cohort.invert_cumulative_hazard(previous_errors.T).T
    is_observed = entry_time < cohort.censoring_time[:, None]
    subjects = np.nonzero(is_observed)[0]
    return replace(
        cohort.select_rows(subjects),
        error=errors[is_observed],
        entry_time=entry_time[is_observed],
        groups=subjects,
    )


def delay_entry(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """Time is age above the youngest age of enrolment, and a row is followed for part of it."""
    enrolment_time = rng.uniform(-2, STUDY_END - 1, len(cohort))
    censoring_time = np.minimum(enrolment_time + rng.uniform(2, 4, len(cohort)), STUDY_END)
    return replace(cohort, entry_time=enrolment_time.clip(0), censoring_time=censoring_time)


def round_times_up(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    return replace(cohort, censoring_time=np.ceil(cohort.censoring_time), is_rounded_up=True)


def censor_by_exposure(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    return _censor_early(cohort, cohort.X["exposure"].to_numpy() > 0, rng)


def censor_by_stratum(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """Stratum 1 has shorter follow-up than stratum 0, and a lower baseline hazard."""
    strata = rng.integers(2, size=len(cohort))
    cohort = replace(cohort, strata=strata, log_hazard=cohort.log_hazard - strata)
    return _censor_early(cohort, strata == 1, rng)


def _censor_early(cohort: Cohort, is_affected: np.ndarray, rng: np.random.Generator) -> Cohort:
    """Exponential times leave some rows at risk at the horizon, so risks remain identifiable."""
    dropout_time = rng.exponential(1 / _HIGH_CENSORING_RATE, len(cohort))
    earlier_time = np.minimum(cohort.censoring_time, dropout_time)
    return replace(
        cohort, censoring_time=np.where(is_affected, earlier_time, cohort.censoring_time)
    )


def add_subdistribution_competitor(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """Only rows with no event by `STUDY_END` can have a competing event.

    The cumulative incidence is unchanged, so the Weibull hazard is the subdistribution hazard.
    """
    competing_time = rng.exponential(STUDY_END / 2, len(cohort))
    competing_time[cohort.event_time <= STUDY_END] = np.inf
    return replace(cohort, competing_time=competing_time)


def add_cause_specific_competitor(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """The latent times are independent given X, so the Weibull hazard is cause-specific."""
    rate = 0.15 * np.exp(-0.5 * cohort.X["strong"].to_numpy())
    return replace(cohort, competing_time=rng.exponential(1 / rate))
