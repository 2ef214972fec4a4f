"""Batch fitting on genotypes: an int8 matrix in memory, and a biobank in a PLINK file."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from bed_reader import create_bed
from numpy.typing import ArrayLike

import fastcensreg as fcr
from bench.cox.peers.adapters import ADELIE
from bench.external import split_fields
from bench.formatting import (
    MISSING_PEER_CELLS,
    format_class_name,
    format_number,
    format_peer_cells,
    format_ratio,
    format_shape,
    print_table,
)
from bench.memory import measure_extra_memory
from bench.timing import time_call

CAUSAL_VARIANT_COUNT = 10  # per outcome
INT8_SHAPE = (5_000, 20_000)
INT8_OUTCOME_COUNT = 16
# (n, variants, whether adelie runs too)
BIOBANK_DESIGNS = ((10_000, 20_000, True), (50_000, 100_000, False))
BIOBANK_OUTCOME_COUNT = 20
COVARIATE_COUNT = 12
VARIANTS_PER_BLOCK = 1000


def simulate_genotypes(n: int, p: int, seed: int = 0) -> np.ndarray:
    """An n × p int8 matrix of allele counts, with allele frequencies from 0.05 to 0.5."""
    rng = np.random.default_rng(seed)
    thresholds = (256 * rng.uniform(0.05, 0.5, (p, 1))).astype(np.uint8)
    maternal = rng.integers(256, size=(p, n), dtype=np.uint8) < thresholds
    paternal = rng.integers(256, size=(p, n), dtype=np.uint8) < thresholds
    return (maternal.view(np.int8) + paternal.view(np.int8)).T


def simulate_outcomes(
    genotypes: np.ndarray, count: int, offset: ArrayLike = 0, delayed_entry: bool = False
) -> list[np.ndarray]:
    """Outcome k depends on the k-th run of `CAUSAL_VARIANT_COUNT` consecutive variants."""
    causal_genotypes = np.split(genotypes[:, : count * CAUSAL_VARIANT_COUNT], count, axis=1)
    return [
        _simulate_outcome(causal, seed, offset, delayed_entry)
        for seed, causal in enumerate(causal_genotypes)
    ]


def _simulate_outcome(
    causal_genotypes: np.ndarray, seed: int, offset: ArrayLike, delayed_entry: bool
) -> np.ndarray:
    """Each variant's effect is about 7 standard errors, and about 35% of the rows are censored."""
    rng = np.random.default_rng(seed)
    n, p = causal_genotypes.shape
    Z = (causal_genotypes - causal_genotypes.mean(axis=0)) / causal_genotypes.std(axis=0)
    eta = offset + Z @ rng.choice([-1, 1], p) * 7 / np.sqrt(0.65 * n)
    event_time = rng.exponential(np.exp(-eta))
    censoring_time = rng.exponential(2, n)
    follow_up = np.minimum(event_time, censoring_time)
    event = event_time <= censoring_time
    if not delayed_entry:
        return fcr.right_censored(follow_up + 1e-9, event)
    start = rng.uniform(0, 1, n)
    return fcr.right_censored(start + follow_up + 1e-9, event, start=start)


def run_int8_benchmark() -> None:
    X = simulate_genotypes(*INT8_SHAPE)
    outcomes = simulate_outcomes(X, INT8_OUTCOME_COUNT)
    blas_seconds = _time_blas_pass(X.astype(np.float32))

    def measure_row(estimator_type: type) -> list[str]:
        batch = time_call(lambda: fcr.fit_many(estimator_type(progress=False), X, outcomes))
        single_fit = time_call(lambda: estimator_type(progress=False).fit(X, outcomes[0]))
        outcome_seconds = batch.seconds / len(outcomes)
        return [
            format_class_name(estimator_type),
            format_number(outcome_seconds),
            f"{outcome_seconds / blas_seconds:.0f}",
            format_ratio(single_fit.seconds / outcome_seconds),
        ]

    print_table(
        f"{len(outcomes)} outcomes on {format_shape(*X.shape)} int8; "
        f"a float32 BLAS pass takes {format_number(blas_seconds)} s",
        ["Estimator", "CPU s per outcome", "In BLAS passes", "Speedup over a single fit"],
        map(measure_row, (fcr.CoxAdaptiveElasticNet, fcr.CoxElasticNet, fcr.BuckleyJamesBAR)),
    )


def _time_blas_pass(X: np.ndarray) -> float:
    """CPU seconds of the faster of the products v'X and Xw."""
    v = np.ones(X.shape[0], X.dtype)
    w = np.ones(X.shape[1], X.dtype)
    return min(time_call(lambda: v @ X).seconds, time_call(lambda: X @ w).seconds)


def run_biobank_benchmark() -> None:
    print_table(
        f"{BIOBANK_OUTCOME_COUNT} outcomes with delayed entry, "
        f"on a .bed file and {COVARIATE_COUNT} covariates",
        [
            "n × variants",
            "File, MB",
            "CPU s per outcome",
            "Extra memory, MB",
            "True positives",
            "False positives",
            "adelie path",
            "Speedup",
            "adelie 5-fold CV",
            "Speedup",
        ],
        (_measure_biobank_row(*design) for design in BIOBANK_DESIGNS),
    )


def _measure_biobank_row(n: int, p: int, include_adelie: bool) -> list[str]:
    rng = np.random.default_rng(0)
    covariates = pd.DataFrame(rng.standard_normal((n, COVARIATE_COUNT))).add_prefix("pc")
    offset = covariates.to_numpy() @ np.full(COVARIATE_COUNT, 0.1)
    first_block = next(_generate_genotype_blocks(n, p))
    outcomes = simulate_outcomes(first_block, BIOBANK_OUTCOME_COUNT, offset, delayed_entry=True)
    estimator = fcr.CoxAdaptiveElasticNet(
        penalty_factor=dict.fromkeys(covariates, 0), progress=False
    )
    with tempfile.TemporaryDirectory() as directory:
        bed_file = Path(directory, "cohort.bed")
        _write_bed_file(bed_file, n, p)
        file_bytes = bed_file.stat().st_size
        X = fcr.hstack([covariates, fcr.genotypes(bed_file)])
        X.parts[1].calls.max()  # page the file in, so that it doesn't count as extra memory
        start_time = time.process_time()
        extra_bytes, models = measure_extra_memory(lambda: fcr.fit_many(estimator, X, outcomes))
        outcome_seconds = (time.process_time() - start_time) / len(outcomes)
    counts = [_count_positives(model.coef_, index) for index, model in enumerate(models)]
    row = [
        format_shape(n, p),
        f"{file_bytes / 1e6:,.0f}",
        format_number(outcome_seconds),
        f"{extra_bytes / 1e6:,.0f}",
        *(f"{mean:.1f}" for mean in np.mean(counts, axis=0)),
    ]
    if not (include_adelie and ADELIE.is_installed):
        return [*row, *MISSING_PEER_CELLS, *MISSING_PEER_CELLS]
    for adelie_seconds in _time_adelie(covariates, p, outcomes[0]):
        row += format_peer_cells(adelie_seconds, outcome_seconds)
    return row


def _generate_genotype_blocks(n: int, p: int) -> Iterator[np.ndarray]:
    for seed in range(p // VARIANTS_PER_BLOCK):
        yield simulate_genotypes(n, VARIANTS_PER_BLOCK, seed)


def _write_bed_file(path: Path, n: int, p: int) -> None:
    with create_bed(path, n, p) as bed:
        for block in _generate_genotype_blocks(n, p):
            for variant in block.T:
                bed.write(variant)


def _count_positives(coef: np.ndarray, outcome_index: int) -> tuple[int, int]:
    """The numbers of causal and of other variants that an outcome's model selected."""
    selected_variants = np.flatnonzero(coef[COVARIATE_COUNT:])
    causal_count = np.count_nonzero(selected_variants // CAUSAL_VARIANT_COUNT == outcome_index)
    return causal_count, len(selected_variants) - causal_count


def _time_adelie(covariates: pd.DataFrame, p: int, y: np.ndarray) -> tuple[float, float]:
    """CPU seconds of adelie's lasso path and of its 5-fold cross-validation.

    The grid has adelie's default length, and the range of fastcensreg's tuned lasso path.
    """
    genotypes = np.hstack(list(_generate_genotype_blocks(len(covariates), p)))
    lasso = fcr.CoxElasticNet(l1_ratio=1, penalty_factor=dict.fromkeys(covariates, 0))
    alphas = lasso.fit(fcr.hstack([covariates, genotypes]), y).alphas_
    inputs = {
        "X": covariates,
        "genotypes": genotypes,
        "l1_ratio": 1,
        "alphas": np.geomspace(alphas[0], alphas[-1], 100),
        "fold_count": 5,
    }
    outputs = ADELIE.run_script(inputs | split_fields(y))
    return outputs["seconds"].item(), outputs["cv_seconds"].item()
