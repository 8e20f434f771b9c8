"""Our default attacks beside AutoAttack: `python -m benchmarks.attacks [SETTING ...] [--autoattack]`."""

import argparse
import time
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import onnx
import torch

from benchmarks.autoattack import run_autoattack
from benchmarks.reference import CIFAR_IMAGES, CIFAR_NORMALIZE, MNIST, reference_data, reference_dataset
from solver.cost import Cost
from solver.evaluation import Evaluation
from solver.evaluation.particulars import work_out
from solver.evidence import Case, Findings
from solver.models import load_model
from solver.protocol import parse_protocol
from solver.system import System

NOISE = {"kind": "noise", "sigma": 0.25}
QUANTIZE = {"kind": "quantize", "levels": 8}
SQUEEZE = {"kind": "squeeze", "stage": {"kind": "median", "size": 3}, "threshold": 0.0848}


@dataclass(frozen=True)
class Setting:
    system: dict[str, Any] = field(default_factory=dict)
    model: str = "rsl18a.onnx"
    files: tuple[str, ...] = MNIST
    family: str = "linf"
    epsilon: float = 0.2
    cases: int = 200
    logit_scale: float = 1.0


CIFAR = Setting({"stages": [CIFAR_NORMALIZE]}, "cifar10-resnet2b.onnx", (CIFAR_IMAGES,), epsilon=2 / 255)
SETTINGS = {
    "plain": Setting(),
    "scaled": Setting(logit_scale=1000),
    "quantize": Setting({"stages": [QUANTIZE]}),
    "jpeg": Setting({"stages": [{"kind": "jpeg", "quality": 50}]}),
    "squeeze": Setting({"reject": SQUEEZE}),
    "noise": Setting({"stages": [NOISE]}),
    "noise-quantize": Setting({"stages": [NOISE, QUANTIZE]}),
    "wk17a": Setting(model="wk17a.onnx", epsilon=0.1, cases=500),
    "cifar": CIFAR,
    "l2": Setting(family="l2", epsilon=2),
    "l1": Setting(family="l1", epsilon=10),
}


@dataclass(frozen=True)
class Score:
    standing: int
    accuracy: float | None
    """Random systems: on fresh draws."""
    cost: Cost
    seconds: float

    def __str__(self) -> str:
        accuracy = "" if self.accuracy is None else f", expected accuracy {self.accuracy:.1%}"
        passes = f"{self.cost.forward:,} forward and {self.cost.backward:,} backward passes"
        return f"{self.standing} standing{accuracy}, {passes}, {self.seconds:.0f} s of CPU"


def prepare(
    setting: Setting, seed: int = 0, method: str = "attack", access: str = "gradients"
) -> tuple[Evaluation, list[Case]]:
    folder, indexes = reference_data(), list(range(setting.cases))
    protocol = parse_protocol(
        {
            "seed": seed,
            "system": {"model": setting.model, **setting.system},
            "data": {"inputs": setting.files[0]},
            "threat": {"family": setting.family, "epsilon": setting.epsilon, "access": access},
            "search": {"methods": [method]},
        }
    )
    model = load_model(_scaled((folder / "models" / setting.model).read_bytes(), setting.logit_scale))
    dataset = reference_dataset(*setting.files)
    particulars = work_out(protocol, model, None, dataset, indexes)
    # The baseline that a campaign adds on broken cases changes no figure here, and `--method baseline` measures it.
    particulars = particulars.model_copy(
        update={"plan": particulars.plan.model_copy(update={"compares": False})}
    )
    system: System = particulars.system(protocol, model)
    return Evaluation(protocol, system, dataset.shape, particulars), dataset.cases(indexes)


def _scaled(content: bytes, scale: float) -> bytes:
    if scale == 1:
        return content
    model = onnx.load_from_string(content)
    (output,) = model.graph.output
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array(scale, np.float32), "logit_scale"))
    model.graph.node.append(onnx.helper.make_node("Mul", [output.name, "logit_scale"], ["scaled_logits"]))
    output.name = "scaled_logits"
    return model.SerializeToString()


def ours(evaluation: Evaluation, cases: list[Case]) -> Score:
    started = time.process_time()
    return score(evaluation.screen(cases), time.process_time() - started)


def score(findings: list[Findings], seconds: float) -> Score:
    cost = sum((attempt.cost for found in findings for attempt in found.attempts), Cost())
    accuracies = [accuracy for accuracy in map(_expected_accuracy, findings) if accuracy is not None]
    return Score(
        sum(map(_stands, findings)), float(np.mean(accuracies)) if accuracies else None, cost, seconds
    )


def _stands(found: Findings) -> bool:
    """An original that is rejected, but safely so, counts as standing until it is broken."""
    holds = found.clean is not None and not found.clean.fails
    return holds and not any(attempt.failing for attempt in found.attempts)


def _expected_accuracy(found: Findings) -> float | None:
    measured = [each.measurement for made in found.attempts for each in made.candidates if each.measurement]
    return measured[0].correct / measured[0].draws if measured else None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("settings", nargs="*", metavar="SETTING", help=f"any of: {', '.join(SETTINGS)}")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--method", choices=["attack", "baseline"], default="attack")
    parser.add_argument("--access", choices=["gradients", "scores", "labels"], default="gradients")
    parser.add_argument("--autoattack", action="store_true", help="run AutoAttack after ours")
    arguments = parser.parse_args()
    if unknown := set(arguments.settings) - SETTINGS.keys():
        parser.error(f"there is no setting {unknown.pop()}; choose from: {', '.join(SETTINGS)}")
    torch.set_num_threads(1)
    for name in arguments.settings or SETTINGS:
        evaluation, cases = prepare(SETTINGS[name], arguments.seed, arguments.method, arguments.access)
        print(f"{name}, ours: {ours(evaluation, cases)}", flush=True)
        if arguments.autoattack:
            started = time.process_time()
            findings = run_autoattack(evaluation, cases)
            print(f"{name}, AutoAttack: {score(findings, time.process_time() - started)}", flush=True)


if __name__ == "__main__":
    main()
