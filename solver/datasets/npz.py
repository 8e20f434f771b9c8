"""NumPy's NPY and NPZ files. Pickled arrays are never loaded, since they can run code."""

import io
import tokenize
import zipfile
import zlib

import numpy as np

from solver.errors import InputError

DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, SyntaxError, tokenize.TokenError)


def is_numpy(content: bytes) -> bool:
    return content.startswith((b"PK", b"\x93NUMPY"))


def read_numpy(content: bytes) -> dict[str, np.ndarray]:
    """The file's arrays by name. The one array of an NPY file has the name ""."""
    try:
        loaded = np.load(io.BytesIO(content), allow_pickle=False)
        members = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except MemoryError:
        raise InputError("The file's arrays are too large for this machine's memory.") from None
    except (ValueError, *DAMAGE) as error:
        if "allow_pickle" in str(error):
            raise InputError(
                "The file holds pickled objects, which can run code. Save plain arrays."
            ) from None
        raise InputError(
            f"The NumPy file is damaged or cut short ({error}). Save or copy it again."
        ) from None
    return {name: member for name, member in members.items() if isinstance(member, np.ndarray)}
