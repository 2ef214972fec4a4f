"""Variants whose counted allele differs from that in the fit.

PLINK swaps a variant's alleles by default, which would reverse the sign of its effect.
"""

from collections.abc import Iterable, Mapping

from ..labels import Label
from ..messages import format_items


def check_alleles(
    alleles: Iterable[tuple[Label, str | None]], fitted_alleles: Mapping[Label, str]
) -> None:
    """`alleles` pairs each label with its counted allele, or None if the column has none."""
    swapped = {
        label: allele
        for label, allele in alleles
        if allele is not None and fitted_alleles.get(label, allele) != allele
    }
    if swapped:
        label, allele = next(iter(swapped.items()))
        raise ValueError(
            f"The variants {format_items(list(swapped))} count other alleles than in fit: "
            f"{label!r} counts {allele}, and counted {fitted_alleles[label]}. Write the file with "
            "PLINK's --a1-allele, from the training .bim file."
        )
