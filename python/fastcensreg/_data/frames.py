"""Data frames and series of any library, and their subclasses and proxies."""

from typing import Any

import numpy as np
lazy import narwhals.stable.v2 as nw
lazy import pandas as pd

from .checks.memory_maps import check_not_truncated


def is_frame(X: object) -> bool:
    # The type is tested first, since an instance builds its list of columns. A proxy has the
    # attribute only on the instance. Some series have it too.
    has_columns = hasattr(type(X), "columns") or hasattr(X, "columns")
    return has_columns and getattr(X, "ndim", 2) == 2


def open_frame(X: Any, name: str = "X") -> nw.DataFrame:
    is_dask = hasattr(type(X), "__dask_graph__")  # narwhals reads these only through a plugin
    frame = X if is_dask else nw.from_native(unwrap_frame(X), pass_through=True)
    if isinstance(frame, nw.DataFrame):
        return frame
    if is_dask or isinstance(frame, nw.LazyFrame):
        raise TypeError(
            f"{name} is a lazy frame. Load it first: .collect() in polars, "
            ".compute() in Dask, or .df() in DuckDB."
        )
    raise TypeError(
        f"{name} has columns, but its type {type(X).__name__} is not supported. Convert "
        "it to a pandas or polars DataFrame, or to an Arrow table."
    )


def unwrap_frame(X: Any) -> Any:
    """Return the plain frame behind a subclass or a proxy, without a copy."""
    if type(X) is pd.DataFrame:
        return X
    if isinstance(X, pd.DataFrame):
        return pd.DataFrame(X, copy=False)
    if hasattr(type(X), "columns"):
        return X
    # A proxy forwards the lookup of a method, which is then bound to the frame itself.
    frame = getattr(getattr(X, "equals", None), "__self__", X)
    return X if frame is X else unwrap_frame(frame)


def cast_arrow_views(values: Any) -> Any:
    """Cast string_view columns, which neither pandas nor Arrow can index, to large_string."""
    if isinstance(values, pd.DataFrame):
        labels = [label for label, dtype in values.dtypes.items() if _is_view_type(dtype)]
        if labels:
            values = values.copy(deep=False)
        for label in labels:
            values[label] = cast_arrow_views(values[label])
    elif hasattr(type(values), "column_names"):  # an Arrow table
        for index, field in enumerate(values.schema):
            if _is_view_type(field.type):
                values = values.set_column(index, field.name, cast_arrow_views(values[index]))
    elif isinstance(values, pd.Series):
        if _is_view_type(values.dtype):
            array = cast_arrow_views(values.array.__arrow_array__())
            return pd.Series(pd.arrays.ArrowExtensionArray(array), values.index, name=values.name)
    elif _is_view_type(getattr(values, "type", None)):
        return values.cast("large_string")
    return values


def _is_view_type(dtype: object) -> bool:
    arrow_type = getattr(dtype, "pyarrow_dtype", dtype)
    return hasattr(arrow_type, "num_buffers") and str(arrow_type) in ("string_view", "binary_view")


def convert_to_numpy(values: Any, name: str) -> np.ndarray:
    """Return `np.asarray(values)` for any container, or raise an error that names the argument."""
    if type(values) is np.ndarray:
        array = values
    elif is_frame(values):
        array = open_frame(values, name).to_numpy()
    elif _is_view_type(getattr(values, "dtype", None)):
        array = np.asarray(cast_arrow_views(values))
    else:
        try:
            array = np.asarray(values)
        except ValueError as error:
            raise ValueError(
                f"{name} (of type {type(values).__name__}) is not a rectangular array: {error}"
            ) from error
    check_not_truncated(array)
    return array


def get_row_index(values: object) -> pd.Index | None:
    """Return the index of a pandas frame or series. Other arguments don't import pandas."""
    if isinstance(values, np.ndarray) or not hasattr(values, "iloc"):
        return None
    index = getattr(values, "index", None)
    return index if isinstance(index, pd.Index) else None
