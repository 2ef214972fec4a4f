"""Genotypes and horizontally stacked matrices, as an X that is read without a copy."""

import os
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ._data.checks.alignment import check_aligned
from ._data.frames import is_frame, open_frame
from ._data.genotypes import read_genotype_matrix
from ._data.labels import make_default_labels
from ._data.messages import format_items
from ._data.plink import read_bed
from ._data.read.frames import get_frame_labels
from ._data.stack import Stack


def genotypes(source: Any, missing_code: int = -127) -> Stack:
    """Return allele counts as an X, in which a missing call is imputed with the training mean.

    Parameters
    ----------
    source : path or matrix
        A PLINK ``.bed`` file, with its ``.bim`` and ``.fam`` in the same directory. It is
        memory-mapped, counts allele 1, and takes its column names from the ``.bim``. Or a matrix of
        0, 1 and 2, rows by variants, which is not copied if it is int8.
    missing_code : int, default=-127
        The value, other than NaN, of a missing call in a matrix. The default is bed-reader's.

    Returns
    -------
    matrix
        It has a ``shape`` and ``names``, and can be sliced by rows.

    Examples
    --------
    >>> fcr.genotypes([[0, 2], [1, -9], [2, 0]], missing_code=-9)[:2].shape
    (2, 2)
    """
    if isinstance(source, str | os.PathLike):
        calls, names = read_bed(source)
        return Stack([calls], names)
    if not isinstance(missing_code, Integral) or missing_code in (0, 1, 2):
        raise ValueError(
            f"missing_code must be an integer other than 0, 1 and 2, not {missing_code!r}."
        )
    return Stack([read_genotype_matrix(source, int(missing_code))], _concatenate_names([source]))


def hstack(parts: Sequence[Any]) -> Stack:
    """Stack matrices horizontally as one X, without copying them.

    Parameters
    ----------
    parts : list of frames, arrays, sparse matrices and genotypes
        Their rows are matched by position. A column with no name is named ``x`` followed by its
        position in the result.

    Returns
    -------
    matrix
        It has a ``shape`` and ``names``, and can be sliced by rows.

    Examples
    --------
    >>> covariates = pd.DataFrame({"age": [61, 47]})
    >>> fcr.hstack([covariates, fcr.genotypes([[0, 2], [1, 1]])]).names.tolist()
    ['age', 'x1', 'x2']
    """
    if not isinstance(parts, list | tuple) or not parts:
        raise TypeError("hstack takes a list of matrices, such as [covariates, genotypes].")
    check_aligned(**{f"parts[{index}]": part for index, part in enumerate(parts)})
    parts = [_read_part(part, index) for index, part in enumerate(parts)]
    row_counts = [part.shape[0] for part in parts]
    if len(set(row_counts)) > 1:
        raise ValueError(
            "The parts of hstack must have the same number of rows, but they have "
            f"{format_items(row_counts)}."
        )
    containers = [*(part.parts if isinstance(part, Stack) else [part]) for part in parts]
    non_empty = [container for container in containers if container.shape[1]]
    return Stack(non_empty or containers, _concatenate_names(parts))


def _read_part(part: Any, index: int) -> Any:
    """Return a 2-D container that can be sliced by rows."""
    if sparse.issparse(part):
        part = part if part.format in ("csr", "csc") else part.tocsc()
    elif is_frame(part):
        part = open_frame(part).to_native()
    elif not isinstance(part, Stack):
        part = part.to_frame() if hasattr(part, "to_frame") else np.asanyarray(part)
    if len(part.shape) != 2:
        raise ValueError(
            f"The parts of hstack must be 2-D, but parts[{index}] has shape {part.shape}."
        )
    return part


def _concatenate_names(parts: Sequence[Any]) -> pd.Index | None:
    """Return the names of all columns, or None if no part has names."""
    names_by_part = [
        get_frame_labels(open_frame(part)) if is_frame(part) else getattr(part, "names", None)
        for part in parts
    ]
    if all(part_names is None for part_names in names_by_part):
        return None
    names: list[Any] = []
    for part, part_names in zip(parts, names_by_part, strict=True):
        if part_names is None:
            part_names = make_default_labels(range(len(names), len(names) + part.shape[1]))
        names.extend(part_names)
    index = pd.Index(names, dtype=object)
    if not index.is_unique:
        duplicates = format_items(index[index.duplicated()])
        raise ValueError(f"The column names {duplicates} are not unique. Rename those columns.")
    return index
