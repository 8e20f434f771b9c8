from collections.abc import Sequence

MOST_LISTED = 20


class Refused(Exception):
    """Nothing was changed. The message says why and what to do, and each fault names its place in a file."""

    def __init__(self, message: str, faults: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.faults = list(faults[:MOST_LISTED])
        if len(faults) > MOST_LISTED:
            self.faults.append(f"There are {len(faults):,} in all.")
