"""Labels: the names of columns, and the levels of categories, strata, groups and causes."""

import datetime
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal

import numpy as np
lazy import pandas as pd

# The types that JSON can store. None is the level of missing values.
type Label = str | int | float | None

_REDUNDANT_SUFFIX = re.compile(r"(?<=\d)\.0(?=$|, )| 00:00:00$")


def normalize_label(value: object) -> Label:
    """Convert a value of any type to a number or to NFC text. A date becomes its ISO text."""
    if type(value) is str:
        return unicodedata.normalize("NFC", value)
    if isinstance(value, np.float32 | Decimal):
        return float(str(value))
    if isinstance(value, datetime.date | np.datetime64):
        return str(pd.Timestamp(value))
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, int | float):
        return value
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return unicodedata.normalize("NFC", text)


def make_match_key(label: object) -> str:
    """Return the same key for 1, 1.0 and "1", which different parsers produce from one file."""
    return _REDUNDANT_SUFFIX.sub("", unicodedata.normalize("NFC", str(label)))


def find_label(value: object, labels: Sequence[Label]) -> int | None:
    """Return the index of the label that equals `value` or, failing that, has its match key."""
    if value is None:
        return None
    if (label := normalize_label(value)) in labels:
        return labels.index(label)
    key = make_match_key(value)
    for index, candidate in enumerate(labels):
        if candidate is not None and make_match_key(candidate) == key:
            return index
    return None


def make_default_labels(indices: Sequence[int]) -> list[Label]:
    """Return the labels of columns that have no names."""
    return list(map("x{}".format, indices))
