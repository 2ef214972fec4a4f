"""The optional arguments that have one value per row."""

from collections.abc import Mapping
from typing import NamedTuple

from numpy.typing import ArrayLike

from .fitted_state import FittedState

# The value with which each argument has no effect.
_NEUTRAL_VALUES = frozendict(
    sample_weight="ones",
    groups="a distinct label for each row",
    strata="one label for all rows",
    offset="zeros",
)


class RowArguments(NamedTuple):
    """As the user passed them."""

    sample_weight: ArrayLike | None
    groups: ArrayLike | None
    strata: ArrayLike | None
    offset: ArrayLike | None


def check_row_arguments(
    state: FittedState, arguments: Mapping[str, ArrayLike | None], is_for_curves: bool = False
) -> None:
    """Raise ValueError if one of `arguments` is unsupported, or is None although `fit` had it."""
    state.curves.check_strata_and_offset(arguments.get("strata"), arguments.get("offset"))
    check_required_arguments(state, arguments, is_for_curves)


def check_required_arguments(
    state: FittedState, arguments: Mapping[str, ArrayLike | None], is_for_curves: bool = False
) -> None:
    for name in state.training.fitted_with:
        if name in arguments and arguments[name] is None:
            raise ValueError(_describe_missing_argument(name, is_for_curves))


def _describe_missing_argument(name: str, is_for_curves: bool) -> str:
    message = f"The model was fitted with {name}, but {name} is None. Pass each row's as {name}="
    # A curve needs the baseline of its own stratum, so there is no neutral label.
    if not (is_for_curves and name == "strata"):
        message += f", or {_NEUTRAL_VALUES[name]} to ignore it"
    if is_for_curves:
        return f"{message}."
    return (
        f"{message}. In a search or a pipeline, call "
        "sklearn.set_config(enable_metadata_routing=True) first."
    )
