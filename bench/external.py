"""Run a peer in a subprocess. The peer times itself, so start-up is excluded.

Inputs and outputs are column-major float64 files named `<name>.<shape>`, which R and any NumPy can
read. A script receives their parent directory as its last argument, and prints `ready` once it has
loaded the inputs. adelie's interpreter imports this module, so it must run on Python 3.12.
"""

import functools
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

type Inputs = Mapping[str, ArrayLike]
type Arrays = dict[str, np.ndarray]

PROJECT_ROOT = Path(__file__).parent.parent
R_RUNNER = Path(__file__).with_suffix(".R")


@functools.cache
def can_run(*command: str) -> bool:
    """Whether the program exists and the command exits with status 0."""
    if shutil.which(command[0]) is None:
        return False
    return subprocess.run(command, capture_output=True).returncode == 0


def has_r_package(name: str) -> bool:
    """Whether `Rscript` is on PATH and the package is installed."""
    return can_run("Rscript", "-e", f"stopifnot(nzchar(system.file(package = '{name}')))")


def split_fields(y: np.ndarray) -> Arrays:
    """One input array for each field of a structured outcome."""
    return {name: y[name] for name in y.dtype.names}


def run_r(script: Path, inputs: Inputs, timeout: float | None = None) -> Arrays | None:
    """Run an R script with external.R's `input`, `time_call` and `write_outputs` in scope."""
    return run_command(["Rscript", str(R_RUNNER), str(script)], inputs, timeout)


def run_command(
    command: Sequence[str], inputs: Inputs, timeout: float | None = None
) -> Arrays | None:
    """Return the script's outputs, or None if it still runs `timeout` seconds after `ready`."""
    with tempfile.TemporaryDirectory() as directory:
        _write_arrays(Path(directory, "input"), inputs)
        arguments = [*command, directory]
        with subprocess.Popen(arguments, cwd=PROJECT_ROOT, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            try:
                process.communicate(timeout=timeout)
            except subprocess.TimeoutExpired:
                process.kill()
                return None
        if process.returncode != 0:
            raise subprocess.CalledProcessError(process.returncode, command)
        return _read_arrays(Path(directory, "output"))


def get_exchange_directory() -> Path:
    """In a Python peer script: the temporary directory that `run_command` passed."""
    return Path(sys.argv[-1])


def read_inputs() -> Arrays:
    """In a Python peer script: load the inputs, and print `ready` to start the timeout."""
    inputs = _read_arrays(get_exchange_directory() / "input")
    print("ready", flush=True)
    return inputs


def write_outputs(**outputs: ArrayLike) -> None:
    """In a Python peer script: write the arrays that `run_command` returns."""
    _write_arrays(get_exchange_directory() / "output", outputs)


def _write_arrays(directory: Path, arrays: Inputs) -> None:
    directory.mkdir()
    for name, values in arrays.items():
        array = np.atleast_1d(np.asarray(values, dtype=float, order="F"))
        shape = "x".join(map(str, array.shape))
        array.T.tofile(directory / f"{name}.{shape}")


def _read_arrays(directory: Path) -> Arrays:
    arrays = {}
    for file in directory.iterdir():
        shape = [int(size) for size in file.suffix.removeprefix(".").split("x")]
        arrays[file.stem] = np.fromfile(file).reshape(shape, order="F")
    return arrays
