"""Random streams belong to a case and a purpose, so batches, workers and restarts cannot change a draw."""

import hashlib
from collections.abc import Sequence
from enum import StrEnum

import numpy as np


class Purpose(StrEnum):
    """No draw serves two of these, so nothing is ever measured on the draws that it was tuned on."""

    SEARCH = "search"
    SELECTION = "selection"
    ORIGINAL = "original"
    CANDIDATE = "candidate"
    PICTURE = "picture"
    CALIBRATION = "calibration"
    DIAGNOSIS = "diagnosis"
    READING = "reading"


def stream_for(seed: int, case: int, purpose: Purpose, *names: str | int) -> np.random.Generator:
    """The same arguments always give the same draws. `names` tell apart the streams of one purpose."""
    key = hashlib.sha256(repr((int(seed), int(case), purpose.value, *map(str, names))).encode())
    return np.random.Generator(np.random.PCG64(int.from_bytes(key.digest())))


def simple_sample(indexes: Sequence[int], size: int | None, stream: np.random.Generator) -> list[int]:
    """In the order drawn, so that a larger sample from the same stream holds every smaller one. None takes all."""
    return [indexes[position] for position in stream.permutation(len(indexes))[:size].tolist()]
