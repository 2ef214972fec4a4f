"""Plots. These modules require matplotlib, so import them lazily."""

try:
    import matplotlib  # noqa: F401
except ModuleNotFoundError as error:
    error.add_note("Plots need matplotlib: pip install matplotlib")
    raise
