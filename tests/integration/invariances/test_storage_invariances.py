"""The container of X, the way a fit is run and a saved file don't change the outputs."""

import itertools
from dataclasses import replace

import joblib
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import fastcensreg as fcr
from tests.integration.invariances.outputs import (
    assert_same_outputs,
    collect_outputs,
    compute_expected_outputs,
)
from tests.integration.invariances.problems import draw_options, make_problem
from tests.support import parametrize_cases

ARRAY_CONTAINERS = {
    "c_order": np.ascontiguousarray,
    "fortran_order": np.asfortranarray,
    "strided": lambda frame: np.repeat(frame.to_numpy()[::-1], 2, axis=1)[::-1, ::2],
    "csc": lambda frame: sparse.csc_array(frame.to_numpy()),
    "csr": lambda frame: sparse.csr_matrix(frame.to_numpy()),
}
FRAME_CONTAINERS = {
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "nullable_pandas": lambda frame: frame.convert_dtypes(),
}


def assert_expected_outputs(problem, model):
    expected = compute_expected_outputs(problem.options)
    assert_same_outputs(problem, collect_outputs(problem, model), expected)


def make_memory_map_problem(seed, directory):
    """X is the transpose of a memory map, as for a file that has one variable after another."""
    paths = (directory / f"{index}.npy" for index in itertools.count())

    def write_memory_map(frame):
        np.save(path := next(paths), np.ascontiguousarray(frame.to_numpy().T))
        return np.load(path, mmap_mode="r").T

    problem = make_problem(draw_options(seed, has_categorical=False))
    return replace(problem, convert_matrix=write_memory_map)


def fit_batch(problem, backend):
    X, y, row_arguments = problem.build_arguments(problem.training)
    with joblib.parallel_config(backend=backend):
        return fcr.fit_many(problem.build_estimator(), X, [y, y], n_jobs=2, **row_arguments)[-1]


@parametrize_cases("convert_matrix", ARRAY_CONTAINERS)
@pytest.mark.parametrize("seed", range(5))
def test_array_container(seed, convert_matrix):
    problem = make_problem(draw_options(seed, has_categorical=False))
    problem = replace(problem, convert_matrix=convert_matrix)
    assert_expected_outputs(problem, problem.fit_model())


@parametrize_cases("convert_matrix", FRAME_CONTAINERS)
@pytest.mark.parametrize("seed", range(5, 10))
def test_frame_container(seed, convert_matrix):
    problem = replace(make_problem(draw_options(seed)), convert_matrix=convert_matrix)
    assert_expected_outputs(problem, problem.fit_model())


@pytest.mark.parametrize("seed", range(5))
def test_memory_map(seed, tmp_path):
    problem = make_memory_map_problem(seed, tmp_path)
    assert_expected_outputs(problem, problem.fit_model())


@pytest.mark.parametrize("seed", range(10, 15))
def test_thread_count(seed):
    problem = make_problem(draw_options(seed))
    assert_expected_outputs(problem, problem.fit_model(n_jobs=2))


@pytest.mark.parametrize("backend", ["threading", "loky"])
@pytest.mark.parametrize("seed", range(10, 15))
def test_backend(seed, backend):
    problem = make_problem(draw_options(seed))
    assert_expected_outputs(problem, fit_batch(problem, backend))


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_backend_with_memory_map(backend, tmp_path):
    problem = make_memory_map_problem(0, tmp_path)
    assert_expected_outputs(problem, fit_batch(problem, backend))


@pytest.mark.parametrize("seed", range(5, 15))
def test_save_and_load(seed, tmp_path):
    problem = make_problem(draw_options(seed))
    problem.fit_model().save(tmp_path / "model.fcr")
    assert_expected_outputs(problem, fcr.load(tmp_path / "model.fcr"))
