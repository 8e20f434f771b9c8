from pathlib import Path
from typing import BinaryIO

from solver.errors import InputError


def open_file(path: str | Path, place: str = "") -> BinaryIO:
    """A file that a user named."""
    try:
        return Path(path).open("rb")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.", place) from None
    except ValueError:
        raise InputError(f"{str(path)!r} cannot be the name of a file.", place) from None


def read_file(path: str | Path, place: str = "") -> bytes:
    with open_file(path, place) as file:
        return file.read()
