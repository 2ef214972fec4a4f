"""The rows of the grid. `Design` describes the fields."""

from dataclasses import replace

import numpy as np
from scipy.special import ndtri

from bench.validity import modifiers
from bench.validity.cohort import STUDY_END
from bench.validity.simulation import Design, Distribution

BINARY = Distribution(lambda z: z > 0, 0.5)
LOG_NORMAL = Distribution(np.exp, 1.7)
# Wald's z overstates the evidence from 20 carriers, so this scale matches the likelihood ratio's.
CARRIER = Distribution(lambda z: z < ndtri(0.004), 0.16)

_RARE_CARRIERS = Design(
    0.1,
    shape_std_error_ratio=None,
    row_count=5000,
    risk=0.023,
    exposure=CARRIER,
    candidates=CARRIER,
    weak_count=0,
    noise_count=40,
    relative_cost=4,
)
_FINE_GRAY = Design(
    0.08,
    row_count=400,
    risk=0.5,
    exposure=BINARY,
    modifiers=(modifiers.add_subdistribution_competitor,),
    competing_model="subdistribution",
)
_CAUSE_SPECIFIC = Design(
    0.08,
    row_count=400,
    exposure=BINARY,
    modifiers=(modifiers.add_cause_specific_competitor,),
    competing_model="cause_specific",
)


def _add_dependent_censoring(design: Design, std_error: float) -> Design:
    return replace(
        design,
        std_error=std_error,
        exposure=BINARY,
        censoring_rate=0,
        modifiers=(*design.modifiers, modifiers.censor_by_exposure),
        evaluation_size_ratio=6,
    )


DESIGNS = {
    # Exposure. The Gaussian design is also the one with 65% events.
    "gaussian": Design(0.08),
    "skewed": Design(0.08, exposure=LOG_NORMAL, candidates=LOG_NORMAL),
    "rare_carriers": _RARE_CARRIERS,
    # A null variant is selected only among hundreds, where the other statistics cost too much.
    "rare_carriers_wide": replace(
        _RARE_CARRIERS,
        noise_count=500,
        relative_cost=0.5,
        statistic_names=("size_selected_on_noise",),
    ),
    "empty_level": Design(0.08, modifiers=(modifiers.add_empty_level,)),
    "confounded": Design(
        0.058,
        row_count=500,
        exposure=Distribution(BINARY.transform, 0.4),
        weak_count=10,
        noise_count=89,
        confounding=0.6,
        relative_cost=2,
    ),
    # Events. In a small sample, a weak effect is so large that omitting it biases the others.
    "rare_events": Design(
        0.12, shape_std_error_ratio=1.5, row_count=4000, risk=0.023, weak_count=0, relative_cost=3
    ),
    "thirty_events": Design(0.22, shape_std_error_ratio=2, risk=0.115, weak_count=0),
    # Sampling
    "frequency_weights": Design(
        0.075,
        row_count=2500,
        risk=0.08,
        censoring_rate=0,
        exposure=BINARY,
        candidates=BINARY,
        noise_count=2,
        modifiers=(modifiers.aggregate_identical_rows,),
        weight_type="frequency",
    ),
    "treatment_weights": Design(
        0.088,
        row_count=600,
        exposure=BINARY,
        modifiers=(modifiers.sample_by_propensity,),
        weight_type="sampling",
    ),
    "case_cohort": Design(
        0.135,
        row_count=6000,
        risk=0.023,
        weak_count=0,
        modifiers=(modifiers.sample_case_cohort,),
        weight_type="sampling",
    ),
    "fifty_clusters": Design(0.09, row_count=1000, cluster_count=50, relative_cost=1.5),
    "ten_clusters": Design(0.19, cluster_count=10, weak_count=0),
    "matched_strata": Design(
        0.13,
        row_count=600,
        modifiers=(modifiers.match_controls,),
        horizon=None,
        band_times=(),
    ),
    "recurrent_events": Design(
        0.09, row_count=200, modifiers=(modifiers.add_recurrences,), horizon=None
    ),
    # Time
    "age_scale": Design(0.075, row_count=700, modifiers=(modifiers.delay_entry,)),
    "five_times": Design(0.08, modifiers=(modifiers.round_times_up,), relative_cost=1.5),
    "covariate_censoring": _add_dependent_censoring(Design(0.08), std_error=0.09),
    "stratum_censoring": Design(
        0.09, censoring_rate=0, modifiers=(modifiers.censor_by_stratum,), evaluation_size_ratio=6
    ),
    "horizon_at_study_end": Design(0.08, horizon=STUDY_END, band_times=(STUDY_END,)),
    "subdistribution": _FINE_GRAY,
    "subdistribution_censoring": _add_dependent_censoring(_FINE_GRAY, std_error=0.09),
    "cause_specific": _CAUSE_SPECIFIC,
    "cause_specific_censoring": _add_dependent_censoring(_CAUSE_SPECIFIC, std_error=0.09),
}
