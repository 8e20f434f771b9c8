"""Find the closest changes for which MIPVerify has published a distance, and compare with it."""

import argparse
import csv
import math
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from benchmarks.reference import MNIST, reference_data, reference_dataset
from solver import (
    BlurringPerturbationFamily,
    LInfNormBoundedPerturbationFamily,
    PerturbationFamily,
    UnrestrictedPerturbationFamily,
    find_adversarial_example,
)
from solver.evidence import Case
from solver.models import load_onnx
from solver.questions import Neighbourhood, Objective, Point, Question, SolveStatus, Subject, solve
from solver.threats.linf import LInf

EPSILON = 0.1
WK17A_TOLERANCE, TINY_TOLERANCE = 2e-5, 1e-5
# Targets, family, norm and distance, from MIPVerify.jl's integration tests. NaN stands for infeasible.
TINY_CONV: list[tuple[list[int], PerturbationFamily, float, float]] = [
    ([1], UnrestrictedPerturbationFamily(), 1, 0.9187638),
    ([2], UnrestrictedPerturbationFamily(), math.inf, 0.4270584),
    ([1, 2], UnrestrictedPerturbationFamily(), math.inf, 0.06688736),
    ([1], LInfNormBoundedPerturbationFamily(0.06), math.inf, math.nan),
    ([1], LInfNormBoundedPerturbationFamily(0.07), math.inf, 0.06688736),
    ([1], BlurringPerturbationFamily((5, 5)), 1, 6.959316),
    ([2], BlurringPerturbationFamily((5, 5)), 1, math.nan),
]


@dataclass(frozen=True)
class Comparison:
    name: str
    published: float
    found: float
    status: SolveStatus
    method: str
    seconds: float

    def agrees(self, tolerance: float) -> bool:
        if math.isnan(self.published):
            return self.status == SolveStatus.INFEASIBLE
        return self.status == SolveStatus.OPTIMAL and abs(self.found - self.published) <= tolerance

    def __str__(self) -> str:
        figures = f"{self.published:11.7f} {self.found:11.7f} {self.seconds:7.2f} s"
        return f"{self.name:<42} {figures}  {self.status} by {self.method}"


def tiny_conv(data: Path, time_limit: float) -> Iterator[Comparison]:
    model = load_onnx(data / "models/tiny-conv.onnx")
    image = np.load(data / "mipverify/tiny-conv-input.npy")
    for targets, family, norm, published in TINY_CONV:
        options = {"time_limit": time_limit}
        found = find_adversarial_example(model, image, targets, "highs", options, pp=family, norm_order=norm)
        name = f"{targets} {family}, norm {norm}"
        yield Comparison(
            name, published, found.objective_value, found.solve_status, found.method, found.total_time
        )


def wk17a(data: Path, time_limit: float, *, strict: bool) -> Iterator[Comparison]:
    """If `strict`, the model's answer must really change, as in a campaign. Otherwise a tie is enough."""
    dataset = reference_dataset(*MNIST)
    subject = Subject(load_onnx(data / "models/wk17a.onnx"), dataset.shape)
    with (data / "mipverify/wk17a-linf0.1-first500.csv").open() as file:
        published = {int(row["case"]): row["closest_linf"] for row in csv.DictReader(file)}
    for case in dataset.cases([index for index, distance in published.items() if distance]):
        started = time.monotonic()
        found, status, method = (_flip if strict else _tie)(subject, case, time_limit)
        seconds = time.monotonic() - started
        yield Comparison(f"case {case.index}", float(published[case.index]), found, status, method, seconds)


def _tie(subject: Subject, case: Case, time_limit: float) -> tuple[float, SolveStatus, str]:
    found = find_adversarial_example(
        subject.model,
        case.original,
        case.label,
        main_solve_options={"time_limit": time_limit},
        invert_target_selection=True,
        pp=LInfNormBoundedPerturbationFamily(EPSILON),
        norm_order=math.inf,
    )
    return found.objective_value, found.solve_status, found.method


def _flip(subject: Subject, case: Case, time_limit: float) -> tuple[float, SolveStatus, str]:
    threat = LInf(epsilon=EPSILON)

    def flips(point: Point) -> bool:
        image = np.clip(point.image.astype(np.float32), *threat.limits(case.original))
        outputs = subject.model.outputs(image[None])[0]
        return bool(outputs.max() > outputs[case.label])

    rivals = tuple(index for index in range(subject.model.class_count) if index != case.label)
    question = Question(
        case.original, Neighbourhood(*threat.box(case.original)), rivals, objective=Objective.CLOSEST
    )
    answer = solve(subject, question, time_limit=time_limit, accept=flips)
    return answer.value, answer.status, answer.method


def report(title: str, comparisons: Iterator[Comparison], tolerance: float) -> bool:
    print(f"\n{title:<42} {'published':>11} {'found':>11}")
    rows = []
    for row in comparisons:
        rows.append(row)
        print(row, flush=True)
    agreeing = sum(row.agrees(tolerance) for row in rows)
    error = np.nanmax([abs(row.found - row.published) for row in rows])
    median = statistics.median(row.seconds for row in rows)
    print(
        f"{agreeing} of {len(rows)} within {tolerance:g}; greatest error {error:.1e}; median {median:.2f} s"
    )
    return agreeing == len(rows)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--time-limit", type=float, default=120, help="seconds for each question")
    time_limit, data = parser.parse_args().time_limit, reference_data()
    results = [
        report("tiny-conv", tiny_conv(data, time_limit), TINY_TOLERANCE),
        report("WK17a, a tie is enough", wk17a(data, time_limit, strict=False), WK17A_TOLERANCE),
        report("WK17a, the answer must change", wk17a(data, time_limit, strict=True), WK17A_TOLERANCE),
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    raise SystemExit(main())
