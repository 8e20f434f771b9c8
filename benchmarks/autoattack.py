"""AutoAttack (the pyautoattack package) on one of our systems, judged by our referee.

It sees what a generic tool would: the real stages with their true derivatives, and no rejection rule.
"""

import numpy as np
import torch

from solver.cost import Meter
from solver.evaluation import Evaluation
from solver.evaluation.choosing import measure_best
from solver.evidence import Case, Findings, Outcome, attempt_with
from solver.referee import Referee
from solver.system import System
from solver.system.gradients import trace
from solver.system.surrogates import NONE
from solver.threats.ball import Ball


class Metered(torch.nn.Module):
    def __init__(self, system: System, seed: int) -> None:
        super().__init__()
        self.system = system
        self.stream = np.random.default_rng(seed)
        self.meter = Meter()

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return trace(self.system, images, [self.stream] * len(images), NONE, self.meter).logits


def run_autoattack(evaluation: Evaluation, cases: list[Case]) -> list[Findings]:
    """The whole cost is put on the first case, since AutoAttack does not count by case."""
    try:
        from pyautoattack import AutoAttack
    except ImportError:
        raise SystemExit(
            "Install AutoAttack first: pip install -c constraints.txt -e '.[benchmarks]'"
        ) from None
    referee, threat, seed = evaluation.referee, evaluation.protocol.threat, evaluation.protocol.seed
    assert isinstance(threat, Ball)
    model = Metered(referee.system, seed).eval()
    suite = AutoAttack(
        model,
        norm=threat.family.capitalize(),
        eps=threat.radius,
        seed=seed,
        version="rand" if referee.system.is_random else "standard",
    )
    images = torch.tensor(np.stack([case.original for case in cases]))
    points, _ = suite.run_standard_evaluation(images, torch.tensor([case.label for case in cases]))
    meters = [model.meter, *(Meter() for _ in cases[1:])]
    return [
        _judged(referee, case, threat.project(case.original, point), meter)
        for case, point, meter in zip(cases, points.numpy(), meters, strict=True)
    ]


def _judged(referee: Referee, case: Case, point: np.ndarray, meter: Meter) -> Findings:
    attempts = [
        attempt_with("autoattack", [referee.submit(case, point)], Outcome.INCONCLUSIVE, cost=meter.cost)
    ]
    if referee.system.is_random:
        attempts = measure_best(referee, case, attempts, [])
    return Findings(case.index, attempts, referee.clean(case))
