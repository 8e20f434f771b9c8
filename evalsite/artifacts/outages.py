"""Storage that is full or out of reach. That is no fault of the work that met it, and says nothing of any artifact."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
SQLITE_FULL = "SQLITE_FULL"
SQLITE_CANNOT_GROW = ("SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "SQLITE_IOERR_FSYNC")
POSTGRESQL_FULL = "53100"


class StorageUnavailable(Exception):
    """Not an OSError, so that no reader of files takes it for a fault of its file."""

    def __init__(self, message: str, *, is_full: bool = False) -> None:
        super().__init__(message)
        self.is_full = is_full


def behind(error: BaseException | None) -> StorageUnavailable | None:
    """The outage that caused this error, if one did, however it has been wrapped since."""
    seen = set()
    while error is not None and id(error) not in seen:
        if outage := _as_outage(error):
            return outage
        seen.add(id(error))
        error = error.__cause__ or error.__context__
    return None


@contextmanager
def recognised() -> Iterator[None]:
    """Any error that an outage caused leaves as StorageUnavailable."""
    try:
        yield
    except StorageUnavailable:
        raise
    except Exception as error:
        if outage := behind(error):
            raise StorageUnavailable(str(outage), is_full=outage.is_full) from error
        raise


@contextmanager
def using(folder: Path | str) -> Iterator[None]:
    """For a folder of the installation's own, where any error of the system is the operator's to mend."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        if error.errno in NO_ROOM:
            raise _full(f"The disk that holds {folder}", error.strerror) from error
        advice = "Check that its disk is mounted and sound, and that this user may read and write it"
        raise StorageUnavailable(f"{folder} cannot be used ({error.strerror}). {advice}.") from error


def require_room(folder: Path, size: int) -> None:
    if shutil.disk_usage(folder).free < size:
        raise _full(f"The disk that holds {folder}", os.strerror(errno.ENOSPC))


def _as_outage(error: BaseException) -> StorageUnavailable | None:
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None)
    if isinstance(error, StorageUnavailable):
        return error
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return _full(
            f"The disk that holds {error.filename}" if error.filename else "The disk", error.strerror
        )
    if code in (SQLITE_FULL, POSTGRESQL_FULL):
        return _full("The database's disk", str(error).splitlines()[0])
    if code in SQLITE_CANNOT_GROW:
        advice = "Its disk may be full: free some space, and try again"
        return StorageUnavailable(f"The database could not be written ({error}). {advice}.", is_full=True)
    return None


def _full(disk: str, reason: str | None) -> StorageUnavailable:
    return StorageUnavailable(f"{disk} is full ({reason}). Free some space, and try again.", is_full=True)
