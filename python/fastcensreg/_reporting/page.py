"""The rendering of a report as text or HTML."""

import html
import math
from typing import NamedTuple

import pandas as pd

from .._inference.wald import Interval

# Without these CSS classes, a notebook renders a name between dollar signs as mathematics.
NO_MATHJAX_CLASSES = "tex2jax_ignore mathjax_ignore"

_MIN_DECIMALS = 2
_MAX_FIXED_POINT_DECIMALS = 8
_MAX_FIXED_POINT_VALUE = 1e5


class Counts(NamedTuple):
    rows: int
    events: int


class Line(NamedTuple):
    """A row of the page's table, or of the forest plot."""

    label: str
    counts: Counts | None = None  # of a categorical's level
    interval: Interval[float] | None = None  # on the model's `EffectScale`
    p_value: float | None = None
    note: str = ""
    contrast: str = ""  # the two values that a spline's interval compares


class Page(NamedTuple):
    header: list[str]
    lines: list[Line]
    effect_name: str
    level: float
    footer: list[str]

    def render_text(self) -> str:
        table = self._build_frame().to_string().split("\n") if self.lines else []
        sections = [self.header, [row.rstrip() for row in table], self.footer]
        paragraphs = ["\n".join(map(_escape_unprintable, rows)) for rows in sections if rows]
        return "\n\n".join(paragraphs)

    def render_html(self) -> str:
        header = "<br>".join(map(html.escape, self.header))
        table = self._build_frame().to_html() if self.lines else ""
        footer = "<br>".join(map(html.escape, self.footer))
        return f'<div class="{NO_MATHJAX_CLASSES}"><p>{header}</p>{table}<p>{footer}</p></div>'

    def _build_frame(self) -> pd.DataFrame:
        """Return the formatted cells, without any column that is empty."""
        columns = ["rows", "events", self.effect_name, format_level(self.level), "p", ""]
        note_width = max(len(line.note) for line in self.lines)
        cells = [[*_format_numbers(line), line.note.ljust(note_width)] for line in self.lines]
        labels = [_escape_unprintable(line.label) for line in self.lines]
        frame = pd.DataFrame(cells, labels, columns)
        return frame.loc[:, (frame != "").any()]


def _format_numbers(line: Line) -> list[str]:
    counts = [f"{count:,}" for count in line.counts] if line.counts else ["", ""]
    interval = format_interval(line.interval) if line.interval else ("", "")
    p_value = "" if line.p_value is None else format_p_value(line.p_value)
    return [*counts, *interval, p_value]


def format_level(level: float) -> str:
    return f"{100 * level:g}% interval"


def format_interval(interval: Interval[float]) -> tuple[str, str]:
    """Format the estimate and the limits, with enough decimals for two digits of the width."""
    width = interval.upper - interval.lower
    decimals = _MIN_DECIMALS
    if 0 < width < math.inf:
        decimals = max(decimals, 1 - math.floor(math.log10(width)))
    estimate, lower, upper = (_format_value(value, decimals) for value in interval)
    return estimate, f"{lower} to {upper}"


def _format_value(value: float, decimals: int) -> str:
    is_too_long = abs(value) >= _MAX_FIXED_POINT_VALUE or decimals > _MAX_FIXED_POINT_DECIMALS
    is_below_resolution = 0 < value < 10.0**-decimals
    if is_too_long or is_below_resolution:
        return f"{value:.{decimals}g}"
    return f"{value:.{decimals}f}"


def format_p_value(p_value: float) -> str:
    return "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def format_p_statement(p_value: float) -> str:
    return "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"


def _escape_unprintable(text: str) -> str:
    """Escape line breaks and terminal control codes, which a user's label may contain."""
    return "".join(char if char.isprintable() else repr(char)[1:-1] for char in text)
