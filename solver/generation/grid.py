"""Try every combination of evenly spaced settings of a semantic threat's transforms."""

from collections.abc import Iterator, Sequence

import numpy as np

from solver.generation.collector import Collector
from solver.protocol import SearchSpec
from solver.threats import Parameters
from solver.threats.semantic import Semantic
from solver.threats.transforms import Transform

BATCH_VALUES = 1_000_000


def search(collector: Collector, threat: Semantic, spec: SearchSpec) -> None:
    for parameters, images in render_grid([[]], collector.case.image[None], threat.transforms):
        if collector.is_spent:
            return
        collector.offer(parameters, images)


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
