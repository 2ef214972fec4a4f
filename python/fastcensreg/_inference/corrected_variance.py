"""The variance that intervals and tests use, and their t and F reference distributions."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, chdtri, fdtrc, fdtri

from .._native import core
from .wald import ChiSquareTest, whiten_contrasts

# An F distribution with more denominator degrees of freedom is a chi-square in floating point.
_MAX_DF = 1e12
# A correction that widens a 95% confidence region by less is omitted, so that large samples have
# the figures of R's coxph. Their coverage is then at least 93.8%.
_NEGLIGIBLE_WIDTH_RATIO = 1.05


@dataclass(frozen=True)
class CorrectedVariance:
    """A covariance of some estimates, corrected for the bias that few sampling units cause.

    Attributes
    ----------
    df : float
        The design's degrees of freedom: less than the number of units, or infinite.
    unit_influence : ndarray or None
        Units by estimates. If it is given, a contrast may have fewer degrees of freedom.
    model_covariance : ndarray or None
        The covariance for independent rows, which is much less variable. It is the metric of joint
        tests. The default is `covariance`.
    """

    covariance: np.ndarray
    df: float = np.inf
    unit_influence: np.ndarray | None = None
    model_covariance: np.ndarray | None = None

    def compute_contrast_df(self, contrasts: np.ndarray) -> np.ndarray:
        """Return Satterthwaite's degrees of freedom for each row of `contrasts`."""
        if self.unit_influence is None:
            return np.full(len(contrasts), self.df, float)
        df = core.compute_degrees_of_freedom((contrasts @ self.unit_influence.T).T)
        return df.clip(max=self.df)

    def run_joint_test(self, estimates: np.ndarray, contrasts: np.ndarray) -> ChiSquareTest:
        """Test that the `contrasts` of the `estimates` all have the mean 0."""
        metric = self.covariance if self.model_covariance is None else self.model_covariance
        whitening = whiten_contrasts(contrasts, metric)
        return self.correct_statistic(np.square(estimates @ whitening).sum(), whitening)

    def correct_statistic(self, statistic: float, whitening: np.ndarray) -> ChiSquareTest:
        """Refer a statistic that is asymptotically |estimates @ whitening|² to the design.

        This is the second-order correction of Rao and Scott (1984), with the F reference of Thomas
        and Rao (1987). It inverts no sandwich estimate, so there may be more contrasts than units.
        """
        design_effects = whitening.T @ self.covariance @ whitening
        total_effect = np.trace(design_effects)
        if not total_effect > 0:
            return ChiSquareTest(0.0, 0, 1.0)
        numerator_df = total_effect**2 / np.square(design_effects).sum()
        f_statistic = statistic / total_effect
        denominator_df = numerator_df * self.df
        if denominator_df < _MAX_DF:
            p_value = fdtrc(numerator_df, denominator_df, f_statistic)
        else:
            p_value = chdtrc(numerator_df, numerator_df * f_statistic)
        rank = whitening.shape[1]
        return ChiSquareTest(float(f_statistic * rank), rank, float(p_value))


def is_correction_negligible[T: (float, np.ndarray)](
    variance_ratio: T, df: T, parameter_count: int = 1
) -> np.ndarray:
    """Compare the 95% quantiles of Hotelling's T², times `variance_ratio`, and of chi-square."""
    df = np.minimum(df, _MAX_DF)
    denominator_df = np.maximum(df - parameter_count + 1, 1)
    quantile = fdtri(parameter_count, denominator_df, 0.95) * parameter_count * df / denominator_df
    return variance_ratio * quantile < _NEGLIGIBLE_WIDTH_RATIO**2 * chdtri(parameter_count, 0.05)
