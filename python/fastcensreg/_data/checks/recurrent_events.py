"""Detection of recurrent events, when `groups` is not given."""

import numpy as np

from ..dataset import Dataset
from ..messages import format_rows
from ..row_links import RowLinks


def check_recurrent_events(data: Dataset) -> None:
    if data.groups is not None or data.outcome.start is None:
        return
    rows = RowLinks(data, data.outcome.is_exact).find_continued_rows()
    if rows.size:
        is_continued = np.isin(np.arange(data.covariates.row_count), rows)
        raise ValueError(
            "The events look recurrent: other rows of the same subject start at the event times "
            f"of {format_rows(is_continued)}. Pass each row's subject as groups=, or "
            "groups=np.arange(len(y)) if all rows are different subjects."
        )
