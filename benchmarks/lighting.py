"""Certify brightness and contrast: `python -m benchmarks.lighting [SETTING ...]`."""

import argparse
import statistics
import time
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from benchmarks.reference import CIFAR_IMAGES, CIFAR_NORMALIZE, MNIST, reference_data, reference_dataset
from solver.certificates.checker import Checker
from solver.evaluation import Evaluation
from solver.evidence import Attempt, Case, Outcome
from solver.models import load_model
from solver.protocol import parse_protocol
from solver.system import System

STATES = {Outcome.PROVED: "certified", Outcome.WITNESS: "failing off the grid"}


@dataclass(frozen=True)
class Setting:
    model: str
    files: tuple[str, ...]
    cases: int
    stages: list[dict[str, Any]] = field(default_factory=list)
    transforms: list[dict[str, Any]] = field(default_factory=list)


def brightness(reach: float) -> dict[str, Any]:
    return {"kind": "brightness", "amount": [-reach, reach]}


def contrast(reach: float) -> dict[str, Any]:
    return {"kind": "contrast", "factor": [1 - reach, 1 + reach]}


WK17A = Setting("wk17a.onnx", MNIST, 100)
CIFAR = Setting("cifar10-resnet2b.onnx", (CIFAR_IMAGES,), 30, [CIFAR_NORMALIZE])
SETTINGS = {
    "wk17a-brightness": replace(WK17A, transforms=[brightness(0.2)]),
    "wk17a-both": replace(WK17A, transforms=[brightness(0.2), contrast(0.3)]),
    "cifar-brightness": replace(CIFAR, transforms=[brightness(0.2)]),
    "cifar-contrast": replace(CIFAR, transforms=[contrast(0.3)]),
    "cifar-both": replace(CIFAR, transforms=[brightness(0.1), contrast(0.2)]),
}


def prepare(setting: Setting, time_limit: float) -> tuple[Evaluation, list[Case]]:
    data = reference_data()
    protocol = parse_protocol(
        {
            "system": {"model": setting.model, "stages": setting.stages},
            "data": {"inputs": setting.files[0]},
            "threat": {"family": "semantic", "transforms": setting.transforms},
            "search": {"time_limit": time_limit},
        }
    )
    dataset = reference_dataset(*setting.files)
    system = System(load_model(data / "models" / setting.model), protocol.system.stages)
    return Evaluation(protocol, system, dataset.shape), dataset.cases(list(range(setting.cases)))


def run(evaluation: Evaluation, cases: list[Case]) -> tuple[Counter[str], list[tuple[Case, Attempt]]]:
    states, proofs = Counter[str](), []
    for case, found in zip(cases, evaluation.screen(cases), strict=True):
        if found.unsettled:
            (attempt,) = evaluation.settle(case, evaluation.protocol.search, []).attempts
            proofs.append((case, attempt))
            states[STATES.get(attempt.outcome, "open")] += 1
        else:
            states["failing on the grid" if found.attempts else "wrong when clean"] += 1
    return states, proofs


def recheck(evaluation: Evaluation, shape: tuple[int, ...], attempts: list[tuple[Case, Attempt]]) -> str:
    proofs = [(case, attempt.certificate) for case, attempt in attempts if attempt.outcome is Outcome.PROVED]
    started, checker = time.process_time(), Checker(evaluation.protocol, evaluation.referee.system, shape)
    confirmed = sum(checker.check(case, certificate).confirmed for case, certificate in proofs)
    largest = max((len(certificate or b"") for _, certificate in proofs), default=0)
    seconds = time.process_time() - started
    return f"the checker confirms {confirmed} of {len(proofs)} in {seconds:.1f} s of CPU; at most {largest:,} bytes"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", help=f"any of {', '.join(SETTINGS)}; by default, all")
    parser.add_argument("--time-limit", type=float, default=20, help="seconds for each case")
    parser.add_argument("--cases", type=int, help="how many of the first cases")
    arguments = parser.parse_args()
    for name in arguments.settings or SETTINGS:
        setting = replace(SETTINGS[name], cases=arguments.cases or SETTINGS[name].cases)
        evaluation, cases = prepare(setting, arguments.time_limit)
        started = time.process_time()
        states, proofs = run(evaluation, cases)
        cells = [proof.details["cells"] for _, proof in proofs] or [0]
        spent = f"cells: median {statistics.median(cells):g}, most {max(cells)}"
        print(f"{name}: {dict(states)}; {spent}; {time.process_time() - started:.1f} s of CPU", flush=True)
        print(f"  {recheck(evaluation, cases[0].original.shape, proofs)}", flush=True)


if __name__ == "__main__":
    main()
