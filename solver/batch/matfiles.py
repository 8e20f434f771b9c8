"""A solve's MAT file, with MIPVerify's variable names and axes. We write version 5; MIPVerify writes 7.3."""

import io
import math
from pathlib import Path

import numpy as np

from solver.batch import hdf5_reader
from solver.batch.columns import COLUMNS, INDEX, INDEXES, Column
from solver.batch.rows import Arrays, Row
from solver.errors import InputError

WITNESS, KERNEL = "PerturbedInputValue", "WitnessBlurKernel"
ONLY_IN_SUMMARY = ("SampleNumber", "ResultRelativePath", "IsInfeasible")
MOST_VALUES = 2**24
NUMERIC_CLASSES = ("double", "single", "int64", "int32", "uint8")
HDF5_OFFSET, HDF5_SIGNATURE = 512, b"\x89HDF"


def mat_content(row: Row, arrays: Arrays) -> bytes:
    from scipy.io import savemat  # slow to import, and most readers of a folder never need it

    cells = {
        column.heading: _cell(row, column) for column in COLUMNS if column.heading not in ONLY_IN_SUMMARY
    }
    variables = cells | {
        WITNESS: _channels_last(arrays.perturbed_input),
        "PerturbationValue": _channels_last(arrays.perturbation),
        "WitnessOutput": None if arrays.output is None else np.asarray(arrays.output, np.float64).ravel(),
        KERNEL: _for_each_channel(arrays),
        "WitnessDistance": arrays.distance,
        "Method": arrays.method and str(arrays.method),
    }
    content = io.BytesIO()
    present = {name: value for name, value in variables.items() if value is not None}
    savemat(content, present, oned_as="column", do_compression=True)
    return content.getvalue()


def _cell(row: Row, column: Column) -> object:
    value = getattr(row, column.field)
    if value is not None and column.kind in (INDEX, INDEXES):
        return np.asarray(value, np.int64) + 1
    return str(value) if isinstance(value, str) else value


def _channels_last(image: np.ndarray | None) -> np.ndarray | None:
    """[C, H, W] to [1, H, W, C]."""
    return None if image is None else np.asarray(image, np.float64).transpose(1, 2, 0)[None]


def _for_each_channel(arrays: Arrays) -> np.ndarray | None:
    """[height, width] to [height, width, C in, C out]."""
    if arrays.blur_kernel is None:
        return None
    channels = 1 if arrays.perturbed_input is None else len(arrays.perturbed_input)
    return np.asarray(arrays.blur_kernel, np.float64)[:, :, None, None] * np.eye(channels)


def read_witness(path: Path) -> np.ndarray | None:
    """The candidate [C, H, W] in float64, as stored and unchecked, or None if the solve found none."""
    image = _read_four_axes(path, WITNESS)
    if image is not None and len(image) != 1:
        raise InputError(
            f"{WITNESS} in {path.name} has shape {image.shape}, not 1 x height x width x channels."
        )
    return None if image is None else np.ascontiguousarray(image[0].transpose(2, 0, 1))


def read_blur_kernel(path: Path) -> np.ndarray | None:
    """The kernel [height, width], or None if there is none."""
    kernel = _read_four_axes(path, KERNEL)
    if kernel is None:
        return None
    shared = kernel[:, :, 0, 0]
    is_square = kernel.shape[2] == kernel.shape[3]
    if not (is_square and np.allclose(kernel, shared[:, :, None, None] * np.eye(kernel.shape[2]), atol=1e-6)):
        raise InputError(f"The blur in {path.name} does not treat every channel alike, as blurs here must.")
    return shared


def _read_four_axes(path: Path, name: str) -> np.ndarray | None:
    """MATLAB drops trailing axes of length 1."""
    values = read_variable(path, name)
    if values is None:
        return None
    if values.ndim > 4 or values.size == 0 or not np.isfinite(values).all():
        raise InputError(f"{name} in {path.name} is not an array of finite numbers with at most four axes.")
    return values.reshape(values.shape + (1,) * (4 - values.ndim))


def read_variable(path: Path, name: str) -> np.ndarray | None:
    """A numeric variable in float64, with its axes in MATLAB's order, or None if the file has no such name."""
    try:
        with path.open("rb") as file:
            is_hdf5 = file.read(HDF5_OFFSET + len(HDF5_SIGNATURE))[HDF5_OFFSET:] == HDF5_SIGNATURE
        return _read_version_7(path, name) if is_hdf5 else _read_version_5(path, name)
    except Exception as error:  # neither library has a base class for what a damaged file causes
        reason = error.strerror if isinstance(error, OSError) and error.strerror else error
        raise InputError(
            f"Cannot read {path.name}: {reason}. Restore it, or solve its sample again."
        ) from None


def _read_version_5(path: Path, name: str) -> np.ndarray | None:
    from scipy.io import loadmat, whosmat

    with path.open("rb") as file:
        declared = {found: (shape, kind) for found, shape, kind in whosmat(file)}
        _require_whole(file.tell() <= path.stat().st_size and bool(declared))
        if name not in declared:
            return None
        shape, kind = declared[name]
        _require_plain(name, kind in NUMERIC_CLASSES, shape)
        return loadmat(file, variable_names=[name])[name].astype(np.float64, casting="same_kind")


def _read_version_7(path: Path, name: str) -> np.ndarray | None:
    message, values = hdf5_reader.ask(path, name, MOST_VALUES)
    if "error" in message:
        raise ValueError(message["error"])
    if "is_absent" in message:
        return None
    _require_plain(name, "shape" in message)
    return np.frombuffer(values).reshape(message["shape"]).T.copy()  # MATLAB is column-major


def _require_whole(is_whole: bool) -> None:
    if not is_whole:
        raise ValueError("it is cut short")


def _require_plain(name: str, is_plain: bool, shape: tuple[int, ...] = ()) -> None:
    if not is_plain or math.prod(shape) > MOST_VALUES:
        raise ValueError(f"{name} is not an array of at most {MOST_VALUES:,} numbers held in the file itself")
