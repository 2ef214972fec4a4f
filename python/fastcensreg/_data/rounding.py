"""Event times that were rounded to a grid, as the intervals that they represent."""

import math
from typing import NamedTuple
lazy from statistics import NormalDist

import numpy as np

from .outcome import Outcome
from .weights import Weights

# Rounding attenuates a slope by a fraction of about mean(step / (2 * time)). rounding="auto"
# corrects a bias above both this fraction and this many standard errors.
_MIN_BIAS = 0.005
_MIN_BIAS_IN_STD_ERRORS = 0.25
# The step is estimated from the frequent times: those with this fraction of the typical count.
_MIN_RELATIVE_COUNT = 0.2
# Spacings may deviate from multiples of the step by floating-point error or, if the frequent times
# do so too, by up to the larger fraction. That allows for calendar months.
_MIN_STEP_TOLERANCE = 1e-4
_MAX_STEP_TOLERANCE = 0.12
# A regular grid has this fraction of the events, and too many times for a coincidence.
_MIN_REGULAR_FRACTION = 0.9
_MIN_REGULAR_TIME_COUNT = 5
# The mean number of events per distinct time that a fine and a coarse grid need.
_MIN_FINE_TIE_SIZE = 1.2
_MIN_COARSE_TIE_SIZE = 10
# Between two times with this many events each, an empty grid cell is improbable.
_ADJACENT_EVENT_THRESHOLD = 5
# A direction is excluded if it makes the absence of events at 0 less probable than this.
_EXCLUSION_LEVEL = 0.01
# The fraction of a grid cell that precedes its time.
_FRACTION_BEFORE = frozendict(up=1, nearest=0.5, down=0)


class Bounds(NamedTuple):
    lower: np.ndarray
    upper: np.ndarray


class _Grid(NamedTuple):
    times: np.ndarray  # distinct and ascending
    event_counts: np.ndarray
    step: float
    widths: np.ndarray  # of the cell before each time, and of the cell after the last


def convert_rounded_times(outcome: Outcome, weights: Weights, rounding: str) -> dict[str, Bounds]:
    """Return the bounds for each possible rounding direction, with the one to fit first.

    The result is empty if the times are exact. Censoring times, and event times that are off the
    grid, are unchanged.
    """
    row_counts = weights.row_counts
    rows = np.flatnonzero(outcome.is_exact & (row_counts > 0))
    event_times = outcome.lower[rows]
    time_count = np.count_nonzero(np.diff(np.sort(event_times))) + 1
    has_ties = row_counts[rows].sum() >= _MIN_FINE_TIE_SIZE * time_count
    if time_count < 2 or (rounding == "auto" and not has_ties):
        return {}

    times, time_codes = np.unique(event_times, return_inverse=True)
    event_counts = np.bincount(time_codes, row_counts[rows])
    is_on_grid, is_regular = _find_grid_times(times, event_counts)
    if not is_on_grid.any():
        if rounding == "auto":
            return {}
        is_on_grid[:] = True
    grid = _build_grid(times[is_on_grid], event_counts[is_on_grid])
    directions = [rounding]
    if rounding == "auto":
        directions = _find_directions(outcome, grid, is_regular, row_counts.sum())

    rows = rows[is_on_grid[time_codes]]
    cell_indices = grid.times.searchsorted(outcome.lower[rows])
    readings = {}
    for direction in directions:
        cells = _compute_cells(grid, direction)
        readings[direction] = bounds = Bounds(outcome.lower.copy(), outcome.upper.copy())
        bounds.lower[rows] = cells.lower[cell_indices]
        bounds.upper[rows] = cells.upper[cell_indices]
    return readings


def _compute_quantile(values: np.ndarray, probability: float, weights: np.ndarray) -> float:
    return float(np.quantile(values, probability, weights=weights, method="inverted_cdf"))


def _count_pair_events(event_counts: np.ndarray) -> np.ndarray:
    """The weight of each spacing between consecutive times."""
    return np.minimum(event_counts[:-1], event_counts[1:])


def _find_grid_times(times: np.ndarray, event_counts: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return which times are on a grid, and whether it is evenly spaced."""
    typical_count = _compute_quantile(event_counts, 0.5, event_counts)
    min_count = min(_MIN_RELATIVE_COUNT * typical_count, np.sort(event_counts)[-2])
    is_frequent = event_counts >= min_count
    is_multiple = _mark_step_multiples(times, times[is_frequent], event_counts[is_frequent])
    is_coarse = event_counts[is_frequent].mean() >= _MIN_COARSE_TIE_SIZE
    if is_coarse:
        if is_multiple[is_frequent].all():
            return is_multiple, True
        return is_frequent | (event_counts > 1), False
    is_regular = (
        event_counts[is_multiple].sum() >= _MIN_REGULAR_FRACTION * event_counts.sum()
        and is_multiple.sum() >= _MIN_REGULAR_TIME_COUNT
    )
    return is_multiple & is_regular, bool(is_regular)


def _mark_step_multiples(
    times: np.ndarray, frequent_times: np.ndarray, frequent_counts: np.ndarray
) -> np.ndarray:
    """Mark the times that are a whole number of steps from the previous or next frequent time."""
    spacings = np.diff(frequent_times)
    pair_counts = _count_pair_events(frequent_counts)
    step = _compute_quantile(spacings, 0.5, pair_counts)

    def compute_deviations(distances: np.ndarray) -> np.ndarray:
        multiples = step * np.rint(distances / step).clip(1)
        return np.abs(distances - multiples) / multiples

    jitter = _compute_quantile(compute_deviations(spacings), _MIN_REGULAR_FRACTION, pair_counts)
    tolerance = np.clip(2 * jitter, _MIN_STEP_TOLERANCE, _MAX_STEP_TOLERANCE)
    neighbours = np.pad(frequent_times, 1, constant_values=np.nan)
    previous_times = neighbours[frequent_times.searchsorted(times)]
    next_times = neighbours[frequent_times.searchsorted(times, "right") + 1]
    deviations = compute_deviations(np.array([times - previous_times, next_times - times]))
    return (deviations <= tolerance).any(axis=0)


def _build_grid(times: np.ndarray, event_counts: np.ndarray) -> _Grid:
    spacings = np.diff(times)
    pair_counts = _count_pair_events(event_counts)
    step = _compute_quantile(spacings, 0.5, pair_counts)
    widths = np.where(
        pair_counts >= _ADJACENT_EVENT_THRESHOLD, spacings, np.minimum(spacings, step)
    )
    return _Grid(times, event_counts, step, np.pad(widths, 1, "edge"))


def _find_directions(
    outcome: Outcome, grid: _Grid, is_regular: bool, row_count: float
) -> list[str]:
    """Return the directions that the times allow, or none if the grid is too fine to matter."""
    times, event_counts, _, widths = grid
    event_count = event_counts.sum()
    lower_widths = widths[:-1]
    relative_widths = lower_widths / times.clip(min=lower_widths)
    bias = event_counts @ relative_widths / (2 * event_count)
    is_biased = bias > max(_MIN_BIAS, _MIN_BIAS_IN_STD_ERRORS / np.sqrt(event_count))
    # Two or three intervals alone don't identify the distribution of the times within them.
    is_identified = outcome.lower.max() > times[0] and (
        len(times) > 3 or not outcome.is_exact.all()
    )
    if not (is_biased and is_identified):
        return []

    first_time_in_steps = round(2 * times[0] / widths[0]) / 2
    is_measurement = (outcome.lower == -np.inf).any() and (outcome.upper < np.inf).all()
    if is_measurement:
        return ["nearest"]
    if times[0] == 0:
        return ["down", "nearest"]
    if not is_regular:  # an event is recorded at the next visit
        return ["up"]
    if first_time_in_steps < 1:  # the midpoints of periods
        return ["nearest"]
    if first_time_in_steps > 1:
        return ["nearest", "up", "down"]
    max_zero_count = -math.log(_EXCLUSION_LEVEL)
    return [
        direction
        for direction in ("nearest", "up", "down")
        if _predict_zero_count(grid, direction, row_count) <= max_zero_count
    ]


def _predict_zero_count(grid: _Grid, direction: str, row_count: float) -> float:
    """Return the expected number of events before the first cell.

    It extrapolates from the first two cells by a lognormal distribution, which has a thinner left
    tail than the Weibull or the log-logistic, and so is the least likely to exclude a direction.
    """
    cells = _compute_cells(grid, direction)
    if cells.lower[0] <= 0:
        return 0
    normal = NormalDist()
    first_z, second_z = map(normal.inv_cdf, grid.event_counts[:2].cumsum() / (row_count + 1))
    slope = (second_z - first_z) / math.log(cells.upper[1] / cells.upper[0])
    return row_count * normal.cdf(first_z - slope * math.log(cells.upper[0] / cells.lower[0]))


def _compute_cells(grid: _Grid, direction: str) -> Bounds:
    fraction_before = _FRACTION_BEFORE[direction]
    starts = grid.times - fraction_before * grid.widths[:-1]
    ends = grid.times + (1 - fraction_before) * grid.widths[1:]
    # Adjacent cells must meet exactly, or Turnbull's estimator would put mass in their overlap.
    is_adjacent = grid.widths[1:-1] == np.diff(grid.times)
    starts[1:] = np.where(is_adjacent, ends[:-1], starts[1:])
    starts[np.abs(starts) < _MAX_STEP_TOLERANCE * grid.step] = 0
    return Bounds(starts, ends)
