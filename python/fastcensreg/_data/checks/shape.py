"""The limits on the shape of X."""

# The core indexes with 32 bits, and stores up to eight sums for each event time.
_MAX_ROW_COUNT = 200_000_000
_MAX_COLUMN_COUNT = 2_000_000_000


def check_shape(row_count: int, column_count: int) -> None:
    shape = row_count, column_count
    # scikit-learn's estimator checks match the text from "sample(s)" or "feature(s)" on.
    if row_count < 2:
        prefix = "X has no rows. " if row_count == 0 else ""
        raise ValueError(
            f"{prefix}X has {row_count} sample(s) (shape={shape}) while a minimum of 2 is required."
        )
    if column_count < 1:
        raise ValueError(
            f"X has no columns. X has 0 feature(s) (shape={shape}) while a minimum of 1 is "
            "required."
        )
    if row_count > _MAX_ROW_COUNT or column_count > _MAX_COLUMN_COUNT:
        raise ValueError(
            f"X has shape {shape}, but the limits are {_MAX_ROW_COUNT:,} rows and "
            f"{_MAX_COLUMN_COUNT:,} columns."
        )
