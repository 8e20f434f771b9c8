"""Processor time for the agreement figures of a large table of scripted reads: `python -m benchmarks.agreement`."""

import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from adjudication.agreement import Ratings, agreement, dawid_skene
from adjudication.agreement.readers import Read, Reader, assess, first_reads

ITEMS, CLASSES, READERS, READS, ACCURACY = 100_000, 1000, 300, 3, 0.85

Result = TypeVar("Result")


def scripted_reads() -> list[Read]:
    random = np.random.default_rng(0)
    truth, guesses = random.integers(CLASSES, size=(ITEMS, 1)), random.integers(CLASSES, size=(ITEMS, READS))
    choices = np.where(random.random((ITEMS, READS)) < ACCURACY, truth, guesses)
    readers = (random.integers(READERS, size=(ITEMS, 1)) + np.arange(READS)) % READERS
    return [
        Read(at[0], f"R{readers[at]}", int(choice), seconds=1.0) for at, choice in np.ndenumerate(choices)
    ]


def timed(name: str, work: Callable[[], Result]) -> Result:
    start = time.process_time()
    result = work()
    print(f"{name}: {time.process_time() - start:.2f} s")
    return result


def main() -> None:
    readers, reads = [Reader(f"R{number}") for number in range(READERS)], scripted_reads()
    print(f"{ITEMS:,} items, {CLASSES:,} classes, {READERS} readers, {len(reads):,} reads")
    ratings = timed("encoding", lambda: Ratings.of(first_reads(readers, reads)))
    timed("coefficients, bootstrap and confusion", lambda: agreement(ratings))
    timed("Dawid-Skene", lambda: dawid_skene(ratings))
    timed("readers' quality", lambda: assess(readers, reads))


if __name__ == "__main__":
    main()
