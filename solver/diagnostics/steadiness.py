"""How much a random system's gradient estimate depends on the draws that it happened to get."""

import math
from collections.abc import Sequence

import numpy as np

from solver.diagnostics.bench import Bench
from solver.diagnostics.diagnosis import Steadiness
from solver.diagnostics.probes import probe
from solver.evidence import Case

ESTIMATES = 4
MOST_CASES = 6
USUAL_DRAWS, MOST_DRAWS = 32, 256
BATCH_VALUES = 320_000


def steadiness_of(bench: Bench, cases: Sequence[Case]) -> list[Steadiness]:
    """At the originals, for 1, 2, 4, ... draws and for as many as the attack takes. Medians over the cases."""
    used = min(bench.subject.draws, MOST_DRAWS)
    powers = [2**power for power in range(max(used, USUAL_DRAWS).bit_length())]
    counts = sorted({*powers, used})
    by_case = [[spread(each) for each in _estimates(bench, case, counts)] for case in cases[:MOST_CASES]]
    return [
        Steadiness(draws=draws, variance=variance, agreement=agreement)
        for draws, (variance, agreement) in zip(counts, np.median(by_case, axis=0).tolist(), strict=True)
    ]


def spread(estimates: np.ndarray) -> tuple[float, float]:
    """The total variance of independent estimates [K, values], and the mean cosine between two of them."""
    lengths = np.linalg.norm(estimates, axis=1, keepdims=True)
    directions = estimates / np.where(lengths > 0, lengths, 1)
    cosines = (directions @ directions.T)[np.triu_indices(len(estimates), 1)]
    return float(estimates.var(axis=0, ddof=1).sum()), float(cosines.mean())


def _estimates(bench: Bench, case: Case, counts: list[int]) -> np.ndarray:
    """[counts, K, values]. Each of the K has a stream of its own, and a larger count goes on along it."""
    streams = [bench.stream(case.index, "estimate", number) for number in range(ESTIMATES)]
    sums = [
        np.cumsum([_summed(bench, case, stream, more) for more in np.diff([0, *counts]).tolist()], axis=0)
        for stream in streams
    ]
    return np.stack(sums, axis=1) / np.reshape(counts, (-1, 1, 1))


def _summed(bench: Bench, case: Case, stream: np.random.Generator, draws: int) -> np.ndarray:
    aim, total = bench.subject.gradient_attacks[-1].aim, np.zeros(case.original.size)
    room = max(1, BATCH_VALUES // max(map(math.prod, bench.subject.system.shapes(case.original.shape))))
    for done in range(0, draws, room):
        count = min(room, draws - done)
        gradients = probe(
            bench, aim, [case] * count, np.stack([case.original] * count), [stream] * count
        ).gradients
        total += np.nan_to_num(gradients[0], posinf=0, neginf=0).sum(axis=0)
    return total
