"""Markdown tables and their cells."""

from collections.abc import Iterable, Sequence

MISSING_PEER_CELLS = ("", "")


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print each row as soon as `rows` yields it, so that a long benchmark shows its progress."""
    print(f"\n### {title}\n")
    _print_row(header)
    print("|" + "---|" * len(header), flush=True)
    for row in rows:
        _print_row(row)


def _print_row(cells: Sequence[object]) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def format_number(value: float) -> str:
    """Three significant digits, or all integer digits from 100 upwards."""
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def format_ratio(ratio: float) -> str:
    if ratio >= 20:
        return f"{ratio:,.0f}×"
    if ratio >= 2:
        return f"{ratio:.1f}×"
    return f"{ratio:.2f}×"


def format_shape(n: int, p: int) -> str:
    return f"{n:,} × {p:,}"


def format_class_name(cls: type) -> str:
    return f"`{cls.__name__}`"


def format_lower_bound(text: str) -> str:
    return f"over {text}"


def format_peer_cells(peer_seconds: float, seconds: float) -> list[str]:
    """A peer's time, and the speedup of a call that took `seconds`."""
    return [format_number(peer_seconds), format_ratio(peer_seconds / seconds)]


def format_timeout_cells(timeout: float, seconds: float) -> list[str]:
    """`format_peer_cells` for a peer that timed out, so that both cells are lower bounds."""
    return [format_lower_bound(cell) for cell in format_peer_cells(timeout, seconds)]
