"""How long and how much a worker may take. An operator sets each in the environment."""

import math
import os

from solver.errors import InputError


def _seconds(name: str, default: float) -> float:
    text = os.environ.get(name) or str(default)
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if not 1 <= seconds <= 10**8:
        raise InputError(f'{name} is "{text}". Set it to a number of seconds, 1 or more.')
    return seconds


LEASE_SECONDS = _seconds("COUNTERPROOF_LEASE_SECONDS", 30)
