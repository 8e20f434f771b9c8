"""What the charts show."""

import numpy as np

from solver.diagnostics.bench import Showing
from solver.diagnostics.diagnosis import LossCurve, Success
from solver.diagnostics.experiments import Experiments

MOST_POINTS = 50


def best_so_far(showing: Showing) -> np.ndarray:
    """The running best of the first try's finite losses. Empty if it had none."""
    losses = np.array(showing.tries[0].result.losses if showing.tries else [])
    return np.maximum.accumulate(losses[np.isfinite(losses)])


def loss_curves(experiments: Experiments) -> tuple[LossCurve, ...]:
    by_attack = {
        attack: list(filter(len, map(best_so_far, runs))) for attack, runs in experiments.whole_runs.items()
    }
    return tuple(_median_curve(attack.name(), curves) for attack, curves in by_attack.items() if curves)


def success_curve(experiments: Experiments) -> tuple[Success, ...]:
    return tuple(
        Success(epsilon=radius, cases=len(showings), fooled=sum(showing.fails for showing in showings))
        for radius, showings in experiments.sweep.items()
    )


def _median_curve(name: str, curves: list[np.ndarray]) -> LossCurve:
    steps = np.unique(np.linspace(0, max(map(len, curves)) - 1, MOST_POINTS).round().astype(int))
    losses = np.median([curve[np.minimum(steps, len(curve) - 1)] for curve in curves], axis=0)
    return LossCurve(attack=name, steps=steps.tolist(), losses=losses.tolist())
