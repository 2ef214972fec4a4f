"""Validation rules for parameters."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

type RandomState = int | np.random.Generator | np.random.RandomState | None

_MAX_SPLINE_DEGREES = 50


class Rule(NamedTuple):
    is_valid: Callable[[Any], bool]
    description: str

    def check(self, name: str, value: object) -> None:
        if not self.is_valid(value):
            raise ValueError(f"{name} must be {self.description}, not {value!r}.")


@dataclass(frozen=True)
class UnsavedParameter:
    """In a loaded model, the placeholder for a parameter that the file format can't store."""

    type_name: str

    def __repr__(self) -> str:
        return f"<not saved: {self.type_name}>"


def allow_number(low: float, high: float = math.inf, *, strict: bool = False) -> Rule:
    """Allow a finite number in [low, high] or, if `strict`, in (low, high)."""

    def is_valid(value: Any) -> bool:
        # The concrete types come first, because an abstract isinstance is slow.
        if not isinstance(value, float | int | Real) or not math.isfinite(value):
            return False
        return low < float(value) < high if strict else low <= float(value) <= high

    description = f"a number above {low:g}" if strict else f"a number of at least {low:g}"
    if high < math.inf:
        description += f" and below {high:g}" if strict else f" and at most {high:g}"
    return Rule(is_valid, description)


def allow_integer(low: int) -> Rule:
    """Allow an integer from `low` to the maximum of the core's int."""
    return Rule(
        lambda value: isinstance(value, int | Integral) and low <= int(value) < 2**31,
        f"an integer of at least {low} (and below 2**31)",
    )


def allow_options(*options: str) -> Rule:
    return Rule(
        lambda value: isinstance(value, str) and value in options,
        "one of " + ", ".join(map(repr, options)),
    )


def allow_none_or(rule: Rule) -> Rule:
    return Rule(lambda value: value is None or rule.is_valid(value), f"None or {rule.description}")


def allow_any(*rules: Rule) -> Rule:
    return Rule(
        lambda value: any(rule.is_valid(value) for rule in rules),
        ", or ".join(rule.description for rule in rules),
    )


def allow_sequence(rule: Rule) -> Rule:
    return Rule(
        lambda value: np.ndim(value) == 1 and len(value) > 0 and all(map(rule.is_valid, value)),
        "a sequence of them",
    )


def _is_valid_feature_groups(value: object) -> bool:
    if isinstance(value, Mapping):
        return all(isinstance(members, Iterable | Integral) for members in value.values())
    return value is None or allow_options("terms").is_valid(value)


def _is_valid_splines(value: object) -> bool:
    if isinstance(value, Mapping):
        return all(
            isinstance(degrees, Integral) and 1 <= int(degrees) <= _MAX_SPLINE_DEGREES
            for degrees in value.values()
        )
    return value is None or allow_options("auto").is_valid(value)


def _is_valid_random_state(value: object) -> bool:
    if isinstance(value, np.random.Generator | np.random.RandomState | None):
        return True
    return isinstance(value, Integral) and int(value) >= 0


BOOLEAN = Rule(lambda value: isinstance(value, bool | np.bool_), "True or False")
FEATURE_GROUPS = Rule(_is_valid_feature_groups, "None, 'terms' or a dict of lists of columns")
SPLINES = Rule(
    _is_valid_splines,
    f"None, 'auto' or a dict of degrees of freedom, from 1 to {_MAX_SPLINE_DEGREES}, by column",
)
N_JOBS = Rule(
    lambda value: value is None or (isinstance(value, Integral) and value != 0),
    "None or an integer other than 0",
)
RANDOM_STATE = Rule(_is_valid_random_state, "None, an integer of at least 0 or a NumPy generator")


def read_alphas(alpha: ArrayLike | None) -> np.ndarray | None:
    """Return the distinct values in descending order, or None for an automatic grid."""
    if alpha is None:
        return None
    alphas = np.atleast_1d(alpha)
    is_numeric_vector = alphas.dtype.kind in "iuf" and alphas.ndim == 1 and alphas.size > 0
    if not (is_numeric_vector and (np.isfinite(alphas) & (alphas >= 0)).all()):
        raise ValueError(
            f"alpha must be None, a number of at least 0 or a sequence of them, not {alpha!r}."
        )
    if alphas.size > 1:
        alphas = np.unique(alphas)[::-1]
    return alphas.astype(np.float64)


def make_rng(random_state: RandomState) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng(random_state)
