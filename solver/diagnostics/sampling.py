"""The cases that diagnostics look at."""

import itertools
import math
from collections.abc import Iterator

from solver.datasets import Dataset
from solver.diagnostics.bench import Answer, Bench
from solver.evidence import Case

MOST_LOOKED_AT = 200


def draw_sample(bench: Bench, dataset: Dataset, indexes: list[int]) -> list[tuple[Case, Answer]]:
    """A seeded sample of the cases whose originals do not fail, each with the answer to its original."""
    sample = itertools.islice(_standing(bench, dataset, indexes), bench.subject.sample_size)
    return sorted(sample, key=lambda drawn: drawn[0].index)


def _standing(bench: Bench, dataset: Dataset, indexes: list[int]) -> Iterator[tuple[Case, Answer]]:
    for index in bench.stream(0, "sample").permutation(indexes)[:MOST_LOOKED_AT].tolist():
        bench.go_on()
        (case,) = dataset.cases([index])
        if 0 <= case.label < bench.subject.system.model.class_count:
            answer = bench.answer(case, case.original)
            if not answer.fails and math.isfinite(answer.lead):
                yield case, answer
