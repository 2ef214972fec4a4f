"""`genotypes` and `hstack` give the results of a dense, mean-imputed matrix."""

import os

import numpy as np
import pandas as pd
import polars as pl
import pytest
from bed_reader import to_bed
from scipy import sparse
from sklearn.model_selection import cross_val_score

import fastcensreg as fcr
from tests.support import assert_close, assert_same_model, make_clinic_data, parametrize_cases

SAMPLE_COUNT = 403  # not a multiple of 4, the number of calls in a byte of a .bed file
VARIANT_COUNT = 60
VARIANT_NAMES = [f"rs{j}" for j in range(VARIANT_COUNT)]
MISSING_CALL = -127


def make_cohort(rng):
    """Return covariates, calls and an outcome that depends on age, stage, rs5 and rs20."""
    covariates = make_clinic_data(SAMPLE_COUNT)[0].astype({"stage": str})
    allele_frequencies = rng.uniform(0.1, 0.9, VARIANT_COUNT)
    calls = rng.binomial(2, allele_frequencies, (SAMPLE_COUNT, VARIANT_COUNT)).astype(np.int8)
    genetic_effect = calls[:, 5] - calls[:, 20]
    log_hazard = genetic_effect + 0.05 * covariates["age"] + (covariates["stage"] == "high") - 3
    calls[rng.random(calls.shape) < 0.05] = MISSING_CALL
    # rs0 is missing in every sample, and rs1 is monomorphic.
    calls[:, 0] = MISSING_CALL
    calls[calls[:, 1] != MISSING_CALL, 1] = 1
    time = rng.exponential(np.exp(-log_hazard)).round(3) + 1e-3
    return covariates, calls, fcr.right_censored(time, rng.random(SAMPLE_COUNT) < 0.8)


RNG = np.random.default_rng(0)
COVARIATES, CALLS, OUTCOME = make_cohort(RNG)
BOOTSTRAP_ROWS = RNG.integers(SAMPLE_COUNT, size=350)


def impute_calls(training_rows=slice(None)):
    """Return all calls as a frame, with missing calls replaced by the means of `training_rows`."""
    frame = pd.DataFrame(CALLS, columns=VARIANT_NAMES).where(CALLS != MISSING_CALL)
    return frame.fillna(frame.iloc[training_rows].mean()).fillna(0)


def write_bed(path, calls=CALLS, names=VARIANT_NAMES, allele_1="A", allele_2="G"):
    alleles = {"allele_1": [allele_1] * len(names), "allele_2": [allele_2] * len(names)}
    to_bed(path, calls, {"sid": names} | alleles)
    return path


@pytest.fixture(scope="module")
def imputed_calls():
    return impute_calls()


@pytest.fixture(scope="module", params=["bed", "c_order", "fortran_order", "float", "memory_map"])
def genotypes(request, tmp_path_factory):
    directory = tmp_path_factory.mktemp("genotypes")
    is_missing = CALLS == MISSING_CALL
    recoded = np.where(is_missing, np.int8(-9), CALLS)
    match request.param:
        case "bed":
            return fcr.genotypes(write_bed(directory / "cohort.bed"))
        case "c_order":
            return fcr.genotypes(np.ascontiguousarray(recoded), missing_code=-9)
        case "fortran_order":
            return fcr.genotypes(np.asfortranarray(recoded), missing_code=-9)
        case "float":
            return fcr.genotypes(np.where(is_missing, np.nan, CALLS))
        case "memory_map":
            np.save(directory / "calls.npy", np.asfortranarray(recoded))
            return fcr.genotypes(np.load(directory / "calls.npy", mmap_mode="r"), missing_code=-9)


def test_genotypes_match_mean_imputed_matrix(estimator_type, genotypes, imputed_calls):
    model = estimator_type().fit(genotypes, OUTCOME)
    expected = estimator_type().fit(imputed_calls, OUTCOME)
    assert_same_model(model, expected, 2e-4)
    assert_close(model.predict_risk(genotypes), expected.predict_risk(imputed_calls), 2e-3)
    expected_table = expected.inference(imputed_calls, OUTCOME)
    assert_close(model.inference(genotypes, OUTCOME), expected_table, 5e-3)


@parametrize_cases(
    "rows",
    {"slice": slice(1, 300), "mask": np.arange(SAMPLE_COUNT) % 3 > 0, "bootstrap": BOOTSTRAP_ROWS},
)
def test_fit_and_predict_impute_with_means_of_training_rows(genotypes, rows, tmp_path):
    imputed = impute_calls(rows)
    model = fcr.CoxElasticNet(alpha=0.03).fit(genotypes[rows], OUTCOME[rows])
    expected = fcr.CoxElasticNet(alpha=0.03).fit(imputed.iloc[rows], OUTCOME[rows])
    assert_same_model(model, expected, 1e-4)
    model.save(tmp_path / "model")
    risks = fcr.load(tmp_path / "model").predict(genotypes[::-1][:9])
    assert_close(risks, (imputed @ model.coef_)[::-1][:9], 1e-12)


@parametrize_cases("convert", {"pandas": pd.DataFrame, "polars": pl.from_pandas})
def test_hstack_matches_concatenated_frame(estimator_type, genotypes, imputed_calls, convert):
    left = COVARIATES[["age", "stage"]]
    right = COVARIATES[["arm", "noise"]]
    values = (np.random.default_rng(0).random((SAMPLE_COUNT, 3)) - 0.8).clip(0) * 5
    stacked = fcr.hstack([convert(left), genotypes, sparse.coo_array(values), right])
    named_values = pd.DataFrame(values, columns=["x62", "x63", "x64"])
    dense = pd.concat([left, imputed_calls, named_values, right], axis=1)

    model = estimator_type(penalty_factor={"age": 0}).fit(stacked, OUTCOME)
    expected = estimator_type(penalty_factor={"age": 0}).fit(dense, OUTCOME)
    assert_same_model(model, expected, 2e-4)
    assert model.coef_names_[[0, 2, -3, -2]].tolist() == ["age", "stage=mid", "x64", "arm=placebo"]
    assert_close(model.predict_risk(stacked[5:50]), expected.predict_risk(dense[5:50]), 1e-2)
    assert_close(model.inference(stacked, OUTCOME), expected.inference(dense, OUTCOME), 5e-3)


def test_cross_val_score_accepts_hstack(genotypes):
    X = fcr.hstack([COVARIATES, genotypes])
    assert cross_val_score(fcr.CoxAdaptiveElasticNet(), X, OUTCOME).min() > 0.65


def test_fit_many_accepts_hstack(genotypes):
    X = fcr.hstack([COVARIATES, genotypes])
    models = fcr.fit_many(fcr.CoxAdaptiveElasticNet(), X, [OUTCOME[::-1], OUTCOME], n_jobs=2)
    assert_same_model(models[1], fcr.CoxAdaptiveElasticNet().fit(X, OUTCOME))


def test_stable_set_accepts_hstack(genotypes):
    X = fcr.hstack([COVARIATES, genotypes])
    table = fcr.stable_set(fcr.CoxAdaptiveElasticNet(), X, OUTCOME, n_resamples=20)
    assert table["selected"].sum() >= 3


def test_variants_are_matched_by_name(tmp_path):
    X = fcr.hstack([COVARIATES, fcr.genotypes(write_bed(tmp_path / "training.bed"))])
    model = fcr.CoxAdaptiveElasticNet().fit(X, OUTCOME)
    assert {"rs5", "rs20"} <= set(model.used_features_)
    reversed_path = write_bed(tmp_path / "reversed.bed", CALLS[:, ::-1].copy(), VARIANT_NAMES[::-1])
    X_reversed = fcr.hstack([fcr.genotypes(reversed_path), COVARIATES.iloc[:, ::-1]])
    assert_close(model.predict(X_reversed), model.predict(X), 1e-12)
    assert_close(model.inference(X_reversed, OUTCOME), model.inference(X, OUTCOME), 1e-8)


def test_swapped_alleles_are_rejected(tmp_path):
    X = fcr.hstack([COVARIATES, fcr.genotypes(write_bed(tmp_path / "training.bed"))])
    model = fcr.CoxAdaptiveElasticNet().fit(X, OUTCOME)
    swapped_path = write_bed(tmp_path / "swapped.bed", allele_1="G", allele_2="A")
    X_swapped = fcr.hstack([COVARIATES, fcr.genotypes(swapped_path)])
    message = "'rs5' counts G, and counted A"
    with pytest.raises(ValueError, match=message):
        model.predict(X_swapped)
    with pytest.raises(ValueError, match=message):
        model.inference(X_swapped, OUTCOME)


def test_duplicate_variant_names_are_made_unique(tmp_path):
    path = write_bed(tmp_path / "cohort.bed", CALLS[:, :3].copy(), [".", "NA", "."])
    prefix = str(path.with_suffix(""))
    assert fcr.genotypes(prefix).names.tolist() == [".:0:0:A:G", "NA", ".:0:0:A:G:1"]


@pytest.mark.skipif(os.name == "nt", reason="Windows can't truncate a mapped file")
def test_bed_file_truncated_after_opening_is_rejected(tmp_path):
    path = write_bed(tmp_path / "cohort.bed")
    X = fcr.genotypes(path)
    model = fcr.CoxElasticNet().fit(X, OUTCOME)
    os.truncate(path, 100)
    for call in [lambda: model.predict(X), lambda: model.fit(X[:200], OUTCOME[:200])]:
        with pytest.raises(ValueError, match=r"cohort\.bed was truncated to 100 bytes"):
            call()


def test_truncated_bed_file_is_rejected(tmp_path):
    path = write_bed(tmp_path / "cohort.bed")
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(ValueError, match="6,062 bytes, but the 403 samples"):
        fcr.genotypes(path)


def test_file_without_plink_signature_is_rejected(tmp_path):
    path = write_bed(tmp_path / "cohort.bed")
    path.write_bytes(b"text")
    with pytest.raises(ValueError, match="not a PLINK"):
        fcr.genotypes(path)


def test_value_other_than_allele_count_or_missing_code_is_rejected():
    with pytest.raises(ValueError, match="Column 0 of the genotypes contains -127 in rows 0, 1"):
        fcr.genotypes(CALLS, missing_code=-9)


def test_column_indexing_is_rejected():
    with pytest.raises(IndexError, match="by rows only"):
        fcr.genotypes(CALLS)[:, :3]


@parametrize_cases(
    "parts, message",
    {
        "different_row_counts": ([COVARIATES, CALLS[:10]], "they have 403, 10"),
        "duplicate_names": ([COVARIATES, COVARIATES], r"'age'.* are not unique"),
        "permuted_index": ([COVARIATES[["age"]], COVARIATES[["arm"]][::-1]], "in another order"),
    },
)
def test_hstack_rejects_incompatible_parts(parts, message):
    with pytest.raises(ValueError, match=message):
        fcr.hstack(parts)


def test_missing_code_in_plain_array_is_rejected():
    X = fcr.hstack([COVARIATES, CALLS[:, 2:]])
    with pytest.raises(ValueError, match="'x6' of X contains values from 0 to 2, and -127"):
        fcr.CoxElasticNet().fit(X, OUTCOME)


def test_missing_covariate_in_hstack_error_names_column_and_row():
    covariates = COVARIATES.copy()
    covariates.loc[2, "age"] = np.nan
    X = fcr.hstack([fcr.genotypes(CALLS), covariates])
    with pytest.raises(ValueError, match=r"'age' of X is missing \(NaN\) or infinite in row 2 "):
        fcr.CoxElasticNet().fit(X, OUTCOME)
