"""The first stage of X: any container as a `Table`. Fit and prediction share it."""

from .containers import get_shape, read_table
from .table import Schema, Table

__all__ = ["Schema", "Table", "get_shape", "read_table"]
