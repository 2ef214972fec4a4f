"""The saved fields of each estimator. See "Fitted fields" in docs/file-format.md."""

from collections import defaultdict
from collections.abc import Mapping
from enum import Enum, auto
from operator import attrgetter
from types import UnionType
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from .._data.outcome import Cause
from .._data.terms import TermSet
from .._estimators.buckley_james.estimator import BarDetails, BuckleyJamesBAR
from .._estimators.cox.adaptive import AdaptiveDetails, CoxAdaptiveElasticNet
from .._estimators.cox.elastic_net import CoxElasticNet, ElasticNetDetails
from .._estimators.fitted_state import FitDetails, FittedState, SolutionPath, TrainingSummary
from .._estimators.linear_estimator import LinearEstimator
from .._estimators.linear_model import LinearModel
from .._estimators.sparse_vector import SparseVector
from .saved_terms import SavedTerms, export_terms

VERSION = 3


class Length(Enum):
    """What a saved vector has one entry for."""

    SOURCE_COLUMNS = auto()
    COEFFICIENTS = auto()
    REFERENCE_COLUMNS = auto()
    MODEL_COLUMNS = auto()
    CATEGORICALS = auto()
    ALPHAS = auto()
    STRATA = auto()
    STRATA_PLUS_ONE = auto()
    STEPS = auto()
    STEPS_PLUS_ONE = auto()
    TOLERANCES = auto()


class Field(NamedTuple):
    location: str  # in a `FittedState`
    kind: type | UnionType | Length  # the saved value's type or, for a vector, its length
    sparse_fill: float | None = None  # the fill value, if the state holds a `SparseVector`
    allows_infinity: bool = False
    allows_nan: bool = False


class Schema(NamedTuple):
    estimator_type: type[LinearEstimator]
    details_type: type[FitDetails]
    fields: Mapping[str, Field]  # the keys are part of the file format


_COMMON_FIELDS = frozendict(
    encoding=Field("linear.terms", SavedTerms),
    coef=Field("linear.coef", Length.COEFFICIENTS, sparse_fill=0),
    reference_coef=Field("linear.reference_effects", Length.REFERENCE_COLUMNS),
    unseen_coef=Field("linear.unseen_coef", Length.CATEGORICALS),
    means=Field("linear.means", Length.MODEL_COLUMNS, sparse_fill=0),
    deviations=Field("linear.std_devs", Length.MODEL_COLUMNS, sparse_fill=0),
    filled=Field("training.missing_counts", Length.SOURCE_COLUMNS, sparse_fill=0),
    imputes=Field("linear.imputes", bool),
    alleles=Field("linear.alleles", dict),
    alpha=Field("path.alpha", float),
    alphas=Field("path.alphas", Length.ALPHAS),
    coef_path=Field("path.coef", sparse.csr_array),
    criterion_path=Field("path.criterion", Length.ALPHAS, allows_nan=True),
    criterion_std_error=Field("path.criterion_std_error", Length.ALPHAS, allows_nan=True),
    converged=Field("path.converged", bool),
    n_iter=Field("path.iteration_count", int),
    n_rows=Field("training.row_count", int | None),
    n_events=Field("training.event_count", int | None),
    strata=Field("curves.strata", list | None),
    cause=Field("training.cause", list | None),
    fitted_with=Field("training.fitted_with", list),
    follow_up=Field("curves.follow_up_end", Length.STRATA, allows_infinity=True),
    time_tolerance=Field("curves.time_tolerance", Length.TOLERANCES),
)
_COX_FIELDS = _COMMON_FIELDS | frozendict(
    kkt_error=Field("details.kkt_error", float, allows_nan=True),
    relax=Field("details.is_relaxed", bool),
    baseline_times=Field("curves.times", Length.STEPS),
    baseline_log_hazard=Field("curves.log_cumulative_hazard", Length.STEPS),
    baseline_starts=Field("curves.stratum_starts", Length.STRATA_PLUS_ONE),
    log_tail_rate=Field("curves.log_tail_rate", Length.STRATA, allows_infinity=True),
)
_ELASTIC_NET_FIELDS = _COX_FIELDS | frozendict(l1_ratio=Field("details.l1_ratio", float))
_ADAPTIVE_FIELDS = _COX_FIELDS | frozendict(
    initial_coef=Field("details.initial_coef", Length.COEFFICIENTS, sparse_fill=0),
    adaptive_weights=Field(
        "details.adaptive_weights", Length.COEFFICIENTS, sparse_fill=np.inf, allows_infinity=True
    ),
    initial_alpha=Field("details.initial_alpha", float, allows_infinity=True),
    ridge=Field("details.ridge", float),
    gamma=Field("details.gamma", float),
)
_BAR_FIELDS = _COMMON_FIELDS | frozendict(
    intercept=Field("curves.intercept", float),
    tail_mass=Field("details.tail_mass", float),
    rounding=Field("details.rounding", str | None),
    log_time=Field("curves.is_log_time", bool),
    criterion=Field("details.criterion", str),
    ridge=Field("details.ridge", float),
    residuals=Field("curves.atoms", Length.STEPS, allows_infinity=True),
    residual_survival=Field("curves.survival", Length.STEPS_PLUS_ONE),
)
SCHEMAS = frozendict(
    CoxElasticNet=Schema(CoxElasticNet, ElasticNetDetails, _ELASTIC_NET_FIELDS),
    CoxAdaptiveElasticNet=Schema(CoxAdaptiveElasticNet, AdaptiveDetails, _ADAPTIVE_FIELDS),
    BuckleyJamesBAR=Schema(BuckleyJamesBAR, BarDetails, _BAR_FIELDS),
)


def export_state(schema: Schema, state: FittedState) -> dict[str, Any]:
    values = {}
    for key, field in schema.fields.items():
        value = attrgetter(field.location)(state)
        values[key] = value if field.sparse_fill is None else value.to_dense()
    values["encoding"] = export_terms(state.linear.terms)
    if state.training.cause is not None:
        values["cause"] = list(state.training.cause)
    return values


def import_state(schema: Schema, values: dict[str, Any], terms: TermSet) -> FittedState:
    """`values` must have been validated. `terms` are those of its column encoding."""
    cause = None if values["cause"] is None else Cause(*values["cause"])
    values = values | {"encoding": terms.packed, "cause": cause}
    parts: dict[str, dict[str, Any]] = defaultdict(dict)
    for key, field in schema.fields.items():
        value = values[key]
        if field.sparse_fill is not None:
            value = SparseVector.from_dense(value, field.sparse_fill)
        part_name, field_name = field.location.split(".")
        parts[part_name][field_name] = value
    return FittedState(
        linear=LinearModel(**parts["linear"]),
        curves=schema.estimator_type._curves_type(**parts["curves"]),
        path=SolutionPath(**parts["path"]),
        training=TrainingSummary(**parts["training"]),
        details=schema.details_type(**parts["details"]),
    )
