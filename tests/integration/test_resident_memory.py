"""Bounds on resident memory, which includes the C++ allocations that tracemalloc omits."""

import ctypes
import multiprocessing
import re
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import fastcensreg as fcr
from tests.support import HAS_SANITIZER, parametrize_cases

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        sys.platform != "linux" or HAS_SANITIZER, reason="needs /proc and glibc's allocator"
    ),
]

TALL_SHAPE = (100_000, 100)
WIDE_SHAPE = (500, 40_000)


def run_in_new_process(function, *arguments):
    """Call `function` in a process whose heap and buffer pool no other test has used."""
    context = multiprocessing.get_context("forkserver")
    # The server imports this module and its dependencies once for all tests.
    context.set_forkserver_preload([__name__])
    with ProcessPoolExecutor(1, context) as executor:
        return executor.submit(function, *arguments).result()


def read_peak_resident_bytes():
    status = Path("/proc/self/status").read_text()
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])


def measure_peak_increase(function):
    """Return the maximum number of resident bytes that calling `function` adds."""
    # Release freed pages, which the call could reuse without increasing the resident size.
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # resets VmHWM to the current resident size
    initial_bytes = read_peak_resident_bytes()
    function()
    return read_peak_resident_bytes() - initial_bytes


def measure_fit_memory_ratio(estimator, shape):
    X, y, _ = fcr.datasets.make_cox(*shape, n_informative=20)
    estimator.fit(X[:200, :20], y[:200])  # excludes lazy imports from the measurement
    return measure_peak_increase(lambda: estimator.fit(X, y)) / X.nbytes


@parametrize_cases(
    "estimator, shape, max_ratio",
    {
        "CoxAdaptiveElasticNet-tall": (fcr.CoxAdaptiveElasticNet(), TALL_SHAPE, 1.7),
        "CoxAdaptiveElasticNet-wide": (fcr.CoxAdaptiveElasticNet(), WIDE_SHAPE, 0.4),
        "CoxElasticNet-tall": (fcr.CoxElasticNet(criterion="bic"), TALL_SHAPE, 1.25),
        "BuckleyJamesBAR-tall": (fcr.BuckleyJamesBAR(), TALL_SHAPE, 1),
        "BuckleyJamesBAR-wide": (fcr.BuckleyJamesBAR(), WIDE_SHAPE, 0.3),
    },
)
def test_fit_memory_is_bounded_relative_to_x(estimator, shape, max_ratio):
    assert 0 < run_in_new_process(measure_fit_memory_ratio, estimator, shape) < max_ratio


def measure_int8_memory_ratio(order):
    X = np.empty((4000, 20_000), np.int8, order)
    rng = np.random.default_rng(0)
    for start in range(0, 4000, 100):
        X[start : start + 100] = rng.integers(3, size=(100, 20_000), dtype=np.int8)
    y = fcr.right_censored(rng.exponential(np.exp(X[:, 0] / 2.0)), np.ones(4000))
    estimator = fcr.CoxAdaptiveElasticNet()
    estimator.fit(X[:50, :9], y[:50])  # excludes lazy imports from the measurement
    return measure_peak_increase(lambda: estimator.fit(X, y).predict(X)) / X.nbytes


@pytest.mark.parametrize("order", ["C", "F"])
def test_int8_matrix_is_not_copied(order):
    assert run_in_new_process(measure_int8_memory_ratio, order) < 1
