"""Row weights, and the sample size that they imply."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from .messages import raise_for_rows
from .vectors import RowMask, read_finite


@dataclass(frozen=True)
class Weights:
    """Frequency weights count identical rows. Of sampling weights, only the ratios matter."""

    values: np.ndarray
    row_mask: RowMask
    is_frequency: bool
    # The weight of one observation. For sampling weights, sum(values) / unit is Kish's sample size.
    unit: float = 1.0
    # Whether `weight_type` is None, and the values are integers that could be of either type.
    is_ambiguous: bool = False

    @property
    def weight_type(self) -> str:
        return "frequency" if self.is_frequency else "sampling"

    @property
    def effective_counts(self) -> np.ndarray:
        """The number of observations that each row represents."""
        return self.values / self.unit

    @property
    def is_known_frequency(self) -> bool:
        return self.is_frequency and not self.is_ambiguous

    @property
    def has_unequal_sampling_weights(self) -> bool:
        return not self.is_frequency and np.ptp(self.values[self.values > 0]) > 0

    @property
    def row_counts(self) -> np.ndarray:
        """A frequency weight counts as that many rows, and a positive sampling weight as one."""
        return self.values if self.is_frequency else np.sign(self.values)

    def compute_observation_weight(self, is_event: np.ndarray) -> float:
        """Return the weight that counts as one event.

        For sampling or ambiguous weights, the event count is then Kish's size of the events alone.
        """
        if self.is_known_frequency or not is_event.any():
            return self.unit
        return _compute_kish_unit(self.values[is_event])

    def get_sampling_units(self, groups: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's independent unit, and each unit's frequency weight."""
        if groups is not None:
            return groups, np.ones(groups.max() + 1)
        units = np.arange(len(self.values), dtype=np.int32)
        return units, np.maximum(self.values, 1) if self.is_frequency else np.ones(len(units))

    def restrict_rows(self, row_mask: np.ndarray) -> Weights:
        """Return weights of the same type that are 0 outside `row_mask`."""
        weights = read_weights(self.values * row_mask, len(row_mask), self.weight_type)
        return replace(weights, is_ambiguous=self.is_ambiguous)

    def check_unambiguous(self, purpose: str) -> None:
        if self.is_ambiguous:
            raise ValueError(
                f"sample_weight contains integers up to {self.values.max():g}, and {purpose} "
                "depends on their type. Set weight_type='frequency' if a weight counts identical "
                "rows, or weight_type='sampling' for survey or importance weights."
            )


def read_weights(
    sample_weight: ArrayLike | None, row_count: int, weight_type: str | None = None
) -> Weights:
    is_frequency = weight_type != "sampling"
    if sample_weight is None:
        return Weights(np.ones(row_count), None, is_frequency)

    values = read_finite(sample_weight, "sample_weight", row_count)
    raise_for_rows(values < 0, "sample_weight is negative")
    if not values.any():
        raise ValueError("sample_weight is zero in every row: at least one must be positive.")
    row_mask = None if values.all() else values > 0
    if weight_type is None:
        is_frequency = bool((values == np.rint(values)).all())
    if is_frequency:
        is_ambiguous = weight_type is None and bool(values.max() > 1)
        return Weights(values, row_mask, is_frequency, is_ambiguous=is_ambiguous)
    return Weights(values, row_mask, is_frequency, _compute_kish_unit(values))


def _compute_kish_unit(values: np.ndarray) -> float:
    return float((values * (values / values.sum())).sum())
