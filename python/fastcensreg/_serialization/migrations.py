"""Upgrades from each older format version to the next. See docs/file-format.md.

Version 1 stored neither the end of follow-up nor the tail hazard. Those fields are null in its
upgraded form, and a fitted state has neutral values for them.
"""

from typing import Any

import numpy as np

from .saved_terms import import_terms
from .validation import check_saved_terms, count_strata

# The values of the later parameters that give the behaviour of version 1.
_ADDED_PARAMETERS = frozendict(
    weight_type=None, rounding=None, feature_groups=None, relax=False, splines=None, missing="error"
)
_NULLABLE_KEYS = "follow_up", "log_tail_rate"


def upgrade_version_1(
    parameters: dict[str, Any], values: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the parameters and the fitted fields in their version 2 form."""
    values = {key.strip("_"): value for key, value in values.items()}
    check_saved_terms(values["encoding"])
    terms = import_terms(values["encoding"])
    reference_zeros = np.zeros(terms.column_count - terms.coef_count)
    values |= dict.fromkeys([*_NULLABLE_KEYS, "cause", "rounding", "n_rows", "n_events"])
    values |= {
        "reference_coef": reference_zeros,
        "unseen_coef": np.zeros(len(terms.categoricals)),
        "means": np.zeros(terms.column_count),
        "deviations": np.append(values["deviations"], reference_zeros),
        "filled": np.zeros(terms.source_count, np.int64),
        "imputes": False,
        "alleles": {},
        "time_tolerance": np.array([1e-12, 0]),
        "relax": False,
    }
    # Version 1 did not tune these parameters.
    if "intercept" in values:
        values["criterion"] = parameters["criterion"]
        values["ridge"] = float(parameters["ridge"])
    elif "l1_ratio" in parameters:
        values["l1_ratio"] = float(parameters["l1_ratio"])
    return dict(_ADDED_PARAMETERS) | parameters, values


def upgrade_version_2(
    parameters: dict[str, Any], values: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a linear model's parameters and fitted fields in their version 3 form."""
    values = {key: value for key, value in values.items() if key != "trace"}
    if values["cause"] is not None:
        values["cause"] = [*values["cause"], "marginal"]
    return parameters, values


def has_null_fields(values: dict[str, Any]) -> bool:
    return values["follow_up"] is None


def fill_null_fields(values: dict[str, Any]) -> dict[str, Any]:
    """With these values, no time is after follow-up."""
    stratum_count = count_strata(values)
    return values | {
        "follow_up": np.full(stratum_count, np.inf),
        "log_tail_rate": np.full(stratum_count, -np.inf),
    }


def restore_null_fields(values: dict[str, Any]) -> dict[str, Any]:
    """Invert `fill_null_fields`."""
    return values | {key: None for key in _NULLABLE_KEYS if key in values}
