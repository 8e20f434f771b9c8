"""Prove cases, then recheck each certificate: `python -m benchmarks.certificates [SETTING ...]`."""

import argparse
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


@dataclass(frozen=True)
class Setting:
    model: str
    threat: dict[str, Any]
    cases: int
    time_limit: float = 20
    files: tuple[str, ...] = MNIST
    stages: list[dict[str, Any]] = field(default_factory=list)


SETTINGS = {
    "wk17a": Setting("wk17a.onnx", {"family": "linf", "epsilon": 0.1}, 500, 120),
    "wk17a-l2": Setting("wk17a.onnx", {"family": "l2", "epsilon": 0.2}, 30),
    "wk17a-l1": Setting("wk17a.onnx", {"family": "l1", "epsilon": 0.3}, 30),
    "wk17a-blur": Setting("wk17a.onnx", {"family": "blur", "size": 2}, 30),
    "rsl18a": Setting("rsl18a.onnx", {"family": "linf", "epsilon": 0.1}, 30),
    "resnet2b": Setting(
        "cifar10-resnet2b.onnx",
        {"family": "linf", "epsilon": "2/255"},
        30,
        files=(CIFAR_IMAGES,),
        stages=[CIFAR_NORMALIZE],
    ),
}


def prepare(setting: Setting) -> tuple[Evaluation, list[Case]]:
    data = reference_data()
    protocol = parse_protocol(
        {
            "system": {"model": setting.model, "stages": setting.stages},
            "data": {"inputs": setting.files[0]},
            "threat": setting.threat,
            "search": {"time_limit": setting.time_limit},
        }
    )
    dataset = reference_dataset(*setting.files)
    system = System(load_model(data / "models" / setting.model), protocol.system.stages)
    return Evaluation(protocol, system, dataset.shape), dataset.cases(list(range(setting.cases)))


def prove(evaluation: Evaluation, cases: list[Case]) -> list[tuple[Case, Attempt]]:
    proofs: list[tuple[Case, Attempt]] = []
    for case, found in zip(cases, evaluation.screen(cases), strict=True):
        found = evaluation.settle(case, evaluation.protocol.search, []) if found.unsettled else found
        proofs += [(case, attempt) for attempt in found.attempts if attempt.outcome is Outcome.PROVED]
    return proofs


def measure(name: str, setting: Setting) -> None:
    evaluation, cases = prepare(setting)
    started = time.process_time()
    proofs = prove(evaluation, cases)
    proved = time.process_time()
    checker = Checker(evaluation.protocol, evaluation.referee.system, cases[0].original.shape)
    doubted = [
        case.index for case, attempt in proofs if not checker.check(case, attempt.certificate).confirmed
    ]
    sizes = [len(content) for content in {attempt.certificate for _, attempt in proofs} if content]
    print(f"{name}: {len(proofs)} of {len(cases)} certified in {proved - started:.1f} s of CPU")
    print(f"  by: {dict(Counter(attempt.method for _, attempt in proofs))}")
    print(f"  confirmed: {len(proofs) - len(doubted)} in {time.process_time() - proved:.1f} s of CPU")
    print(f"  not confirmed: {doubted}; solver-attested: {sum(each.solver_attested for _, each in proofs)}")
    print(f"  {len(sizes)} distinct certificates, {sum(sizes):,} bytes; largest {max(sizes, default=0):,}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", help=f"any of {', '.join(SETTINGS)}; by default, all")
    parser.add_argument("--cases", type=int, help="how many of the first cases")
    parser.add_argument("--time-limit", type=float, help="seconds for each case")
    arguments = parser.parse_args()
    given = {name: value for name in ("cases", "time_limit") if (value := getattr(arguments, name))}
    for name in arguments.settings or SETTINGS:
        measure(name, replace(SETTINGS[name], **given))


if __name__ == "__main__":
    main()
