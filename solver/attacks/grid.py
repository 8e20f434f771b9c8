"""Try every combination of evenly spaced settings of a semantic threat's transforms."""

import itertools
import time
from collections.abc import Iterator, Sequence

import numpy as np

from solver.budget import Budget
from solver.cost import Meter
from solver.evidence import Attempt, Case, Outcome
from solver.referee import Referee
from solver.threats import Parameters
from solver.threats.semantic import Semantic
from solver.threats.transforms import Transform

METHOD = "grid"
BATCH_VALUES = 1_000_000


def search_grid(referee: Referee, threat: Semantic, case: Case, keep: int, budget: Budget) -> Attempt:
    """Count every failing candidate, and save the `keep` mildest."""
    started = time.monotonic()
    generated, outcome, meter = 0, Outcome.INCONCLUSIVE, Meter()
    failures: list[Parameters] = []
    for parameters, images in render_grid([[]], case.image[None], threat.transforms):
        if generated and budget.spent:
            outcome = Outcome.TIMEOUT
            break
        generated += len(images)
        failures += itertools.compress(parameters, referee.screen(case, images, meter))
    mildest = sorted(failures, key=threat.strength)[:keep]
    saved = [
        referee.submit(case, threat.render(case.image, parameters), parameters) for parameters in mildest
    ]
    failing = len(failures) - sum(not candidate.is_witness for candidate in saved)
    if referee.system.is_random:
        failing = 0  # one draw only nominates a candidate
    return Attempt(
        METHOD,
        Outcome.WITNESS if failing else outcome,
        time.monotonic() - started,
        saved,
        generated=generated,
        feasible=generated - sum(not candidate.feasible for candidate in saved),
        failing=failing,
        cost=meter.cost,
        reason="The time ran out before the end of the grid." if outcome is Outcome.TIMEOUT else "",
    )


def render_grid(
    applied: list[Parameters], images: np.ndarray, transforms: Sequence[Transform]
) -> Iterator[tuple[list[Parameters], np.ndarray]]:
    """Yield batches of bounded size. Each transform works on all the results of those before it at once."""
    if not transforms:
        yield applied, images
        return
    transform, settings = transforms[0], transforms[0].settings(transforms[0].grid)
    step = max(1, BATCH_VALUES // images.size)
    for start in range(0, len(settings), step):
        batch = settings[start : start + step]
        parameters = [[*earlier, setting] for setting in batch for earlier in applied]
        rendered = np.concatenate([transform.apply(images, setting) for setting in batch])
        yield from render_grid(parameters, rendered, transforms[1:])
