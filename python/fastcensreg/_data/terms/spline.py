"""The nonlinear term of a natural cubic spline."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy.interpolate import CubicSpline

from .base import Effect, NumericSource, SpecialTerm, TermPenalty

# A basis function with a smaller weighted norm after orthogonalisation is linearly dependent.
_MIN_SINGULAR_VALUE = 1e-6


@dataclass(frozen=True, kw_only=True)
class SplineTerm(SpecialTerm):
    """The nonlinear basis functions. With the source's linear term, they span the spline."""

    knots: np.ndarray
    basis: np.ndarray  # knots by basis functions: their values there
    quartiles: list[float]  # lower and upper, of the weighted training values

    penalty = TermPenalty(grouping="always", inherits_bounds=False)
    is_derived = True

    @property
    def coef_count(self) -> int:
        return self.basis.shape[1]

    @property
    def curve_columns(self) -> np.ndarray:
        """The model columns of the entire curve: the linear term, and this one."""
        return np.arange(self.columns.start - 1, self.columns.stop)

    def evaluate_curve_basis(self, x: np.ndarray) -> np.ndarray:
        """Return the values of `curve_columns` at `x`."""
        return np.column_stack([x, _build_natural_spline(self.knots, self.basis)(x)])

    def get_names(self, separator: str) -> list[str]:
        return [f"{self.label}: bend {number}" for number in range(1, self.coef_count + 1)]

    def compute_columns(self, *sources: NumericSource) -> np.ndarray:
        [source] = sources
        # Non-finite values are reported for the linear term, and ignored in rows of weight 0.
        x = np.nan_to_num(source.get_values(), posinf=0, neginf=0)
        return _build_natural_spline(self.knots, self.basis)(x)

    def build_effect(self, coef: np.ndarray, unseen_coef: float) -> Effect:
        spline = _build_natural_spline(self.knots, self.basis @ coef)
        return lambda source: spline(source.get_values())

    def get_saved_fields(self) -> dict[str, Any]:
        return {"splines": np.column_stack([self.knots, self.basis]), "quartiles": self.quartiles}


def compute_nonlinear_basis(knots: np.ndarray, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return basis functions that are orthonormal, and orthogonal to 1 and x, under `weights`.

    The linear term can then be selected alone, and the group penalty is invariant to the basis.
    """
    identity = np.eye(len(knots))
    root_weights = np.sqrt(weights / weights.sum())[:, None]
    # Maps a spline's values at the knots to its weighted values at x.
    evaluation = root_weights * _build_natural_spline(knots, identity)(x)
    linear = np.vander((knots - knots[0]) / np.ptp(knots), 2)
    interior = identity[:, 1:-1]
    basis = interior - linear @ np.linalg.lstsq(evaluation @ linear, evaluation @ interior)[0]
    _, singular_values, right_vectors = np.linalg.svd(evaluation @ basis, full_matrices=False)
    whitening = right_vectors.T / np.maximum(singular_values, _MIN_SINGULAR_VALUE)
    basis = basis @ whitening[:, singular_values > _MIN_SINGULAR_VALUE]
    return basis * np.copysign(1, basis[-1])  # the signs of singular vectors are arbitrary


def _build_natural_spline(
    knots: np.ndarray, values: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """Interpolate `values`, and extrapolate linearly where `CubicSpline` would do so cubically."""
    interior = CubicSpline(knots, values, bc_type="natural")
    boundary_slopes = interior(knots[[0, -1]], 1)

    def evaluate(x: np.ndarray) -> np.ndarray:
        x = np.asarray(x, float)
        clipped = x.clip(knots[0], knots[-1])
        result = interior(clipped)
        if (rows := np.flatnonzero(x != clipped)).size:
            excess = x[rows] - clipped[rows]
            slopes = boundary_slopes[(excess > 0).astype(np.intp)]
            with np.errstate(over="ignore"):  # callers check that the result is finite
                result[rows] += (slopes.T * excess).T
        return result

    return evaluate
