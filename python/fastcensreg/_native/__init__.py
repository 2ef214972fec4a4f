"""The C++ core, and the `Job` under which a call into it runs."""

import os

from . import _core as core
from .job import Job

if instruction_set := os.environ.get("FASTCENSREG_BUILD"):
    if instruction_set not in core.get_instruction_sets():
        raise ImportError(
            f"FASTCENSREG_BUILD must be one of {core.get_instruction_sets()} on this CPU, not "
            f"{instruction_set!r}."
        )
    core.select_instruction_set(instruction_set)

__all__ = ["Job", "core"]
