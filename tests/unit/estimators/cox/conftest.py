import pytest

from fastcensreg._estimators.cox.base import CoxEstimator


@pytest.fixture(params=["with_newton", "coordinate_descent_only"])
def each_solver(request, monkeypatch):
    """Run a test with and without Newton steps: coordinate descent must converge without them."""
    monkeypatch.setattr(CoxEstimator, "_accelerate", request.param == "with_newton")
