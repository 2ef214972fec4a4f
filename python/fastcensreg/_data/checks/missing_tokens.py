"""Text that denotes a missing value, such as "NA"."""

import numpy as np

from ..labels import Label
from ..messages import raise_for_rows

# Case is significant: "Na" and "Null" are ordinary labels, as are "None" and "-".
_PROGRAM_TOKENS = ("NA", "N/A", "n/a", "N.A.", "n.a.", "<NA>", "NaN", "nan", "?", ".")
_DATABASE_TOKENS = ("NULL", "null", r"\N")
_SPREADSHEET_TOKENS = ("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!")
_MISSING_TOKENS = frozenset(_PROGRAM_TOKENS + _DATABASE_TOKENS + _SPREADSHEET_TOKENS)


def check_missing_tokens(codes: np.ndarray, levels: list[Label], name: str, advice: str) -> None:
    for code, level in enumerate(levels):
        if not isinstance(level, str):
            continue
        if not (text := level.strip()):
            raise_for_rows(codes == code, f"{name} is blank", advice)
        if text in _MISSING_TOKENS:
            problem = f"{name} contains the missing-value token {level!r}"
            raise_for_rows(codes == code, problem, advice)
