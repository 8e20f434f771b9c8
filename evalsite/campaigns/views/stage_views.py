"""A case's original and artifact after each of the system's stages. The model is never opened."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from evalsite.artifacts.store import DamagedArtifact
from evalsite.campaigns.models import Candidate, Case
from evalsite.campaigns.setup.fields.controls import titled
from evalsite.campaigns.setup.tracing import View, view_of
from evalsite.campaigns.showing import pictures
from solver.cost import Meter
from solver.models import Model
from solver.streams import Purpose, stream_for
from solver.system import System

MOST_DRAWS = 6
"""A draw is reached by taking all those before it."""


@dataclass(frozen=True)
class Strip:
    title: str
    views: list[View]
    purpose: Purpose
    """Whose stream the random stages drew from."""


@dataclass(frozen=True)
class Stages:
    strips: list[Strip]
    draw: int
    """Counted from 1."""
    draws: range
    """Those on offer. Empty unless the system is random."""


def strips_of(case: Case, candidate: Candidate | None, wanted_draw: str | None) -> Stages | None:
    """None if there are no stages. The draws shown are the referee's own, and no new ones."""
    protocol = case.campaign.protocol
    if not protocol.system.stages:
        return None
    system = System(cast(Model, None), protocol.system.stages)
    taken = min(MOST_DRAWS, protocol.failure.draws, protocol.search.selection_draws)
    draws = range(1, taken + 1 if system.is_random else 1)
    draw = next((number for number in draws if str(number) == wanted_draw), 1)
    strips = [
        Strip(title, _views(system, image, stream_for(protocol.seed, case.index, purpose), draw), purpose)
        for title, image, purpose in _inputs(case, candidate)
    ]
    return Stages(strips, draw, draws)


def _inputs(case: Case, candidate: Candidate | None) -> list[tuple[str, np.ndarray, Purpose]]:
    original = ("Original", pictures.original_of(case), Purpose.ORIGINAL)
    if candidate is None or not pictures.is_drawable(candidate):
        return [original]
    purpose = Purpose.CANDIDATE if candidate.measurement else Purpose.SELECTION
    try:
        return [original, ("Artifact", pictures.image_of(candidate), purpose)]
    except DamagedArtifact:  # the page says so above
        return [original]


def _views(system: System, image: np.ndarray, stream: np.random.Generator, draw: int) -> list[View]:
    for _ in range(draw):
        drawn = system.draw(image.shape, [stream], Meter())
    images = [image, *(batch[0] for batch in system.walk(image[None], drawn))]
    captions = ["Input", *(titled(stage.describe()) for stage in system.stages)]
    return list(map(view_of, captions, images))
