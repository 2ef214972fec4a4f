"""The plots of `Report` and `Evaluation`."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..._data.labels import Label
from ..._inference.wald import Interval
from ..effect_scale import EffectScale
from ..page import Line, format_interval, format_level
from .style import (
    LITERAL_TEXT,
    MAX_LEGEND_SIZE,
    add_legend,
    get_or_create_axes,
    set_log_ticks,
    set_row_labels,
    shorten_labels,
)

_MAX_FOREST_LINES = 60
# A ratio with a smaller lower limit is treated as divergent.
_MIN_LOWER_RATIO = 1e-4
_MAX_PLOTTED_RATIO = 1e6
_RUG_HEIGHT = 0.03  # as a fraction of the height of the axes
_BAND_POINT_COUNT = 400
# Without an end of follow-up, a band ends at this quantile of the curve's step times.
_BAND_END_QUANTILE_LEVEL = 0.98


def plot_forest(lines: list[Line], scale: EffectScale, level: float, ax: Axes | None) -> Axes:
    if len(lines) > _MAX_FOREST_LINES:
        raise ValueError(
            f"A forest plot has at most {_MAX_FOREST_LINES} rows, but this one needs "
            f"{len(lines):,}. Plot one column with plot_effect, or fit a smaller model."
        )
    ax = get_or_create_axes(ax, height=max(1.1 + 0.27 * len(lines), 2))
    null_interval = [scale.null_value] * 3
    intervals = np.reshape([line.interval or null_interval for line in lines], (-1, 3))
    left, right = _compute_forest_limits(intervals, scale)
    estimates, lower, upper = intervals.clip(left, right).T
    estimated = [row for row, line in enumerate(lines) if line.interval]
    references = [row for row, line in enumerate(lines) if line.note.endswith("reference")]

    ax.axvline(scale.null_value, color="0.5", linewidth=0.8)
    ax.hlines(estimated, lower[estimated], upper[estimated], color="black", linewidth=1.2)
    ax.plot(estimates[estimated], estimated, "s", color="black", markersize=5)
    ax.plot(estimates[references], references, "s", color="0.4", markersize=5, mfc="white")
    ax.set_xscale("log" if scale.is_ratio else "linear")
    ax.set_xlim(left, right)
    ax.set_xlabel(f"{scale.name}, with {format_level(level)}")
    if scale.is_ratio:
        set_log_ticks(ax.xaxis, left, right)
    if not lines:
        ax.set_title("No variable was selected")
    _label_forest_rows(ax, lines)
    return ax


def _compute_forest_limits(intervals: np.ndarray, scale: EffectScale) -> np.ndarray:
    """Return x limits that cover the null value and every interval that is not divergent."""
    is_bounded = np.isfinite(intervals).all(axis=1)
    if scale.is_ratio:
        is_bounded &= intervals[:, 1] > _MIN_LOWER_RATIO
    values = np.append(intervals[is_bounded], scale.null_value)
    coefs = np.log(values) if scale.is_ratio else values
    margin = 0.06 * np.ptp(coefs) or 0.5
    return scale.convert_coef([coefs.min() - margin, coefs.max() + margin])


def _label_forest_rows(ax: Axes, lines: list[Line]) -> None:
    """Put the names on the left axis, and the formatted intervals on the right."""
    names = shorten_labels(line.label for line in lines)
    for row, line in enumerate(lines):
        if line.contrast:
            names[row] += f" ({line.contrast})"
    set_row_labels(ax, names)
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)

    right_axis = ax.secondary_yaxis("right")
    right_axis.set_yticks(range(len(lines)), list(map(_format_result, lines)), fontsize="small")
    right_axis.tick_params(axis="y", length=0)
    right_axis.spines["right"].set_visible(False)


def _format_result(line: Line) -> str:
    if line.interval is None:
        return line.note
    estimate, limits = format_interval(line.interval)
    return f"{estimate} ({limits})"


def plot_effect(
    x: np.ndarray,
    band: Interval[np.ndarray],
    label: Label,
    reference: float,
    rug: np.ndarray,
    scale: EffectScale,
    ax: Axes | None,
) -> Axes:
    """`band` is the difference in the linear predictor between `x` and `reference`."""
    ax = get_or_create_axes(ax)
    effects = np.asarray(scale.convert_coef(band))
    if scale.is_ratio:  # at an outlier a ratio can overflow, so it is clipped outside the axes
        effects = effects.clip(_MAX_PLOTTED_RATIO**-2, _MAX_PLOTTED_RATIO**2)
    estimate, lower, upper = effects
    ax.axhline(scale.null_value, color="0.5", linewidth=0.8)
    ax.fill_between(x, lower, upper, alpha=0.2, linewidth=0)
    ax.plot(x, estimate)
    ax.vlines(rug, 0, _RUG_HEIGHT, transform=ax.get_xaxis_transform(), color="0.2", linewidth=0.6)
    ax.set_xlabel(shorten_labels([label])[0], **LITERAL_TEXT)
    ax.set_ylabel(f"{scale.name} against {reference:.4g}")
    ax.margins(x=0.01, y=2 * _RUG_HEIGHT)
    if scale.is_ratio:
        ax.set_yscale("log")
        ax.set_ylim(*np.clip(ax.get_ylim(), 1 / _MAX_PLOTTED_RATIO, _MAX_PLOTTED_RATIO))
        set_log_ticks(ax.yaxis, *ax.get_ylim())
    return ax


def build_band_times(curves: np.ndarray) -> np.ndarray:
    """Return one row of times for each survival function: its steps, or a grid if it has many."""
    if not 0 < len(curves) <= MAX_LEGEND_SIZE:
        raise ValueError(
            f"X must have 1 to {MAX_LEGEND_SIZE} rows for a plot with confidence bands, but has "
            f"{len(curves):,}. The estimator's plot_survival draws more, without bands."
        )
    rows = []
    for curve in curves:
        times = np.append(0.0, curve.x)
        end = curve._end_time
        if end == np.inf:
            end = np.quantile(times, _BAND_END_QUANTILE_LEVEL)
        times = np.union1d(times[times <= end], end)
        if len(times) > _BAND_POINT_COUNT:
            times = np.linspace(times[0], end, _BAND_POINT_COUNT)
        rows.append(np.pad(times, (0, _BAND_POINT_COUNT - len(times)), "edge"))
    return np.array(rows)


def plot_bands(
    times: np.ndarray,
    bands: Interval[np.ndarray],
    labels: Iterable[object],
    y_label: str,
    ax: Axes | None,
) -> Axes:
    """`times` and the arrays of `bands` have one row per curve."""
    ax = get_or_create_axes(ax)
    handles = []
    for curve_times, estimate, lower, upper in zip(times, *bands, strict=True):
        [handle] = ax.step(curve_times, estimate, where="post")
        handles.append(handle)
        color = handle.get_color()
        ax.fill_between(
            curve_times, lower, upper, step="post", color=color, alpha=0.18, linewidth=0
        )
    top = min(1.1 * bands.upper.max(), 1.02)
    ax.set(xlabel="time", ylim=(0, top or 1))
    ax.set_ylabel(y_label, **LITERAL_TEXT)
    ax.margins(x=0)
    if len(handles) > 1:
        add_legend(ax, handles, labels, "row")
    return ax


def plot_calibration(table: pd.DataFrame, time: float, level: float, ax: Axes | None) -> Axes:
    ax = get_or_create_axes(ax, height=4.8, width=5)
    limits = (0, min(1.08 * table.to_numpy().max(), 1))
    ax.plot(limits, limits, color="0.5", linewidth=0.8, linestyle="--")
    ax.vlines(table["predicted"], table["lower"], table["upper"], linewidth=1.2)
    ax.plot(table["predicted"], table["observed"], "o")
    ax.set(xlim=limits, ylim=limits, aspect="equal")
    ax.set_xlabel(f"predicted risk by time {time:g}")
    ax.set_ylabel(f"observed risk, with {format_level(level)}")
    return ax
