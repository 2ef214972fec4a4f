"""The plots of a fitted estimator."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import ArrayLike

from ..._estimators.linear_estimator import LinearEstimator
from ..._inference.table_rows import TableRows
from ..effect_scale import get_curve_label
from .style import (
    LITERAL_TEXT,
    MAX_LEGEND_SIZE,
    add_legend,
    get_or_create_axes,
    set_log_ticks,
    set_row_labels,
    shorten_labels,
)

_MAX_BAR_COUNT = 30
_SIZE_TICK_COUNT = 9
_MAX_CURVE_COUNT = 200
_MAX_CURVE_POINT_COUNT = 1000  # more than a screen resolves
_CRITERION_LABELS = frozendict(
    cv="cross-validated loss",
    cv_1se="cross-validated loss",
    concordance="1 - held-out concordance",
    bic="BIC",
    ebic="extended BIC",
)


class _StandardizedEffects(NamedTuple):
    """Coefficients times their columns' standard deviations, which are independent of units."""

    columns: np.ndarray
    names: np.ndarray
    values: np.ndarray  # columns by solutions
    is_spline: np.ndarray


def _standardize_effects(
    model: LinearEstimator, columns: np.ndarray, coefs: np.ndarray
) -> _StandardizedEffects:
    """`coefs` is solutions by `columns`. Each spline's nonlinear term is reduced to one entry.

    Its basis functions are uncorrelated, so the norm of their effects is its standard deviation.
    """
    linear = model._get_state().linear
    term_set = linear.terms.unpack_labels()
    values = (coefs * linear.std_devs.to_dense()[columns]).T
    names = term_set.get_names(columns, ": ")
    is_spline = np.zeros(len(columns), bool)
    is_kept = np.ones(len(columns), bool)
    for term in term_set.splines:
        indices = np.flatnonzero(np.isin(columns, term.columns))
        if indices.size:
            values[indices[0]] = np.linalg.norm(values[indices], axis=0)
            names[indices[0]] = f"{term.label}: nonlinear"
            is_spline[indices[0]] = True
            is_kept[indices[1:]] = False
    return _StandardizedEffects(
        columns[is_kept], names[is_kept], values[is_kept], is_spline[is_kept]
    )


def _standardize_selected_effects(model: LinearEstimator) -> _StandardizedEffects:
    """A pool of levels has one entry, which is standardised by the indicator of the pool."""
    linear = model._get_state().linear
    rows = TableRows(linear)
    columns = np.setdiff1d(np.flatnonzero(model.coef_), rows.get_redundant_columns())
    effects = _standardize_effects(model, columns, model.coef_[None, columns])
    for pool in rows.pools.values():
        is_pool = effects.columns == pool.columns[0]
        fraction = linear.means.to_dense()[pool.columns].sum()
        effects.names[is_pool] = pool.get_name(": ")
        effects.values[is_pool] = model.coef_[pool.columns[0]] * np.sqrt(fraction * (1 - fraction))
    return effects


def plot_path(model: LinearEstimator, ax: Axes | None) -> Axes:
    ax = _create_alpha_axes(model, ax)
    alphas = model.alphas_
    columns = np.unique(model.coef_path_.indices)
    effects = _standardize_effects(model, columns, model.coef_path_[:, columns].toarray())
    penalties = model._read_penalties(model._get_state().linear.terms.unpack_labels())
    is_unpenalised = penalties.factors[effects.columns] == 0
    chosen_index = (alphas == model.alpha_).argmax()
    labeled = _choose_labeled_paths(effects.values, chosen_index, is_unpenalised)

    unlabeled_paths = np.delete(effects.values, labeled, axis=0)
    segments = [np.column_stack([alphas, path]) for path in unlabeled_paths]
    ax.add_collection(LineCollection(segments, colors="0.78", linewidths=0.7))
    marker = "o" if len(alphas) == 1 else None
    handles = []
    labels = []
    for index in labeled:
        linestyle, suffix = (":", " (unpenalised)") if is_unpenalised[index] else ("-", "")
        handles += ax.plot(alphas, effects.values[index], linestyle=linestyle, marker=marker)
        labels.append(effects.names[index] + suffix)
    ax.axhline(0, color="black", linewidth=0.6)
    ax.set_ylabel(_format_effect_label(model))
    title = f"{len(labeled)} of {len(effects.columns):,} on the path" if segments else None
    add_legend(ax, handles, labels, title)
    return ax


def _choose_labeled_paths(
    paths: np.ndarray, chosen_index: int, is_unpenalised: np.ndarray
) -> np.ndarray:
    """Rank by magnitude at the chosen alpha, and then by the largest magnitude on the path.

    Unpenalised variables get at most half of the legend, unless the others leave it unfilled.
    """
    magnitudes = np.abs(paths)
    order = np.lexsort((-magnitudes.max(axis=1), -magnitudes[:, chosen_index]))
    penalised = order[~is_unpenalised[order]]
    max_unpenalised_count = max(MAX_LEGEND_SIZE // 2, MAX_LEGEND_SIZE - len(penalised))
    unpenalised = order[is_unpenalised[order]][:max_unpenalised_count]
    labeled = np.append(unpenalised, penalised[: MAX_LEGEND_SIZE - len(unpenalised)])
    return order[np.isin(order, labeled)]


def plot_tuning(model: LinearEstimator, ax: Axes | None) -> Axes:
    alphas = model.alphas_
    losses = model.criterion_path_
    if len(alphas) < 2 and not np.isfinite(losses).any():
        raise ValueError(
            f"The model was fitted at the single alpha {model.alpha_:g}, so there is no tuning to "
            "plot. Fit it with alpha=None or a sequence."
        )
    ax = _create_alpha_axes(model, ax)
    ax.plot(alphas, losses, marker="o", markersize=3)
    y_label = _CRITERION_LABELS[getattr(model, "criterion_", model.criterion)]
    std_errors = model.criterion_std_error_
    if np.isfinite(std_errors).any():
        _draw_std_errors(ax, alphas, losses, std_errors)
        y_label += " ± 1 standard error"
    ax.set_ylabel(y_label)
    _add_model_size_axis(ax, model)
    if model.alpha is None and not alphas.any():
        ax.set_title("No penalised variable can enter: every alpha gives this model")
    return ax


def _draw_std_errors(
    ax: Axes, alphas: np.ndarray, losses: np.ndarray, std_errors: np.ndarray
) -> None:
    """Draw the error band, and the lowest loss, which the band reaches at the "cv_1se" alpha."""
    lower = losses - std_errors
    upper = losses + std_errors
    ax.fill_between(alphas, lower, upper, alpha=0.2, linewidth=0)
    if len(alphas) == 1:
        ax.vlines(alphas, lower, upper, linewidth=4, alpha=0.3)
    if np.isfinite(losses).any():
        ax.axhline(np.nanmin(losses), color="0.4", linestyle=":", label="the lowest value")
        ax.legend(frameon=False, fontsize="small")


def _add_model_size_axis(ax: Axes, model: LinearEstimator) -> None:
    alphas = model.alphas_
    indices = np.unique(np.linspace(0, len(alphas) - 1, _SIZE_TICK_COUNT).round().astype(int))
    sizes = (model.coef_path_[indices] != 0).sum(axis=1)
    top_axis = ax.secondary_xaxis("top")
    top_axis.set_xticks(alphas[indices], [f"{size:,}" for size in sizes])
    top_axis.xaxis.set_minor_locator(ticker.NullLocator())
    top_axis.set_xlabel("variables")


def plot_coefficients(model: LinearEstimator, ax: Axes | None) -> Axes:
    effects = _standardize_selected_effects(model)
    order = np.argsort(-np.abs(effects.values[:, 0]), kind="stable")[:_MAX_BAR_COUNT]
    values = effects.values[order, 0]
    colors = np.select([effects.is_spline[order], values > 0], ["0.6", "C1"], "C0")

    ax = get_or_create_axes(ax, height=max(1.4 + 0.22 * len(order), 2.4))
    bars = ax.barh(np.arange(len(order)), values, color=colors.tolist())
    ax.bar_label(bars, [f"{value:.3g}" for value in values], padding=3, fontsize="small")
    set_row_labels(ax, shorten_labels(effects.names[order]))
    ax.use_sticky_edges = False
    ax.margins(x=0.16)
    ax.axvline(0, color="black", linewidth=0.6)
    ax.set_xlabel(_format_effect_label(model))
    title = f"{_format_model_size(model)} selected of {len(model.coef_):,}"
    if len(order) < len(effects.columns):
        title += f"; the {len(order)} largest"
    ax.set_title(title)
    return ax


def plot_survival(
    model: LinearEstimator,
    X: Any,
    strata: ArrayLike | None,
    offset: ArrayLike | None,
    ax: Axes | None,
) -> Axes:
    curves = model.predict_survival_function(X, strata, offset)
    labels = X.index if hasattr(X, "iloc") else range(len(curves))
    ax = get_or_create_axes(ax)
    if len(curves) > _MAX_CURVE_COUNT:
        ax.set_title(f"{_MAX_CURVE_COUNT} of {len(curves):,} rows, evenly spaced by risk")
        order = np.argsort([curve._eta for curve in curves])
        curves = curves[order[np.linspace(0, len(curves) - 1, _MAX_CURVE_COUNT).astype(int)]]
    step_times = [curve.x for curve in curves]
    start = np.concatenate([[0.0], *step_times]).min()
    # Buckley-James curves end at different times. A few long tails would compress all the others.
    end = np.median([times[-1] for times in step_times if times.size] or [1.0])

    has_legend = len(curves) <= MAX_LEGEND_SIZE
    style: dict[str, Any] = {} if has_legend else {"color": "C0", "alpha": 0.3, "linewidth": 0.8}
    handles = []
    for curve, times in zip(curves, step_times, strict=True):
        points = _sample_curve(curve, times, start, min(end, curve._end_time))
        handles += ax.step(*points, where="post", **style)
    ax.set(xlabel="time", ylim=(-0.02, 1.02))
    ax.set_ylabel(get_curve_label(model._get_state()), **LITERAL_TEXT)
    if has_legend:
        add_legend(ax, handles, labels, "row")
    return ax


def _sample_curve(
    curve: Callable[[np.ndarray], np.ndarray], step_times: np.ndarray, start: float, end: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the times and the values of a survival curve, which is 1 at `start`."""
    times = step_times[step_times <= end]
    if len(times) > _MAX_CURVE_POINT_COUNT:
        times = np.linspace(start, end, _MAX_CURVE_POINT_COUNT)
    times = np.append(times, end)
    return np.append(start, times), np.append(1.0, curve(times))


def _create_alpha_axes(model: LinearEstimator, ax: Axes | None) -> Axes:
    """Return axes on which alpha decreases to the right, with a line at the chosen alpha."""
    alphas = model.alphas_
    ax = get_or_create_axes(ax)
    positive_alphas = alphas[alphas > 0]
    if len(positive_alphas) == len(alphas):
        ax.set_xscale("log")
    elif positive_alphas.size:
        ax.set_xscale("symlog", linthresh=positive_alphas.min())

    if len(alphas) > 1:
        ax.set_xlim(1.3 * alphas[0], alphas[-1] / 1.3)
    elif model.alpha_ > 0:
        ax.set_xlim(10 * model.alpha_, model.alpha_ / 10)
    else:
        ax.set_xlim(1, -0.02)
    if ax.get_xscale() == "log":
        set_log_ticks(ax.xaxis, *sorted(ax.get_xlim()))
    ax.axvline(model.alpha_, color="black", linestyle="--", linewidth=0.9)
    ax.set_xlabel("alpha")
    ax.set_title(f"alpha = {model.alpha_:.3g} selects {_format_model_size(model)}")
    return ax


def _format_effect_label(model: LinearEstimator) -> str:
    direction = "earlier" if model._curves_type.risk_sign > 0 else "later"
    return f"effect per standard deviation (positive: {direction} event)"


def _format_model_size(model: LinearEstimator) -> str:
    count = np.count_nonzero(model.coef_)
    return "1 variable" if count == 1 else f"{count:,} variables"
