"""Reads variables of MAT 7.3 files, one request to a line. It is started as a script, and imports nothing of ours."""

import faulthandler
import json
import math
import sys
from typing import Any

STALLED_SECONDS = 20


def _answer(path: str, name: str, most: int) -> tuple[dict[str, Any], bytes]:
    import h5py

    with h5py.File(path, "r", locking=False) as file:
        link = file.get(name, getlink=True)
        if link is None:
            return {"is_absent": True}, b""
        # HDF5 has several ways to keep a variable's data in another file.
        stored = file[name] if isinstance(link, h5py.HardLink) else None
        is_here = isinstance(stored, h5py.Dataset) and not (stored.external or stored.is_virtual)
        if stored is None or not is_here or stored.dtype.kind not in "iuf" or math.prod(stored.shape) > most:
            return {}, b""
        return {"shape": stored.shape}, stored[()].astype("f8").tobytes()


def main() -> None:
    for line in sys.stdin:
        faulthandler.dump_traceback_later(STALLED_SECONDS, exit=True)
        try:
            message, values = _answer(*json.loads(line))
        except Exception as error:  # h5py has no base class for what a damaged file causes
            message, values = {"error": str(error)}, b""
        faulthandler.cancel_dump_traceback_later()
        sys.stdout.buffer.writelines([json.dumps(message | {"size": len(values)}).encode(), b"\n", values])
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
