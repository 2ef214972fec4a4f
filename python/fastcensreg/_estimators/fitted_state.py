"""Everything that `fit` computes, as one immutable value."""

from copy import replace
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Self, overload

import numpy as np
from scipy import sparse

from .._data.outcome import Cause
from .curves import CurveModel
from .linear_model import LinearModel
from .sparse_vector import SparseVector
lazy from .linear_estimator import LinearEstimator


@dataclass(frozen=True, kw_only=True)
class SolutionPath:
    alpha: float  # the selected one
    alphas: np.ndarray
    coef: sparse.csr_array  # alphas by coefficients
    criterion: np.ndarray
    criterion_std_error: np.ndarray
    converged: bool
    iteration_count: int


@dataclass(frozen=True, kw_only=True)
class TrainingSummary:
    row_count: int | None
    event_count: int | None
    cause: Cause | None  # if the model is part of a competing-risks model
    fitted_with: list[str]  # the names of the optional arguments that `fit` received
    missing_counts: SparseVector  # by source column; 0 if the model doesn't use it
    solver_statistics: dict[str, float] | None = None  # not saved


@dataclass(frozen=True, kw_only=True)
class FitDetails:
    """The base class of the results that only one family or one estimator has."""


@dataclass(frozen=True, kw_only=True)
class FittedState[Curves: CurveModel = CurveModel]:
    linear: LinearModel
    curves: Curves
    path: SolutionPath
    training: TrainingSummary
    details: FitDetails

    @property
    def is_subdistribution(self) -> bool:
        """Whether this is a Fine-Gray model, whose curves are 1 - cumulative incidence."""
        cause = self.training.cause
        return cause is not None and cause.is_subdistribution

    def replace_fields(self, part_name: str, **changes: Any) -> FittedState[Curves]:
        """Return a copy in which these fields of one part are replaced."""
        return replace(self, **{part_name: replace(getattr(self, part_name), **changes)})


class FittedAttribute[Value]:
    """An estimator's attribute that is a field of its fitted state, such as "path.alpha".

    A `SparseVector` is read and assigned as a dense vector. With `is_optional`, the attribute
    doesn't exist while the field is None.
    """

    def __init__(self, field_path: str, *, is_optional: bool = False) -> None:
        self._part_name, self._field_name = field_path.split(".")
        self._get_field = attrgetter(field_path)
        self._is_optional = is_optional

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, estimator: None, owner: type) -> Self: ...
    @overload
    def __get__(self, estimator: LinearEstimator, owner: type) -> Value: ...
    def __get__(self, estimator: LinearEstimator | None, owner: type) -> Any:
        if estimator is None:
            return self
        value = self._get_field(estimator._get_state())
        if value is None and self._is_optional:
            raise AttributeError(f"{self._name} is not stored in a saved model. Call fit again.")
        return value.to_dense() if isinstance(value, SparseVector) else value

    def __set__(self, estimator: LinearEstimator, value: Any) -> None:
        state = estimator._get_state()
        if isinstance(previous := self._get_field(state), SparseVector):
            value = SparseVector.from_dense(value, previous.fill_value)
        estimator._state_ = state.replace_fields(self._part_name, **{self._field_name: value})
