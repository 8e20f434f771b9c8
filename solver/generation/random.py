"""Worst of k: try settings that are drawn uniformly from a semantic threat's ranges."""

from collections.abc import Iterator

import numpy as np

from solver.generation.collector import Collector
from solver.generation.rendering import try_all
from solver.protocol import SearchSpec
from solver.threats import Parameters
from solver.threats.semantic import Semantic


def search(collector: Collector, threat: Semantic, spec: SearchSpec) -> None:
    try_all(collector, threat, drawn(threat, collector.stream("random"), spec.worst_of))


def drawn(threat: Semantic, stream: np.random.Generator, count: int) -> Iterator[Parameters]:
    axes = threat.axes()
    for _ in range(count):
        yield threat.parameters_of([axis.at(stream.random()) for axis in axes])
