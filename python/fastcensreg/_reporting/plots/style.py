"""The axes, ticks, legends and labels that all plots share."""

from collections.abc import Iterable
from itertools import zip_longest
from typing import Any

from matplotlib import pyplot as plt
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D

MAX_LEGEND_SIZE = 10  # the length of the default colour cycle
# The text properties for a user's label, which may contain dollar signs or backslashes.
LITERAL_TEXT: frozendict[str, Any] = frozendict(parse_math=False, usetex=False)

_MAX_LABEL_LENGTH = 40


def get_or_create_axes(ax: Axes | None, height: float = 4.4, width: float = 7.2) -> Axes:
    if ax is None:
        _, ax = plt.subplots(figsize=(width, height), layout="constrained")
        ax.spines[["top", "right"]].set_visible(False)
    return ax


def set_row_labels(ax: Axes, labels: list[str]) -> None:
    """Label the y positions 0, 1, ..., from top to bottom."""
    ax.set_yticks(range(len(labels)), labels, **LITERAL_TEXT)
    ax.set_ylim(max(len(labels), 1) - 0.4, -0.6)


def set_log_ticks(axis: Axis, low: float, high: float) -> None:
    """Label a log axis with decimal numbers, at a density that suits its limits."""
    axis.set_major_locator(_choose_log_locator(low, high))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_locator(ticker.NullLocator())


def _choose_log_locator(low: float, high: float) -> ticker.Locator:
    if high < 3 * low:
        return ticker.MaxNLocator(6)
    if high < 10 * low:
        return ticker.LogLocator(subs=(1, 1.5, 2, 3, 5, 7))
    if high < 150 * low:
        return ticker.LogLocator(subs=(1, 2, 5))
    return ticker.LogLocator(subs=(1,))


def add_legend(
    ax: Axes, handles: list[Line2D], labels: Iterable[object], title: str | None
) -> None:
    if not handles:
        return
    # Matplotlib omits a label that starts with an underscore, so placeholders are replaced below.
    legend = ax.legend(
        handles,
        ["?"] * len(handles),
        title=title,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize="small",
        title_fontsize="small",
        alignment="left",
    )
    for text, label in zip(legend.get_texts(), shorten_labels(labels), strict=True):
        text.set(text=label, **LITERAL_TEXT)


def shorten_labels(labels: Iterable[object]) -> list[str]:
    """Keep a long label's two ends or, if another has the same, the part where they differ."""
    texts = [str(label) for label in labels]
    elided = {text: _elide_middle(text) for text in texts}
    results = []
    for text in texts:
        collisions = [other for other in elided if other != text and elided[other] == elided[text]]
        results.append(_elide_ends(text, collisions) if collisions else elided[text])
    return results


def _elide_middle(text: str) -> str:
    if len(text) <= _MAX_LABEL_LENGTH:
        return text
    half_length = _MAX_LABEL_LENGTH // 2
    return f"{text[: half_length - 1]}…{text[-half_length:]}"


def _elide_ends(text: str, others: list[str]) -> str:
    difference_index = max(_find_first_difference(text, other) for other in others)
    start = max(difference_index - _MAX_LABEL_LENGTH // 4, 0)
    return f"…{text[start : start + _MAX_LABEL_LENGTH - 2]}…"


def _find_first_difference(first: str, second: str) -> int:
    """Return the first index at which two unequal strings differ."""
    return next(index for index, (a, b) in enumerate(zip_longest(first, second)) if a != b)
