"""The simulation of "Adaptive Elastic Net Method for Cox Model": a comparison of four penalties.

x3 duplicates x2, x7 duplicates x6, and x4 is a linear combination of x1, x2 and x3. A ridge term
splits an effect equally between duplicates; adaptive weights remove the noise columns x8 to x10.

The paper's text gives the ridge as 1/3, but under its own objective that shrinks the effects to
about a quarter of the sizes in its table. 1/(3n) reproduces them.
"""

import numpy as np
import pandas as pd

import fastcensreg as fcr

TRUE_COEF = np.array([-1, 2, 2, 0, 0.5, 1, 1, 0, 0, 0])


def simulate_data(n: int, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """The paper's design, with no censoring."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_normal((n, 10)), columns=[f"x{k}" for k in range(1, 11)])
    X = X.assign(x3=X.x2, x4=2 * X.x1 + X.x2, x7=X.x6)
    time = rng.exponential(np.exp(-X @ TRUE_COEF))
    return X, fcr.right_censored(time, np.ones(n, bool))


def make_estimators(n: int) -> dict[str, fcr.CoxElasticNet | fcr.CoxAdaptiveElasticNet]:
    """Each tunes its L1 penalty by cross-validation. With gamma=0, every adaptive weight is 1."""
    ridge = 1 / (3 * n)
    return {
        "lasso": fcr.CoxElasticNet(l1_ratio=1),
        "adaptive lasso": fcr.CoxAdaptiveElasticNet(ridge=0, gamma=3, relax=False),
        "elastic net": fcr.CoxAdaptiveElasticNet(ridge=ridge, gamma=0, relax=False),
        "adaptive elastic net": fcr.CoxAdaptiveElasticNet(ridge=ridge, gamma=3, relax=False),
    }


if __name__ == "__main__":
    X, y = simulate_data(1000)
    coefs = {name: model.fit(X, y).coef_ for name, model in make_estimators(len(y)).items()}
    print(pd.DataFrame({"truth": TRUE_COEF} | coefs, index=X.columns).round(3))
