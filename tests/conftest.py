import os
import re
import sys

import pytest

import fastcensreg as fcr

os.environ["MPLBACKEND"] = "agg"

PEER_MODULES = {"lifelines", "sksurv"}
# Node IDs of the tests that start loky or Dask worker processes.
WORKER_PROCESS_TESTS = re.compile(r"loky|test_dask|test_code_blocks_run\[servers")


@pytest.fixture(params=["CoxElasticNet", "CoxAdaptiveElasticNet", "BuckleyJamesBAR"])
def estimator_type(request):
    return getattr(fcr, request.param)


@pytest.fixture(params=["CoxElasticNet", "CoxAdaptiveElasticNet"])
def cox_type(request):
    return getattr(fcr, request.param)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    if "matplotlib.pyplot" in sys.modules:
        sys.modules["matplotlib.pyplot"].close("all")


def pytest_addoption(parser):
    parser.addoption(
        "--require-peers",
        action="store_true",
        help="fail, instead of skipping, the tests that import lifelines or scikit-survival",
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Skip a test that imports a missing peer library, unless --require-peers is set."""
    try:
        return (yield)
    except ModuleNotFoundError as error:
        if error.name in PEER_MODULES and not item.config.getoption("require_peers"):
            pytest.skip(f"{error.name} is not installed: run `bash .ci/install-peers`")
        raise


def pytest_collection_modifyitems(items):
    if "WINEPREFIX" not in os.environ:
        return
    for item in items:
        if WORKER_PROCESS_TESTS.search(item.nodeid):
            item.add_marker(pytest.mark.skip("loky and Dask hang under Wine"))
