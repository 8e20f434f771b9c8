from pathlib import Path

from solver.errors import InputError


def read_file(path: str | Path, place: str = "") -> bytes:
    """The content of a file that a user named."""
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.", place) from None
    except ValueError:
        raise InputError(f"{str(path)!r} cannot be the name of a file.", place) from None
