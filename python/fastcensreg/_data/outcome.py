"""Every kind of y, as one interval per row."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from .._native import Job, core
from .categories import factorize
from .checks.labels import check_missing_labels
from .checks.memory_maps import check_not_truncated
from .labels import Label, find_label
from .messages import raise_for_rows
from .outcome_arrays import read_interval_censored, read_right_censored
from .vectors import RowMask, check_length

_OUTCOME_ADVICE = (
    "Pass fastcensreg.right_censored(time, event), or the result of left_censored, "
    "doubly_censored, interval_censored or competing_risks."
)


class Cause(NamedTuple):
    """One of several competing risks.

    A row with an event of another cause is censored or, if `is_subdistribution`, stays in Fine and
    Gray's risk sets.
    """

    label: Label
    is_subdistribution: bool
    censoring: str | tuple[Label, ...] = "marginal"  # FineGray's parameter


@dataclass(frozen=True)
class Outcome:
    """Each true value lies in [lower, upper]. Open ends are infinite; equal bounds are exact."""

    lower: np.ndarray
    upper: np.ndarray
    start: np.ndarray | None
    tolerance: tuple[float, float]  # the relative and the absolute rounding error of the times
    # For competing risks, before `select_cause`: each event's index in `cause_labels`.
    cause_codes: np.ndarray | None = None
    cause_labels: list[Label] | None = None
    # After `select_cause`. Only a subdistribution has competing events.
    cause: Cause | None = None
    has_competing_event: np.ndarray | None = None
    # For a subdistribution, from censoring.py: each row's censoring group if that is not its
    # stratum, and the row that continues it or -1 if any row is split.
    censoring_groups: np.ndarray | None = None
    next_rows: np.ndarray | None = None

    @property
    def is_exact(self) -> np.ndarray:
        return self.lower == self.upper

    @property
    def is_right_censored(self) -> np.ndarray:
        """Whether the row ends without an event of any cause."""
        is_open = self.upper == np.inf
        return is_open if self.has_competing_event is None else is_open & ~self.has_competing_event

    @property
    def has_any_competing_event(self) -> bool:
        return self.has_competing_event is not None and bool(self.has_competing_event.any())

    def get_cause_labels(self) -> list[Label]:
        if self.cause_labels is None:
            raise ValueError("y has no causes: build it with competing_risks(time, cause).")
        return self.cause_labels

    def select_cause(self, cause: Cause | None) -> Self:
        """Return the outcome in which only `cause` counts as an event."""
        if cause is None or (self.cause_labels is None and not cause.is_subdistribution):
            return self
        code = find_label(cause.label, self.get_cause_labels())
        is_event = self.is_exact & (self.cause_codes == code)
        return replace(
            self,
            upper=np.where(is_event, self.lower, np.inf),
            cause_codes=None,
            cause_labels=None,
            cause=cause,
            has_competing_event=self.is_exact & ~is_event if cause.is_subdistribution else None,
        )

    def to_native(self) -> core.CensoredOutcome:
        has_competing_event = self.has_competing_event
        if has_competing_event is None:
            has_competing_event = np.zeros(len(self.lower), bool)
        return core.CensoredOutcome(
            lower=self.lower,
            upper=self.upper,
            start=self.start,
            has_competing_event=has_competing_event,
            relative_tolerance=self.tolerance[0],
            absolute_tolerance=self.tolerance[1],
        )

    def take_rows(self, rows: np.ndarray) -> Self:
        vectors = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **vectors)


def read_outcome(
    y: np.ndarray, row_count: int, row_mask: RowMask = None, allows_causes: bool = False
) -> Outcome:
    """Validate `y` in full, since the user may have built or modified the array directly."""
    field_names = _identify_fields(y)
    if "cause" in field_names and not allows_causes:
        raise ValueError(
            "y contains competing risks. Wrap a Cox estimator in FineGray(estimator, cause=...) "
            "for one cause's incidence, or in CauseSpecific(estimator) for every cause's hazard."
        )
    if y.ndim != 1:
        raise ValueError(f"y must have one record per row, but its shape is {y.shape}.")
    check_length("y", len(y), row_count)
    check_not_truncated(y)
    fields = {role: np.asarray(y)[name] for role, name in field_names.items()}
    causes = fields.pop("cause", None)
    if row_mask is not None:
        fields = _fill_excluded_rows(fields, row_mask)

    if "lower" in fields:
        fields = read_interval_censored(**fields)
        lower, upper, tolerance = _merge_near_ties(fields["lower"], fields["upper"])
        return Outcome(lower, upper, None, tolerance)
    fields = read_right_censored(**fields)
    time = fields["time"]
    start, time, tolerance = _merge_near_ties(fields.get("start", time), time)
    if "start" in fields:
        _check_event_intervals(start, time, fields["event"], row_mask)
    upper = np.where(fields["event"], time, np.inf)
    outcome = Outcome(time, upper, start if "start" in fields else None, tolerance)
    return outcome if causes is None else _add_causes(outcome, causes, row_mask)


def _merge_near_ties(
    first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray, tuple[float, float]]:
    merged = core.merge_near_ties(first, second, Job())
    return merged.first, merged.second, (merged.relative_tolerance, merged.absolute_tolerance)


def _check_event_intervals(
    start: np.ndarray, time: np.ndarray, is_event: np.ndarray, row_mask: RowMask
) -> None:
    """An event must be in its own risk set. An empty censored row has no effect."""
    is_empty = is_event & (start == time)
    raise_for_rows(
        is_empty if row_mask is None else is_empty & row_mask,
        "start and the event's time differ only by floating-point rounding",
        "Round the times before splitting rows at them.",
    )


def _identify_fields(y: object) -> dict[str, str]:
    """Map each role, such as "time" or "event", to the name of its field in `y`."""
    if y is None:
        raise ValueError(
            f"This estimator requires y to be passed, but the target y is None. {_OUTCOME_ADVICE}"
        )
    if isinstance(y, np.ndarray) and (names := y.dtype.names):
        boolean_names = [name for name in names if y.dtype[name].kind == "b"]
        if len(names) == 2 and len(boolean_names) == 1:  # scikit-survival allows any field names
            [time_name] = set(names) - set(boolean_names)
            return {"time": time_name, "event": boolean_names[0]}
        is_interval = set(names) == {"lower", "upper"} and not boolean_names
        if is_interval or set(names) - {"start", "cause"} == {"event", "time"}:
            return {name: name for name in names}
    raise ValueError(
        f"y is a {type(y).__name__} with no fields for the time and the event. {_OUTCOME_ADVICE}"
    )


def _fill_excluded_rows(
    fields: dict[str, np.ndarray], row_mask: np.ndarray
) -> dict[str, np.ndarray]:
    """Replace each excluded row that has a missing value with the first included row."""
    is_retained = row_mask | np.all([values == values for values in fields.values()], axis=0)
    first_row = row_mask.argmax()
    return {
        role: np.where(is_retained, values, values[first_row]) for role, values in fields.items()
    }


def _add_causes(outcome: Outcome, causes: np.ndarray, row_mask: RowMask) -> Outcome:
    is_event = outcome.is_exact if row_mask is None else outcome.is_exact & row_mask
    if not is_event.any():
        raise ValueError(
            f"y has 0 events in {len(causes)} rows. Check the censored argument of competing_risks."
        )
    categories = factorize(causes, "cause", is_event)
    check_missing_labels(categories, "cause")
    return replace(outcome, cause_codes=categories.codes, cause_labels=categories.levels)
