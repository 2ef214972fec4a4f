"""Levels that differ only in whitespace, case or character width."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from ..labels import Label
from ..messages import format_rows, raise_for_rows

_CATEGORICAL_ADVICE = "or, if they are different levels, use a categorical dtype."


def check_spelling(
    codes: np.ndarray,
    levels: list[Label],
    name: str,
    fitted_levels: Sequence[Label],
    is_case_sensitive: bool,
) -> None:
    """Reject a level that is a variant of another, or of one of `fitted_levels`."""
    all_levels = [*fitted_levels, *levels]
    keys = ["".join(unicodedata.normalize("NFKC", str(level)).split()) for level in all_levels]
    if not (is_case_sensitive or _is_allele_notation(keys)):
        keys = list(map(str.casefold, keys))

    fitted_count = len(fitted_levels)
    first_index_by_key: dict[str, int] = {}
    for index, key in enumerate(keys):
        first_index = first_index_by_key.setdefault(key, index)
        if first_index == index or index < fitted_count:
            continue
        level, other = all_levels[index], all_levels[first_index]
        masks = {level: codes == index - fitted_count}
        if first_index < fitted_count:
            raise_for_rows(
                masks[level],
                f"{name} contains {level!r}, a variant of the level {other!r} seen in fit,",
                f"Use the same spelling as in fit {_CATEGORICAL_ADVICE}",
            )
        masks[other] = codes == first_index - fitted_count
        rarer_level = min(masks, key=lambda label: np.count_nonzero(masks[label]))
        method = ".replace()" if type(other) is type(level) else ".astype(str)"
        raise ValueError(
            f"{name} contains both {other!r} and {level!r}, which would be two categories: "
            f"{rarer_level!r} is in {format_rows(masks[rarer_level])}. Merge them with {method} "
            f"{_CATEGORICAL_ADVICE}"
        )


def _is_allele_notation(texts: list[str]) -> bool:
    """Whether all texts differ only in case, as "AA", "Aa" and "aa" do, and are not one word."""
    is_word = (
        len(text) > 2 and text in (text.lower(), text.upper(), text.title()) for text in texts
    )
    return len(set(map(str.casefold, texts))) == 1 and not all(is_word)
