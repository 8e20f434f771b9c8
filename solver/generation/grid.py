"""Try every combination of evenly spaced settings of a semantic threat's transforms."""

from collections.abc import Iterator

import numpy as np

from solver.generation.collector import Collector
from solver.generation.rendering import try_all
from solver.protocol import SearchSpec
from solver.threats import Parameters
from solver.threats.semantic import Semantic


def search(collector: Collector, threat: Semantic, spec: SearchSpec) -> None:
    try_all(collector, threat, shuffled_grid(threat, collector.stream("grid")))


def shuffled_grid(threat: Semantic, stream: np.random.Generator) -> Iterator[Parameters]:
    """Shuffled, so that a search that is cut short has tried a uniform sample of the grid."""
    choices = [transform.settings(transform.grid) for transform in threat.transforms]
    counts = [len(settings) for settings in choices]
    for places in zip(*np.unravel_index(stream.permutation(threat.grid_size()), counts), strict=True):
        yield [settings[place] for settings, place in zip(choices, places, strict=True)]
