from typing import ClassVar, Literal

import numpy as np
from pydantic import ConfigDict

from solver.access import Access
from solver.attacks.querying import Proposals, QueryAttack
from solver.attacks.region import Region
from solver.threats.norms import Norm


class RandomSearch(QueryAttack):
    """Independent random points on the edge of the ball. Any search that is working should beat it."""

    model_config = ConfigDict(title="Random search")

    kind: Literal["random"] = "random"

    access: ClassVar[Access] = Access.LABELS
    rank = 2

    def proposals(self, region: Region, stream: np.random.Generator) -> Proposals:
        (original,) = region.originals
        while True:
            noise = stream.standard_normal(original.shape, dtype=np.float32)
            yield original + region.radius * (np.sign(noise) if region.norm is Norm.LINF else noise)

    def name(self) -> str:
        return "random search"

    def describe(self) -> str:
        return f"{self.queries} random points{self._conditions()}"
