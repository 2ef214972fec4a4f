"""A value of X that is extremely far from the others in its column."""

from ..._native import Job, core
from ..covariates import Covariates
from ..matrix import get_dense_column


def warn_outlier(covariates: Covariates, outlier: core.Outlier | None, job: Job) -> None:
    terms = covariates.terms
    if outlier and terms.get_derived_mask()[outlier.column]:
        # A spline's basis exaggerates distances, so the source column decides.
        [term] = terms.get_terms([outlier.column])
        linear_column = terms.get_first_columns()[term.source]
        outlier = core.find_outlier_in_column(
            covariates.design, covariates.weights.values, linear_column
        )
    if outlier:
        [name] = terms.get_names([outlier.column])
        value = get_dense_column(covariates.matrix, outlier.column)[outlier.row]
        job.warn(
            f"Possible outlier: X[{outlier.row}, {name!r}] = {value:g} is {outlier.distance:,.0f} "
            "standard deviations from the mean of the other rows."
        )
