"""Pickling of dataclasses that cache native objects or closures."""

from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True)
class PickledWithoutCaches:
    """A pickle holds the fields only. A `cached_property` is computed again after loading."""

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}
