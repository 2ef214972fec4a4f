"""Times one comprisk Fine-Gray lasso path."""

from comprisk import PenalizedFineGrayRegression

from bench.external import read_inputs, write_outputs
from bench.timing import time_call


def trigger_compilation() -> None:
    """Fit a small problem, so that neither the timing nor the timeout includes JIT compilation."""
    X = [[i % 3, i % 5] for i in range(30)]
    PenalizedFineGrayRegression().fit(X, time=range(1, 31), event=[1, 0, 2, 1, 1] * 6)


def main() -> None:
    trigger_compilation()
    inputs = read_inputs()
    model = PenalizedFineGrayRegression(lambdas=inputs["alphas"])
    cause = inputs["cause"].astype(int)
    timing = time_call(lambda: model.fit(inputs["X"], time=inputs["time"], event=cause))
    write_outputs(seconds=timing.seconds)


if __name__ == "__main__":
    main()
