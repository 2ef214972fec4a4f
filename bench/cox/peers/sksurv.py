"""Times one scikit-survival path."""

from sksurv.linear_model import CoxnetSurvivalAnalysis
from sksurv.util import Surv

from bench.external import read_inputs, write_outputs
from bench.timing import time_call


def main() -> None:
    inputs = read_inputs()
    y = Surv.from_arrays(inputs["event"] == 1, inputs["time"])
    model = CoxnetSurvivalAnalysis(
        alphas=inputs["alphas"],
        l1_ratio=inputs["l1_ratio"].item(),
        tol=inputs["tol"].item(),
        max_iter=10**8,
    )
    seconds = time_call(lambda: model.fit(inputs["X"], y)).seconds
    write_outputs(seconds=seconds, coefs=model.coef_.T)


if __name__ == "__main__":
    main()
