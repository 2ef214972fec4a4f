"""The columns of new rows that a model of their censoring can use.

Prediction requires only a model's selected columns, so any other may be absent or invalid.
"""

from contextlib import suppress
from copy import replace
from typing import Any

import numpy as np

from .._native import Job
from .censoring import Censoring, find_listed_sources
from .covariates import Covariates, PreprocessingOptions, read_covariates
from .frames import is_frame, open_frame
from .imputation import impute_matrix
from .matrix import Matrix, convert_to_csc, make_design, map_arrays, zero_excluded_rows
from .read import read_table
from .read.frames import get_frame_labels
from .stack import Stack
from .terms import TermSet
from .terms.build import build_base_terms
from .terms.model_matrix import build_base_matrix
from .weights import Weights


def read_available_covariates(
    X: Any,
    terms: TermSet,
    used_sources: np.ndarray,
    censoring: Censoring,
    weights: Weights,
    job: Job,
) -> Covariates:
    """Return the fit's source columns that X has, with its own levels and with imputed means.

    Only the used and the listed columns are read if another can't be, or if `censoring` needs none.
    """
    sources = np.unique(used_sources)
    if isinstance(censoring, tuple):
        listed_sources = find_listed_sources(censoring, terms)
        # With the listed keys as labels, a position still refers to the columns of the fit.
        labels = list(terms.get_labels())
        for source, key in zip(listed_sources.tolist(), censoring, strict=True):
            labels[source] = key
        sources = np.union1d(sources, listed_sources)
        covariates = _read_sources(X, terms, sources, weights, job)
        return replace(
            covariates,
            terms=replace(covariates.terms, labels=[labels[source] for source in sources]),
        )
    if censoring == "auto":
        with suppress(ValueError):
            present_sources = _find_present_sources(X, terms)
            return _read_sources(X, terms, np.union1d(sources, present_sources), weights, job)
    return _read_sources(X, terms, sources, weights, job)


def _find_present_sources(X: Any, terms: TermSet) -> np.ndarray:
    labels = None
    if isinstance(X, Stack):
        labels = X.names
    elif is_frame(X):
        labels = get_frame_labels(open_frame(X))
    if labels is None or terms.labels is None:
        return np.arange(terms.source_count)
    return np.flatnonzero(list(map(set(labels).__contains__, terms.get_labels())))


def _read_sources(
    X: Any, terms: TermSet, sources: np.ndarray, weights: Weights, job: Job
) -> Covariates:
    if not sources.size:
        constant = np.zeros((len(weights.values), 1))
        return replace(
            read_covariates(constant, weights.values, PreprocessingOptions(), job), weights=weights
        )
    table = read_table(X, terms.build_schema(sources), weights.row_mask)
    base_terms = build_base_terms(table)
    matrix = map_arrays(
        build_base_matrix(table, base_terms), lambda array, _: convert_to_csc(array)
    )
    design = make_design(matrix, weights.values, job)
    if np.isnan(design.scales).any():
        matrix = _fill_missing_values(matrix, weights)
        design = make_design(matrix, weights.values, job)
    return Covariates(
        terms=base_terms,
        matrix=matrix,
        design=design,
        center=design.centers,
        scale=design.scales,
        weights=weights,
        missing_counts=np.zeros(table.column_count, np.int64),
        alleles=None,
        row_index=table.row_index,
    )


def _fill_missing_values(matrix: Matrix, weights: Weights) -> Matrix:
    """A column with an infinite value keeps a scale of NaN, and is never selected."""
    if (row_mask := weights.row_mask) is not None:
        matrix = map_arrays(matrix, lambda array, _: zero_excluded_rows(array, row_mask))
    return impute_matrix(matrix, weights.values, None)[0]
