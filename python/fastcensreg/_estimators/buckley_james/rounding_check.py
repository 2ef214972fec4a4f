"""The check that a fit doesn't depend on a rounding direction that the times leave open."""

from ..._data.response import Response
from ..._native import Job, core

_MAX_SHIFT_IN_STD_ERRORS = 0.5


def check_rounding_direction(response: Response, result: core.BarResult, job: Job) -> None:
    if not response.alternatives:
        return
    best_index = result.selection.best_index
    entries = slice(*result.row_starts[best_index : best_index + 2].tolist())
    columns = result.columns[entries]
    data = response.data
    for direction, bounds in response.alternatives.items():
        shift = core.compute_max_coefficient_shift(
            design=data.covariates.design,
            columns=columns,
            coef=result.values[entries] * data.covariates.scale[columns],
            bounds=(response.lower, response.upper),
            alternative_bounds=bounds,
            weights=data.weights.effective_counts,
            observation_counts=data.weights.row_counts,
            job=job,
        )
        if shift > _MAX_SHIFT_IN_STD_ERRORS:
            raise ValueError(
                "The event times lie on a grid, and don't show how they were rounded to it. A "
                f"coefficient differs by {shift:.2g} standard errors between "
                f"rounding={response.rounding!r} and rounding={direction!r}. Set rounding='up' if "
                "a time counts the periods begun, 'down' if it counts those completed, 'nearest' "
                "if it is a difference of two dates or the nearest value, or None if it is exact."
            )
