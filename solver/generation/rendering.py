"""Rendering many candidates of a semantic threat at once, each exactly as `Semantic.render` would."""

import itertools
from collections.abc import Iterable

import numpy as np

from solver.generation.collector import Collector, Seen
from solver.threats import Parameters
from solver.threats.semantic import Semantic
from solver.threats.transforms import Setting, Surface, Transform, alike

BATCH_VALUES = 1_000_000


def try_all(collector: Collector, threat: Semantic, proposals: Iterable[Parameters]) -> list[Seen]:
    """In order, in batches of bounded size, until the collector is spent."""
    original, remaining, seen = collector.case.original, iter(proposals), []
    size = max(1, BATCH_VALUES // threat.surface(original.shape).enlarge(original[None]).size)
    while (batch := list(itertools.islice(remaining, size))) and not collector.is_spent:
        seen += collector.offer(batch, render_many(threat, original, batch))
    return seen


def render_many(threat: Semantic, original: np.ndarray, batch: list[Parameters]) -> np.ndarray:
    """Not yet rounded. Candidates that begin alike share that work."""
    surface = threat.surface(original.shape)
    images, rows = surface.enlarge(original[None]), np.zeros(len(batch), np.intp)
    for step, transform in enumerate(threat.transforms):
        images, rows = _advance(surface, transform, images, rows, [parameters[step] for parameters in batch])
    return surface.frame(images)[rows]


def _advance(
    surface: Surface, transform: Transform, images: np.ndarray, rows: np.ndarray, settings: list[Setting]
) -> tuple[np.ndarray, np.ndarray]:
    """Candidate i is `images[rows[i]]` so far. Each setting is applied once, to all the images that need it."""
    results, new_rows, count = [], np.empty_like(rows), 0
    for setting, candidates in alike(settings):
        needed, places = np.unique(rows[candidates], return_inverse=True)
        results.append(transform.apply_on(surface, images[needed], setting))
        new_rows[candidates], count = count + places, count + len(needed)
    return np.concatenate(results), new_rows
