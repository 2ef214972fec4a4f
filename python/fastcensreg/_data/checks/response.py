"""Responses of a linear model from which nothing can be estimated."""

import numpy as np

_RELATIVE_TOLERANCE = 1e-12
# Outside these limits, the square of the response's range is near underflow or overflow.
_MIN_RANGE = 1e-100
_MAX_RANGE = 1e100


def check_response_varies(lower: np.ndarray, upper: np.ndarray, log_time: bool) -> None:
    """Require two rows whose intervals are disjoint."""
    max_lower = float(lower.max())
    min_upper = float(upper.min())
    if min_upper == np.inf or max_lower == -np.inf:
        side = "right" if min_upper == np.inf else "left"
        raise ValueError(
            f"y has no information: it has 0 events, as all {len(lower):,} rows are "
            f"{side}-censored. Check the coding of the events."
        )
    known_range = max_lower - min_upper
    # A relative error in a time is an absolute error in its logarithm.
    magnitude = max(abs(max_lower), abs(min_upper), 1.0 if log_time else 0.0)
    if not known_range > _RELATIVE_TOLERANCE * magnitude:
        value = np.exp(min_upper) if log_time else min_upper
        raise ValueError(
            f"y has no information: the constant {value:g} fits every row "
            f"({np.count_nonzero(lower == upper):,} events in {len(lower):,} rows). At least two "
            "rows must be known to differ."
        )
    if not _MIN_RANGE < known_range < _MAX_RANGE:
        raise ValueError(
            f"The range of y is {known_range:g}, but must be between {_MIN_RANGE:g} and "
            f"{_MAX_RANGE:g}. Change its unit."
        )
