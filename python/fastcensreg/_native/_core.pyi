"""The extension module, which cpp/bindings defines. The C++ headers document each name.

A function that may take long runs under the `Job` that is its last argument.
"""

from collections.abc import Sequence
from enum import Enum
from typing import Final

from numpy import ndarray

from .job import Job

# module.cpp

def get_instruction_sets() -> list[str]: ...
def select_instruction_set(name: str) -> None: ...

# design.cpp

class Design:
    centers: Final[ndarray]
    scales: Final[ndarray]
    pass_count: Final[float]
    def multiply_transposed(self, vectors: ndarray, job: Job) -> ndarray: ...
    def multiply_row_gram(self, vector: ndarray, job: Job) -> ndarray: ...

def should_batch_fits(design: Design) -> bool: ...
def make_dense_design(x: ndarray, weights: ndarray, job: Job) -> Design: ...
def make_sparse_design(
    values: ndarray, row_indices: ndarray, column_starts: ndarray, weights: ndarray, job: Job
) -> Design: ...
def make_byte_design(
    x: ndarray, missing_code: int | None, weights: ndarray, job: Job
) -> Design: ...
def make_packed_design(
    calls: ndarray, selected_rows: ndarray, weights: ndarray, job: Job
) -> Design: ...
def make_stacked_design(parts: Sequence[Design], column_order: ndarray) -> Design: ...

# data_checks.cpp

class MergedTimes:
    first: Final[ndarray]
    second: Final[ndarray]
    relative_tolerance: Final[float]
    absolute_tolerance: Final[float]

class Outlier:
    row: Final[int]
    column: Final[int]
    distance: Final[float]

def merge_near_ties(first: ndarray, second: ndarray, job: Job) -> MergedTimes: ...
def find_time_leakage(design: Design, times: ndarray, weights: ndarray, job: Job) -> list[int]: ...
def find_event_leakage(
    design: Design, has_event: ndarray, weights: ndarray, job: Job
) -> list[int]: ...
def find_outlier_in_column(design: Design, weights: ndarray, column: int) -> Outlier | None: ...

# prediction.cpp

class Extrapolation(Enum):
    UNSPECIFIED = 0
    LEVEL = 1
    HAZARD = 2

class Subjects:
    def __init__(
        self, linear_predictor: ndarray, strata: ndarray, extrapolation: Extrapolation
    ) -> None: ...

class Curves:
    def compute_conditional_hazards(
        self, subjects: Subjects, times: ndarray, landmark_times: ndarray, job: Job
    ) -> ndarray: ...
    def compute_quantiles(
        self, subjects: Subjects, levels: ndarray, landmark_times: ndarray, job: Job
    ) -> ndarray: ...
    def compute_restricted_means(
        self, subjects: Subjects, landmark_times: ndarray, horizons: ndarray, job: Job
    ) -> ndarray: ...

class Baseline:
    times: Final[ndarray]
    log_cumulative_hazard: Final[ndarray]
    stratum_starts: Final[ndarray]
    follow_up_end: Final[ndarray]
    log_tail_rate: Final[ndarray]
    def __init__(
        self,
        *,
        times: ndarray,
        log_cumulative_hazard: ndarray,
        stratum_starts: ndarray,
        follow_up_end: ndarray,
        log_tail_rate: ndarray,
    ) -> None: ...

class ProportionalCurves(Curves):
    def __init__(self, baseline: Baseline) -> None: ...

class LocationShiftCurves(Curves):
    def __init__(
        self,
        *,
        atoms: ndarray,
        survival: ndarray,
        intercept: float,
        is_log_time: bool,
        follow_up_end: float,
    ) -> None: ...

class CauseCurves:
    def __init__(self, curves: ProportionalCurves, subjects: Subjects) -> None: ...

def compute_incidences(
    causes: Sequence[CauseCurves],
    cause_index: int,
    times: ndarray,
    landmark_times: ndarray,
    job: Job,
) -> ndarray: ...

# inference.cpp

class SamplingUnits:
    def __init__(self, unit_indices: ndarray, frequency_weights: ndarray) -> None: ...

class ScoreTest:
    score: Final[ndarray]
    information: Final[ndarray]
    variance: Final[ndarray]
    within_cluster_covariance: Final[ndarray]
    unit_scores: Final[ndarray]

def compute_degrees_of_freedom(unit_influence: ndarray) -> ndarray: ...

class CensoredOutcome:
    def __init__(
        self,
        *,
        lower: ndarray,
        upper: ndarray,
        start: ndarray | None,
        has_competing_event: ndarray,
        relative_tolerance: float,
        absolute_tolerance: float,
    ) -> None: ...

class Estimate:
    value: Final[float]
    std_error: Final[float]

class AccuracyMeasures:
    def __init__(
        self,
        outcome: CensoredOutcome,
        weights: ndarray,
        units: SamplingUnits,
        censoring_strata: ndarray,
        censoring_groups: ndarray,
        job: Job,
    ) -> None: ...
    def compute_harrell_concordance(self, risk: ndarray, strata: ndarray, job: Job) -> Estimate: ...
    def compute_uno_concordance(
        self, risk: ndarray, strata: ndarray, time: float, job: Job
    ) -> Estimate: ...
    def compute_auc(self, hazard: ndarray, strata: ndarray, time: float, job: Job) -> Estimate: ...
    def compute_brier_score(self, hazard: ndarray, time: float, job: Job) -> Estimate: ...
    def compute_log_observed_expected(self, hazard: ndarray, time: float, job: Job) -> Estimate: ...
    def compute_subset_risk(self, time: float, subset: ndarray, job: Job) -> Estimate: ...
    def find_included_rows(self, time: float, job: Job) -> ndarray: ...
    def compute_observed_risk(self, time: float, job: Job) -> Estimate: ...

def compute_concordance(
    outcome: CensoredOutcome, weights: ndarray, strata: ndarray, risk: ndarray, job: Job
) -> float: ...

# fit.cpp

class Criterion(Enum):
    CV = 0
    CV_ONE_ERROR = 1
    CONCORDANCE = 2
    BIC = 3
    EBIC = 4
    AUTO = 5
    SIZE = 6

class Folds:
    def __init__(
        self,
        *,
        weights: ndarray,
        observation_weight: float,
        train: ndarray,
        test: ndarray,
        has_frequency_weights: bool,
        units: SamplingUnits | None,
    ) -> None: ...

class NonIdentifiable:
    aliased: Final[list[int]]
    divergent: Final[list[int]]

class SelectionResult:
    best_index: Final[int]
    mean: Final[ndarray]
    std_error: Final[ndarray]

class FitResult:
    alphas: Final[ndarray]
    selection: Final[SelectionResult]
    values: Final[ndarray]
    columns: Final[ndarray]
    row_starts: Final[ndarray]
    iteration_count: Final[int]
    converged: Final[bool]
    outlier: Final[Outlier | None]
    non_identifiable: Final[NonIdentifiable]

# cox.cpp

class CoxOutcome:
    def __init__(
        self,
        *,
        start: ndarray,
        stop: ndarray,
        strata: ndarray,
        event: ndarray,
        has_competing_event: ndarray,
        offset: ndarray,
        efron: bool,
        censoring_groups: ndarray | None,
        job: Job,
    ) -> None: ...

class CensoringSample:
    def __init__(
        self,
        *,
        start: ndarray,
        stop: ndarray,
        strata: ndarray,
        is_censored: ndarray,
        weights: ndarray,
        subject_counts: ndarray,
        min_group_size: float,
    ) -> None: ...

def find_censoring_groups(
    design: Design, samples: Sequence[CensoringSample], job: Job
) -> list[ndarray | None]: ...

class CoxFitInput:
    def __init__(self, *, outcome: CoxOutcome, folds: Folds, is_tuned: bool) -> None: ...
    def replace_outcome(self, outcome: CoxOutcome) -> CoxFitInput: ...

class Relaxation(Enum):
    NEVER = 0
    ALWAYS = 1
    IF_BETTER = 2

class PenaltyOptions:
    def __init__(
        self,
        *,
        factors: ndarray,
        lower: ndarray,
        upper: ndarray,
        groups: ndarray,
        standardize: bool,
    ) -> None: ...

class SolverOptions:
    def __init__(self, *, tol: float, max_iter: int, accelerate: bool) -> None: ...

class TuningOptions:
    def __init__(
        self,
        *,
        penalty: PenaltyOptions,
        solver: SolverOptions,
        criterion: Criterion,
        max_selected: int,
        relaxation: Relaxation,
        alphas: ndarray | None,
        alpha_count: int,
        alpha_min_ratio: float | None,
    ) -> None: ...

class ConvergenceFailure:
    stage_name: Final[str]
    alpha: Final[float]
    last_alpha: Final[float]
    kkt_error: Final[float]
    iteration_count: Final[int]

class SolverStatistics:
    outer_iteration_count: Final[int]
    sweep_count: Final[int]
    newton_step_count: Final[int]
    rebuild_count: Final[int]

class CoxResult(FitResult):
    baseline: Final[Baseline]
    max_kkt_error: Final[float]
    is_relaxed: Final[bool]
    has_relaxation_failed: Final[bool]
    unchecked_column_count: Final[int]
    failures: Final[list[ConvergenceFailure]]
    statistics: Final[SolverStatistics]

class ElasticNetOptions:
    def __init__(
        self, *, tuning: TuningOptions, l1_ratios: Sequence[float], prefers_ridge: bool
    ) -> None: ...

class ElasticNetResult(CoxResult):
    l1_ratio: Final[float]

class AdaptiveOptions:
    def __init__(
        self,
        *,
        tuning: TuningOptions,
        initial_alpha: float | None,
        ridge: float | None,
        gamma: float | None,
    ) -> None: ...

class AdaptiveResult(CoxResult):
    initial_effects: Final[ndarray]
    adaptive_weights: Final[ndarray]
    initial_alpha: Final[float]
    ridge: Final[float]
    gamma: Final[float]

def fit_cox_elastic_net(
    design: Design, inputs: Sequence[CoxFitInput], options: ElasticNetOptions, job: Job
) -> list[ElasticNetResult]: ...
def fit_cox_adaptive_elastic_net(
    design: Design, inputs: Sequence[CoxFitInput], options: AdaptiveOptions, job: Job
) -> list[AdaptiveResult]: ...
def compute_cox_log_likelihood(
    outcome: CoxOutcome, weights: ndarray, eta: ndarray, job: Job
) -> float: ...

# cox_refit.cpp

class SignedRoots:
    values: Final[ndarray]
    z: Final[ndarray]
    def __init__(self, values: ndarray, z: ndarray) -> None: ...

class CoxCurvature:
    information: Final[ndarray]
    inverse_information: Final[ndarray]
    model_covariance: Final[ndarray]

class LeverageCorrection:
    degrees_of_freedom: Final[float]
    coef_influence: Final[ndarray]

class CoxRefit:
    coef: Final[ndarray]
    covariance: Final[ndarray]
    non_identifiable: Final[NonIdentifiable]
    converged: Final[bool]
    is_sparse: Final[ndarray]
    skewness: Final[ndarray]
    curvature: Final[CoxCurvature]
    correction: Final[LeverageCorrection | None]
    def __init__(
        self,
        *,
        design: Design,
        outcome: CoxOutcome,
        weights: ndarray,
        columns: ndarray,
        units: SamplingUnits,
        has_sampling_weights: bool,
        has_clusters: bool,
        max_iter: int,
        job: Job,
    ) -> None: ...
    def compute_signed_roots(
        self, contrasts: ndarray, design_effects: ndarray, job: Job
    ) -> list[SignedRoots]: ...
    def compute_likelihood_ratio(self, contrasts: ndarray, job: Job) -> float: ...

class CoxDiagnostics:
    baseline: Final[Baseline]
    cumulative_hazard_sums: Final[ndarray]
    baseline_coef_covariances: Final[ndarray]
    martingale_residuals: Final[ndarray]
    deviance_residuals: Final[ndarray]
    score_residuals: Final[ndarray]
    schoenfeld_residuals: Final[ndarray]
    proportional_hazards_test: Final[ScoreTest]

def compute_cox_diagnostics(refit: CoxRefit, job: Job) -> CoxDiagnostics: ...
def compute_hazard_std_errors(
    *,
    curves: ProportionalCurves,
    stratum_starts: ndarray,
    cumulative_sums: ndarray,
    coef_covariances: ndarray,
    covariance: ndarray,
    center_eta: float,
    subjects: Subjects,
    z: ndarray,
    times: ndarray,
    job: Job,
) -> ndarray: ...

# buckley_james.cpp

class BarAlgorithm(Enum):
    COORDINATE = 0
    REWEIGHTED = 1

class BarOptions:
    def __init__(
        self,
        *,
        algorithm: BarAlgorithm,
        factors: ndarray,
        groups: ndarray,
        ridge: float,
        initial_ridge: float,
        standardize: bool,
        tolerance: float,
        max_steps: int,
        criterion: Criterion,
        max_selected: int,
        alphas: ndarray | None,
        alpha_count: int | None,
        alpha_min_ratio: float | None,
    ) -> None: ...

class BarFitInput:
    def __init__(self, *, lower: ndarray, upper: ndarray, folds: Folds) -> None: ...

class ResidualDistribution:
    intercept: Final[float]
    atoms: Final[ndarray]
    survival: Final[ndarray]
    tail_mass: Final[float]

class BarResult(FitResult):
    residual_distribution: Final[ResidualDistribution]
    imputed_response: Final[ndarray]
    ridge: Final[float]
    uses_cross_validation: Final[bool]

def fit_bar(
    design: Design, inputs: Sequence[BarFitInput], options: BarOptions, job: Job
) -> list[BarResult]: ...
def compute_max_coefficient_shift(
    *,
    design: Design,
    columns: ndarray,
    coef: ndarray,
    bounds: tuple[ndarray, ndarray],
    alternative_bounds: tuple[ndarray, ndarray],
    weights: ndarray,
    observation_counts: ndarray,
    job: Job,
) -> float: ...

# buckley_james_refit.cpp

class BuckleyJamesRefit:
    coef: Final[ndarray]
    non_identifiable: Final[NonIdentifiable]
    converged: Final[bool]
    def __init__(
        self,
        *,
        design: Design,
        lower: ndarray,
        upper: ndarray,
        weights: ndarray,
        observation_counts: ndarray,
        columns: ndarray,
        tolerance: float,
        max_steps: int,
        job: Job,
    ) -> None: ...

class BuckleyJamesVariance:
    covariance: Final[ndarray]
    unclustered_covariance: Final[ndarray]
    coef_influence: Final[ndarray]
    knot_logits: Final[ndarray]
    knot_slopes: Final[ndarray]
    is_sparse: Final[ndarray]

class BuckleyJamesDiagnostics:
    residual_distribution: Final[ResidualDistribution]
    martingale_residuals: Final[ndarray]
    deviance_residuals: Final[ndarray]
    homoscedasticity_test: Final[ScoreTest]

def estimate_buckley_james_variance(
    refit: BuckleyJamesRefit, units: SamplingUnits, is_clustered: bool, job: Job
) -> BuckleyJamesVariance: ...
def linearize_buckley_james_offsets(
    refit: BuckleyJamesRefit, variance: BuckleyJamesVariance, offsets: ndarray, job: Job
) -> ndarray: ...
def compute_buckley_james_diagnostics(
    refit: BuckleyJamesRefit, units: SamplingUnits, is_clustered: bool, job: Job
) -> BuckleyJamesDiagnostics: ...
