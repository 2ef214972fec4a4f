"""Select the variants associated with several diseases from a PLINK file, in a resumable batch.

The cohort is simulated: 3,000 subjects with delayed entry on the age scale, and 2,000 variants.
"""

import numpy as np
import pandas as pd
from bed_reader import to_bed

import fastcensreg as fcr

SUBJECT_COUNT = 3000
VARIANT_COUNT = 2000
FOLLOW_UP_YEARS = 15
BED_MISSING_CODE = -127
CAUSAL_VARIANTS = {"asthma": [0, 1, 2], "gout": [3, 4, 5], "migraine": [6, 7, 8]}

rng = np.random.default_rng(0)
allele_frequencies = rng.uniform(0.1, 0.5, VARIANT_COUNT)
allele_counts = rng.binomial(2, allele_frequencies, (SUBJECT_COUNT, VARIANT_COUNT)).astype(np.int8)
is_male = rng.random(SUBJECT_COUNT) < 0.5
covariates = pd.DataFrame({"male": is_male, "pc1": rng.standard_normal(SUBJECT_COUNT)})
entry_age = rng.uniform(40, 60, SUBJECT_COUNT)

outcomes = {}
for disease, variants in CAUSAL_VARIANTS.items():
    log_hazard_ratio = 0.4 * allele_counts[:, variants].sum(axis=1) + 0.3 * is_male
    years_to_onset = rng.exponential(60 * np.exp(-log_hazard_ratio))
    exit_age = entry_age + years_to_onset.clip(max=FOLLOW_UP_YEARS)
    event = years_to_onset <= FOLLOW_UP_YEARS
    outcomes[disease] = fcr.right_censored(exit_age, event, start=entry_age)
outcomes["gout"] = outcomes["gout"][is_male]  # analysed in men only

allele_counts[rng.random(allele_counts.shape) < 0.01] = BED_MISSING_CODE
to_bed("cohort.bed", allele_counts, properties={"sid": [f"rs{j}" for j in range(VARIANT_COUNT)]})

X = fcr.hstack([covariates, fcr.genotypes("cohort.bed")])
models = fcr.fit_many(
    fcr.CoxAdaptiveElasticNet(penalty_factor=dict.fromkeys(covariates, 0), criterion="ebic"),
    X,
    outcomes,
    rows={"gout": is_male},
    checkpoint="biobank_run",
    n_jobs=-1,
)
print(fcr.results_table(models).round(2))
