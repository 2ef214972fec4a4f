"""Python values as JSON. See "Value encoding" in docs/file-format.md."""

import inspect
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields
from typing import Any

import numpy as np
from scipy import sparse
lazy import pandas as pd
lazy from sklearn import model_selection

from .._data.parameters import UnsavedParameter
from .saved_terms import SavedTerms


def encode_value(value: Any, arrays: dict[str, np.ndarray]) -> Any:
    """Return the JSON value. The arrays in it are added to `arrays`, by member name."""

    def encode_items(items: Iterable[Any]) -> list[Any]:
        # The shortcut for strings matters for the labels of a wide frame.
        return [item if type(item) is str else encode_value(item, arrays) for item in items]

    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | range):
        return encode_items(value)
    if isinstance(value, tuple):
        return {"tuple": encode_items(value)}
    if isinstance(value, Mapping):
        return {"dict": [encode_items(pair) for pair in value.items()]}
    if isinstance(value, SavedTerms):
        return {"columns": encode_items(getattr(value, field.name) for field in fields(value))}
    if sparse.issparse(value):
        return {"csr": encode_items([value.data, value.indices, value.indptr, list(value.shape)])}
    if hasattr(value, "to_dict") and hasattr(value, "index"):
        return {"series": encode_items([value.to_numpy(), value.index.tolist()])}
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype == object:
            return encode_items(array)
        name = f"{len(arrays)}.npy"
        arrays[name] = array
        return {"array": name}
    if isinstance(value, UnsavedParameter):
        return {"unsaved": value.type_name}
    type_name = type(value).__name__
    if _find_splitter_type(type_name) is type(value):
        return {"splitter": encode_items([type_name, _get_splitter_arguments(value)])}
    return {"unsaved": type_name}


def decode_value(value: Any, read_array: Callable[[str], np.ndarray]) -> Any:
    if isinstance(value, list):
        return [item if type(item) is str else decode_value(item, read_array) for item in value]
    if not isinstance(value, dict):
        return value
    [(tag, encoded_content)] = value.items()
    content = decode_value(encoded_content, read_array)
    match tag:
        case "float":
            return float(content)
        case "tuple":
            return tuple(content)
        case "dict":
            return dict(content)
        case "columns":
            return SavedTerms(*content)
        case "csr":
            matrix = sparse.csr_array(tuple(content[:3]), shape=content[3])
            matrix.check_format()
            return matrix
        case "series":
            return pd.Series(*content)
        case "array":
            return read_array(content)
        case "splitter":
            return _build_splitter(*content)
        case "unsaved":
            return UnsavedParameter(content)
    raise ValueError(f"its type tag {tag!r} is unknown")


def _find_splitter_type(name: str) -> type | None:
    candidate = getattr(model_selection, name, None)
    return candidate if hasattr(candidate, "get_n_splits") else None


def _get_splitter_arguments(splitter: Any) -> dict[str, Any]:
    attributes = vars(splitter).copy()
    if "n_repeats" in attributes:  # a repeated splitter doesn't store n_splits
        attributes["n_splits"] = splitter.get_n_splits() // splitter.n_repeats
    return {name: attributes[name] for name in inspect.signature(type(splitter)).parameters}


def _build_splitter(name: str, arguments: dict[str, Any]) -> object:
    splitter_type = _find_splitter_type(name)
    return UnsavedParameter(name) if splitter_type is None else splitter_type(**arguments)
