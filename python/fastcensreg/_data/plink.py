"""PLINK's .bed, .bim and .fam files."""

import csv
import os
from pathlib import Path

import numpy as np
import pandas as pd

from .genotypes import PackedGenotypes

_BED_HEADER = b"\x6c\x1b\x01"  # the last byte denotes variant-major order
_BIM_COLUMNS = ["chromosome", "name", "centimorgans", "position", "allele_1", "allele_2"]


def read_bed(path: str | os.PathLike[str]) -> tuple[PackedGenotypes, pd.Index]:
    """Memory-map a .bed file, and return it with the names of its variants."""
    bed_path = Path(path)
    if bed_path.suffix != ".bed":
        bed_path = bed_path.with_name(f"{bed_path.name}.bed")
    with open(bed_path, "rb") as file:
        if file.read(len(_BED_HEADER)) != _BED_HEADER:
            raise ValueError(f"{bed_path} is not a PLINK .bed file in variant-major order.")

    variants = _read_text_table(bed_path.with_suffix(".bim")).set_axis(_BIM_COLUMNS, axis=1)
    sample_count = len(_read_text_table(bed_path.with_suffix(".fam")))
    bytes_per_variant = (sample_count + 3) // 4
    expected_size = len(_BED_HEADER) + len(variants) * bytes_per_variant
    if (size := bed_path.stat().st_size) != expected_size:
        raise ValueError(
            f"{bed_path} has {size:,} bytes, but the {sample_count:,} samples of its .fam file and "
            f"the {len(variants):,} variants of its .bim file require {expected_size:,}."
        )
    calls = np.memmap(bed_path, np.uint8, "r", len(_BED_HEADER), (len(variants), bytes_per_variant))
    genotypes = PackedGenotypes(calls, variants["allele_1"].to_numpy(), range(sample_count))
    return genotypes, _make_unique_names(variants)


def _read_text_table(path: Path) -> pd.DataFrame:
    try:
        return pd.read_csv(
            path,
            sep=r"\s+",
            header=None,
            usecols=range(6),
            dtype=str,
            na_filter=False,
            quoting=csv.QUOTE_NONE,
        )
    except ValueError as error:
        raise ValueError(f"{path} is not a PLINK table of six columns: {error}") from error


def _make_unique_names(variants: pd.DataFrame) -> pd.Index:
    """Append the locus and alleles to a duplicate name and, if that is not enough, a counter."""
    names = variants["name"].copy()
    duplicates = variants[names.duplicated(keep=False)]
    if len(duplicates):
        suffixes = duplicates[["chromosome", "position", "allele_1", "allele_2"]]
        names[duplicates.index] = duplicates["name"].str.cat(suffixes, sep=":")
        occurrences = names.groupby(names).cumcount()
        names = names.where(occurrences == 0, names + ":" + occurrences.astype(str))
    return pd.Index(names, dtype=object)
