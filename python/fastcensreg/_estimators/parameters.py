"""The parameters that all linear estimators have."""

from .._data.parameters import (
    BOOLEAN,
    FEATURE_GROUPS,
    N_JOBS,
    RANDOM_STATE,
    SPLINES,
    UnsavedParameter,
    allow_integer,
    allow_none_or,
    allow_number,
    allow_options,
    read_alphas,
)
from .tuning import CRITERIA
lazy from .linear_estimator import LinearEstimator

COMMON_RULES = frozendict(
    n_alphas=allow_integer(1),
    alpha_min_ratio=allow_none_or(allow_number(0, 1, strict=True)),
    criterion=allow_options(*CRITERIA),
    random_state=RANDOM_STATE,
    weight_type=allow_none_or(allow_options("frequency", "sampling")),
    feature_groups=FEATURE_GROUPS,
    splines=SPLINES,
    missing=allow_options("error", "impute", "indicator"),
    standardize=BOOLEAN,
    tol=allow_number(0, strict=True),
    max_iter=allow_integer(1),
    n_jobs=N_JOBS,
    progress=BOOLEAN,
)


def check_parameters(estimator: LinearEstimator, will_fit: bool) -> None:
    parameters = vars(estimator)
    unsaved_names = [name for name in parameters if type(parameters[name]) is UnsavedParameter]
    if unsaved_names and will_fit:
        name = unsaved_names[0]
        raise ValueError(
            f"{name} is {getattr(estimator, name)!r}. Call set_params({name}=...) before fit."
        )
    for name, rule in estimator._parameter_rules.items():
        if name not in unsaved_names:
            rule.check(name, getattr(estimator, name))
    read_alphas(estimator.alpha)
